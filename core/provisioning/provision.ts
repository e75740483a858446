import { once } from 'es-toolkit';
import { switchAzRebalance } from '../groups/az-rebalance.ts';
import { labelNodes } from '../groups/family/upkeep.ts';
import type { Launch } from '../groups/launch.ts';
import { daemonShapes } from '../groups/new-node.ts';
import type { Pool } from '../groups/pool.ts';
import type { Action } from '../model/action.ts';
import type { Demands } from '../model/demand.ts';
import type { Node } from '../model/node.ts';
import type { DemandPlan } from '../model/plan.ts';
import type { Pod } from '../model/pod.ts';
import type { Reason } from '../model/reason.ts';
import type { Machine, World } from '../observe/world.ts';
import { isClosed } from '../observe/world.ts';
import type { Layout } from '../scheduling/layout.ts';
import type { State } from '../stored/state.ts';
import { groupBy, sortBy } from '../support/collections.ts';
import { type Attempts, concludeAttempts, judgeAttempts, resumeAttempts } from './attempts.ts';
import type { Board } from './board.ts';
import { setUpBoard } from './board.ts';
import { buyNodes } from './buying.ts';
import { marketOf } from './market.ts';
import type { PodPlacement } from './outcomes.ts';
import { describeNeeds } from './outcomes.ts';
import type { Need } from './packing/need.ts';
import type { Market } from './packing/offering.ts';
import { Packer, type PlannedNode } from './packing/packer.ts';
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
  readonly actions: readonly Action[];
  readonly timers: readonly number[];
  readonly memory: Pick<State, 'attempts'>;
}

const bulkOf = ({ podClass: { spec } }: Need) => Math.max(spec.requests.cpu ?? 0, (spec.requests.memory ?? 0) / 4e6);

/** Serves needs from the nodes that are on their way, and then buys more. */
function serveFromNewNodes(
  needs: readonly Need[],
  { layout, market }: { layout: Layout; market: Market },
  { attempts, launches }: { attempts: Attempts; launches: readonly Launch[] },
  world: World,
): ReadonlyMap<Pool, readonly PlannedNode[]> {
  const waiting = rankNeeds(needs, market, layout);
  const packer = new Packer(layout);
  packer.packByPriority(waiting, market.upcoming, { left: Infinity });
  judgeAttempts(attempts, launches, world);
  const upcoming = packer.planned.length;

  buyNodes(packer, waiting, market, world);
  return groupBy(packer.planned.slice(upcoming), ({ offering }) => offering.pool);
}

/** The third stage: finds the demand room on running nodes, then on arriving ones, then on new ones. */
export function provision(world: World, demands: Demands): { growth: Growth; board: Board & { market(): Market } } {
  const daemons = daemonShapes(world.snapshot);
  const board = setUpBoard(world, demands, daemons);
  const { layout, needs } = board;
  const supply = supplyOf(world);
  const attempts = resumeAttempts(needs, world);

  const ordered = sortBy(needs, (need) => [need.demand.untried === true, -need.priority, -bulkOf(need)]);
  const reopenings = serveFromNodes(ordered, world.machines, board, 'at-once');

  // Most passes buy nothing and replace nothing.
  const market = once(() => marketOf(world, supply, board, daemons));
  const waiting = ordered.filter(({ remaining, demand }) => remaining > 0 && !demand.untried);
  const bought = waiting.length
    ? serveFromNewNodes(waiting, { layout, market: market() }, { attempts, launches: supply.launches }, world)
    : undefined;
  const lastResort = serveAsLastResort(ordered, world.machines, board);
  const standby = standBy(ordered, world.machines, board, world.now);
  const reopened = new Map([...Array.from(reopenings, ([node, it]) => [node, it.reason] as const), ...lastResort.used]);

  const unmade = bought ? supply.unmade() : [];
  const requests = [...supply.launches, ...unmade.filter(({ pool }) => bought?.has(pool))].map((launch) =>
    requestGrowth(launch, bought?.get(launch.pool)?.length ?? 0, needs),
  );
  const launches = requests.map(({ launch }) => launch);
  const growth: Growth = {
    launches,
    machines: world.machines.map((it) => (reopened.has(it.node) && isClosed(it) ? { ...it, phase: 'open' } : it)),
    held: new Map([...reopened, ...standby.held]),
    ...describeNeeds(needs, { market, launches: [...launches, ...unmade], layout, config: world.config }),
    actions: [
      ...world.pools.flatMap(switchAzRebalance),
      ...world.pools.flatMap(labelNodes),
      ...supply.actions,
      ...reopenings.values(),
      ...lastResort.actions,
      ...standby.actions,
      ...requests.flatMap(({ action }) => action ?? []),
    ],
    timers: supply.timers,
    memory: { attempts: concludeAttempts(attempts, world) },
  };
  return { growth, board: { ...board, market } };
}
