import { formatDuration, MINUTE, SECOND } from '../model/duration.ts';
import { capacityOf } from '../model/group.ts';
import { READ_LAG } from '../model/lags.ts';
import type { PoolMemory } from '../stored/state.ts';
import { causeOf, nextBackoff } from './backoff.ts';
import type { Pool } from './pool.ts';

/** An instance shows up within seconds of a request, or a failed activity does. */
const LAUNCH_TIMEOUT = 3 * MINUTE;

/**
 * The last size written, while reads may still lag behind it. An unconfirmed write stands for longer: its pass may
 * have died, and its lease has to run out first.
 */
export const standingResize = ({ resize }: PoolMemory, now: number): PoolMemory['resize'] =>
  resize && now - resize.at < (resize.confirmed ? READ_LAG : LAUNCH_TIMEOUT) ? resize : undefined;

/** How long a group of several zones gets to try the others, after a launch has failed in one. */
const OTHER_ZONES_WITHIN = 20 * SECOND;

/** When the pool's failed launch comes to speak for the whole group. A quota or a template fails in every zone. */
export function failsEverywhereAt({ group, memory, launchFailure: failure }: Pool): number | undefined {
  if (!failure?.zonal || failure.zonal.zones.length >= group.zones.length) return undefined;
  const local =
    /^(capacity|addresses|unknown)$/.test(causeOf(failure.message)) || /Availability Zone/i.test(failure.message);
  if (!local) return undefined;
  const over = failure.zonal.outlived || failure.at < (memory.shortSince ?? memory.grewAt ?? 0) - OTHER_ZONES_WITHIN;
  return over ? Infinity : failure.zonal.since + OTHER_ZONES_WITHIN;
}

/** The pool's memory, backed off if a request was lost, a launch failed or no instance came. */
export function noteFailures(pool: Pool, firstPass: boolean, now: number): PoolMemory {
  const { group, memory, launchFailure: failure } = pool;
  let { backoff } = memory;
  const standing = standingResize(memory, now);
  // Once it shows it has arrived, and must not be repeated after a later termination.
  const hasArrived = standing?.confirmed === false && group.desired >= standing.to;
  const resize = hasArrived ? { to: standing.to, at: now, confirmed: true } : standing;
  if (!resize && memory.resize?.confirmed === false && group.desired < memory.resize.to)
    backoff = nextBackoff(backoff, 'timeout', 'its request never got through', now);

  const short = pool.desired > capacityOf(group.instances);
  const due = failsEverywhereAt(pool);
  if (failure && (due === undefined || (short && now >= due))) {
    // With no memory, a group that is still short after a recent failure is taken to be failing now.
    const unresolved = short && firstPass && now - failure.at < 30 * MINUTE;
    backoff = nextBackoff(backoff, causeOf(failure.message), failure.message, unresolved ? now : failure.at);
  }
  const shortSince = short ? (memory.shortSince ?? now) : undefined;
  if (now - Math.max(shortSince ?? now, memory.grewAt ?? 0) >= LAUNCH_TIMEOUT)
    backoff = nextBackoff(backoff, 'timeout', `no instance came within ${formatDuration(LAUNCH_TIMEOUT)}`, now);
  return { ...memory, resize, shortSince, backoff };
}
