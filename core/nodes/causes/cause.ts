import type { Reason } from '../../model/reason.ts';
import type { PoolSize } from '../../pools/size.ts';
import type { NodeMemory } from '../../stored/state.ts';
import type { Machine, World } from '../../world.ts';
import type { Candidate } from '../candidates.ts';
import type { Selection } from '../selection.ts';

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
  /** There is room and time to start a pod's successor first, if the pool has `startBeforeEvict`. */
  readonly handsOver?: boolean;
  /** A pool at its floor gets another in its place. */
  readonly replacesAtFloor?: boolean;
}

/** What is to become of a node in this pass. `remember` is added to its memory. */
export type Fate = { readonly reason: Reason; readonly remember?: NodeMemory } & (
  | { readonly is: 'untouched' | 'kept' }
  | { readonly is: 'kept-closed'; readonly cause: Manner }
  | { readonly is: 'leaving'; readonly cause: Manner; readonly candidate: Candidate }
);

/** A reason for a node to leave. Its hook says when it is asked, and returns nothing for a node that it is not about. */
export interface Cause extends Manner {
  /** Before any pause or brake. */
  compels?(candidate: Candidate): Fate | undefined;
  /** For each node by itself, with no proof that its pods fit elsewhere. */
  condemns?(candidate: Candidate, size: PoolSize, now: number): Fate | undefined;
  /** For the nodes in order of removal, each on top of the choices before it. */
  chooses?(candidate: Candidate, selection: Selection): Fate | undefined;
  /** Why the node should give way to a new one, whatever that costs. */
  expires?(candidate: Candidate, world: World): Reason | undefined;
  /** For a node that would stay open. */
  closes?(machine: Machine, why: Reason): Fate | undefined;
}

/** It stays as it is, open or closed. */
export const untouched = (why: Reason): Fate => ({ is: 'untouched', reason: why });

/** It stays, and is opened if it was closed. */
export const kept = (why: Reason, remember?: NodeMemory): Fate => ({ is: 'kept', reason: why, remember });

export const leaving = (candidate: Candidate, cause: Manner, why: Reason): Fate => ({
  is: 'leaving',
  candidate,
  cause,
  reason: why,
});
