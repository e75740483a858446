import { compact, once } from 'es-toolkit';
import type { Pool, WholePool } from '../../groups/pool.ts';
import { wholeOf } from '../../groups/pool.ts';
import { arrivalOf, isForeign, isKarpenters } from '../../model/node.ts';
import { type Pod, podRulesOf, qualifiedName } from '../../model/pod.ts';
import { type Reason, reason } from '../../model/reason.ts';
import type { Compute } from '../../model/resources.ts';
import type { Machine } from '../../observe/world.ts';
import type { Board } from '../../provisioning/board.ts';
import type { Host, PodClass } from '../../scheduling/host.ts';
import type { Layout } from '../../scheduling/layout.ts';
import { nodeRoom } from '../../scheduling/layout.ts';
import type { PodGroup } from '../../scheduling/pod-groups.ts';
import { placePodGroup, podGroupsAmong } from '../../scheduling/pod-groups.ts';
import { closedTaint } from '../../stored/marks.ts';
import { groupBy, sortBy, tally, upsert } from '../../support/collections.ts';
import type { Candidate } from '../candidates.ts';
import { evictionOrder } from '../eviction-order.ts';
import type { Search } from './destinations.ts';
import { Destinations, favourites, prune } from './destinations.ts';
import type { Displaced } from './displaced.ts';
import { inOrderOfProof, isDropped, isMoved, largestOf } from './displaced.ts';
import { addCompute, FillLimit } from './fill-limit.ts';
import { closestObjection, lastZones, sharedClaim } from './nowhere.ts';
import { objectionToSurge } from './surge.ts';
import type { ZoneSpread } from './zone-guard.ts';
import { isFavoured, ZoneGuard } from './zone-guard.ts';

/** How many nodes are asked for their objection when a pod has nowhere to go. */
const ASK_IN_EACH_POOL = 3;

interface OpenNode {
  readonly host: Host;
  readonly pool?: WholePool;
  readonly arrivedAt: number;
  /** What this pass has planned onto it. */
  readonly planned: Displaced[];
  readonly requested: Compute;
  open: boolean;
}

export interface Obstacle {
  readonly displaced: Displaced;
  readonly reason: Reason;
}

export interface VacateOptions {
  readonly limitFill: boolean;
  /** Whether the pods must also fit where the scheduler would put them. */
  readonly rehearse?: boolean;
  /** Whether these pods are dropped if they have no place. */
  readonly force?: (displaced: Displaced) => boolean;
  /** Told of the pods that were dropped, and of the zones that would leave their service in only one. */
  readonly onDropped?: (displaced: Displaced, count: number, avoiding?: readonly string[]) => void;
}

/** Proves that nodes can go by moving their pods in the layout. Each proof builds on those that were kept. */
export class Relocation {
  private readonly layout: Layout;
  private readonly hosts: Board['hosts'];
  private readonly fillLimit: FillLimit;
  private readonly zones: ZoneGuard;
  private readonly nodes = new Map<Host, OpenNode>();
  private readonly destinations: Destinations<OpenNode>[];
  private readonly planned: Destinations<OpenNode>[] = [];
  private readonly byNodeFilter = new Map<string, Destinations<OpenNode>[]>();
  private readonly search: Search<OpenNode> = { moved: new Map(), steps: 0 };
  private readonly poolsKeepingRoom: ReadonlySet<string | undefined>;
  private readonly objections = new Map<PodClass, string>();

