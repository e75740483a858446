import type { Resize, Unprotect, Withdraw } from '../model/action.ts';
import { capacityOf, type Group, isInService, isMember } from '../model/group.ts';
import { withWeights } from '../pools/launch-types.ts';
import { managedGroups } from '../pools/managed.ts';
import { outweighed } from '../pools/overshoot.ts';
import { chunks } from '../support/collections.ts';
import { messageOf } from '../support/errors.ts';
import { checkTime, type Execution, Outdated, startCheck } from './execution.ts';

/** Changes to a group's size. Each reads the group again first, so that AWS never comes to pick a victim. */

async function readGroup({ cloud, snapshot }: Execution, name: string): Promise<Group> {
  const group = (await cloud.groups({ names: [name], discovery: false })).find((it) => it.name === name);
  if (!group) throw new Outdated('The group is gone.');
  return withWeights(group, snapshot.catalog);
}

export async function readManagedGroup(execution: Execution, name: string): Promise<Group> {
  const [group] = managedGroups([await readGroup(execution, name)], execution.config);
  if (!group) throw new Outdated('The group is no longer managed.');
  return group;
}

async function setProtection(execution: Execution, group: Group, ids: readonly string[], on: boolean): Promise<void> {
  const present = group.instances.filter((it) => isInService(it) && ids.includes(it.id)).map(({ id }) => id);
  for (const batch of chunks(present, 50)) {
    checkTime(execution);
    await execution.cloud.setProtection(group.name, batch, on);
  }
}

/** Protects the instances that a launch in this pool could push out. */
export async function protectOutweighed(execution: Execution, pool: string): Promise<void> {
  const ids = execution.guarded?.get(pool);
  if (!ids) return;
  try {
    await setProtection(execution, await readManagedGroup(execution, pool), ids, true);
  } catch (error) {
    // An instance that has just left fails the call, and that is no reason to back the pool off.
    throw error instanceof Outdated ? error : new Outdated(`Its instances were not protected: ${messageOf(error)}`);
  }
}

/** Call it on the last read of a group before a write that has it launch. */
export function checkNoneExposed({ guarded, snapshot }: Execution, group: Group): void {
  const exposed = outweighed(group, snapshot.catalog).find(
    (it) => isInService(it) && !it.protected && !guarded?.get(group.name)?.includes(it.id),
  );
  if (exposed) throw new Outdated(`${exposed.id} is not protected, and a heavier launch could push it out.`);
}

/** SetDesiredCapacity is absolute, so a number below the current one is never written. */
export async function resize(execution: Execution, { pool, to }: Resize): Promise<string | undefined> {
  await protectOutweighed(execution, pool);
  const confirmFresh = startCheck(execution, 'group');
  const group = await readManagedGroup(execution, pool);
  const desired = Math.min(to, group.max);
  if (group.desired >= desired) return `The group already wanted ${group.desired}.`;
  if (desired > capacityOf(group.instances)) checkNoneExposed(execution, group);
  confirmFresh();
  await execution.cloud.setDesiredCapacity(pool, desired);
  return undefined;
}

export async function withdraw(execution: Execution, { pool, from, to, protect }: Withdraw): Promise<undefined> {
  await setProtection(execution, await readManagedGroup(execution, pool), protect, true);
  const confirmFresh = startCheck(execution, 'group');
  const group = await readManagedGroup(execution, pool);
  const exposed = group.instances.find((it) => isInService(it) && !it.protected && !protect.includes(it.id));
  if (exposed) throw new Outdated(`${exposed.id} came into service meanwhile.`);
  if (group.desired > from) throw new Outdated('Someone else has raised the group meanwhile.');
  const desired = Math.max(to, capacityOf(group.instances), group.min);
  if (desired >= group.desired) throw new Outdated('There is nothing left to withdraw.');
  confirmFresh();
  await execution.cloud.setDesiredCapacity(pool, desired);
  return undefined;
}

export async function unprotect(execution: Execution, { pool, instances }: Unprotect): Promise<undefined> {
  // The read below need not show a launch that this same pass has asked for.
  if (execution.guarded?.has(pool)) throw new Outdated('The group is launching again, and may overshoot.');
  const group = await readGroup(execution, pool);
  const surplus = capacityOf(group.instances) - group.desired;
  if (group.instances.some((it) => isMember(it) && it.weight <= surplus)) {
    throw new Outdated('The group has more than it wants, and would terminate an instance.');
  }
  // `lowtide release` guards no launches, and has no later pass to leave this to.
  if (execution.guarded && surplus < 0 && outweighed(group, execution.snapshot.catalog).length)
    throw new Outdated('The group is still launching, and may overshoot.');
  await setProtection(execution, group, instances, false);
  return undefined;
}
