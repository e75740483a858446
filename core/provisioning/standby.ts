import { isPartOf } from '../groups/pool.ts';
import type { Action } from '../model/action.ts';
import type { Node } from '../model/node.ts';
import { isLive, isNodeAgent } from '../model/pod.ts';
import { type Reason, reason } from '../model/reason.ts';
import { holdsWork, type Machine, type World } from '../observe/world.ts';
import type { Host } from '../scheduling/host.ts';
import type { Layout } from '../scheduling/layout.ts';
import { roomByResources } from '../scheduling/predicates/resources.ts';
import { closedTaint } from '../stored/marks.ts';
import { groupBy, sortBy } from '../support/collections.ts';
import type { Need } from './packing/need.ts';

/**
 * The scheduler favours empty nodes. If spare room is kept for large pods, each small pod would land on the node that
 * holds it, and another would be bought. So that node stands by: it is closed while the others have room for the small
 * pods, and the first pod that fits nowhere else reopens it.
 */

const isAtHand = ({ phase, serves }: Machine) => (phase === 'open' || phase === 'closed') && serves === 'at-once';

export const mayStandBy = (machine: Machine): boolean => isAtHand(machine) && !holdsWork(machine);

/** Whether a working node has room for the pool's smaller pods that is no use to the need. */
export function wouldBeBrokenUp(
  { demand, podClass }: Need,
  { machines, overrides, wholePools: pools }: World,
  hosts: ReadonlyMap<Node, Host>,
  layout: Layout,
): boolean {
  const pool = pools.find(({ name }) => name === demand.pool);
  // A pause reopens every node, and a pool above its ceiling must be free to lose any.
  if (!pool || overrides.pause || pool.capacity > pool.ceiling.size) return false;
  const working = machines.filter(
    (machine) => isPartOf(machine.pool, pool) && machine.read && isAtHand(machine) && holdsWork(machine),
  );
  const pods = working.flatMap((machine) => machine.pods.filter((pod) => isLive(pod) && !isNodeAgent(pod)));
  // The lower quartile, so that a stray small pod does not cost every other a reopening.
  const small = sortBy(pods, ({ spec: { requests } }) => [requests.cpu ?? 0, requests.memory ?? 0])[pods.length >> 2];
  if (!small) return false;
  const smallClass = layout.classOf(small);
  return working.some(({ node }) => {
    const free = hosts.get(node)?.free ?? [];
    return roomByResources(podClass, free) <= 0 && roomByResources(smallClass, free) > 0;
  });
}

/** Closes the empty nodes that hold only such room, and says why each of them stays. */
export function standBy(
  needs: readonly Need[],
  machines: readonly Machine[],
  { layout, hosts, nominees }: { layout: Layout; hosts: ReadonlyMap<Node, Host>; nominees: readonly Need[] },
  now: number,
) {
  const held = new Map<Node, Reason>();
  const actions: Action[] = [];
  if (!needs.some(({ standsBy }) => standsBy)) return { held, actions };
  const seats = [...needs, ...nominees].flatMap((need) => need.seats.map(({ host }) => ({ host, need })));
  const seatsOn = groupBy(seats, ({ host }) => host);
  for (const { node, pool } of machines.filter(mayStandBy)) {
    const host = hosts.get(node);
    const [first, ...others] = (host && seatsOn.get(host)) ?? [];
    if (!host || !first || ![first, ...others].every(({ need }) => need.standsBy)) continue;
    const message = `It stands by for ${first.need.demand.source}, closed so that small pods fill other nodes first.`;
    const why = reason('RoomNeeded', message);
    held.set(node, why);
    if (node.closure) continue;
    layout.setTaints(host, [...host.taints, closedTaint(now)]);
    const closure = { since: now, cause: 'surplus' } as const;
    actions.push({ type: 'close', node: node.name, uid: node.uid, pool: pool?.name, closure, reason: why });
  }
  return { held, actions };
}
