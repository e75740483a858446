import type { Config } from '../config/config.ts';
import { PROFILES } from '../config/profiles.ts';
import type { Pool, WholePool } from '../groups/pool.ts';
import { unitOf, wholeOf } from '../groups/pool.ts';
import { ZoneBalance } from '../groups/zone-balance.ts';
import { Availability } from '../model/availability.ts';
import { hasBegunDrain } from '../model/closure.ts';
import type { Emptying } from '../model/demand.ts';
import type { DisruptionPolicy } from '../model/disruption.ts';
import { poolNameOf } from '../model/family-names.ts';
import { isFiller } from '../model/pod.ts';
import type { Reason } from '../model/reason.ts';
import { reason } from '../model/reason.ts';
import type { World } from '../observe/world.ts';
import { isRunning, isWorker } from '../observe/world.ts';
import type { Board } from '../provisioning/board.ts';
import type { Need } from '../provisioning/packing/need.ts';
import type { Market } from '../provisioning/packing/offering.ts';
import { tally, upsert } from '../support/collections.ts';
import { blameDnsAutoscaler } from '../workloads/dns-autoscaler.ts';
import type { Candidate } from './candidates.ts';
import type { BudgetsOf } from './drain/budgets.ts';
import { DisruptionsAllowed } from './drain/budgets.ts';
import type { Handovers } from './handovers.ts';
import type { Obstacle, VacateOptions } from './relocation/relocation.ts';
import { Relocation } from './relocation/relocation.ts';

/** Steps for new removals in one pass: a few seconds, and ten times what 5,000 ordinary nodes take on the defaults. */
const EFFORT = 1_000_000;

const WAITING = reason('AwaitingProof', 'There were too many nodes to try in this pass. A later one tries it.');

/** Bounds the search for nodes that can go. A pass that runs out names the node at which the next one goes on. */
class Turns {
  /** The first node that this pass had no effort left for. */
  next?: string;
  private readonly hadTheirs: ReadonlySet<Candidate>;
  private limit?: number;

  constructor(order: readonly Candidate[], resumeAt: string | undefined) {
    const position = resumeAt === undefined ? -1 : order.findIndex(({ node }) => node.name === resumeAt);
    this.hadTheirs = new Set(position < 0 ? [] : order.slice(0, position));
  }

  /** Why the node is not tried now. `steps` are all that this pass's proofs have taken. */
  hold(candidate: Candidate, steps: number): Reason | undefined {
    const { node, movable, waited } = candidate;
    // A removal under way is proved again in every pass, and an empty node costs nothing.
    if (node.closure || movable.length + waited.length === 0) return undefined;
    if (this.hadTheirs.has(candidate)) return WAITING;
    this.limit ??= steps + EFFORT;
    if (steps < this.limit) return undefined;
    this.next ??= node.name;
    return WAITING;
  }
}

export const runsOnlySystem = ({ wait, movable }: Candidate, { systemNamespaces }: Config): boolean =>
  !wait && movable.every((pod) => isFiller(pod) || systemNamespaces.includes(pod.namespace));

/** The board, with the offerings that growth has left. */
export type BoardWithMarket = Board & { market(): Market };

/** What a cause says of its evictions. */
type Evicting = Pick<DisruptionPolicy, 'handsOver' | 'forcedBy'>;

export interface Givens {
  readonly world: World;
  readonly emptying: Emptying;
  readonly board: BoardWithMarket;
  readonly budgetsOf: BudgetsOf;
  readonly handovers: Handovers;
}

/** What is left of the cluster as nodes are chosen to leave, so that all the choices hold together. */
export class Selection {
  readonly world: World;
  readonly emptying: Emptying;
  readonly board: BoardWithMarket;
  readonly balance = new ZoneBalance();
  private readonly turns: Turns;
  private readonly handovers: Handovers;
  private readonly order: readonly Candidate[];
  private readonly disruptions: DisruptionsAllowed;
  private readonly availability: Availability;
  private readonly budgetsOf: BudgetsOf;
  private readonly staying = new Map<WholePool | undefined, number>();
  private readonly needsOfNewNodes = new Map<string | undefined, Need[]>();
  private nodesLeft: number;
  private workersLeft: number;
  private proofs?: Relocation;

  constructor({ world, emptying, board, budgetsOf, handovers }: Givens, order: readonly Candidate[]) {
    this.handovers = handovers;
    this.world = world;
    this.emptying = emptying;
    this.board = board;
    this.order = order;
    this.turns = new Turns(order, world.state.proveFrom);
    this.disruptions = new DisruptionsAllowed(budgetsOf);
    this.availability = new Availability(world.snapshot, world.now);
    this.budgetsOf = budgetsOf;
    const working = world.machines.filter((machine) => isRunning(machine) && machine.notice !== 'interruption');
    for (const { pool, instance } of working) tally(this.staying, pool && wholeOf(pool), instance?.weight ?? 0);
    this.nodesLeft = working.length;
    this.workersLeft = working.filter(isWorker).length;
    for (const need of board.needs) {
      const awaited = need.seats.filter(({ route }) => route === 'launch' || route === 'arriving');
      for (const pool of new Set(awaited.map(({ host }) => poolNameOf(host.pool ?? ''))))
        upsert(this.needsOfNewNodes, pool, () => []).push(need);
    }
  }

