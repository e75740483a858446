import type { Change } from '../model/action.ts';
import { StaleDecision } from '../support/errors.ts';
import { checkTime, type Execution } from './execution.ts';
import { resize, withdraw } from './group-changes.ts';
import { protectOutweighed, setProtection, unprotect } from './protect.ts';
import { readManagedGroup } from './read-group.ts';
import { drain, terminate } from './removal.ts';

async function unlessChanged(conditionalWrite: Promise<boolean>): Promise<undefined> {
  if (!(await conditionalWrite)) throw new StaleDecision('It changed after it was read.');
}

/** Carries out one action. Returns a remark for the log, if there is one. */
export async function execute(execution: Execution, action: Change): Promise<string | undefined> {
  const { cluster, cloud } = execution;
  checkTime(execution);
  switch (action.type) {
    case 'resize':
      return resize(execution, action);
    case 'protect':
      if (!action.instances) await protectOutweighed(execution, action.pool);
      else await setProtection(execution, await readManagedGroup(execution, action.pool), action.instances, true);
      return undefined;
    case 'withdraw':
      return withdraw(execution, action);
    case 'unprotect':
      return unprotect(execution, action);
    case 'drain':
      return drain(execution, action);
    case 'hand-over':
    case 'hand-back':
      if (action.orphaned) await execution.gate.removePod({ ...action, by: 'discard' });
      else await cluster.setHandover(action.pod, action.handover, action.type === 'hand-over');
      return undefined;
    case 'terminate':
      return terminate(execution, action);
    case 'delete-group':
      await execution.gate.deleteGroup(action.pool);
      return undefined;
    case 'label':
      await cluster.labelNode(action, action.labels);
      return undefined;
    case 'suspend-az-rebalance':
    case 'resume-az-rebalance':
      await cloud.setAzRebalance(action.pool, action.type === 'suspend-az-rebalance');
      return undefined;
    case 'close':
    case 'reopen':
      await cluster.setClosure(action, action.type === 'close' ? action.closure : undefined);
      return undefined;
    case 'sleep':
    case 'wake':
      return unlessChanged(cluster.setSleep(action));
    case 'set-hpa-minimum':
      return unlessChanged(cluster.setHpaMinimum(action));
    case 'set-status':
      return unlessChanged(cluster.setStatus(action));
    case 'edit':
      return unlessChanged(cluster.edit(action));
  }
}
