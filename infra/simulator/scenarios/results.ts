import { sumBy } from 'es-toolkit';
import type { PoolPlan, ReplacementPlan } from '../../../core/model/plan.ts';
import type { Reason } from '../../../core/model/reason.ts';
import type { Decision } from '../../../core/ports.ts';

/** Seconds from a pod's creation to its binding, over the pods that got a node. */
export interface Waits {
  readonly pods: number;
  readonly mean: number;
  readonly p95: number;
  readonly longest: number;
}

export interface Totals {
  /** From launch to termination. */
  readonly nodeMinutes: number;
  /** In the unit of the pools' prices. */
  readonly cost: number;
  readonly peakNodes: number;
  readonly launches: number;
  readonly wait: Waits;
  /** Pods without a controller that ended before their time. */
  readonly jobsLost: number;
  /** Pods that were evicted and replaced. */
  readonly podsMoved: number;
  /** Pods that had no node when the run ended. */
  readonly neverStarted: number;
}

/** One value for each of a run's `times`. */
export interface Series {
  readonly nodes: number[];
  /** The nodes that the pool's running and waiting pods would fill, by the resource they need most of. */
  readonly demand: number[];
  readonly waiting: number[];
}

export interface PoolResult extends Totals {
  readonly name: string;
  readonly nodeGroup?: string;
  readonly finalNodes: number;
  readonly price: number;
  readonly priceSource: NonNullable<PoolPlan['priceSource']>;
  readonly series: Series;
}

/** A replacement that began. One that was given up has saved nothing. */
export interface ReplacementResult extends ReplacementPlan {
  /** When its new nodes were asked for. */
  readonly at: number;
  readonly cause: string;
  readonly outcome: 'done' | 'given-up' | 'under-way';
}

export interface Result extends Totals {
  readonly start: number;
  readonly end: number;
  /** Added up over the workloads that want two or more pods: the time for which one had none ready. A record cannot tell. */
  readonly outageSeconds?: number;
  readonly times: number[];
  readonly pools: PoolResult[];
  /** Oldest first. */
  readonly decisions: Decision[];
  /** Oldest first. */
  readonly replacements: ReplacementResult[];
  /** What the passes warned of, and why pods were left without a node. */
  readonly warnings: Reason[];
}

export const rounded = (value: number, digits: number): number => Number(value.toFixed(digits));

export function waitsOf(seconds: readonly number[]): Waits {
  const sorted = seconds.toSorted((a, b) => a - b);
  return {
    pods: sorted.length,
    mean: rounded(sumBy(sorted, (it) => it) / (sorted.length || 1), 1),
    p95: sorted[Math.ceil(sorted.length * 0.95) - 1] ?? 0,
    longest: sorted.at(-1) ?? 0,
  };
}
