import { formatDuration, SECOND } from '../../../core/model/duration.ts';
import { plural } from '../../../core/support/text.ts';
import type { Result, Totals } from '../scenarios/results.ts';

/** Which side of a report did better, in words. */

/** The method's own error. A smaller difference proves nothing. */
const MARGIN = 0.05;
const WAIT_MARGIN_SECONDS = 5;

const seconds = (count: number) => formatDuration(count * SECOND);
const dollars = (cost: number) => `$${cost.toFixed(cost < 1 ? 4 : 2)}`;

const MEASURES: readonly { what: string; of(it: Totals): number; least: number; show(value: number): string }[] = [
  { what: 'cost', of: (it) => it.cost, least: 0, show: dollars },
  { what: 'mean wait', of: (it) => it.wait.mean, least: WAIT_MARGIN_SECONDS, show: seconds },
  { what: 'p95 wait', of: (it) => it.wait.p95, least: WAIT_MARGIN_SECONDS, show: seconds },
  { what: 'pods moved', of: (it) => it.podsMoved, least: 0, show: String },
  { what: 'jobs lost', of: (it) => it.jobsLost, least: 0, show: String },
  { what: 'pods left without a node', of: (it) => it.neverStarted, least: 0, show: String },
];

function worseIn(where: string, actual: Totals, simulated: Totals): string[] {
  return MEASURES.filter(({ of, least }) => of(simulated) - of(actual) > Math.max(least, MARGIN * of(actual))).map(
    ({ what, of, show }) => `${where}${what}: ${show(of(simulated))} against ${show(of(actual))}`,
  );
}

/** Each figure by which Lowtide would have done worse, in all and in single pools. */
export function worseOf(actual: Result, simulated: Result): string[] {
  const pools = actual.pools.length > 1 ? actual.pools : [];
  return [
    ...worseIn('', actual, simulated),
    ...pools.flatMap((pool) =>
      worseIn(`${pool.name}, `, pool, simulated.pools.find((it) => it.name === pool.name) ?? pool),
    ),
  ];
}

export function summaryOf(actual: Result, simulated: Result, worse: readonly string[]): string {
  const measure = actual.cost || simulated.cost ? 'cost' : 'nodeMinutes';
  const [was, would] = [actual[measure], simulated[measure]];
  const by = was ? `${Math.round(Math.abs(would / was - 1) * 100)}% ` : '';
  const cost = Math.abs(would - was) <= MARGIN * was ? 'about the same' : `${by}${would < was ? 'less' : 'more'}`;
  const amounts = `${dollars(simulated.cost)} against ${dollars(actual.cost)}`;
  const but = worse.length ? ` It would have been worse in ${plural(worse.length, 'figure')}.` : '';
  return `Lowtide would have cost ${cost}: ${amounts}.${but}`;
}
