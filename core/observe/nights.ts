import { memoize, once } from 'es-toolkit';
import type { Config } from '../config/config.ts';
import type { Schedule } from '../config/schedule.ts';
import { DAY, MINUTE } from '../model/duration.ts';
import type { Namespace } from '../model/objects.ts';
import { matchesPattern } from '../model/pool-names.ts';
import { matches, selectorOf } from '../model/selector.ts';
import type { Snapshot } from '../snapshot.ts';
import type { SleepRequest } from '../stored/inbox.ts';
import { sortBy, upsert } from '../support/collections.ts';
import { windowsOf } from './windows.ts';

/** A stretch of time in which a namespace sleeps. */
export interface Night {
  /** When the window or the request that is in force began. */
  readonly since: number;
  readonly until: number;
  /** Its nodes are asked for this long before it ends. */
  readonly lead: number;
  readonly source: string;
}

const ALWAYS_AWAKE = ['kube-system', 'kube-public', 'kube-node-lease'];
export const LEAD_AFTER_REQUEST = 5 * MINUTE;
/** A calendar that never closes must not be followed for ever. */
const LOOK_AHEAD = 14 * DAY;

export const isSystemNamespace = (name: string, { systemNamespaces }: Config): boolean =>
  ALWAYS_AWAKE.includes(name) || systemNamespaces.includes(name);

/** Looks a namespace up. One that files leave out is still known by its name. */
export function namespacesByName(namespaces: readonly Namespace[]): (name: string) => Namespace {
  const byName = once(() => new Map(namespaces.map((it) => [it.name, it])));
  return (name) => byName().get(name) ?? { name, labels: {} };
}

export const putsToSleep = ({ sleep }: Schedule, { name, labels }: Namespace): boolean =>
  sleep !== undefined &&
  (sleep.namespaces.some((pattern) => matchesPattern(pattern, name)) ||
    (sleep.labels !== undefined && matches(selectorOf(sleep.labels), labels)));

/** The schedules that put a namespace to sleep. A system namespace has none, whatever their patterns match. */
export const sleepSchedulesOf = (namespace: Namespace, config: Config): Schedule[] =>
  isSystemNamespace(namespace.name, config) ? [] : config.schedules.filter((it) => putsToSleep(it, namespace));

function partAt(time: number, schedules: readonly Schedule[], request: SleepRequest | undefined): Night | undefined {
  if (request && time < request.until)
    return request.asleep
      ? { since: request.createdAt, until: request.until, lead: LEAD_AFTER_REQUEST, source: 'a request' }
      : undefined;
  const open = schedules.flatMap((schedule) =>
    windowsOf(schedule, time, time).map(({ start, end }) => ({
      since: start,
      until: end,
      lead: schedule.lead,
      source: `schedule ${schedule.name}`,
    })),
  );
  return sortBy(open, ({ until, lead }) => [until, lead]).at(-1);
}

/** Windows that meet, such as a night and a weekend, are one night. */
function nightAt(now: number, schedules: readonly Schedule[], request: SleepRequest | undefined): Night | undefined {
  const first = partAt(now, schedules, request);
  if (!first) return undefined;
  let last = first;
  for (let next: Night | undefined = first; next; next = partAt(last.until, schedules, request)) {
    last = next;
    if (last.until > now + LOOK_AHEAD) break;
  }
  return { ...last, since: first.since, source: first.source };
}

/** Looks up whether a namespace sleeps now. Namespaces with the same calendar share the work. */
export function nightsAt(now: number, config: Config, { namespaces, inbox }: Snapshot) {
  const namespaceOf = namespacesByName(namespaces);
  const requests = new Map(inbox.flatMap((item) => (item.kind === 'sleep' ? [[item.id, item] as const] : [])));
  const calendars = new Map<string, { night?: Night }>();
  return memoize((name: string): Night | undefined => {
    if (isSystemNamespace(name, config)) return undefined;
    const schedules = sleepSchedulesOf(namespaceOf(name), config);
    const request = requests.get(name);
    if (!request && !schedules.length) return undefined;
    const key = JSON.stringify([request?.id, schedules.map((it) => it.name)]);
    return upsert(calendars, key, () => ({ night: nightAt(now, schedules, request) })).night;
  });
}
