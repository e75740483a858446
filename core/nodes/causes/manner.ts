import type { Machine } from '../../world.ts';

/** How a node leaves. The life cycle and the last checks read this, and never a cause's name. */
export interface Manner {
  /** As it is stored on the node. */
  readonly name: string;
  /** When pods that need room may have the node back. */
  readonly reopens: Machine['serves'];
  /** How long it stays closed first: the pool's `idleAfter` and `cooldown`, until bindings have landed, or not at all. */
  readonly waits: 'idle' | 'settle' | 'none';
  /** What becomes of its movable pods. Deleting does not ask their budgets. */
  readonly pods: 'evicted' | 'deleted' | 'left';
  /** The machine goes whatever Lowtide does, so neither a cap, a job nor an opt-out holds its drain back. */
  readonly compulsory?: boolean;
  /** Why its pods go even if that leaves their workloads too few. Without it the disruption is voluntary. */
  readonly forcedBy?: 'warning' | 'ceiling' | 'emptying';
  /** There is room and time to start a pod's successor first, if the pool has `startBeforeEvict`. */
  readonly handsOver?: boolean;
  /** A pool at its floor gets another in its place. */
  readonly replacesAtFloor?: boolean;
}