  constructor(board: Board, machines: readonly Machine[], order: readonly Candidate[], fillLimit: number) {
    const { layout, hosts } = board;
    const needs = [...board.needs, ...board.nominees];
    this.layout = layout;
    this.hosts = hosts;
    this.fillLimit = new FillLimit(layout, fillLimit);
    this.zones = new ZoneGuard(board, machines, needs);
    this.poolsKeepingRoom = new Set(needs.map(({ demand }) => demand.pool));
    for (const { node, pool, fillers, requested, phase, notice } of machines) {
      const host = hosts.get(node);
      // Placement counted their room as free, but no node is drained in the hope of a preemption.
      if (host) for (const pod of fillers) layout.put(host, layout.classOf(pod), 1);
      if (!host || phase !== 'open' || notice || isForeign(node) || isKarpenters(node)) continue;

      const open = {
        host,
        pool: pool && wholeOf(pool),
        arrivedAt: arrivalOf(node),
        planned: [],
        requested: { ...requested },
        open: true,
      };
      this.nodes.set(host, open);
      this.count(open, 1);
    }
    for (const { podClass, seats, demand, refusedBefore } of needs) {
      for (const { host, count } of seats)
        this.nodes.get(host)?.planned.push({ podClass, count, source: demand.source, refusedBefore });
    }
    // Pods go first to nodes that stay anyway, and then to those that will be tried last.
    const candidates = new Set(compact(order.map(({ node }) => this.nodes.get(hosts.get(node) as Host))).reverse());
    const staying = [...this.nodes.values()].filter((node) => !candidates.has(node));
    this.destinations = [staying, candidates].flatMap((nodes) =>
      [...groupBy(nodes, ({ pool }) => pool)].map(
        ([pool, members]) => new Destinations(layout, pool, members, this.search),
      ),
    );
  }

  get steps(): number {
    return this.search.steps;
  }

  /**
   * Closes the candidate and finds its pods other places. If that fails, nothing has changed, and the answer is what
   * stood in the way.
   */
  vacate(candidate: Candidate, options: VacateOptions): Obstacle | undefined {
    const { layout } = this;
    const host = this.hosts.get(candidate.node) as Host;
    const node = this.nodes.get(host);
    const { movable, returned, waited } = candidate;
    if (movable.length + returned.length + waited.length + (node?.planned.length ?? 0) === 0) {
      this.reserve(host);
      return undefined;
    }
    // The scheduler favours empty nodes, so evicted pods would take a pool's headroom before room elsewhere.
    const keepsRoom = this.poolsKeepingRoom.has(wholeOf(candidate.pool).name);
    const displacedAs = (pod: Pod, count: number, jobs = false): Displaced => ({
      podClass: layout.classOf(pod),
      count,
      pod,
      jobs,
      within: jobs || keepsRoom ? wholeOf(candidate.pool) : undefined,
    });
    const rulesOut = (displaced: Displaced | undefined) => displaced && this.rulesOut(displaced, candidate, options);
    const oneOf = (pod: Pod | undefined, jobs = false) => pod && displacedAs(pod, 1, jobs);
    // Most nodes fail on one pod, and it is not worth sorting the others.
    const plain = rulesOut(oneOf(waited[0], true)) ?? rulesOut(oneOf(largestOf(movable, host)));
    if (plain) return plain;

    const own = (pods: readonly Pod[], jobs = false) =>
      pods.length
        ? [...groupBy(pods, (pod) => (pod.handover ? pod : layout.classOf(pod))).values()].map((alike) =>
            displacedAs(alike[0] as Pod, alike.length, jobs),
          )
        : [];
    const all: Displaced[] = [...own([...movable, ...returned]), ...own(waited, true), ...(node?.planned ?? [])];
    const order = inOrderOfProof(all, host);
    const hopeless = rulesOut(order.find((it) => !isDropped(it)));
    if (hopeless) return hopeless;

    const spread = new Set(
      all
        .filter(isMoved)
        .flatMap(({ podClass }) => this.zones.servicesOf(podClass))
        .filter(({ zones }) => zones.size > 1),
    );

    const attempt = (queue: readonly Displaced[]) => {
      let obstacle: Obstacle | undefined;
      layout.trial(() => {
        if (node) this.close(node);
        // The host stays in the layout, empty: until its Node is gone it is still a spread domain.
        for (const { podClass, count } of all) layout.put(host, podClass, -count);
        for (const { podClass, count } of all.filter(isMoved)) this.zones.count(host, podClass, -count);
        obstacle = this.moveAll(
          queue.filter((it) => !isDropped(it)),
          spread,
          options,
        );
        return !obstacle;
      });
      if (obstacle) prune(this.search);
      this.search.moved.clear();
      return obstacle;
    };
    if (options.rehearse) return attempt(sortBy(all, (it) => evictionOrder(it.podClass.spec, host.allocatable)));
    const obstacle = attempt(order);
    // A larger pod may have taken the only place that a choosier one had.
    if (!obstacle || obstacle.displaced === order[0]) return obstacle;
    return attempt([obstacle.displaced, ...order.filter((it) => it !== obstacle.displaced)]) && obstacle;
  }

