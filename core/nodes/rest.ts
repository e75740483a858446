import { formatDuration, HOUR, MINUTE } from '../model/duration.ts';
import type { NodeMemory } from '../stored/state.ts';
import type { Machine } from '../world.ts';

/** Keeps a node open for a while after its removal was given up, twice as long each time. */
export function restOf(
  { memory = {} }: Machine,
  now: number,
  first = 10 * MINUTE,
): { rest: NodeMemory; sentence: string } {
  // Until the reopening gets through, each pass gives up the same removal again.
  const rests = now < (memory.restUntil ?? 0) ? (memory.rests ?? 1) : (memory.rests ?? 0) + 1;
  const duration = Math.min(first * 2 ** (rests - 1), 24 * HOUR);
  return { rest: { rests, restUntil: now + duration }, sentence: `It stays open for ${formatDuration(duration)}.` };
}
