/** A pool that chooses its types is a family of Auto Scaling groups. Each group's name says all that sets it apart. */

export const MARKETS = ['on-demand', 'spot'] as const;
export type CapacityType = (typeof MARKETS)[number];

/** On each of the groups, and as a label on their nodes. */
export const POOL_TAG = 'lowtide/pool';
/** IAM holds the role to the groups that have it. */
export const OWNER_TAG = 'lowtide/cluster';

export const familyPrefix = (cluster: string, pool: string): string => `lowtide.${cluster}.${pool}.`;

export interface MemberName {
  readonly prefix: string;
  readonly family: string;
  readonly vcpus: number;
  readonly market: CapacityType;
  readonly zone: string;
  /** Changes with what the family's groups are made from. */
  readonly generation: string;
}

/** `size` is the vCPUs, an `x` and whatever else tells the class from others, as in `8x16`. */
export const memberName = (prefix: string, size: string, market: CapacityType, zone: string, generation: string) =>
  prefix + [size, market, zone, generation].join('.');

const MEMBER = /^(lowtide\..+\.([a-z0-9-]+)\.)(\d+)x[^.]+\.(spot|on-demand)\.([^.]+)\.(\w+)$/;

/** Undefined for a group that Lowtide did not name. */
export function parseMemberName(name: string | undefined): MemberName | undefined {
  const [, prefix, family = '', vcpus, market, zone = '', generation = ''] = MEMBER.exec(name ?? '') ?? [];
  return prefix
    ? { prefix, family, vcpus: Number(vcpus), market: market as CapacityType, zone, generation }
    : undefined;
}

/** The pool that plans and the log give for a group. */
export const poolNameOf = (group: string): string => parseMemberName(group)?.family ?? group;

export const isInPool = (group: string | undefined, pool: string): boolean =>
  group === pool || parseMemberName(group)?.family === pool;

/** A group's name for output, such as `general/8x16.spot.us-east-1a.k3x9ab`. */
export function groupLabel(group: string): string {
  const member = parseMemberName(group);
  return member ? `${member.family}/${group.slice(member.prefix.length)}` : group;
}
