import type { Config } from '../config/config.ts';
import { PROFILES } from '../config/profiles.ts';
import type { BudgetsOf } from '../drain/budgets.ts';
import { DisruptionsAllowed } from '../drain/budgets.ts';
import { hasBegunDrain } from '../model/closure.ts';
import type { Emptying } from '../model/demand.ts';
import type { Pod } from '../model/pod.ts';
import { isFiller } from '../model/pod.ts';
import type { Reason } from '../model/reason.ts';
import { reason } from '../model/reason.ts';
import type { Need } from '../packing/need.ts';
import type { Market } from '../packing/offer.ts';
import type { Board } from '../placement/board.ts';
import type { Pool } from '../pools/pool.ts';
import { unitOf } from '../pools/pool.ts';
import { tally, upsert } from '../support/collections.ts';
import type { World } from '../world.ts';
import { isRunning, isWorker } from '../world.ts';
import type { Candidate } from './candidates.ts';
import { blameDnsAutoscaler } from './dns-autoscaler.ts';
import type { Handovers } from './handovers.ts';
import type { Obstacle, VacateOptions } from './relocation/relocation.ts';
import { Relocation } from './relocation/relocation.ts';
import { Turns } from './turns.ts';

export const runsOnlySystem = ({ wait, movable }: Candidate, { systemNamespaces }: Config): boolean =>
  !wait && movable.every((pod) => isFiller(pod) || systemNamespaces.includes(pod.namespace));

/** The board, with the offers that growth has left. */
export type Handed = Board & { market(): Market };

/** What a cause says of its evictions. */
interface Evicting {
  readonly handsOver?: boolean;
}

export interface Givens {
  readonly world: World;
  readonly emptying: Emptying;
  readonly board: Handed;
  readonly budgetsOf: BudgetsOf;
  readonly handovers: Handovers;
}

/** What is left of the cluster as nodes are chosen to leave, so that all the choices hold together. */
export class Selection {
  readonly world: World;
  readonly emptying: Emptying;
  readonly board: Handed;
  private readonly turns: Turns;
  private readonly handovers: Handovers;
  private readonly order: readonly Candidate[];
  private readonly disruptions: DisruptionsAllowed;
  private readonly staying = new Map<Pool | undefined, number>();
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
    const working = world.machines.filter((machine) => isRunning(machine) && machine.notice !== 'interruption');
    for (const { pool, instance } of working) tally(this.staying, pool, instance?.weight ?? 0);
    this.nodesLeft = working.length;
    this.workersLeft = working.filter(isWorker).length;
    for (const need of board.needs) {
      const awaited = need.seats.filter(({ route }) => route === 'launch' || route === 'arriving');
      for (const pool of new Set(awaited.map(({ host }) => host.pool)))
        upsert(this.needsOfNewNodes, pool, () => []).push(need);
    }
  }

  /** What would be left of its pool. */
  capacityWithout({ pool, instance }: Candidate): number {
    return (this.staying.get(pool) ?? 0) - instance.weight;
  }

  /** What would be left of a pool, of the nodes that have not been chosen yet. */
  capacityOf(pool: Pool): number {
    return this.staying.get(pool) ?? 0;
  }

  /** The needs that the pool's new nodes are for. */
  growingFor(pool: Pool): readonly Need[] {
    return this.needsOfNewNodes.get(pool.name) ?? [];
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

  /** Why its pods cannot be evicted: it is the very last node, a window forbids it, or a budget has nothing left. */
  holdOnEvictions(candidate: Candidate, cause: Evicting): Reason | undefined {
    const last = this.holdOnLastNode() && this.holdOnLastWorker(candidate);
    if (last || hasBegunDrain(candidate.node)) return last;
    return this.holdOnDisruption(candidate, cause);
  }

  holdOnDisruption({ movable, budgets, pool }: Candidate, { handsOver }: Evicting): Reason | undefined {
    const { quiet } = this.world.overrides;
    if (quiet !== undefined && !movable.every(isFiller))
      return reason('QuietWindow', `The schedule ${quiet} forbids moving its pods for now.`);
    if (!budgets.some((budget) => this.disruptions.isUsedUp(budget))) return undefined;
    const startsFirst = (pod: Pod) => handsOver && pool.settings.startBeforeEvict && this.handovers.isWanted(pod);
    const blocked = movable.find((pod) => this.disruptions.refusal(pod) && !startsFirst(pod));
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

  vacate(candidate: Candidate, options: VacateOptions): Obstacle | undefined {
    return this.relocation.vacate(candidate, options);
  }

  /** Notes what a replacement that has not begun would do to the pools. It spends no budget yet. */
  exchange(old: readonly Candidate[], launched: readonly Pool[]): void {
    for (const { pool, instance } of old) tally(this.staying, pool, -instance.weight);
    for (const pool of launched) tally(this.staying, pool, unitOf(pool));
  }

  /** Takes a chosen node out of what is left. */
  remove({ pool, instance, wait, movable }: Candidate): void {
    tally(this.staying, pool, -instance.weight);
    this.nodesLeft--;
    this.workersLeft--;
    if (!wait) for (const pod of movable) this.disruptions.spend(pod);
  }
}
