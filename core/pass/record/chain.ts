import { admit } from '../../model/admission.ts';
import { isControlPlane, isForeign } from '../../model/node.ts';
import { qualifiedName } from '../../model/pod.ts';
import { isFullRead } from '../../snapshot.ts';
import { isCurrent } from '../../stored/inbox.ts';
import {
  applyChanges,
  CHAIN_LASTS,
  type Changes,
  type Entry,
  emptyPicture,
  type Picture,
  RECORD_VERSION,
  type Rows,
  SECTIONS,
} from '../../stored/record.ts';
import { podRows, selectedKeys } from './pods.ts';
import { nodeRows, poolRows, poolsKey } from './pools.ts';
import type { Sighting } from './sighting.ts';

/** A light read does not show what is gone from these. */
const PARTLY_READ: readonly (keyof Rows)[] = ['pods', 'shapes', 'budgets'];

/** Rows are built in one order of keys. Most are flat, and are compared without being written out. */
function isSame(a: object | undefined, b: object): boolean {
  if (a === b || !a) return a === b;
  const before = a as Record<string, unknown>;
  for (const [key, value] of Object.entries(b)) {
    if (value !== before[key] && JSON.stringify(value) !== JSON.stringify(before[key])) return false;
  }
  return true;
}

function changesBetween(before: Picture, after: Picture, light: boolean): Changes {
  const sections = SECTIONS.map((section) => {
    const was: Map<string, object> = before[section];
    const is: Map<string, object> = after[section];
    // A shape's key is its fingerprint.
    const changed = [...is].filter(([key, row]) => (section === 'shapes' ? !was.has(key) : !isSame(was.get(key), row)));
    const gone = light && PARTLY_READ.includes(section) ? [] : [...was.keys()].filter((key) => !is.has(key));
    return [section, [...changed, ...gone.map((key) => [key])]] as const;
  });
  return Object.fromEntries(sections.filter(([, rows]) => rows.length));
}

function surroundings({ snapshot, now }: Sighting): Pick<Picture, 'daemonSets' | 'budgets' | 'limitRanges' | 'inbox'> {
  const requests = snapshot.inbox.flatMap((item) =>
    (item.kind === 'pause' || item.kind === 'hold' || item.kind === 'reservation') && isCurrent(item, now) ? item : [],
  );
  return {
    daemonSets: new Map(
      snapshot.daemonSets.map((it) => {
        const { namespace, spec } = admit(it.template, snapshot);
        return [qualifiedName(it), { namespace, labels: {}, spec }];
      }),
    ),
    budgets: new Map(
      snapshot.budgets.map((it) => {
        const { namespace, selector, minAvailable, maxUnavailable } = it;
        return [qualifiedName(it), { namespace, selector, minAvailable, maxUnavailable }];
      }),
    ),
    limitRanges: new Map(
      snapshot.limitRanges.map((it) => [
        qualifiedName(it),
        { namespace: it.namespace, defaultRequest: it.defaultRequest },
      ]),
    ),
    inbox: new Map(requests.map((item) => [`${item.kind}#${item.id}`, item])),
  };
}

/** Turns one process's passes into entries, each of which holds only what has changed. */
export class Chain {
  private readonly id: string;
  private readonly startedAt: number;
  private readonly picture = emptyPicture();
  private readonly keys = new Set<string>();
  private poolsKey?: string;
  private length = 0;

  constructor(id: string, startedAt: number) {
    this.id = id;
    this.startedAt = startedAt;
  }

  takes(now: number): boolean {
    return now >= this.startedAt && now - this.startedAt < CHAIN_LASTS;
  }

  next(sighting: Sighting, every: number): Entry {
    const { snapshot, plan, config, now } = sighting;
    const { picture, keys } = this;
    const light = !isFullRead(snapshot);
    for (const key of selectedKeys(snapshot)) keys.add(key);
    const key = poolsKey(sighting);
    const pools = key === this.poolsKey ? picture.pools : poolRows(sighting);
    this.poolsKey = key;
    const nodes = nodeRows(sighting);
    const seen = { pools, nodes, ...podRows(sighting, nodes, picture.pods, keys), ...surroundings(sighting) };
    const changes = changesBetween(picture, seen, light);
    applyChanges(picture, changes);
    const otherWorkers = snapshot.nodes.some(
      (node) => node.ready && !nodes.has(node.instanceId ?? '') && !isControlPlane(node) && !isForeign(node),
    );
    return {
      version: RECORD_VERSION,
      at: now,
      cluster: config.cluster,
      chain: this.id,
      index: this.length++,
      every,
      light: light || undefined,
      acted: !plan.withheld || undefined,
      otherWorkers: otherWorkers || undefined,
      changes,
    };
  }
}
