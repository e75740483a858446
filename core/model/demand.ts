import type { Pod, PodShape } from './pod.ts';
import type { Reason } from './reason.ts';

/** Room that is wanted for a number of like pods. Every reason to have a node takes this form. */
export interface Demand {
  /** Who wants it, as reasons name it. */
  readonly source: string;
  readonly shape: PodShape;
  readonly count: number;
  /** The only pool that may serve it. */
  readonly pool?: string;
  /** The pending pods, oldest first. Absent for pods that are only anticipated. */
  readonly pods?: readonly Pod[];
  /** For executors: their driver, which is a pod or the shape of another demand. */
  readonly driver?: PodShape;
  readonly gang?: Gang;
  /** Room that is kept in a pool for no pods in particular. */
  readonly spare?: boolean;
  /** The scheduler has not refused these pods, so they keep room and launch nothing. */
  readonly untried?: boolean;
}

/** Demands that get nodes together or not at all. They share this object. */
export interface Gang {
  /** Such as `PodGroup ml/ring`. */
  readonly name: string;
  /** How many of their pods must have room. */
  readonly least: number;
  readonly createdAt: number;
  /** It may use the nodes that are running, and no others. */
  readonly onlyChecks?: boolean;
}

/** All that wants room. */
export interface Demands {
  /** The pending pods that ask for a node, oldest first. */
  readonly pending: readonly Pod[];
  readonly anticipated: readonly Demand[];
  readonly gangs?: ReadonlyMap<Pod, Gang>;
}

/** Whether the cluster is on its way to having no worker at all. */
export interface Emptying {
  /** Every worker node may go, and pending system pods bring none back. */
  readonly underWay: boolean;
  /** Why the last node stays, should it come to that. */
  readonly refusal?: Reason;
}

/** What became of a demand. */
export interface DemandOutcome {
  readonly room: 'ready' | 'coming' | 'lacking';
  readonly reason: Reason;
}
