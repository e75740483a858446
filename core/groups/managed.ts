import { uniq } from 'es-toolkit';
import type { ChoosingPool, Config, PoolConfig } from '../config/config.ts';
import { choosingPools } from '../config/config.ts';
import { familyPrefix, OWNER_TAG, parseMemberName } from '../model/family-names.ts';
import type { Group } from '../model/group.ts';
import { clusterNamedBy, DISCOVERY_TAG } from '../model/names.ts';
import { answersTo, clusterTag, entryFor, namesOf } from '../model/pool-names.ts';
import type { Reason } from '../model/reason.ts';
import { reason } from '../model/reason.ts';
import type { GroupQuery } from '../ports.ts';
import { closest, listOf } from '../support/text.ts';

export const CONTROL_PLANE_TAGS = ['k8s.io/role/control-plane', 'k8s.io/role/master'];

const isControlPlaneGroup = ({ tags }: Group) => CONTROL_PLANE_TAGS.some((tag) => tag in tags);

export const belongsTo = ({ tags }: Group, cluster: string): boolean => clusterTag(cluster) in tags;

export const isDiscovered = (group: Group, cluster: string): boolean =>
  DISCOVERY_TAG in group.tags && (`k8s.io/cluster-autoscaler/${cluster}` in group.tags || belongsTo(group, cluster));

export const namedPools = (config: Config): string[] =>
  config.pools.filter((it) => it.manage && !it.choose).map((it) => it.name);

/** The config's entry for the family that this group is of. Only a group that Lowtide has named and tagged is. */
export function familyEntryOf({ name, tags }: Pick<Group, 'name' | 'tags'>, config: Config): ChoosingPool | undefined {
  if (tags[OWNER_TAG] !== config.cluster) return undefined;
  const prefix = parseMemberName(name)?.prefix;
  return choosingPools(config).find((it) => familyPrefix(config.cluster, it.name) === prefix);
}

/** What to ask AWS for, to have every group that the config may mean. */
export const groupQuery = ({ pools, discovery, cluster }: Config): GroupQuery => ({
  names: pools.map(({ name, choose }) => choose?.like ?? name),
  discovery,
  cluster,
});

export const poolConfigOf = ({ pools }: Config, group: Group): PoolConfig | undefined =>
  entryFor(
    namesOf(group),
    pools.flatMap((it) => (it.choose && !parseMemberName(group.name) ? [] : [[it.name, it] as const])),
  );

/**
 * A node group's name or a pattern reaches only this cluster's groups. A group that is not tagged for the cluster must
 * be given by its own name, and is not meant if one of the cluster's has that name too, or if it is another cluster's.
 */
export function meantBy(wanted: string, groups: readonly Group[], cluster: string): Group[] {
  const ours = groups.filter((group) => belongsTo(group, cluster) && answersTo(namesOf(group), wanted));
  if (ours.length) return ours;
  const isAnothers = ({ tags }: Group) => Object.keys(tags).some((key) => key.startsWith(clusterTag('')));
  // With no tagged group at all, `cluster` may simply not be the name in the tags.
  const tagsApply = groups.some((group) => belongsTo(group, cluster));
  return groups.filter((group) => group.name === wanted && !(tagsApply && isAnothers(group)));
}

const exclusionOf = (group: Group, { pools }: Config) =>
  pools.find(({ name, manage }) => !manage && answersTo(namesOf(group), name));

/** The one place that decides which groups Lowtide may change. As in IAM, an exclusion beats everything else. */
export function managedGroups(groups: readonly Group[], config: Config): readonly Group[] {
  const { cluster, discovery } = config;
  const named = new Set(namedPools(config).flatMap((name) => meantBy(name, groups, cluster)));
  const managed = groups.filter(
    (group) =>
      (OWNER_TAG in group.tags
        ? familyEntryOf(group, config)
        : named.has(group) || (discovery && isDiscovered(group, cluster))) &&
      !isControlPlaneGroup(group) &&
      !exclusionOf(group, config),
  );
  return managed.sort((a, b) => (a.name < b.name ? -1 : 1));
}

const ofCluster = (groups: readonly Group[], { cluster }: Config) =>
  groups.filter((group) => belongsTo(group, cluster) || isDiscovered(group, cluster));

function whyUnmatched({ name, manage }: PoolConfig, groups: readonly Group[], config: Config): Reason {
  const [group] = meantBy(name, groups, config.cluster);
  if (group && isControlPlaneGroup(group))
    return reason('ControlPlaneGroup', `${name} is a control-plane group, so it is not managed. Take it out of pools.`);
  if (group)
    return reason('NotFound', `${name} is not managed, because ${exclusionOf(group, config)?.name} has manage: false.`);
  const guess = closest(
    name,
    ofCluster(groups, config)
      .map(namesOf)
      .map((it) => it.nodeGroup ?? it.name),
  );
  const advice = guess ? `Did you mean ${guess}?` : 'Check its name and the region.';
  return manage
    ? reason('NotFound', `The Auto Scaling group or node group ${name} does not exist. ${advice}`)
    : reason('NotFound', `${name} has manage: false but matches no group, so it protects nothing. ${advice}`);
}

/** With no group of this name and nothing to manage, the name is the likely slip. */
export function otherClusters(groups: readonly Group[], managed: readonly Group[], config: Config): Reason[] {
  if (managed.length || ofCluster(groups, config).length) return [];
  const names = uniq(groups.flatMap(({ tags }) => Object.keys(tags).flatMap((key) => clusterNamedBy(key) ?? [])));
  const message = `The config is for the cluster ${config.cluster}, but the groups that were read are of ${listOf(names)}.`;
  return names.length ? [reason('NotFound', message)] : [];
}

/** Names in the config that lead nowhere. */
export function unknownPools(
  groups: readonly Group[],
  config: Config,
  managed = managedGroups(groups, config),
): Reason[] {
  const isAmong = (list: readonly Group[], name: string) =>
    [...list.map(namesOf), ...choosingPools(config)].some((it) => answersTo(it, name));
  const named = config.pools
    .filter(({ name, manage }) => !isAmong(manage ? managed : ofCluster(groups, config), name))
    .filter(({ name, manage }) => manage || !groups.some((group) => group.name === name))
    .map((entry) => whyUnmatched(entry, groups, config));
  const references = [
    ...config.schedules.flatMap(({ name, pools }) => Object.keys(pools).map((pool) => [`Schedule ${name}`, pool])),
    ...config.quotas.map(({ name, pool }) => [`Quota ${name}`, pool]),
  ];
  const dangling = references
    .filter(([, pool = '']) => !isAmong(managed, pool))
    .map(([from, pool]) => reason('NotFound', `${from} names ${pool}, which is not a managed pool.`));
  return [...named, ...dangling];
}
