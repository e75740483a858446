import { once, sumBy, uniqBy } from 'es-toolkit';
import { isIrreplaceable } from '../gate/work.ts';
import type { Launch } from '../groups/launch.ts';
import { advanceLaunch, atFloor } from '../groups/launch.ts';
import { NEVER_JOINED_AT_A_TIME } from '../groups/never-joined.ts';
import type { Pool } from '../groups/pool.ts';
import { unlaunched } from '../groups/size.ts';
import type { Action } from '../model/action.ts';
import { isNodeAgent } from '../model/pod.ts';
import type { Machine, World } from '../observe/world.ts';
import { isFullRead } from '../snapshot.ts';
import { tally } from '../support/collections.ts';

/** Where the pools stand before any pod is placed. */
export interface Supply {
  /** Each is at its floor or above, as far as `maxNodes` allows. */
  readonly launches: readonly Launch[];
  /** By pool: the weight of the nodes that AWS is taking back. */
  readonly interrupted: ReadonlyMap<Pool, number>;
  /** What `maxNodes` leaves. */
  readonly nodesLeft: number;
  readonly actions: readonly Action[];
  readonly timers: readonly number[];
}

function interruptedWeights(machines: readonly Machine[]): Map<Pool, number> {
  const weights = new Map<Pool, number>();
  // Twin Nodes are one instance.
  const warned = uniqBy(
    machines.filter(({ notice, phase }) => notice === 'interruption' && phase !== 'terminating'),
    ({ instance }) => instance,
  );
  for (const { pool, instance } of warned) {
    // With Capacity Rebalancing, AWS makes room for the replacement itself.
    if (pool && instance && !pool.replacesInterrupted) tally(weights, pool, instance.weight);
  }
  return weights;
}

function runningBuilds(machines: readonly Machine[]): Set<string> {
  const busy = machines.filter(({ pods }) => pods.some((pod) => !isNodeAgent(pod) && isIrreplaceable(pod)));
  return new Set(busy.flatMap(({ instance }) => instance?.id ?? []));
}

export function supplyOf({ pools, machines, neverJoined, impaired, snapshot, state, config, now }: World): Supply {
  const interrupted = interruptedWeights(machines);
  const building = isFullRead(snapshot) ? once(() => runningBuilds(machines)) : undefined;
  const inputs = { now, neverJoined, impaired, building, firstPass: state.lastPassAt === undefined };
  let mayReplace = NEVER_JOINED_AT_A_TIME;
  const steps = pools.map((pool) => {
    const step = advanceLaunch(pool, { ...inputs, mayReplace, interrupted: interrupted.get(pool) ?? 0 });
    mayReplace -= step.replaced;
    return step;
  });

  const nodes = sumBy(steps, ({ pool, size }) => pool.members.length + unlaunched(pool, size));
  let nodesLeft = Math.max(0, (config.maxNodes ?? Infinity) - nodes);
  const launches = steps.map((step): Launch => {
    const { pool, phase, memory, countInDoubt } = step;
    const size = atFloor(step, interrupted.get(pool) ?? 0, nodesLeft, now);
    nodesLeft -= unlaunched(pool, size) - unlaunched(pool, step.size);
    return { pool, phase, memory, countInDoubt, size };
  });
  const actions = steps.flatMap((step) => step.actions);
  return { launches, interrupted, nodesLeft, actions, timers: steps.flatMap(({ wakeAt }) => wakeAt ?? []) };
}
