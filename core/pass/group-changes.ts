import type { Resize, Withdraw } from '../model/action.ts';
import type { Group, Instance } from '../model/group.ts';
import { capacityOf, isInService, isMember } from '../model/group.ts';
import { StaleDecision } from '../support/errors.ts';
import type { Execution } from './execution.ts';
import { checkNoneExposed, protectOutweighed, setProtection } from './protect.ts';
import { readManagedGroup } from './read-group.ts';

/** Changes to a group's size. Each is worked out on the gate's read of the group, so that AWS never picks a victim. */

/** The plan buys a successor for each warned instance. For one that AWS has taken since, the group does that itself. */
function reclaimedSince({ snapshot }: Execution, { name, instances }: Group): number {
  const warned = snapshot.inbox.flatMap(({ kind, id }) => (kind === 'interruption' ? id : []));
  const isGone = ({ id }: Instance) => warned.includes(id) && !instances.some((it) => it.id === id && isMember(it));
  return capacityOf(snapshot.groups.find((it) => it.name === name)?.instances.filter(isGone) ?? []);
}

/** SetDesiredCapacity is absolute, so a number below the current one is never written. */
export async function resize(execution: Execution, { pool, to }: Resize): Promise<string | undefined> {
  await protectOutweighed(execution, pool);
  let remark: string | undefined;
  await execution.gate.setDesiredCapacity(pool, (group) => {
    const desired = Math.min(to - reclaimedSince(execution, group), group.max);
    if (group.desired >= desired) remark = `The group already wanted ${group.desired}.`;
    else if (desired > capacityOf(group.instances)) checkNoneExposed(execution, group);
    return remark ? undefined : desired;
  });
  return remark;
}

export async function withdraw(execution: Execution, { pool, from, to, protect }: Withdraw): Promise<undefined> {
  await setProtection(execution, await readManagedGroup(execution, pool), protect, true);
  await execution.gate.setDesiredCapacity(pool, (group) => {
    const exposed = group.instances.find((it) => isInService(it) && !it.protected && !protect.includes(it.id));
    if (exposed) throw new StaleDecision(`${exposed.id} came into service meanwhile.`);
    if (group.desired > from) throw new StaleDecision('Someone else has raised the group meanwhile.');
    const desired = Math.max(to, capacityOf(group.instances), group.min);
    if (desired >= group.desired) throw new StaleDecision('There is nothing left to withdraw.');
    return desired;
  });
  return undefined;
}
