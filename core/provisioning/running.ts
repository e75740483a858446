import type { WholePool } from '../groups/pool.ts';
import { wholeOf } from '../groups/pool.ts';
import type { Action } from '../model/action.ts';
import { hasBegunDrain } from '../model/closure.ts';
import type { Node } from '../model/node.ts';
import { arrivalOf, isForeign } from '../model/node.ts';
import { reason } from '../model/reason.ts';
import type { Machine } from '../observe/world.ts';
import { isClosed } from '../observe/world.ts';
import { FreeRoomIndex } from '../scheduling/free-room-index.ts';
import { nodeRoom } from '../scheduling/layout.ts';
import type { PodGroup } from '../scheduling/pod-groups.ts';
import { largest, sortBy, tally } from '../support/collections.ts';
import type { Board } from './board.ts';
import type { Destination, Need, Route } from './packing/need.ts';
import { serve, serveFrom } from './packing/need.ts';
import { seatPodGroup, withoutPodGroups } from './packing/seating.ts';
import { mayStandBy } from './standby.ts';

type Usable = Destination & { readonly machine: Machine };

const neverPreempts = ({ podClass }: Need) => podClass.spec.neverPreempts === true;

const yetToRefuse = ({ refusedBefore }: Need, nodes: readonly Usable[]) =>
  refusedBefore === undefined ? nodes : nodes.filter(({ machine }) => arrivalOf(machine.node) > refusedBefore);

const whyOpen = ({ demand }: Need, tier: Machine['serves']) =>
  reason(
    'NodeReopened',
    `${demand.source} fits here, ${tier === 'at-once' ? 'which is quicker than a launch' : 'and nothing else can take it'}.`,
  );

/**
 * Serves needs from the tier's nodes: the open ones, then closed ones, which reopen at once, then booting ones.
 * Returns the reopenings.
 */
export function serveFromNodes(
  needs: readonly Need[],
  machines: readonly Machine[],
  { layout, hosts }: Board,
  tier: Machine['serves'],
) {
  const reopened = new Map<Node, Action>();
  if (!needs.length) return reopened;
  const usable = (isWanted: (machine: Machine) => boolean, route: Route): Usable[] =>
    machines.flatMap((machine) => {
      const host = isWanted(machine) && hosts.get(machine.node);
      return host && machine.read && machine.serves === tier && !isForeign(machine.node)
        ? [{ host, route, machine }]
        : [];
    });
  // Fullest first, so that the emptiest stay free to go.
  const freeRoom = new FreeRoomIndex(
    sortBy(
      usable(({ phase }) => phase === 'open', 'running'),
      ({ machine }) => [-machine.pods.length],
    ),
    layout,
  );
  const opened: Usable[] = [];
  const openFor = (need: Need) => yetToRefuse(need, freeRoom.for(need.podClass).concat(opened));
  // Nothing says that an unready node outside our pools has a machine behind it.
  const booting = usable(({ phase, pool }) => phase === 'booting' && pool !== undefined, 'arriving');
  // Those that would have stayed longest anyway come back first.
  const standingBy = new Set(needs.flatMap(({ standsBy, demand }) => (standsBy && demand.pool) || []));
  const closed = sortBy(usable(isClosed, 'reopened'), ({ machine }) => [
    hasBegunDrain(machine.node),
    standingBy.has(machine.pool ? wholeOf(machine.pool).name : '') && mayStandBy(machine),
    -largest(machine.pods, (pod) => pod.createdAt),
  ]);

  const openCapacity = new Map<WholePool | undefined, number>();
  for (const { phase, pool, instance } of machines) {
    if (phase === 'open') tally(openCapacity, pool && wholeOf(pool), instance?.weight ?? 0);
  }
  const reopen = (need: Need, destination: Usable, seat: () => boolean): boolean => {
    const { machine, host } = destination;
    const { node, pool, instance } = machine;
    if (reopened.has(node) || nodeRoom(need.podClass, { ...host, taints: node.taints }) === 0) return false;
    if (pool && (openCapacity.get(wholeOf(pool)) ?? 0) >= wholeOf(pool).ceiling.size) return false;
    const served = layout.trial(() => {
      layout.setTaints(host, node.taints);
      return seat();
    });
    if (!served) return false;
    tally(openCapacity, pool && wholeOf(pool), instance?.weight ?? 0);
    opened.push(destination);
    const why = whyOpen(need, tier);
    reopened.set(node, { type: 'reopen', node: node.name, uid: node.uid, pool: pool?.name, reason: why });
    return true;
  };

  const serveTogether = (need: Need, podGroup: PodGroup<Need>) => {
    const seat = (destination: Usable) => seatPodGroup(layout, podGroup, destination);
    if (openFor(need).some(seat)) return;
    if (!yetToRefuse(need, closed).some((it) => reopen(need, it, () => seat(it)))) booting.some(seat);
  };
  const serveAlone = (need: Need) => {
    serveFrom(layout, need, openFor(need));
    if (need.demand.untried) return;
    for (const { host, machine } of need.standsBy ? closed : []) {
      if (need.remaining === 0 || !mayStandBy(machine) || reopened.has(machine.node)) continue;
      const { taints } = host;
      layout.setTaints(host, machine.node.taints);
      serve(layout, need, { host, route: 'running' });
      layout.setTaints(host, taints);
    }
    for (let before = Infinity; need.remaining > 0 && opened.length !== before && closed.length; ) {
      before = opened.length;
      for (const it of yetToRefuse(need, closed))
        if (need.remaining > 0) reopen(need, it, () => serve(layout, need, it) > 0);
      if (opened.length > before) serveFrom(layout, need, openFor(need));
    }
    serveFrom(layout, need, booting);
  };

  // The board counts the room of fillers as free, which it is not for a pod that may not preempt them.
  const filled = needs.some(neverPreempts) ? machines.filter(({ fillers }) => fillers.length) : [];
  const countFillers = (change: number) => {
    for (const { node, fillers } of filled) {
      const host = hosts.get(node);
      if (host) for (const pod of fillers) layout.put(host, layout.classOf(pod), change);
    }
  };
  for (const need of needs) {
    const yields =
      neverPreempts(need) || [...need.podGroups].some(({ members }) => [...members.keys()].some(neverPreempts));
    if (yields) countFillers(1);
    for (const podGroup of [...need.podGroups]) serveTogether(need, podGroup);
    withoutPodGroups(layout, [need], () => serveAlone(need));
    if (yields) countFillers(-1);
    for (const { host } of need.seats) freeRoom.update(host);
  }
  return reopened;
}

/** Gives the nodes that AWS may take back to the pods that no other will do for. Returns why each must stay open. */
export function serveAsLastResort(needs: readonly Need[], machines: readonly Machine[], board: Board) {
  const spare = machines.filter(({ serves }) => serves === 'last-resort');
  const stranded = spare.length ? needs.filter(({ remaining, demand }) => remaining > 0 && demand.pods) : [];
  const reopened = stranded.length ? serveFromNodes(stranded, machines, board, 'last-resort') : new Map<Node, Action>();
  // One that is open already must not be closed again before the scheduler has used it.
  const used = spare.flatMap(({ node }) => {
    const need = stranded.find(({ seats }) => seats.some(({ host }) => host === board.hosts.get(node)));
    return need ? [[node, whyOpen(need, 'last-resort')] as const] : [];
  });
  return { used, actions: [...reopened.values()] };
}
