import type { Headroom } from '../config/bounds.ts';
import type { LaunchRoom } from '../gate/money.ts';
import type { Group, Instance, LaunchFailure } from '../model/group.ts';
import type { Node } from '../model/node.ts';
import type { PoolNames } from '../model/pool-names.ts';
import type { Reason } from '../model/reason.ts';
import { reason } from '../model/reason.ts';
import type { PoolMemory } from '../stored/state.ts';
import type { PoolSettings } from './settings.ts';
import type { Template } from './template.ts';

export interface Limit {
  readonly size: number;
  /** Who set it, for reasons. */
  readonly source: string;
}

export interface Limits {
  readonly floor: Limit;
  readonly ceiling: Limit;
  /** Where windows overlap, each keeps its own room. */
  readonly headroom: readonly (Headroom & { readonly source: string })[];
}

/** An instance that counts towards its group's desired capacity and has not been told to terminate. */
export interface Member {
  readonly instance: Instance;
  readonly node?: Node;
  /** When it was first seen, if it has never been a Node. */
  readonly bootingSince?: number;
}

/** What people bound: a group, or all the groups of a family together. */
export interface WholePool extends Limits, PoolNames {
  /** What reasons call it. */
  readonly title: string;
  /** The desired capacity, allowing for our own writes that the read may not show yet. */
  readonly desired: number;
}

export interface Family extends WholePool {
  readonly maxCpu: number;
  /** The id of the launch template version that its new groups get. */
  readonly templateId?: string;
}

export const wholeOf = (pool: Pool): WholePool => pool.family ?? pool;

/** Whether a node of the first counts as one of the second, which may stand for a whole family. */
export const isPartOf = (pool: Pool | undefined, other: Pool): boolean =>
  pool !== undefined && wholeOf(pool) === wholeOf(other);

/** A managed group, with all that this pass has read of it. Sizes are in capacity units. */
export interface Pool extends WholePool {
  readonly family?: Family;
  /** Of a family that would no longer make such a group. */
  readonly retired?: boolean;
  readonly group: Group;
  readonly zones: readonly string[];
  readonly settings: PoolSettings;
  readonly memory: Readonly<PoolMemory>;
  readonly template?: Template;
  readonly whyNoTemplate?: string;
  readonly members: readonly Member[];
  /** What the members weigh, less those that AWS is replacing. */
  readonly capacity: number;
  readonly beingReplaced: number;
  /** Capacity Rebalancing: AWS itself replaces the instances that it takes back. */
  readonly replacesInterrupted: boolean;
  /** A terminated instance goes back to a warm pool, and comes again as it was. */
  readonly reusesInstances: boolean;
  /** The instances that a heavier launch could push out. */
  readonly outweighed: readonly Instance[];
  /** One of its instances was told to terminate, and does not show it. */
  readonly terminationInDoubt: boolean;
  /** What the gate still lets it launch, once its instances have failed to join. */
  readonly launchRoom?: LaunchRoom;
  /** Its newest launch, if that failed. */
  readonly launchFailure?: LaunchFailure;
  /** The instance refresh or node group update under way. */
  readonly update?: string;
  readonly updatedByEks: boolean;
}

/** Left alone, it would die like the one before it, and AWS would launch yet another. */
export const isRelaunched = ({ launchRoom }: Pool, { instance }: Member): boolean =>
  launchRoom?.relaunched.includes(instance.id) ?? false;

/** The capacity units of one new node. */
export const unitOf = (pool: Pool): number => pool.template?.weight ?? 1;

/** Why none of its nodes may leave for now. */
export function poolBrake({ title: name, update, group, beingReplaced }: Pool): Reason | undefined {
  if (beingReplaced)
    return reason('GroupUpdating', `Nothing is removed from ${name} while Capacity Rebalancing replaces a node.`);
  if (update) return reason('GroupUpdating', `Nothing is removed from ${name} during ${update}.`);
  return group.deleting ? reason('GroupUpdating', `${name} is being deleted.`) : undefined;
}
