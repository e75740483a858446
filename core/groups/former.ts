import type { Action } from '../model/action.ts';
import { HOUR } from '../model/duration.ts';
import type { Group } from '../model/group.ts';
import type { Reason } from '../model/reason.ts';
import { reason } from '../model/reason.ts';
import type { PoolMemory, State } from '../stored/state.ts';
import { sh } from '../support/quoting.ts';
import { plural } from '../support/text.ts';
import { AZ_REBALANCE } from './az-rebalance.ts';
import type { Pool } from './pool.ts';
import { protectedByUs } from './protection.ts';

/** Groups that the state remembers and that are no longer managed. */

/** A role that has refused is asked again this often. */
const ASK_AGAIN_AFTER = HOUR;

/** A group that one read missed, or that is left out for a moment, keeps its back-off and what was learned. */
const FORGET_AFTER = HOUR;

const hasMarks = (memory: PoolMemory) => protectedByUs(memory) !== undefined || memory.suspendedAzRebalance;

/** The groups that Lowtide has left something on, and so must read even if it no longer manages them. */
export const markedGroups = ({ pools }: State): string[] =>
  Object.entries(pools).flatMap(([name, memory]) => (hasMarks(memory) ? name : []));

/** Undoes what Lowtide left on the group. Its role may no longer allow that, so the warning has the commands. */
function handBack(group: Group, memory: PoolMemory, now: number): { actions: Action[]; warnings: Reason[] } {
  const { name: pool } = group;
  const why = reason('Released', `${pool} is no longer managed.`);
  const instances = group.instances.flatMap((it) =>
    it.protected && protectedByUs(memory)?.includes(it.id) ? it.id : [],
  );
  const left: { action: Action; what: string; command: string }[] = [];
  if (instances.length) {
    left.push({
      action: { type: 'unprotect', pool, instances, reason: why },
      what: `${plural(instances.length, 'instance')} protected from scale-in`,
      command:
        sh`aws autoscaling set-instance-protection --auto-scaling-group-name ${pool} --no-protected-from-scale-in --instance-ids` +
        instances.map((id) => sh` ${id}`).join(''),
    });
  }
  if (memory.suspendedAzRebalance && group.suspended.includes(AZ_REBALANCE)) {
    left.push({
      action: { type: 'resume-az-rebalance', pool, reason: why },
      what: 'AZRebalance suspended',
      command: sh`aws autoscaling resume-processes --auto-scaling-group-name ${pool} --scaling-processes ${AZ_REBALANCE}`,
    });
  }
  const refused = now - (memory.handBackRefusedAt ?? -Infinity) < ASK_AGAIN_AFTER;
  return {
    actions: refused ? [] : left.map(({ action }) => action),
    warnings: left.map(({ what, command }) =>
      reason(
        'LeftBehind',
        `${pool} is no longer managed, and Lowtide left it with ${what}. Unless its role can still undo that, run: ${command}`,
      ),
    ),
  };
}

/** Hands each former pool back, and forgets it once it has been gone for a while with nothing of ours left on it. */
export function settleFormerPools(groups: readonly Group[], pools: readonly Pool[], state: State, now: number) {
  const former = Object.entries(state.pools).filter(([name]) => !pools.some((pool) => pool.name === name));
  const steps = former.map(([name, before]) => {
    const group = groups.find((it) => it.name === name);
    const { actions = [], warnings = [] } = group ? handBack(group, before, now) : {};
    const unmanagedSince = before.unmanagedSince ?? now;
    const remembered = warnings.length > 0 || now - unmanagedSince < FORGET_AFTER;
    return { actions, warnings, entries: remembered ? [[name, { ...before, unmanagedSince }] as const] : [] };
  });
  return {
    actions: steps.flatMap(({ actions }) => actions),
    warnings: steps.flatMap(({ warnings }) => warnings),
    memories: Object.fromEntries(steps.flatMap(({ entries }) => entries)),
  };
}
