import { once, sumBy, uniqBy } from 'es-toolkit';
import { isIrreplaceable } from '../gate/work.ts';
import type { Action } from '../model/action.ts';
import { isNodeAgent } from '../model/pod.ts';
import { activeBackoff } from '../pools/backoff.ts';
import type { Launch } from '../pools/launch.ts';
import { advanceLaunch } from '../pools/launch.ts';
import { NEVER_JOINED_AT_A_TIME } from '../pools/never-joined.ts';
import type { Pool } from '../pools/pool.ts';
import { isUpdatedByEks, unitOf } from '../pools/pool.ts';
import type { PoolSize } from '../pools/size.ts';
import { highestTarget, raisedTo, unlaunched } from '../pools/size.ts';
import { isFullRead } from '../snapshot.ts';
import { tally } from '../support/collections.ts';
import type { Machine, World } from '../world.ts';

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
    if (pool && instance && !pool.group.capacityRebalance) tally(weights, pool, instance.weight);
  }
  return weights;
}

function atFloor({ pool, size, memory }: Launch, interrupted: number, most: number, now: number): PoolSize {
  const wanted = Math.min(pool.floor.size + interrupted, pool.group.max, highestTarget(pool, size));
  const refused = activeBackoff(memory, now)?.cause === 'refused';
  if (pool.group.deleting || refused || isUpdatedByEks(pool) || Math.max(size.target, size.capacity) >= wanted)
    return size;
  const nodes = Math.min(unlaunched(pool, size, wanted), unlaunched(pool, size) + most);
  return raisedTo(size, Math.min(wanted, size.capacity + nodes * unitOf(pool)));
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
