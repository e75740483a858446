import { DAY, formatDuration, MINUTE } from '../model/duration.ts';
import type { Machine } from '../observe/world.ts';
import type { NodeMemory } from '../stored/state.ts';
import { backoffAfter } from '../support/backoff.ts';

/** Keeps a node open for a while after its removal was given up, twice as long each time. */
export function restOf(
  { memory = {} }: Machine,
  now: number,
  first = 10 * MINUTE,
): { rest: NodeMemory; sentence: string } {
  // Until the reopening gets through, each pass gives up the same removal again.
  const rests = now < (memory.restUntil ?? 0) ? (memory.rests ?? 1) : (memory.rests ?? 0) + 1;
  const duration = backoffAfter(rests, { first, longest: DAY });
  return { rest: { rests, restUntil: now + duration }, sentence: `It stays open for ${formatDuration(duration)}.` };
}