  /** What stands in the way of starting these pods' successors before they leave. It changes nothing. */
  surgeObstacle({ node }: Candidate, pods: readonly Pod[]): Obstacle | undefined {
    const { layout, zones } = this;
    const from = this.hosts.get(node) as Host;
    for (const pod of pods.filter(({ spec }) => podRulesOf(spec).length)) {
      const why = layout.suppose(() => {
        this.reserve(from);
        const open = [...this.nodes.values()].flatMap((it) => (it.open ? it.host : []));
        return objectionToSurge(pod, from, open, { layout, zones });
      });
      if (why) return { displaced: { podClass: layout.classOf(pod), count: 1, pod }, reason: why };
    }
    return undefined;
  }

  /** Keeps other pods off a host, until the trial ends if there is one. */
  reserve(host: Host): void {
    const node = this.nodes.get(host);
    if (node) this.close(node);
  }

  /** Adds nodes that are only planned as the last places to try. Call it in a trial, and reserve them before that ends. */
  addPlanned(planned: readonly { host: Host; pool: Pool }[]): void {
    for (const { host, pool: group } of planned) {
      const pool = wholeOf(group);
      const node = { host, pool, arrivedAt: Infinity, planned: [], requested: { cpu: 0, memory: 0 }, open: true };
      this.layout.add(host);
      this.zones.locate(host);
      this.nodes.set(host, node);
      this.count(node, 1);
      this.planned.push(new Destinations(this.layout, pool, [node], this.search));
      this.layout.onUndo(() => {
        this.nodes.delete(host);
        this.planned.pop();
      });
    }
  }

  private destinationsFor(podClass: PodClass): readonly Destinations<OpenNode>[] {
    const real = upsert(this.byNodeFilter, podClass.nodeFilterKey, () =>
      this.destinations.filter((it) => it.suiting(podClass).length),
    );
    return this.planned.length ? [...real, ...this.planned] : real;
  }

  private rulesOut(displaced: Displaced, from: Candidate, options: VacateOptions): Obstacle | undefined {
    if (options.force?.(displaced) || displaced.podClass.volumes.shared.length) return undefined;
    const hopeless = this.isHopeless(displaced, from, options.limitFill);
    this.search.moved.clear();
    return hopeless && { displaced, reason: this.explain(displaced, hopeless.full) };
  }

  /**
   * Most nodes cannot be emptied because their first pod has no room anywhere, and that needs no trial. It errs towards
   * hope: the rules about other pods are left to the proof.
   */
  private isHopeless(
    { podClass, pod, within }: Displaced,
    from: Candidate,
    limitFill: boolean,
  ): { full?: WholePool } | undefined {
    let full: WholePool | undefined;
    const own = this.nodes.get(this.hosts.get(from.node) as Host);
    const hasRoom = (inPool: Destinations<OpenNode>) => {
      if (within && inPool.pool !== within) return false;
      const leaving = own?.open && inPool.pool === wholeOf(from.pool) ? own : undefined;
      const isFull = limitFill && pod && this.fillLimit.room(inPool.pool, podClass.spec.requests, leaving) === 0;
      if (isFull && full) return false;
      const { nodes, at } = inPool.cursorFor(podClass);
      const roomy =
        nodes[at] === own
          ? nodes.slice(at + 1).some((it) => it.open && nodeRoom(podClass, it.host) > 0)
          : at < nodes.length;
      if (isFull && roomy) full = inPool.pool;
      return roomy && !isFull;
    };
    return this.destinationsFor(podClass).some(hasRoom) ? undefined : { full };
  }

  private count({ pool, requested, host }: OpenNode, sign: 1 | -1): void {
    this.fillLimit.add(pool, 'requested', requested, sign);
    this.fillLimit.add(pool, 'allocatable', host.allocatable, sign);
  }

