import { Availability } from '../model/availability.ts';
import { hasBegunDrain } from '../model/closure.ts';
import { formatDuration, HOUR, MINUTE } from '../model/duration.ts';
import { qualifiedName } from '../model/pod.ts';
import type { Reason, ReasonCode } from '../model/reason.ts';
import { reason } from '../model/reason.ts';
import type { World } from '../observe/world.ts';
import type { NodeMemory } from '../stored/state.ts';
import { cached } from '../support/collections.ts';
import { listOf, timestamp } from '../support/text.ts';
import type { Candidate } from './candidates.ts';
import { optOut } from './drain/opt-out.ts';
import { restOf } from './rest.ts';

/** Long enough for a slow replacement to become ready and free its budget. */
const STALLED_AFTER = 30 * MINUTE;
/** Pods that came back would do so again, so another drain would only restart them and their neighbours. */
const REST_AFTER_RETURNS = 4 * HOUR;

/** It is said again in every pass, of up to half the nodes of a pool that runs long jobs. */
const restSentence = cached(
  ({ restUntil = 0 }: NodeMemory) => `Its removal was given up, and is not tried again before ${timestamp(restUntil)}.`,
);

/** The fewest pods that the node's drain has got down to, and when. */
function progressOf({ node, machine, movable, ending }: Candidate, now: number): NodeMemory['progress'] {
  if (node.closure?.drainingSince === undefined) return undefined;
  const remaining = movable.length + ending.length;
  const before = machine.memory?.progress;
  const current = before !== undefined && before.at >= node.closure.drainingSince;
  // A pod in its grace period is progress, however long that is.
  return !current || remaining < before.remaining || ending.length ? { remaining, at: now } : before;
}

/** What keeps a node whatever room there is elsewhere, and what to remember of its drain either way. */
export function review(candidate: Candidate, { snapshot, now }: World): { objection?: Reason; remember?: NodeMemory } {
  const { node, machine, pin, wait, movable, returned } = candidate;
  const giveUp = (code: ReasonCode, why: string, also?: NodeMemory, firstRest?: number) => {
    const { rest, sentence } = restOf(machine, now, firstRest);
    return { objection: reason(code, `${why} ${sentence}`), remember: { ...also, ...rest } };
  };
  const protection = pin ?? wait;
  if (hasBegunDrain(node) && protection)
    return giveUp('ProtectedPodArrived', `The drain is cancelled. ${protection.message}`);

  const progress = progressOf(candidate, now);
  const remember = progress && { progress };
  if (progress && now - progress.at >= STALLED_AFTER && movable.length + returned.length > 0) {
    const stuck = listOf([...movable, ...returned].map(qualifiedName));
    if (!movable.length && returned.length > 1) {
      const why = `The drain is undone: ${stuck} tolerate every taint and came back, and could not be evicted together.`;
      return giveUp('DrainStalled', why, remember, REST_AFTER_RETURNS);
    }
    const availability = new Availability(snapshot, now);
    const [shortfall] = movable.flatMap(
      (pod) => (pod.handover ? availability.gap(pod) : availability.shortfall(pod)) ?? [],
    );
    const why = `The drain is undone: ${stuck} could not be evicted in ${formatDuration(STALLED_AFTER)}.`;
    return giveUp('DrainStalled', shortfall ? `${why} ${shortfall.message}` : why, remember);
  }
  const standing = optOut(node) ?? pin;
  const { memory } = machine;
  if (standing || !memory || now >= (memory.restUntil ?? 0)) return { objection: standing, remember };
  const message = wait ? `${restSentence(memory)} ${wait.message}` : restSentence(memory);
  return { objection: reason('Resting', message), remember };
}
