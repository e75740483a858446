import { sumBy } from 'es-toolkit';
import type { Launch } from '../groups/launch.ts';
import { describeChoice } from '../groups/new-node.ts';
import type { Pool } from '../groups/pool.ts';
import { unitOf, wholeOf } from '../groups/pool.ts';
import { protectLatecomers } from '../groups/protection.ts';
import type { PoolSize } from '../groups/size.ts';
import { grownBy, mustAsk, request } from '../groups/size.ts';
import type { Action } from '../model/action.ts';
import type { Pod } from '../model/pod.ts';
import { qualifiedName } from '../model/pod.ts';
import type { Reason } from '../model/reason.ts';
import { reason } from '../model/reason.ts';
import { listOf, plural } from '../support/text.ts';
import type { Need } from './packing/need.ts';

function reasonWithoutDemand(pool: Pool, { target, capacity }: PoolSize): Reason {
  if (target === pool.desired) return reason('LaunchRepeated', 'An earlier request may not have reached AWS.');
  const { title, floor } = wholeOf(pool);
  if (pool.desired >= pool.floor.size && target <= capacity) {
    return reason('Settled', `${title} launched more than it now asks for, and all of it is kept.`);
  }
  return reason('BelowFloor', `${title} must have at least ${floor.size} (${floor.source}).`);
}

function demandReason(pool: Pool, { target, capacity }: PoolSize, needs: readonly Need[]): Reason {
  const launchedFor = (need: Need) =>
    sumBy(need.seats, ({ route, host, count }) => (route === 'launch' && host.pool === pool.name ? count : 0));
  const served = needs.filter(launchedFor);
  const pods = plural(sumBy(served, launchedFor), 'pod');
  const nodes = plural(Math.ceil((target - Math.max(pool.desired, capacity)) / unitOf(pool)), 'node');
  if (!served.length)
    return reason('DemandGrew', `${nodes} to spare, since the scheduler is unlikely to find the tightest packing.`);
  // Pods are served oldest first, so the newest of a class is one that a launch is for.
  const newest = (pods: readonly Pod[]) =>
    `${pods.length > 1 ? 'pods like' : 'pod'} ${qualifiedName(pods.at(-1) as Pod)}`;
  const sources = [...new Set(served.map(({ demand }) => (demand.pods ? newest(demand.pods) : demand.source)))];
  const choice = pool.family ? ` ${describeChoice(pool)}` : '';
  return reason('DemandGrew', `${nodes} for ${pods}: ${listOf(sources)}.${choice}`);
}

function sizingOf({ pool, memory, size: before, countInDoubt }: Launch, nodes: number, needs: readonly Need[]) {
  const size = grownBy(pool, before, nodes);
  if (mustAsk(pool, size, memory)) {
    const why = nodes ? demandReason(pool, size, needs) : reasonWithoutDemand(pool, size);
    return request(pool, size, why);
  }
  return (countInDoubt ? undefined : protectLatecomers(pool, size)) ?? { size, action: undefined };
}

/** Adds the nodes that the packer chose from a pool, and asks its group for whatever it has not been asked for yet. */
export function requestGrowth(
  launch: Launch,
  nodes: number,
  needs: readonly Need[],
): { launch: Launch; action?: Action } {
  const { size, action } = sizingOf(launch, nodes, needs);
  return { launch: { ...launch, size }, action };
}