  private close(node: OpenNode): void {
    if (!node.open) return;
    node.open = false;
    this.layout.onUndo(() => {
      node.open = true;
    });
    this.count(node, -1);
    this.layout.setTaints(node.host, [...node.host.taints, closedTaint(0)]);
  }

  /** Pods that must share a node go first. `spread` are the services that must still be in two zones afterwards. */
  private moveAll(
    queue: readonly Displaced[],
    spread: ReadonlySet<ZoneSpread>,
    options: VacateOptions,
  ): Obstacle | undefined {
    const { limitFill, force } = options;
    const left = new Map(queue.map((it) => [it, it.count]));
    const endangered = ({ podClass }: Displaced) =>
      this.zones.servicesOf(podClass).filter((it) => spread.has(it) && it.zones.size < 2);
    const moveWhole = (podGroup: PodGroup<Displaced>) => {
      const members = [...podGroup.members.keys()];
      const rules = members
        .filter(isMoved)
        .flatMap((it) => endangered(it).map((service) => this.keepsSpread(it, service)));
      if (!this.movePodGroup(podGroup, limitFill, (host) => rules.every((keeps) => keeps(host)))) return false;
      for (const [displaced, count] of podGroup.members) tally(left, displaced, -count);
      return true;
    };

    for (const podGroup of podGroupsAmong(
      queue.filter(({ jobs }) => !jobs),
      ({ count }) => count,
      this.layout,
    )) {
      const [displaced] = podGroup.members.keys();
      // The layout itself holds pods to their affinity, so those may still go one by one.
      if (moveWhole(podGroup) || !podGroup.claim || !displaced || force?.(displaced)) continue;
      return { displaced, reason: sharedClaim(podGroup) };
    }
    for (const displaced of queue) {
      const narrows = left.has(displaced) && isMoved(displaced) && endangered(displaced).length > 0;
      const collapses = narrows && !moveWhole({ members: new Map([[displaced, 1]]) });
      if (collapses && options.onDropped) {
        options.onDropped(
          displaced,
          1,
          endangered(displaced).flatMap(({ zones }) => [...zones.keys()]),
        );
        tally(left, displaced, -1);
      }
      if (options.rehearse && isMoved(displaced))
        tally(left, displaced, -this.rehearse(displaced, left.get(displaced) ?? 0, limitFill));
      const failure = this.move(displaced, left.get(displaced) ?? 0, limitFill && displaced.pod !== undefined);
      if ((failure || collapses) && !force?.(displaced))
        return { displaced, reason: failure?.reason() ?? lastZones(displaced) };
      if (failure) options.onDropped?.(displaced, failure.left);
    }
    return undefined;
  }

  /** For a service that is left in one zone: whether moving its pod to a host puts it back in two. */
  private keepsSpread({ podClass }: Displaced, service: ZoneSpread): (host: Host) => boolean {
    const inLastZone = (host: Host) => service.zones.has(this.zones.zoneOf(host) ?? '');
    const mayCollapse = once(() =>
      [...this.nodes.values()].some(
        ({ host, open }) => open && inLastZone(host) && !this.layout.objection(podClass, host),
      ),
    );
    return (host) => {
      const zone = this.zones.zoneOf(host);
      return zone !== undefined && !inLastZone(host) && (isFavoured(zone, podClass, service) || !mayCollapse());
    };
  }

  /** Moves all of the pod group to one node that `accepts`, or else changes nothing. */
  private movePodGroup(podGroup: PodGroup<Displaced>, limitFill: boolean, accepts: (host: Host) => boolean): boolean {
    const members = [...podGroup.members.keys()];
    const { podClass } = members[0] as Displaced;
    return this.destinationsFor(podClass).some((inPool) => {
      if (members.some(({ within }) => within && within !== inPool.pool)) return false;
      const { nodes, at } = inPool.cursorFor(podClass);
      return nodes.slice(at).some((node) => {
        this.search.steps++;
        const place = (displaced: Displaced, count: number) => {
          const room =
            limitFill && displaced.pod ? this.fillLimit.room(inPool.pool, displaced.podClass.spec.requests) : count;
          return this.moveInto([node], 0, displaced, Math.min(count, room));
        };
        return node.open && accepts(node.host) && placePodGroup(podGroup, node.host, this.layout, place);
      });
    });
  }

