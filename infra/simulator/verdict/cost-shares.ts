import { mean, sumBy } from 'es-toolkit';
import type { Config } from '../../../core/config/config.ts';
import { mayRunOn } from '../../../core/model/admission.ts';
import { HOUR } from '../../../core/model/duration.ts';
import type { PodShape } from '../../../core/model/pod.ts';
import type { RecordedPool } from '../../../core/stored/record.ts';
import { groupBy, sortBy, tally } from '../../../core/support/collections.ts';
import type { Result } from '../scenarios/results.ts';
import { rounded } from '../scenarios/results.ts';
import { priceIn, shapeIn } from './groups.ts';
import type { Period } from './period.ts';
import type { Stretch } from './stretch.ts';

/** Shares out what the nodes really cost by what their pods requested. */

export const IDLE = '(idle)';

export interface CostShare {
  readonly name: string;
  /** In dollars. */
  readonly cost: number;
  readonly share: number;
}

/** By namespace. A pod's part of a node is the mean of its parts of the CPU and of the memory, so they never exceed the node. */
function costsIn(stretch: Stretch, end: number, config: Config, costs: Map<string, number>): void {
  const podsOn = groupBy(stretch.pods, ({ node }) => node);
  for (const node of stretch.nodes) {
    const pool = stretch.pools.get(node.pool) as RecordedPool;
    const shape = shapeIn(pool, node.type);
    const { price } = priceIn(node.pool, pool, config);
    const [from, until] = [Math.max(stretch.start, node.from), Math.min(end, node.until ?? end)];
    const charge = ({ namespace, spec }: Pick<PodShape, 'namespace' | 'spec'>, since = from, left = until) => {
      const part = mean(
        ['cpu', 'memory'].map((it) => Math.min(1, (spec.requests[it] ?? 0) / (shape.allocatable[it] || Infinity))),
      );
      tally(costs, namespace, (part * price * Math.max(0, Math.min(until, left) - Math.max(from, since))) / HOUR);
    };
    for (const { shape: pod, boundAt, leftAt } of podsOn.get(node) ?? []) charge(pod, boundAt, leftAt);
    for (const agent of stretch.daemonSets.values())
      if (mayRunOn(agent.spec, shape)) charge(agent, node.readyAt ?? until);
  }
}

/** The dearest first, and then the idle part. They add up to `total`. */
export function costShares(
  { stretches }: Period,
  total: Pick<Result, 'cost' | 'end'>,
  config: Config,
  nameOf: (namespace: string) => string,
): CostShare[] {
  const costs = new Map<string, number>();
  for (const stretch of stretches) costsIn(stretch, Math.min(stretch.end, total.end), config, costs);
  const named = Array.from(
    groupBy(costs, ([namespace]) => nameOf(namespace)),
    ([name, its]) => ({ name, cost: sumBy(its, ([, cost]) => cost) }),
  );
  // Times between two passes are estimates, so on full nodes the pods can add up to a little too much.
  const scale = Math.min(1, total.cost / (sumBy(named, ({ cost }) => cost) || 1));
  const parts = sortBy(named, ({ cost }) => [-cost]).map(({ name, cost }) => ({
    name,
    cost: Math.floor(cost * scale * 1e4) / 1e4,
  }));
  const idle = { name: IDLE, cost: rounded(total.cost - sumBy(parts, ({ cost }) => cost), 4) };
  return [...parts, idle].map((it) => ({ ...it, share: rounded(it.cost / (total.cost || 1), 4) }));
}
