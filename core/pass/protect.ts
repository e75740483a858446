import { chunk } from 'es-toolkit';
import { outweighed } from '../groups/protection.ts';
import type { Unprotect } from '../model/action.ts';
import type { Group } from '../model/group.ts';
import { capacityOf, isInService, isMember } from '../model/group.ts';
import { messageOf, StaleDecision } from '../support/errors.ts';
import type { Execution } from './execution.ts';
import { checkTime } from './execution.ts';
import { readGroup, readManagedGroup } from './read-group.ts';

/** The calls that set and lift scale-in protection. `groups/protection.ts` decides which instances have it. */

export async function setProtection(
  execution: Execution,
  group: Group,
  ids: readonly string[],
  on: boolean,
): Promise<void> {
  const present = group.instances.filter((it) => isInService(it) && ids.includes(it.id)).map(({ id }) => id);
  for (const batch of chunk(present, 50)) {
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
    throw error instanceof StaleDecision
      ? error
      : new StaleDecision(`Its instances were not protected: ${messageOf(error)}`);
  }
}

/** Call it on the last read of a group before a write that has it launch. */
export function checkNoneExposed({ guarded, snapshot }: Execution, group: Group): void {
  const exposed = outweighed(group, snapshot.catalog).find(
    (it) => isInService(it) && !it.protected && !guarded?.get(group.name)?.includes(it.id),
  );
  if (exposed) throw new StaleDecision(`${exposed.id} is not protected, and a heavier launch could push it out.`);
}

export async function unprotect(execution: Execution, { pool, instances }: Unprotect): Promise<undefined> {
  // The read below need not show a launch that this same pass has asked for.
  if (execution.guarded?.has(pool)) throw new StaleDecision('The group is launching again, and may overshoot.');
  const group = await readGroup(execution, pool);
  const surplus = capacityOf(group.instances) - group.desired;
  if (group.instances.some((it) => isMember(it) && it.weight <= surplus)) {
    throw new StaleDecision('The group has more than it wants, and would terminate an instance.');
  }
  // `lowtide release` guards no launches, and has no later pass to leave this to.
  if (execution.guarded && surplus < 0 && outweighed(group, execution.snapshot.catalog).length)
    throw new StaleDecision('The group is still launching, and may overshoot.');
  await setProtection(execution, group, instances, false);
  return undefined;
}