  /** Returns nothing if all of them found a place, and otherwise how many did not, and a way to say why. */
  private move(displaced: Displaced, count: number, limitFill: boolean) {
    const { podClass, within } = displaced;
    let left = count;
    let full: WholePool | undefined;
    for (let before = Infinity; left > 0 && left < before; ) {
      before = left;
      for (const inPool of this.destinationsFor(podClass)) {
        if (left === 0) break;
        if (within && inPool.pool !== within) continue;
        const most = Math.min(left, limitFill ? this.fillLimit.room(inPool.pool, podClass.spec.requests) : left);
        if (most === 0 && full) continue;
        const { nodes, at } = inPool.cursorFor(podClass);
        if (most < left && at < nodes.length) full = inPool.pool;
        left -= this.moveInto(nodes, at, displaced, most);
      }
    }
    return left === 0 ? undefined : { left, reason: () => this.explain(displaced, full) };
  }

  /** Moves the pods one by one to the scheduler's favourite, for as long as there is one. Returns how many. */
  private rehearse(displaced: Displaced, count: number, limitFill: boolean): number {
    const { podClass, within } = displaced;
    const mayTake = ({ pool }: Destinations<OpenNode>) =>
      (within ?? pool) === pool && (!limitFill || this.fillLimit.room(pool, podClass.spec.requests) > 0);
    const best = () => favourites(podClass, this.destinationsFor(podClass).filter(mayTake));
    let moved = 0;
    while (moved < count && this.moveInto(best(), 0, displaced, 1)) moved++;
    return moved;
  }

  private moveInto(nodes: readonly OpenNode[], from: number, displaced: Displaced, most: number): number {
    const { layout } = this;
    const { podClass, refusedBefore = -Infinity } = displaced;
    let moved = 0;
    for (let i = from; moved < most && i < nodes.length; i++) {
      const node = nodes[i] as OpenNode;
      this.search.steps++;
      const count = node.open && node.arrivedAt > refusedBefore ? layout.place(node.host, podClass, most - moved) : 0;
      if (count === 0) continue;
      moved += count;
      node.planned.push({ ...displaced, count });
      layout.onUndo(() => node.planned.pop());
      if (!displaced.pod) continue;
      if (isMoved(displaced)) this.zones.count(node.host, podClass, count);
      addCompute(layout, node.requested, podClass.spec.requests, count);
      this.fillLimit.add(node.pool, 'requested', podClass.spec.requests, count);
    }

    return moved;
  }

  private explain({ podClass, pod, source, within }: Displaced, full: WholePool | undefined): Reason {
    if (!pod) return reason('RoomNeeded', `Its room is needed for ${source}.`);
    if (full) {
      const message = `Moving ${qualifiedName(pod)} would fill ${full.title} past the ${this.fillLimit.share * 100}% that the balanced profile allows.`;
      return reason('PoolTooFull', message);
    }
    if (within) {
      return reason(
        'RoomNeeded',
        `The rest of ${within.title} cannot take ${qualifiedName(pod)} and keep its spare room.`,
      );
    }
    const objection = upsert(this.objections, podClass, () => {
      const others = this.sample(podClass).filter(({ name }) => name !== pod.nodeName);
      if (others.length) return closestObjection(podClass, others, this.layout);
      const anyGoes = [...this.destinations].some(({ nodes }) => nodes.some(({ open }) => !open));
      return anyGoes ? 'the other nodes are going' : 'no other node is open';
    });
    return reason('NowhereToGo', `Pod ${qualifiedName(pod)} has nowhere to go: ${objection}.`);
  }

  /** A few open hosts of each pool, those with room first. */
  private sample(podClass: PodClass): Host[] {
    const nodes = [...this.destinations, ...this.planned].flatMap((inPool) => {
      const { nodes: roomy, at } = inPool.cursorFor(podClass);
      return [...roomy.slice(at, at + ASK_IN_EACH_POOL), ...inPool.nodes.slice(0, ASK_IN_EACH_POOL)];
    });
    return nodes.filter(({ open }) => open).map(({ host }) => host);
  }
}
