import { omit } from 'es-toolkit';
import type { Config } from '../../../core/config/config.ts';
import { SECOND } from '../../../core/model/duration.ts';
import { withTitles } from '../../../core/model/pool-names.ts';
import type { Span } from '../../../core/observe/windows.ts';
import { sortBy } from '../../../core/support/collections.ts';
import { InputError } from '../../../core/support/errors.ts';
import { timestamp } from '../../../core/support/text.ts';
import type { PoolResult, Result } from '../scenarios/results.ts';
import { measureActual } from './actual.ts';
import { summaryOf, worseOf } from './comparison.ts';
import { type Eviction, evictionsIn } from './evictions.ts';
import { joined } from './measure.ts';
import type { Period } from './period.ts';
import { coveredBy, type ReplayOptions, replayPeriod } from './simulated.ts';
import type { Stretch } from './stretch.ts';
import { gapsIn, notesOn, type Unseen, unseenIn } from './wording.ts';

/** What happened, beside what Lowtide would have done with the same work. */
export interface Verdict {
  readonly cluster: string;
  readonly summary: string;
  readonly worse: readonly string[];
  readonly actual: Result;
  readonly simulated: Result;
  /** Oldest first. */
  readonly evictions: readonly Eviction[];
  /** The time that both sides count. */
  readonly covered: number;
  readonly gaps: readonly Span[];
  readonly unseen: Unseen;
  readonly notes: readonly string[];
}

export function checkCluster(period: Period, config: Config): void {
  if (period.cluster !== config.cluster)
    throw new InputError(`The record is of the cluster ${period.cluster}, and the config is for ${config.cluster}.`);
}

export async function verdictOn(period: Period, config: Config, options: ReplayOptions = {}): Promise<Verdict> {
  checkCluster(period, config);
  const { stretches, cluster } = period;
  const { measures, unmanaged } = await replayPeriod(period, config, options);
  const spans = measures.map(({ result }) => result);
  const simulated = joined(measures);
  const actual = joined(spans.map((span, i) => measureActual(stretches[i] as Stretch, config, span)));
  const evictions = stretches.flatMap((stretch) => [...evictionsIn(stretch, config).values()]);
  const outOfTime = period.cutShort || coveredBy(spans) < coveredBy(stretches);
  const unseen = unseenIn(period, actual.end);
  const titled = withTitles(actual.pools);
  const worse = worseOf(actual, simulated).map(titled);
  return {
    cluster,
    summary: summaryOf(actual, simulated, worse),
    worse,
    actual,
    simulated,
    evictions: sortBy(evictions, ({ at }) => [at]).filter(({ at }) => at <= actual.end),
    covered: coveredBy(spans),
    gaps: gapsIn(spans),
    unseen,
    notes: notesOn(period, config, { spans, outOfTime, unmanaged, unseen, simulated }).map(titled),
  };
}

/** What happened over the whole period, with no replay and no charts. */
export const actualOf = ({ stretches }: Period, config: Config): Result =>
  joined(stretches.map((it) => measureActual(it, config, { end: it.end, times: [] })));

export const totalsOf = (result: Result) =>
  omit(result, ['start', 'end', 'times', 'pools', 'decisions', 'replacements', 'warnings']);

/** What the console answers, and `report --json` begins with. */
export const totalsJson = ({ cluster, summary, worse, actual, simulated, covered, notes }: Verdict) => ({
  cluster,
  start: timestamp(actual.start),
  end: timestamp(actual.end),
  coveredSeconds: covered / SECOND,
  summary,
  worse,
  actual: totalsOf(actual),
  simulated: totalsOf(simulated),
  notes,
});

export function verdictJson(verdict: Verdict) {
  const { actual, simulated, evictions, gaps, unseen } = verdict;
  const figures = (pool?: PoolResult) => pool && omit(pool, ['name', 'nodeGroup', 'price', 'priceSource', 'series']);
  return {
    ...totalsJson(verdict),
    pools: actual.pools.map((pool) => ({
      name: pool.name,
      price: pool.price,
      priceSource: pool.priceSource,
      actual: figures(pool),
      simulated: figures(simulated.pools.find(({ name }) => name === pool.name)),
    })),
    evictions: evictions.map((it) => ({ ...it, at: timestamp(it.at) })),
    gaps: gaps.map(({ start, end }) => ({ start: timestamp(start), end: timestamp(end) })),
    ...unseen,
    warnings: simulated.warnings,
  };
}
