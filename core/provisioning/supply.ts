import { once, sumBy, uniqBy } from 'es-toolkit';
import { isIrreplaceable } from '../gate/work.ts';
import { activeBackoff } from '../groups/backoff.ts';
import { setbackOf } from '../groups/family/setbacks.ts';
import type { Launch } from '../groups/launch.ts';
import { advanceLaunch, atFloor, roomToGrow } from '../groups/launch.ts';
import { NEVER_JOINED_AT_A_TIME } from '../groups/never-joined.ts';
import type { Pool } from '../groups/pool.ts';
import { grownBy, unlaunched } from '../groups/size.ts';
import type { Action } from '../model/action.ts';
import { isNodeAgent } from '../model/pod.ts';
import type { Machine, World } from '../observe/world.ts';
import { isFullRead } from '../snapshot.ts';
import { groupBy, sortBy, tally } from '../support/collections.ts';
import { Budgets } from './budgets.ts';

/** Where the pools stand before any pod is placed. */
export interface Supply {
  /** Each is at its floor or above, as far as `maxNodes` allows. */
  readonly launches: readonly Launch[];
  /** The groups that families could make, and that are not among those. */
  unmade(): readonly Launch[];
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

/** Raises each family to its floor with its cheapest nodes, zone by zone. Returns the launches that it has changed. */
function familyFloors(
  launches: readonly Launch[],
  unmade: () => readonly Launch[],
  interrupted: Supply['interrupted'],
  most: number,
  world: World,
) {
  const raised = new Map<Pool, Launch>();
  let added = 0;
  for (const { family } of world.wholePools) {
    if (!family) continue;
    const isOwn = ({ pool }: Launch) => pool.family === family;
    const nodesOf = ({ pool, size }: Launch) => Math.max(size.target, size.capacity) - (interrupted.get(pool) ?? 0);
    for (
      let lacking = family.floor.size - sumBy(launches.filter(isOwn), nodesOf);
      lacking > 0 && added < most;
      lacking--
    ) {
      const all = [...launches, ...unmade()].filter(isOwn).map((it) => raised.get(it.pool) ?? it);
      const budgets = new Budgets(world, all, interrupted);
      const byZone = groupBy(all, ({ pool }) => pool.zones[0]);
      const inZones = new Map(Array.from(byZone, ([zone, its]) => [zone, sumBy(its, nodesOf)]));
      const open = all.filter(
        (it) => roomToGrow(it, 0) > 0 && budgets.of(it.pool).every(({ stock, amount }) => stock.left >= amount),
      );
      const [best] = sortBy(open, ({ pool, setback }) => [
        setback !== undefined,
        pool.template?.price ?? Infinity,
        inZones.get(pool.zones[0]) ?? 0,
      ]);
      if (!best) break;
      raised.set(best.pool, { ...best, size: grownBy(best.pool, best.size, 1) });
      added++;
    }
  }
  return { raised, added };
}

export function supplyOf(world: World): Supply {
  const { pools, machines, neverJoined, impaired, snapshot, state, config, now } = world;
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
  const failures = steps.flatMap(({ pool, memory }) => {
    const backoff = activeBackoff(memory, now);
    return backoff ? { pool, backoff } : [];
  });
  const launchOf = (step: Launch): Launch => {
    const { pool, phase, memory, countInDoubt } = step;
    const size = atFloor(step, interrupted.get(pool) ?? 0, nodesLeft, now);
    nodesLeft -= unlaunched(pool, size) - unlaunched(pool, step.size);
    return { pool, phase, memory, countInDoubt, size, setback: setbackOf(pool, failures) };
  };
  const made = steps.map(launchOf);
  const unmade = once(() =>
    world.unmade().map((pool) => launchOf(advanceLaunch(pool, { ...inputs, mayReplace, interrupted: 0 }))),
  );
  const { raised, added } = familyFloors(made, unmade, interrupted, nodesLeft, world);
  const launches = [...new Map([...made.map((it) => [it.pool, it] as const), ...raised]).values()];
  const actions = steps.flatMap((step) => step.actions);
  return {
    launches,
    unmade: () => unmade().filter(({ pool }) => !raised.has(pool)),
    interrupted,
    nodesLeft: nodesLeft - added,
    actions,
    timers: steps.flatMap(({ wakeAt }) => wakeAt ?? []),
  };
}
