import { sumBy } from 'es-toolkit';
import type { Config } from '../../../core/config/config.ts';
import { mayReplace } from '../../../core/groups/settings.ts';
import { formatDuration } from '../../../core/model/duration.ts';
import { SPARK_ROLE } from '../../../core/model/names.ts';
import type { Span } from '../../../core/observe/windows.ts';
import { largest } from '../../../core/support/collections.ts';
import { listOf, plural, timestamp } from '../../../core/support/text.ts';
import type { Result } from '../scenarios/results.ts';
import { DEFAULT_BOOT_TIME } from '../scenarios/scenario.ts';
import { longestPause, type Period } from './period.ts';
import { coveredBy, seenBootTimes } from './simulated.ts';

/** A report's notes: what it covers, and what it could not see. */

/** The times between stretches. */
export const gapsIn = (spans: readonly Span[]): Span[] =>
  spans.flatMap(({ end }, i) => {
    const next = spans[i + 1];
    return next && next.start > end ? { start: end, end: next.start } : [];
  });

export function coverageOf(period: Period, spans: readonly Span[], outOfTime = false): string[] {
  const { asked, stretches } = period;
  const slack = largest(stretches, longestPause);
  const [start, end] = [spans[0]?.start ?? 0, spans.at(-1)?.end ?? 0];
  const gaps = gapsIn(spans);
  const times = gaps.map((gap) => `${formatDuration(gap.end - gap.start)} from ${timestamp(gap.start)}`);
  const ending = outOfTime
    ? `There was time to replay only up to ${timestamp(end)}. Ask for less, or run lowtide report.`
    : `The record ends at ${timestamp(end)}, ${formatDuration(asked.end - end)} early.`;
  return [
    ...(start - asked.start > slack
      ? [
          `The record begins at ${timestamp(start)}, so it covers ${formatDuration(coveredBy(spans))} of the ${formatDuration(asked.end - asked.start)} asked for.`,
        ]
      : []),
    ...(outOfTime || asked.end - end > slack ? [ending] : []),
    ...(gaps.length ? [`The record has ${plural(gaps.length, 'gap')}, left out of both sides: ${listOf(times)}.`] : []),
    ...(spans.length > 1
      ? ['After each gap, and each change of the pools or their bounds, the replay begins again from the real nodes.']
      : []),
  ];
}

function notReplayed({ stretches }: Period, config: Config): string[] {
  const features = {
    'nodes launched ahead for Spark executors': stretches.some(({ pods }) =>
      pods.some((it) => it.shape.labels[SPARK_ROLE]),
    ),
    sleep: config.schedules.some((it) => it.sleep),
    'HPA floors': config.schedules.some((it) => Object.keys(it.hpas).length),
    quotas: config.quotas.length > 0,
    'the replacing of outdated nodes': mayReplace(config, 'outdated'),
  };
  const used = Object.entries(features).flatMap(([name, isOn]) => (isOn ? name : []));
  return used.length ? [`Lowtide would do more than the replay, which leaves out ${used.join(', ')}.`] : [];
}

export interface Unseen {
  /** Pods that a single pass saw. Others like them came and went between two. */
  readonly briefPods: number;
  /** Pods on nodes of no pool. */
  readonly podsOutside: number;
}

export function unseenIn({ stretches }: Period, end: number): Unseen {
  const pods = stretches.flatMap((it) => it.pods).filter(({ firstSeenAt }) => firstSeenAt <= end);
  const brief = pods.filter((it) => !it.initial && it.leftAt !== undefined && it.lastSeenAt <= it.firstSeenAt);
  return { briefPods: brief.length, podsOutside: pods.filter(({ outside }) => outside).length };
}

export function notesOn(
  period: Period,
  config: Config,
  run: { spans: readonly Span[]; outOfTime: boolean; unmanaged: readonly string[]; unseen: Unseen; simulated: Result },
): string[] {
  const { stretches } = period;
  const { unmanaged, unseen, simulated } = run;
  const seen = seenBootTimes(period);
  const guessed = simulated.pools.filter(({ name, launches }) => launches && !seen.has(name)).map(({ name }) => name);
  const unknown = stretches.flatMap(({ pools }) => [...pools].flatMap(([name, it]) => (it.types.length ? [] : name)));
  const acted = sumBy(stretches, (it) => it.acted);
  const every = formatDuration(largest(stretches, (it) => it.every));
  const when = (condition: unknown, note: string) => (condition ? [note] : []);
  return [
    ...coverageOf(period, run.spans, run.outOfTime),
    `Pods that came and went between passes, up to ${every} apart, are on neither side. ${plural(unseen.briefPods, 'pod')} stayed for one pass only; the more of those, the more were missed.`,
    ...when(unseen.podsOutside, `Left out: ${plural(unseen.podsOutside, 'pod')} on nodes outside the pools.`),
    ...when(
      acted,
      `Lowtide itself was acting for ${formatDuration(acted)} of the record. Under the same config, the two sides should then agree.`,
    ),
    ...when(
      guessed.length,
      `No launch was seen in ${listOf(guessed)}, so a boot is taken to last ${DEFAULT_BOOT_TIME}.`,
    ),
    ...when(
      unmanaged.length,
      `This config does not manage ${listOf(unmanaged)}, so the replay keeps their first nodes.`,
    ),
    ...when(
      unknown.length,
      `The nodes of ${listOf([...new Set(unknown)])} could not be told, so the replay fits no pod on them.`,
    ),
    ...notReplayed(period, config),
  ];
}
