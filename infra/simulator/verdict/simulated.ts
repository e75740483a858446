import { median } from 'es-toolkit';
import type { Config } from '../../../core/config/config.ts';
import { MINUTE, parseDuration, SECOND } from '../../../core/model/duration.ts';
import type { PassReport } from '../../../core/pass/pass.ts';
import { groupBy } from '../../../core/support/collections.ts';
import { Recorder } from '../scenarios/recorder.ts';
import { DEFAULT_BOOT_TIME } from '../scenarios/scenario.ts';
import { sampleInterval, shortcutsIn } from '../scenarios/simulate.ts';
import { deploy } from '../world/stack.ts';
import { priceIn, replayConfig, withRecordedSources } from './groups.ts';
import type { Measure } from './measure.ts';
import type { Period } from './period.ts';
import { Player } from './player.ts';
import { restage } from './restage.ts';
import type { Stretch } from './stretch.ts';

/** What Lowtide would have done: the real pass over each stretch's work, from the nodes at its start. */

export interface ReplayOptions {
  /** By pool, in place of what the record shows. */
  readonly bootTimes?: ReadonlyMap<string, number>;
  onProgress?(share: number): void;
  /** Asked after each simulated minute. */
  mustStop?(): boolean;
}

/** By pool: the usual time from launch to ready. A pool that launched nothing is absent. */
export function seenBootTimes({ stretches }: Period): Map<string, number> {
  const launched = stretches.flatMap(({ nodes }) => nodes.filter((it) => !it.initial && it.readyAt !== undefined));
  return new Map(
    Array.from(
      groupBy(launched, ({ pool }) => pool),
      ([pool, lives]) => [pool, Math.max(SECOND, median(lives.map(({ from, readyAt = from }) => readyAt - from)))],
    ),
  );
}

export function bootTimesOf(period: Period): Map<string, number> {
  const names = period.stretches.flatMap(({ pools }) => [...pools.keys()]);
  return new Map([...names.map((name) => [name, parseDuration(DEFAULT_BOOT_TIME)] as const), ...seenBootTimes(period)]);
}

export const coveredBy = (spans: readonly Pick<Stretch, 'start' | 'end'>[]): number =>
  spans.reduce((total, { start, end }) => total + end - start, 0);

function begin(stretch: Stretch, given: Config, bootTimes: ReadonlyMap<string, number>, sampleEvery: number) {
  const { world, names } = restage(stretch, given.cluster, bootTimes);
  const { records } = world.account;
  const { config, unmanaged } = replayConfig(
    withRecordedSources(given, stretch, records),
    stretch,
    records.AutoScalingGroups,
  );
  const player = new Player(world, stretch, names);
  const recorder = new Recorder(world, [...stretch.pools.keys()], sampleEvery, config);
  const errors: unknown[] = [];
  const shortcuts = shortcutsIn(world);
  const wake = deploy(world, {
    config,
    onError: (error) => void errors.push(error),
    onPass: (report: PassReport) => recorder.onPass(report),
    // Quiet passes are proved a minute apart.
    ...(stretch.every < MINUTE ? { every: stretch.every } : shortcuts),
  });
  player.play(wake);
  const measure = (): Measure => ({
    result: recorder.result(config, (name) => priceIn(name, stretch.pools.get(name), given)),
    waits: recorder.waits(),
  });
  return { world, errors, unmanaged, measure };
}

/** One measure for each stretch, as far as it got. */
export async function replayPeriod(period: Period, config: Config, options: ReplayOptions = {}) {
  const { bootTimes = bootTimesOf(period), onProgress, mustStop } = options;
  const total = coveredBy(period.stretches);
  const measures: Measure[] = [];
  const unmanaged = new Set<string>();
  let stopped = false;
  for (const stretch of period.stretches) {
    const run = begin(stretch, config, bootTimes, sampleInterval(total));
    const { clock } = run.world;
    const done = coveredBy(measures.map(({ result }) => result));
    while (clock.now() < stretch.end && !stopped) {
      await run.world.runUntil(Math.min(stretch.end, clock.now() + MINUTE));
      if (run.errors.length) throw run.errors[0];
      onProgress?.((done + clock.now() - stretch.start) / total);
      stopped = mustStop?.() ?? false;
    }
    measures.push(run.measure());
    for (const name of run.unmanaged) unmanaged.add(name);
    if (stopped) break;
  }
  return { measures, unmanaged: [...unmanaged] };
}
