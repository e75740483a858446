import type { Impairment } from '../model/group.ts';
import { reason } from '../model/reason.ts';
import type { Step } from '../model/step.ts';
import type { PoolMemory } from '../stored/state.ts';
import { activeBackoff, describeBackoff } from './backoff.ts';
import { failsEverywhereAt, noteFailures } from './failures.ts';
import type { Setback } from './family/setbacks.ts';
import { replaceNeverJoined } from './never-joined.ts';
import type { Member, Pool } from './pool.ts';
import { unitOf } from './pool.ts';
import { releaseProtection, shieldBuilds, toProtectForWithdrawal } from './protection.ts';
import type { PoolSize } from './size.ts';
import { highestTarget, raisedTo, unlaunched, withdrawal } from './size.ts';

/** The life cycle of a pool's launch: idle, launching, and after a failure backed off until it may try again. */

export type LaunchPhase =
  | { readonly name: 'idle' | 'launching'; readonly hindrance?: undefined }
  /** A back-off ends by itself, and a block does not. A pool that stands back still serves pods that have waited long. */
  | { readonly name: 'backed-off' | 'blocked' | 'standing-back'; readonly hindrance: string };

export interface Launch {
  readonly pool: Pool;
  readonly phase: LaunchPhase;
  readonly size: PoolSize;
  readonly memory: Readonly<PoolMemory>;
  /** A termination that may not have happened, or is about to, makes the group look short of instances. */
  readonly countInDoubt: boolean;
  /** What the rest of its family has met with. */
  readonly setback?: Setback;
}

export interface LaunchInputs {
  readonly now: number;
  readonly firstPass: boolean;
  /** The weight of its nodes that AWS is taking back. */
  readonly interrupted: number;
  readonly neverJoined: ReadonlySet<Member>;
  readonly impaired: ReadonlyMap<string, Impairment>;
  /** The instances that run a pod which must not be lost. Only a full read can tell. */
  building?(): ReadonlySet<string>;
  /** How many more of those this pass may terminate. */
  readonly mayReplace: number;
}

function phaseOf(pool: Pool, size: PoolSize, memory: PoolMemory, { impaired, now }: LaunchInputs): LaunchPhase {
  const { group, whyNoTemplate } = pool;
  if (group.deleting) return { name: 'blocked', hindrance: 'its group is being deleted' };
  if (group.suspended.includes('Launch'))
    return { name: 'blocked', hindrance: "its group's Launch process is suspended" };
  const backoff = activeBackoff(memory, now);
  if (backoff) return { name: 'backed-off', hindrance: describeBackoff(backoff) };
  if (whyNoTemplate) return { name: 'blocked', hindrance: whyNoTemplate };
  const shifts = group.zones.flatMap((zone) => impaired.get(zone) ?? []).filter(({ kind }) => kind === 'shift');
  if (shifts[0] && shifts.length === group.zones.length) return { name: 'blocked', hindrance: shifts[0].what };
  if (pool.updatedByEks) return { name: 'standing-back', hindrance: `its size is left to EKS during ${pool.update}` };
  if (unlaunched(pool, size, pool.desired) > 0) return { name: 'launching' };
  const spent = pool.launchRoom && highestTarget(pool, size) < size.capacity + unitOf(pool);
  return spent ? { name: 'backed-off', hindrance: pool.launchRoom.why } : { name: 'idle' };
}

/** Takes back launches that failed or are no longer allowed. */
function withdrawLaunches(pool: Pool, size: PoolSize, memory: PoolMemory, { interrupted, now }: LaunchInputs) {
  const backoff = activeBackoff(memory, now);
  const { title: name, floor, ceiling } = pool;
  const to = Math.max(size.capacity, (backoff ? floor : ceiling).size + interrupted);
  const protect = to < pool.desired && !pool.update && !pool.beingReplaced && toProtectForWithdrawal(pool);
  if (!protect) return undefined;
  const why = backoff
    ? reason('LaunchFailed', `${name} is ${describeBackoff(backoff)}`)
    : reason('AboveCeiling', `${name} has asked for more than its ceiling of ${ceiling.size} (${ceiling.source}).`);
  return withdrawal(pool, size, to, protect, why);
}

/** Settles what became of the pool's earlier requests, before anything more is asked of it. */
export function advanceLaunch(pool: Pool, inputs: LaunchInputs): Step<PoolMemory> & Launch & { replaced: number } {
  const { now } = inputs;
  const late = replaceNeverJoined(pool, noteFailures(pool, inputs.firstPass, now), inputs);
  const countInDoubt = pool.terminationInDoubt || late.actions.length > 0;
  const withdrawn = countInDoubt ? undefined : withdrawLaunches(pool, late.size, late.memory, inputs);
  const building = pool.outweighed.length || late.memory.shielded ? inputs.building?.() : undefined;
  const shield = building ? shieldBuilds(pool, late.memory, building, now) : { memory: late.memory, actions: [] };
  const { size, memory, actions, wakeAt } = releaseProtection(pool, withdrawn?.size ?? late.size, shield.memory, now);
  const failsAt = failsEverywhereAt(pool) ?? now;
  return {
    pool,
    phase: phaseOf(pool, size, memory, inputs),
    size,
    countInDoubt,
    replaced: late.actions.length,
    memory,
    actions: [...late.actions, ...(withdrawn ? [withdrawn.action] : []), ...shield.actions, ...actions],
    wakeAt: Math.min(wakeAt ?? Infinity, failsAt > now ? failsAt : Infinity),
  };
}

/** Its size once it has been raised to its floor, by at most `most` nodes. */
export function atFloor({ pool, size, memory }: Launch, interrupted: number, most: number, now: number): PoolSize {
  const wanted = Math.min(pool.floor.size + interrupted, pool.group.max, highestTarget(pool, size));
  const refused = activeBackoff(memory, now)?.cause === 'refused';
  if (pool.group.deleting || refused || pool.updatedByEks || Math.max(size.target, size.capacity) >= wanted)
    return size;
  const nodes = Math.min(unlaunched(pool, size, wanted), unlaunched(pool, size) + most);
  return raisedTo(size, Math.min(wanted, size.capacity + nodes * unitOf(pool)));
}

/** A node that AWS is taking back does not count against the config's ceiling, so that it can be replaced. */
export function roomToGrow({ pool, size, phase, setback }: Launch, interrupted: number): number {
  if (setback?.bars || (phase.hindrance && phase.name !== 'standing-back')) return 0;
  const ceiling = Math.min(pool.ceiling.size + interrupted, pool.group.max, highestTarget(pool, size));
  return Math.max(0, Math.floor((ceiling - Math.max(size.target, size.capacity)) / unitOf(pool)));
}
