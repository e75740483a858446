import { DAY, formatDuration, SECOND } from '../../core/model/duration.ts';
import { titleOf } from '../../core/model/pool-names.ts';
import { listOf, timestamp } from '../../core/support/text.ts';
import type { Result, Totals } from '../../infra/simulator/scenarios/results.ts';

/** What the terminal and the report both say of a run. */

export interface NamedResult extends Result {
  /** Its config's. */
  readonly name: string;
}

export interface Figure {
  readonly label: string;
  value(totals: Totals): number;
  show(totals: Totals): string;
}

const whole = (value: number) => Math.round(value).toLocaleString('en-US');
const seconds = (value: number) => formatDuration(value * SECOND);

const figure = (label: string, value: Figure['value'], format = whole): Figure => ({
  label,
  value,
  show: (totals) => format(value(totals)),
});

export const FIGURES: readonly Figure[] = [
  figure(
    'Cost',
    (it) => it.cost,
    (cost) => `$${cost.toFixed(2)}`,
  ),
  figure('Node-minutes', (it) => it.nodeMinutes),
  figure('Mean wait', (it) => it.wait.mean, seconds),
  figure('p95 wait', (it) => it.wait.p95, seconds),
  figure('Peak nodes', (it) => it.peakNodes),
  figure('Longest wait', (it) => it.wait.longest, seconds),
  figure('Pods started', (it) => it.wait.pods),
  figure('Never started', (it) => it.neverStarted),
  figure('Pods moved', (it) => it.podsMoved),
  figure('Jobs lost', (it) => it.jobsLost),
];

/** Those that are also given for each pool. */
export const POOL_FIGURES = FIGURES.slice(0, 5);

/** The time of day in UTC, with the date if the run has more than one. */
export function clockOf(time: number, { start, end }: Result): string {
  const oneDay = Math.floor(start / DAY) === Math.floor(end / DAY);
  return timestamp(time)
    .slice(oneDay ? 11 : 5, 19)
    .replace('T', ' ');
}

export function priceNote(runs: readonly Result[]): string[] {
  const estimated = runs.flatMap(({ pools }) => pools.filter(({ priceSource }) => priceSource === 'estimate'));
  const names = [...new Set(estimated.map(titleOf))];
  return names.length
    ? [`The cost of ${listOf(names)} is estimated from the instance type. Set price in the config.`]
    : [];
}
