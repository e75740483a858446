import type { Action } from '../model/action.ts';
import { formatDuration } from '../model/duration.ts';
import { reason } from '../model/reason.ts';
import type { Step } from '../model/step.ts';
import type { PoolMemory } from '../stored/state.ts';
import { activeBackoff, nextBackoff } from './backoff.ts';
import type { Member, Pool } from './pool.ts';
import { isRelaunched } from './pool.ts';
import type { PoolSize } from './size.ts';
import { highestTarget, sizeAsRead, termination, wouldPassFloor } from './size.ts';

/** Over all pools, in one pass. */
export const NEVER_JOINED_AT_A_TIME = 3;

/** Replaces the pool's instances that never became Nodes. If a replacement fails too, the pool is backed off. */
export function replaceNeverJoined(
  pool: Pool,
  before: PoolMemory,
  { neverJoined, mayReplace, now }: { neverJoined: ReadonlySet<Member>; mayReplace: number; now: number },
): Step<PoolMemory> & { size: PoolSize } {
  const oneJoined = pool.members.some(({ node }) => node && node.createdAt > (before.replacedAt ?? Infinity));
  // The gate drops its record when a node joins or the template changes, and either ends the back-off too.
  const mended = before.backoff?.cause === 'no-join' && !pool.launchRoom;
  const memory = {
    ...before,
    ...((oneJoined || mended) && { replacedAt: undefined }),
    ...(mended && { backoff: undefined }),
  };
  const actions: Action[] = [];
  let size = sizeAsRead(pool);
  for (const member of pool.update ? [] : pool.members.filter((it) => neverJoined.has(it))) {
    if (actions.length === mayReplace) break;
    const { instance, bootingSince = now } = member;
    const relaunched = isRelaunched(pool, member);
    const late = relaunched
      ? `${instance.id} replaces yet another instance that died before it joined`
      : `${instance.id} did not join within ${formatDuration(pool.settings.joinTimeout)}`;
    const isReplacement = bootingSince > (memory.replacedAt ?? Infinity);
    const judged = memory.backoff?.cause === 'no-join' && memory.backoff.failedAt >= bootingSince;
    if (isReplacement && !judged)
      memory.backoff = nextBackoff(memory.backoff, 'no-join', `${late}, nor did the one before it`, now);
    const refused = size.target > highestTarget(pool, { ...size, capacity: size.capacity - instance.weight });
    const decrement =
      refused || relaunched || activeBackoff(memory, now) !== undefined || size.target > pool.ceiling.size;
    // At its floor the group would only launch another, so this one waits for the back-off to end.
    const bounded = relaunched ? { ...pool, floor: { size: pool.group.min, source: "the group's MinSize" } } : pool;
    if (decrement && wouldPassFloor(bounded, size, instance)) continue;
    const why = reason('NeverJoined', `${late}, so it is ${decrement ? 'removed' : 'replaced'}.`);
    const ended = termination(bounded, size, member, { decrement, expect: 'unregistered' }, why);
    ({ size } = ended);
    actions.push(ended.action);
  }
  return { memory, actions, size };
}
