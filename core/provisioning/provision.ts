import { once, partition } from 'es-toolkit';
import { switchAzRebalance } from '../groups/az-rebalance.ts';
import { labelNodes } from '../groups/family/upkeep.ts';
import type { Launch } from '../groups/launch.ts';
import { daemonShapes } from '../groups/new-node.ts';
import type { Action } from '../model/action.ts';
import type { Demand, DemandOutcome, Demands, Gang } from '../model/demand.ts';
import type { Node } from '../model/node.ts';
import type { DemandPlan } from '../model/plan.ts';
import type { Pod } from '../model/pod.ts';
import type { Reason } from '../model/reason.ts';
import type { Machine, World } from '../observe/world.ts';
import { isClosed } from '../observe/world.ts';
import { isFullRead } from '../snapshot.ts';
import type { State } from '../stored/state.ts';
import { groupBy, largest, sortBy } from '../support/collections.ts';
import { concludeAttempts, judgeAttempts, resumeAttempts } from './attempts.ts';
import type { Board } from './board.ts';
import { setUpBoard } from './board.ts';
import { buyNodes } from './buying.ts';
import { gangsAmong, serveGang } from './gangs.ts';
import { marketOf } from './market.ts';
import type { PodPlacement } from './outcomes.ts';
import { describeNeeds } from './outcomes.ts';
import type { Need } from './packing/need.ts';
import type { Market } from './packing/offering.ts';
import { Packer } from './packing/packer.ts';
import { rankNeeds } from './packing/ranking.ts';
import { requestGrowth } from './requests.ts';
import { serveAsLastResort, serveFromNodes } from './running.ts';
import { standBy } from './standby.ts';
import { supplyOf } from './supply.ts';

/** All that this pass does for demand. It is final before any removal is thought about. */
export interface Growth {
  readonly launches: readonly Launch[];
  /** The world's machines, with the reopened ones open. */
  readonly machines: readonly Machine[];
  /** The nodes that must be left as they now are: reopened, or standing by. */
  readonly held: ReadonlyMap<Node, Reason>;
  readonly placements: ReadonlyMap<Pod, PodPlacement>;
  readonly demand: readonly DemandPlan[];
  readonly outcomes: ReadonlyMap<Demand, DemandOutcome>;
  readonly actions: readonly Action[];
  readonly timers: readonly number[];
  readonly memory: Pick<State, 'attempts' | 'gangs'>;
}

const bulkOf = ({ podClass: { spec } }: Need) => Math.max(spec.requests.cpu ?? 0, (spec.requests.memory ?? 0) / 4e6);

/** Seats all the needs: each on running nodes, then on arriving ones, then on new ones. */
function seatAll(needs: readonly Need[], board: Board & { market(): Market }, judge: () => void, world: World) {
  const { layout } = board;
  const packer = new Packer(layout);
  const reopenings = new Map<Node, Action>();
  const gangs: NonNullable<State['gangs']> = {};
  let hasShopped = false;

  const seat = (some: readonly Need[], { mayLaunch = true, beforeBuying = (): void => undefined } = {}) => {
    for (const [node, action] of serveFromNodes(some, world.machines, board, 'at-once')) {
      if (reopenings.has(node)) continue;
      reopenings.set(node, action);
      layout.onUndo(() => reopenings.delete(node));
    }
    const waiting = some.filter(({ remaining, demand }) => remaining > 0 && !demand.untried);
    if (!waiting.length || !mayLaunch) return;
    hasShopped = true;
    const ranked = rankNeeds(waiting, board.market(), layout);
    packer.packByPriority(ranked, board.market().upcoming, { left: Infinity });
    beforeBuying();
    buyNodes(packer, ranked, board.market(), world);
  };
  const seatGangs = (some: readonly [Gang, Need[]][]) => {
    for (const [gang, its] of some) {
      const memory = serveGang(gang, its, layout, world, (mayLaunch) => seat(its, { mayLaunch }));
      if (memory) gangs[gang.name] = memory;
    }
  };

  const single = needs.filter(({ demand }) => !demand.gang);
  const highest = largest(single, ({ priority }) => priority);
  const [first, last] = partition(gangsAmong(needs), ([, its]) =>
    its.some(({ priority, demand }) => demand.pods && priority >= highest),
  );
  // Work that waits goes before spare room, but not before a booking.
  const [sooner, later] = partition(single, ({ demand }) => !last.length || Boolean(demand.pods ?? demand.untried));
  seatGangs(first);
  seat(sooner, { beforeBuying: judge });
  seatGangs(last);
  if (later.length) seat(later);

  const upcoming = new Set(hasShopped ? board.market().upcoming : []);
  const bought = groupBy(
    packer.planned.filter(({ offering }) => !upcoming.has(offering)),
    ({ offering }) => offering.pool,
  );
  return { reopenings, bought, hasShopped, gangs: Object.keys(gangs).length ? gangs : undefined };
}

/** The third stage: finds the demand room. */
export function provision(world: World, demands: Demands): { growth: Growth; board: Board & { market(): Market } } {
  const daemons = daemonShapes(world.snapshot);
  const bare = setUpBoard(world, demands, daemons);
  const { layout, needs } = bare;
  const supply = supplyOf(world);
  // Most passes buy nothing and replace nothing.
  const board = { ...bare, market: once(() => marketOf(world, supply, bare, daemons)) };
  const attempts = resumeAttempts(needs, world);

  const ordered = sortBy(needs, (need) => [need.demand.untried === true, -need.priority, -bulkOf(need)]);
  const { reopenings, bought, hasShopped, gangs } = seatAll(
    ordered,
    board,
    () => judgeAttempts(attempts, supply.launches, world),
    world,
  );
  const lastResort = serveAsLastResort(
    ordered.filter(({ demand }) => !demand.gang),
    world.machines,
    board,
  );
  const standby = standBy(ordered, world.machines, board, world.now);
  const reopened = new Map([...Array.from(reopenings, ([node, it]) => [node, it.reason] as const), ...lastResort.used]);

  const unmade = hasShopped ? supply.unmade() : [];
  const requests = [...supply.launches, ...unmade.filter(({ pool }) => bought.has(pool))].map((launch) =>
    requestGrowth(launch, bought.get(launch.pool)?.length ?? 0, needs),
  );
  const launches = requests.map(({ launch }) => launch);
  const growth: Growth = {
    launches,
    machines: world.machines.map((it) => (reopened.has(it.node) && isClosed(it) ? { ...it, phase: 'open' } : it)),
    held: new Map([...reopened, ...standby.held]),
    ...describeNeeds(needs, { market: board.market, launches: [...launches, ...unmade], layout, config: world.config }),
    actions: [
      ...world.pools.flatMap(switchAzRebalance),
      ...world.pools.flatMap(labelNodes),
      ...supply.actions,
      ...reopenings.values(),
      ...lastResort.actions,
      ...standby.actions,
      ...requests.flatMap(({ action }) => action ?? []),
    ],
    timers: [...supply.timers, ...Object.values(gangs ?? {}).flatMap(({ restUntil }) => restUntil ?? [])],
    memory: {
      attempts: concludeAttempts(attempts, world),
      gangs: isFullRead(world.snapshot) ? gangs : world.state.gangs,
    },
  };
  return { growth, board };
}