  /** What would be left of its pool. */
  capacityWithout({ pool, instance }: Candidate): number {
    return this.capacityOf(pool) - instance.weight;
  }

  /** What would be left of a pool, of the nodes that have not been chosen yet. */
  capacityOf(pool: Pool): number {
    return this.staying.get(wholeOf(pool)) ?? 0;
  }

  /** The needs that the pool's new nodes are for. */
  growingFor(pool: Pool): readonly Need[] {
    return this.needsOfNewNodes.get(wholeOf(pool).name) ?? [];
  }

  hasOtherWorkers(): boolean {
    return this.workersLeft > 1;
  }

  holdOnLastNode(): Reason | undefined {
    return this.nodesLeft === 1 ? this.emptying.refusal : undefined;
  }

  holdOnLastWorker(candidate: Candidate): Reason | undefined {
    return this.workersLeft === 1 && runsOnlySystem(candidate, this.world.config) ? this.emptying.refusal : undefined;
  }

  /** Why its pods cannot be evicted: it is the very last node, a window forbids it, or a workload can spare none. */
  holdOnEvictions(candidate: Candidate, cause: Evicting): Reason | undefined {
    const last = this.holdOnLastNode() && this.holdOnLastWorker(candidate);
    if (last || hasBegunDrain(candidate.node)) return last;
    return this.holdOnDisruption(candidate, cause);
  }

  holdOnDisruption(candidate: Candidate, cause: Evicting): Reason | undefined {
    const { movable } = candidate;
    const { quiet } = this.world.overrides;
    if (quiet !== undefined && !movable.every(isFiller))
      return reason('QuietWindow', `The schedule ${quiet} forbids moving its pods for now.`);
    return this.holdOnBudgets(candidate, cause) ?? (cause.forcedBy ? undefined : this.holdOnAvailability(candidate));
  }

  /** Workloads without a budget only pace a drain, so any number of their nodes may be closed together. */
  private holdOnAvailability({ node, movable }: Candidate): Reason | undefined {
    for (const pod of movable) {
      const shortfall = this.availability.shortfall(pod);
      // Another node's drain must not start this one's idle time afresh.
      if (shortfall && !this.budgetsOf(pod).length && !(node.closure && shortfall.recovering))
        return reason('TooFewAvailable', shortfall.message);
    }
    return undefined;
  }

  private holdOnBudgets({ movable, budgets, pool }: Candidate, cause: Evicting): Reason | undefined {
    if (!budgets.some((budget) => this.disruptions.isUsedUp(budget))) return undefined;
    const blocked = movable.find(
      (pod) => this.disruptions.refusal(pod) && !this.handovers.startsFirst(pod, cause, pool),
    );
    return blocked && (blameDnsAutoscaler(blocked, this.world) ?? this.disruptions.refusal(blocked));
  }

  /** Why it is left to a later pass to find out whether its pods fit elsewhere. */
  holdOnProof(candidate: Candidate): Reason | undefined {
    return this.turns.hold(candidate, this.proofs?.steps ?? 0);
  }

  /** The node at which the next pass goes on, if this one has not got through all. */
  get proveFrom(): string | undefined {
    return this.turns.next;
  }

  /** Built on first use: a cluster that is growing, or at its floors, needs no proof. */
  get relocation(): Relocation {
    const { machines, config } = this.world;
    this.proofs ??= new Relocation(this.board, machines, this.order, PROFILES[config.profile].fillLimit);
    return this.proofs;
  }

  vacate(candidate: Candidate, options: VacateOptions & Pick<DisruptionPolicy, 'handsOver'>): Obstacle | undefined {
    const { movable, pool } = candidate;
    // A ceiling and the pricing of a replacement drop what has no place, and hand nothing over.
    const mayHandOver = options.handsOver && (pool.settings.startBeforeEvict || movable.some((pod) => pod.handover));
    // Once its successor has been asked for, a pod is judged by where that has gone.
    const surging = (mayHandOver ? movable : []).filter(
      (pod) => this.handovers.startsFirst(pod, options, pool) && (!pod.handover || this.handovers.isComplete(pod)),
    );
    return this.relocation.surgeObstacle(candidate, surging) ?? this.relocation.vacate(candidate, options);
  }

  /** Notes what a replacement that has not begun would do to the pools. It spends no budget yet. */
  exchange(old: readonly Candidate[], launched: readonly Pool[]): void {
    for (const { pool, instance } of old) tally(this.staying, wholeOf(pool), -instance.weight);
    for (const pool of launched) tally(this.staying, wholeOf(pool), unitOf(pool));
  }

  /** Takes a chosen node out of what is left. */
  remove({ pool, instance, wait, movable }: Candidate): void {
    tally(this.staying, wholeOf(pool), -instance.weight);
    this.nodesLeft--;
    this.workersLeft--;
    if (wait) return;
    this.balance.remove(pool, instance);
    for (const pod of movable) this.disruptions.spend(pod);
  }
}
