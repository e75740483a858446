import { sortBy } from '../support/collections.ts';
import { parseMemberName } from './family-names.ts';
import type { Group } from './group.ts';
import { NODEGROUP_TAG } from './names.ts';

/** People know a pool by its node group's name. The Auto Scaling group's own is generated, and changes. */

/** Where EKS, eksctl and kops write that name on the group. */
export const NODE_GROUP_TAGS = [NODEGROUP_TAG, 'alpha.eksctl.io/nodegroup-name', 'kops.k8s.io/instancegroup'];

/** All three also tag a group with its cluster. A node group's name is unique only within that. */
export const clusterTag = (cluster: string): string => `kubernetes.io/cluster/${cluster}`;

export interface PoolNames {
  readonly name: string;
  readonly nodeGroup?: string;
}

export const namesOf = ({ name, tags }: Pick<Group, 'name' | 'tags'>): PoolNames => ({
  name,
  nodeGroup: parseMemberName(name)?.family ?? NODE_GROUP_TAGS.map((tag) => tags[tag]).find(Boolean),
});

/** What reasons and tables call it. */
export const titleOf = ({ name, nodeGroup }: PoolNames): string => nodeGroup ?? name;

export const isPattern = (wanted: string): boolean => wanted.includes('*');

/** Not a regular expression, which many stars would make slow. */
export function matchesPattern(pattern: string, text: string): boolean {
  if (!isPattern(pattern)) return text === pattern;
  if (pattern === '*') return true;
  const [first = '', ...parts] = pattern.split('*');
  const last = parts.pop() ?? '';
  let at = first.length;
  for (const part of parts) {
    const found = text.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return text.startsWith(first) && text.endsWith(last) && at <= text.length - last.length;
}

/** Whether what someone wrote means this pool. */
export const answersTo = ({ name, nodeGroup }: PoolNames, wanted: string): boolean =>
  matchesPattern(wanted, name) || (nodeGroup !== undefined && matchesPattern(wanted, nodeGroup));

/** The entries that mean this pool, as one. Its own name outranks its node group's, and that the patterns, in order. */
export function entryFor<T extends object>(pool: PoolNames, entries: readonly (readonly [string, T])[]): T | undefined {
  const matching = entries.filter(([wanted]) => answersTo(pool, wanted));
  if (matching.length < 2) return matching[0]?.[1];
  const ranked = sortBy(matching, ([wanted]) => [isPattern(wanted), wanted !== pool.name]);
  return Object.assign({}, ...ranked.reverse().map(([, entry]) => entry));
}

/** For output. */
export const labelOf = ({ name, nodeGroup }: PoolNames): string =>
  nodeGroup === undefined || nodeGroup === name ? name : `${nodeGroup} (${name})`;

/** The pools that a command or an event means. A group's own name means that one alone. */
export function poolsCalled<T extends PoolNames>(wanted: string, pools: readonly T[]): T[] {
  const exact = pools.filter(({ name }) => name === wanted);
  return exact.length ? exact : pools.filter((pool) => answersTo(pool, wanted));
}

/** Rewrites text for people, with each pool's title in place of its group's generated name. */
export function withTitles(pools: readonly PoolNames[]): (text: string) => string {
  const named = pools.filter((it) => it.nodeGroup && it.name.length > it.nodeGroup.length);
  const titles = new Map(named.map((it) => [it.name, titleOf(it)]));
  return (text) => (titles.size ? text.replace(/[\w.-]*\w/g, (word) => titles.get(word) ?? word) : text);
}
