import type { Action, Terminate } from '../model/action.ts';
import type { Instance } from '../model/group.ts';
import type { Reason } from '../model/reason.ts';
import type { PoolMemory } from '../stored/state.ts';
import type { Member, Pool } from './pool.ts';
import { unitOf } from './pool.ts';

/** A pool's size after the actions planned so far. Only the functions here make one. */
export interface PoolSize {
  /** What its members will weigh. */
  readonly capacity: number;
  /** The desired capacity that it will have. */
  readonly target: number;
  /** Why it first changed in this pass. */
  readonly reason?: Reason;
}

/** A change of size, with the action that makes it. */
export interface Sizing {
  readonly size: PoolSize;
  readonly action: Action;
}

export const sizeAsRead = ({ capacity, desired }: Pool): PoolSize => ({ capacity, target: desired });

/** The nodes that it takes to reach `desired`, and that have no instance yet. */
export const unlaunched = (pool: Pool, { capacity, target }: PoolSize, desired = target): number =>
  Math.max(0, Math.ceil((desired - capacity) / unitOf(pool)));

/** The highest target that the gate would let through. */
export const highestTarget = ({ launchRoom, capacity }: Pool, size: PoolSize): number =>
  launchRoom ? Math.min(size.capacity + launchRoom.launches, capacity + launchRoom.holds) : Infinity;

export const wouldPassFloor = (pool: Pool, { target }: PoolSize, { weight }: Instance): boolean =>
  target - weight < pool.floor.size;

export const raisedTo = (size: PoolSize, target: number): PoolSize => ({
  ...size,
  target: Math.max(size.target, target),
});

/** A group that has more than it wants launches nothing until the desired capacity passes what it has. */
export const grownBy = (pool: Pool, size: PoolSize, nodes: number): PoolSize =>
  nodes ? raisedTo(size, Math.max(size.target, size.capacity) + nodes * unitOf(pool)) : size;

/** Raised to what the group has, so that AWS has no reason to terminate anything. */
export const keepingAll = (pool: Pool, size: PoolSize): PoolSize =>
  raisedTo(size, Math.min(size.capacity, pool.group.max));

export const sizing = (size: PoolSize, action: Action): Sizing => ({
  size: { ...size, reason: size.reason ?? action.reason },
  action,
});

/** Asks the group for the target. */
export const request = (pool: Pool, size: PoolSize, why: Reason, from = pool.group.desired): Sizing =>
  sizing(size, { type: 'resize', pool: pool.name, from, to: size.target, reason: why });

/** The only way that desired capacity is lowered without naming an instance. */
export const withdrawal = (pool: Pool, size: PoolSize, to: number, protect: readonly string[], why: Reason): Sizing =>
  sizing({ ...size, target: to }, { type: 'withdraw', pool: pool.name, from: pool.desired, to, protect, reason: why });

export function termination(
  pool: Pool,
  size: PoolSize,
  { instance: { id, weight }, node }: Member,
  { decrement, expect }: Pick<Terminate, 'decrement' | 'expect'>,
  why: Reason,
): Sizing {
  const after = { ...size, capacity: size.capacity - weight, target: size.target - (decrement ? weight : 0) };
  const subject = { pool: pool.name, ...(node && { node: node.name, uid: node.uid }), instance: id, weight };
  return sizing(after, { type: 'terminate', ...subject, decrement, floor: pool.floor.size, expect, reason: why });
}

/** The target has risen, or an earlier request for it may not have reached the group. */
export const mustAsk = (pool: Pool, { target }: PoolSize, { resize }: PoolMemory): boolean =>
  target > pool.desired || (resize?.confirmed === false && target === pool.desired && target > pool.group.desired);
