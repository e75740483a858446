import { choosingPools } from '../config/config.ts';
import type { Watched } from '../gate/money.ts';
import { blueprintOf } from '../groups/family/blueprint.ts';
import { possibleGroups } from '../groups/family/possible-groups.ts';
import { withWeights } from '../groups/launch-types.ts';
import { groupQuery, managedGroups } from '../groups/managed.ts';
import { watched } from '../groups/watched.ts';
import { censusOf } from '../model/census.ts';
import { parseMemberName, poolNameOf } from '../model/family-names.ts';
import type { Group } from '../model/group.ts';
import { StaleDecision } from '../support/errors.ts';
import type { Execution } from './execution.ts';

export async function readGroup({ cloud, snapshot }: Execution, name: string): Promise<Group> {
  const group = (await cloud.groups({ names: [name], discovery: false })).find((it) => it.name === name);
  if (!group) throw new StaleDecision('The group is gone.');
  return withWeights(group, snapshot.catalog);
}

export async function readManagedGroup(execution: Execution, name: string): Promise<Group> {
  const [group] = managedGroups([await readGroup(execution, name)], execution.config);
  if (!group) throw new StaleDecision('The group is no longer managed.');
  return group;
}

/** The group that a family would make under this name. It is worked out again, so a plan cannot dictate it. */
function absentGroup(name: string, groups: readonly Group[], { snapshot, config }: Execution): Group | undefined {
  const { catalog, pods } = snapshot;
  const entry = choosingPools(config).find((it) => it.name === poolNameOf(name));
  const blueprint = entry && blueprintOf(entry, { groups, catalog }, config);
  if (!blueprint || typeof blueprint === 'string') return undefined;
  return possibleGroups(blueprint, censusOf(pods).specs, catalog, config).find((it) => it.name === name);
}

/** A managed group, and what the gate bounds it by. For one of a family, that takes the others too. */
export async function readForGate(execution: Execution, name: string): Promise<{ group: Group; watched: Watched }> {
  const { cloud, config, snapshot } = execution;
  const isMember = parseMemberName(name) !== undefined;
  const groups = isMember ? await cloud.groups(groupQuery(config)) : [await readManagedGroup(execution, name)];
  const found = groups.find((it) => it.name === name);
  const group = found ? managedGroups([found], config)[0] : absentGroup(name, groups, execution);
  const bounds = watched(name, { groups, catalog: snapshot.catalog }, config);
  if (!group || !bounds) throw new StaleDecision('The group is no longer managed.');
  return { group, watched: bounds };
}
