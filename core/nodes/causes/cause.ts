import type { Reason } from '../../model/reason.ts';
import type { PoolSize } from '../../pools/size.ts';
import type { NodeMemory } from '../../stored/state.ts';
import type { Machine, World } from '../../world.ts';
import type { Candidate } from '../candidates.ts';
import type { Selection } from '../selection.ts';
import type { Manner } from './manner.ts';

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
