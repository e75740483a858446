import type { Pool } from '../groups/pool.ts';
import { unitOf } from '../groups/pool.ts';
import { hasBegunDrain } from '../model/closure.ts';
import { HOUR } from '../model/duration.ts';
import type { Instance } from '../model/group.ts';
import type { Node } from '../model/node.ts';
import type { Budget } from '../model/objects.ts';
import { startOf } from '../model/pod.ts';
import { CORDON } from '../model/taint.ts';
import type { Machine, World } from '../observe/world.ts';
import { largest, sortBy } from '../support/collections.ts';
import { forPool, type Occupants, occupantsOf } from './drain/occupants.ts';
import type { RuleContext } from './drain/rules/rule.ts';
import { utilization } from './utilization.ts';

/** A node stays closed this long for its jobs, and a pod that has run this long is not expected to end soon. */
export const LONGEST_WAIT = HOUR;

/** A node of a managed pool, with its pods judged. */
export interface Candidate extends Occupants {
  readonly machine: Machine;
  readonly node: Node;
  readonly pool: Pool;
  readonly instance: Instance;
  /** Those of its movable pods. */
  readonly budgets: readonly Budget[];
}

export function candidateOf(machine: Machine, context: RuleContext, now: number): Candidate | undefined {
  const { node, pool, instance, pods } = machine;
  if (!pool || !instance) return undefined;

  const rules = forPool(context, pool.settings);
  const { movable, waited, ending, returned, wait, pin } = occupantsOf(pods, node.closure, rules, now);
  const budgets: Budget[] = [];
  for (const pod of movable) for (const budget of context.budgetsOf(pod)) budgets.push(budget);
  const held = pin ?? context.localVolumeOn(node.name);
  return { machine, node, pool, instance, budgets, movable, waited, ending, returned, wait, pin: held };
}

/** One key that sorts as the flags would in turn, and is quicker to compare. */
const rankBy = (...flags: boolean[]) => flags.reduce((rank, flag) => 2 * rank + Number(flag), 0);

/**
 * Nodes that can be emptied now come before those that wait for jobs, and removals under way before new ones, so that
 * passes agree. Then the most expensive go first, and under `cheaper` those that save the most for each restart. Of
 * those that wait, the ones that should empty soonest do.
 */
export function inOrderOfRemoval(candidates: readonly Candidate[], { now, prepaid }: World): Candidate[] {
  return sortBy(candidates, (candidate) => {
    const { node, waited, movable, pool, instance, machine } = candidate;
    const schedulable = node.taints.every(({ key }) => key !== CORDON.key);
    const progress = rankBy(waited.length > 0, !hasBegunDrain(node), schedulable, !node.closure, !machine.notice);
    if (!waited.length) {
      const price =
        ((pool.template?.price ?? 0) * instance.weight * (1 - (prepaid.shares.get(instance.id) ?? 0))) / unitOf(pool);
      const worth = pool.settings.replace.cheaper ? price / Math.max(1, movable.length) : price;
      return [progress, -worth, movable.length > 0, utilization(machine, ['cpu', 'memory']), node.name];
    }
    const longRunning = waited.some((pod) => now - startOf(pod) > LONGEST_WAIT);
    return [
      progress,
      prepaid.shares.get(instance.id) ?? 0,
      longRunning,
      waited.length,
      largest(waited, startOf),
      node.name,
    ];
  });
}
