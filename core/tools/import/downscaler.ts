import { partition, range } from 'es-toolkit';
import { parseDays } from '../../config/calendar.ts';
import { checkTimeZone } from '../../config/time-zone.ts';
import { DAY, MINUTE } from '../../model/duration.ts';
import { AWAKE_ANNOTATION } from '../../model/names.ts';
import type { Labels } from '../../model/selector.ts';
import { groupBy } from '../../support/collections.ts';
import { InputError, messageOf } from '../../support/errors.ts';
import { listOf, truncate } from '../../support/text.ts';
import type { LeftOut, SleepSchedule } from './draft.ts';

/** Turns kube-downscaler's annotations into schedules. It names when workloads are up or down, and Lowtide when they sleep. */

const WEEK = 7 * DAY;
const TIMES = ['downscaler/uptime', 'downscaler/downtime'];
const UNSUPPORTED = /^downscaler\/(upscale-period|downscale-period|force-uptime|force-downtime|downtime-replicas)$/;
const RECURRING = /^([a-z]{3}(?:-[a-z]{3})?) (\d\d?):(\d\d)-(\d\d?):(\d\d) (\S+)$/i;

/** A namespace, or an object in one. */
export interface Annotated {
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
  readonly annotations: Labels;
}

const timesOf = ({ annotations }: Annotated) =>
  TIMES.flatMap((key) => (annotations[key] === undefined ? [] : `${key}: ${annotations[key].trim()}`)).join('; ');

/** By default kube-downscaler leaves CronJobs alone, so one counts only if it has times of its own. */
const isGoverned = (it: Annotated) =>
  it.annotations['downscaler/exclude']?.trim().toLowerCase() !== 'true' &&
  (it.kind !== 'CronJob' || timesOf(it) !== '');

/** The minutes of the week, from Sunday, that a list of recurring spans covers. */
function minutesOf(text: string, zones: Set<string>): Set<number> {
  const spans = text.split(',').flatMap((span) => {
    const [, days = '', fromHour, fromMinute, toHour, toMinute, zone = ''] = RECURRING.exec(span.trim()) ?? [];
    if (!days)
      throw new InputError(
        `"${truncate(span.trim(), 60)}" is not a weekly span like Mon-Fri 07:30-20:30 Europe/Berlin`,
      );
    const [from, to] = [Number(fromHour) * 60 + Number(fromMinute), Number(toHour) * 60 + Number(toMinute)];
    if (to <= from || to > DAY / MINUTE)
      throw new InputError(`kube-downscaler ignores "${span.trim()}", which crosses midnight`);
    zones.add(checkTimeZone(zone));
    return parseDays(days).flatMap((day) => range(from, to).map((minute) => (day * DAY) / MINUTE + minute));
  });
  return new Set(spans);
}

/** Cron expressions that open and close the stretches in which kube-downscaler would have a workload down. */
function windowsFor({ annotations }: Annotated) {
  const zones = new Set<string>();
  const [up, down] = TIMES.map((key, i) => {
    const text = annotations[key]?.trim();
    return text === undefined || text.toLowerCase() === ['always', 'never'][i] ? undefined : minutesOf(text, zones);
  });
  const [timeZone = 'UTC', second] = zones;
  if (second) throw new InputError('it names several time zones');
  const length = WEEK / MINUTE;
  const isDown = (minute: number) => down?.has(minute % length) === true || up?.has(minute % length) === false;
  const starts = range(length).filter((minute) => isDown(minute) && !isDown(minute + length - 1));
  if (!starts.length && isDown(0)) throw new InputError('it is never up');
  const spans = starts.map((start) => ({
    start,
    end: range(start, start + length).find((it) => !isDown(it)) ?? start,
  }));
  const timeOf = (minute: number) => `${minute % 60} ${Math.floor(minute / 60) % 24}`;
  const cronOf = (minutes: number[]) =>
    `${timeOf(minutes[0] ?? 0)} * * ${minutes.map((it) => Math.floor((it * MINUTE) / DAY) % 7).sort()}`;
  return Array.from(groupBy(spans, ({ start, end }) => `${timeOf(start)} ${timeOf(end)}`).values(), (alike) => ({
    timeZone,
    start: cronOf(alike.map(({ start }) => start)),
    end: cronOf(alike.map(({ end }) => end)),
  }));
}

/** Lowtide puts whole namespaces to sleep, so a namespace carries over if all its workloads have the same times. */
export function importDownscaler(objects: readonly Annotated[]): { schedules: SleepSchedule[]; leftOut: LeftOut[] } {
  const leftOut: LeftOut[] = [];
  const carried: Annotated[] = [];
  for (const [namespace, inside] of groupBy(objects, (it) => it.namespace)) {
    const [[own], workloads] = partition(inside, ({ kind }) => kind === 'Namespace');
    const governed = workloads.filter(isGoverned);
    const effective = (governed.length ? governed : inside.filter((it) => it === own)).map((it) => ({
      ...it,
      annotations: { ...own?.annotations, ...it.annotations },
    }));
    const [first] = effective.filter(timesOf);
    const unsupported = effective
      .flatMap(({ annotations }) => Object.keys(annotations))
      .find((key) => UNSUPPORTED.test(key));
    if (unsupported)
      leftOut.push({
        flag: `${unsupported} in ${namespace}`,
        why: 'Lowtide has no such setting, so the namespace is left out',
      });
    else if (first && effective.every((it) => timesOf(it) === timesOf(first))) carried.push(first);
    else if (first)
      leftOut.push({
        flag: `The times in ${namespace}`,
        why: `its workloads differ, and a namespace sleeps as one. Keep some awake with ${AWAKE_ANNOTATION}`,
      });
  }
  const schedules = [...groupBy(carried, timesOf)].flatMap(([from, alike]) => {
    const namespaces = alike.map(({ namespace }) => namespace);
    try {
      return windowsFor(alike[0] as Annotated).map((window) => ({ ...window, namespaces, from }));
    } catch (error) {
      leftOut.push({ flag: `${from} in ${listOf(namespaces)}`, why: messageOf(error) });
      return [];
    }
  });
  return { schedules, leftOut };
}
