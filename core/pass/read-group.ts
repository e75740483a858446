import { withWeights } from '../groups/launch-types.ts';
import { managedGroups } from '../groups/managed.ts';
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
