import type { DisruptionPolicy } from '../../model/disruption.ts';
import type { Reason } from '../../model/reason.ts';
import type { World } from '../../observe/world.ts';
import type { NodeMemory } from '../../stored/state.ts';
import type { Candidate } from '../candidates.ts';

/** What is to become of a node in this pass. `remember` is added to its memory. */
export type Disposition = { readonly reason: Reason; readonly remember?: NodeMemory } & (
  | { readonly is: 'untouched' | 'kept' }
  | { readonly is: 'kept-closed'; readonly cause: DisruptionPolicy }
  | { readonly is: 'leaving'; readonly cause: DisruptionPolicy; readonly candidate: Candidate }
);

/** A reason for a node to leave. It returns nothing for a node that it is not about. */
export type Cause<Context = { readonly world: World }> = (
  candidate: Candidate,
  context: Context,
) => Disposition | undefined;

export function firstOf<Context>(causes: readonly Cause<Context>[], candidate: Candidate, context: Context) {
  for (const cause of causes) {
    const disposition = cause(candidate, context);
    if (disposition) return disposition;
  }
  return undefined;
}

/** It stays as it is, open or closed. */
export const untouched = (why: Reason): Disposition => ({ is: 'untouched', reason: why });

/** It stays, and is opened if it was closed. */
export const kept = (why: Reason, remember?: NodeMemory): Disposition => ({ is: 'kept', reason: why, remember });

export const leaving = (candidate: Candidate, cause: DisruptionPolicy, why: Reason): Disposition => ({
  is: 'leaving',
  candidate,
  cause,
  reason: why,
});
