import { configSchema } from '../../config/config.ts';
import { managedGroups } from '../../groups/managed.ts';
import type { Group } from '../../model/group.ts';
import { clusterNamedBy, DISCOVERY_TAG } from '../../model/names.ts';
import { autoscalerManages } from '../../observe/guards.ts';
import { plural } from '../../support/text.ts';
import { type Draft, flagValues, settingsOfPool } from './draft.ts';

const tagKeysIn = (flags: readonly string[]) =>
  flagValues(flags, 'node-group-auto-discovery').map((value) =>
    value
      .replace(/^asg:tag=/, '')
      .split(',')
      .map((pair) => pair.split('=')[0] ?? ''),
  );

/** By the first source that names any: the flags, the groups behind the nodes, the groups with the discovery tag. */
export function clusterNames(flags: readonly string[], groups: readonly Group[], instances: ReadonlySet<string>) {
  const keysOf = (some: readonly Group[]) => some.flatMap(({ tags }) => Object.keys(tags));
  const sources = [
    tagKeysIn(flags).flat(),
    keysOf(groups.filter((group) => group.instances.some(({ id }) => instances.has(id)))),
    keysOf(groups.filter(({ tags }) => DISCOVERY_TAG in tags)),
  ];
  const names = sources.map((keys) => [...new Set(keys.flatMap((key) => clusterNamedBy(key) ?? []))]);
  return names.find(({ length }) => length) ?? flagValues(flags, 'cluster-name');
}

function importNamed(draft: Draft, value: string, groups: readonly Group[]): void {
  const from = `--nodes=${value}`;
  const [, min, max, name] = /^(\d{1,7}):(\d{1,7}):(.{1,255})$/.exec(value) ?? [];
  if (!name || Number(min) > Number(max) || name.includes('$(')) {
    draft.leftOut.push({ flag: from, why: 'It is not MIN:MAX:NAME. Add the group to pools yourself' });
    return;
  }
  settingsOfPool(draft, name)
    .set('min', { value: Number(min), from })
    .set('max', { value: Number(max), from });
  const group = groups.find((it) => it.name === name);
  if (group && (group.min > Number(min) || group.max < Number(max))) {
    draft.leftOut.push({
      flag: from,
      why: `Lowtide stays within the group's own bounds, ${group.min} to ${group.max}`,
    });
  }
}

/** Has Lowtide manage just the groups that Cluster Autoscaler does, or without it those that discovery finds. */
export function importGroups(draft: Draft, flags: readonly string[], groups: readonly Group[]): void {
  const named = flagValues(flags, 'nodes');
  const searches = flagValues(flags, 'node-group-auto-discovery');
  const isOurs = (keys: string[]) =>
    keys.includes(DISCOVERY_TAG) || keys.includes(`k8s.io/cluster-autoscaler/${draft.cluster}`);
  const isScoped = named.length + searches.length > 0;
  const discovery = !isScoped || tagKeysIn(flags).some(isOurs);
  if (!discovery)
    draft.settings.set('discovery', { value: false, from: 'Cluster Autoscaler does not use the usual tags' });
  for (const value of named) importNamed(draft, value, groups);

  const discovered = managedGroups(groups, configSchema.parse({ cluster: draft.cluster, discovery }));
  for (const group of groups) {
    const found = discovered.includes(group);
    const wanted = isScoped ? autoscalerManages(flags, group) : found;
    const about = `${group.min} to ${group.max} in ${plural(group.zones.length, 'zone')}`;
    if (found && wanted) draft.discovered.set(group.name, about);
    else if (found)
      settingsOfPool(draft, group.name).set('manage', { value: false, from: 'Cluster Autoscaler leaves it alone' });
    // A tag whose name comes from the environment cannot be matched, and must not take in another cluster's groups.
    else if (wanted && !searches.some((it) => it.includes('$'))) settingsOfPool(draft, group.name);
  }
  for (const [i, keys] of tagKeysIn(flags).entries()) {
    if (keys.includes(DISCOVERY_TAG) && keys.length === 2 && keys.some(clusterNamedBy)) continue;
    draft.leftOut.push({
      flag: `--node-group-auto-discovery=${searches[i]}`,
      why: 'Lowtide discovers groups only by the usual two tags. Check pools, and add new groups there',
    });
  }
}
