import type { Action, Note } from './action.ts';
import type { CapacityType } from './family-names.ts';
import type { PoolNames } from './pool-names.ts';
import type { Reason } from './reason.ts';

export interface PoolPlan extends PoolNames {
  /** Desired capacity before and after this pass. */
  readonly desired: number;
  readonly target: number;
  readonly min: number;
  readonly max: number;
  readonly nodes: number;
  readonly closed: number;
  readonly arriving: number;
  readonly instanceTypes: readonly string[];
  readonly price?: number;
  readonly priceSource?: 'config' | 'spot' | 'list' | 'estimate';
  /** Of all its instances. */
  readonly costPerHour?: number;
  /** The share of its nodes' CPU that pods request, as of a full read. */
  readonly requestedShare?: number;
  /** The pods that wait for its nodes, and the longest such wait in seconds. */
  readonly pending?: number;
  readonly longestWait?: number;
  /** Its instances that are not what it would launch today. */
  readonly outdated?: number;
  /** Why its launches are backed off. */
  readonly backoff?: string;
  readonly reason: Reason;
}

/** Nodes that a pool which chooses its types asks for. */
export interface LaunchPlan {
  readonly pool: string;
  /** The cheapest first. */
  readonly instanceTypes: readonly string[];
  readonly market: CapacityType;
  readonly zone: string;
  readonly count: number;
  /** For one node an hour. */
  readonly price: number;
}

export type PodOutcome = 'launch' | 'arriving' | 'fits' | 'ignored' | 'unplaceable';

export interface PodPlan {
  readonly name: string;
  readonly outcome: PodOutcome;
  readonly pool?: string;
  readonly pendingSeconds: number;
  readonly reason: Reason;
}

export interface NodePlan {
  readonly name: string;
  readonly pool?: string;
  /** It could go with no work lost, together with the other removable nodes, once its timers have run. */
  readonly removable: boolean;
  readonly reason: Reason;
}

export interface HpaPlan {
  readonly name: string;
  readonly minReplicas: number;
  readonly target: number;
  readonly reason: Reason;
}

/** Pods that do not exist yet, and what becomes of the room they need. */
export interface DemandPlan {
  readonly source: string;
  readonly pods: number;
  readonly unplaced: number;
  readonly reason: Reason;
}

/** Nodes that give way to new ones, once the timers have run. */
export interface ReplacementPlan {
  readonly nodes: readonly string[];
  /** By pool: how many nodes are launched first. */
  readonly launch: Readonly<Record<string, number>>;
  readonly savesPerHour: number;
  readonly reason: Reason;
}

/** An object of a sleeping namespace, or one that is being woken. */
export interface WorkloadPlan {
  readonly kind: string;
  readonly name: string;
  /** After this pass. `stopped` is its owner's doing. */
  readonly state: 'asleep' | 'awake' | 'stopped';
  readonly until?: string;
  readonly reason: Reason;
}

export interface Plan {
  readonly pools: readonly PoolPlan[];
  readonly launches: readonly LaunchPlan[];
  readonly pods: readonly PodPlan[];
  readonly nodes: readonly NodePlan[];
  readonly replacements: readonly ReplacementPlan[];
  readonly hpas: readonly HpaPlan[];
  readonly workloads: readonly WorkloadPlan[];
  readonly demand: readonly DemandPlan[];
  readonly actions: readonly Action[];
  readonly notes: readonly Note[];
  readonly warnings: readonly Reason[];
  /** Why the actions must not be carried out, if so. */
  readonly withheld?: Reason;
  /** When a timer runs out, or a launch should be checked, for which a light read will do. */
  readonly nextLook?: { readonly at: number; readonly light: boolean };
}
