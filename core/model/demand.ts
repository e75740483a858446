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
  /** Room that is kept in a pool for no pods in particular. */
  readonly spare?: boolean;
  /** The scheduler has not refused these pods, so they keep room and launch nothing. */
  readonly untried?: boolean;
}

/** All that wants room. */
export interface Demands {
  /** The pending pods that ask for a node, oldest first. */
  readonly pending: readonly Pod[];
  readonly anticipated: readonly Demand[];
}

/** Whether the cluster is on its way to having no worker at all. */
export interface Emptying {
  /** Every worker node may go, and pending system pods bring none back. */
  readonly underWay: boolean;
  /** Why the last node stays, should it come to that. */
  readonly refusal?: Reason;
}
