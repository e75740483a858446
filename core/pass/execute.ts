import type { Change } from '../model/action.ts';
import { Outdated } from '../support/errors.ts';
import { checkTime, type Execution } from './execution.ts';
import { resize, withdraw } from './group-changes.ts';
import { protectOutweighed, unprotect } from './protect.ts';
import { drain, terminate } from './removal.ts';

async function unlessChanged(conditionalWrite: Promise<boolean>): Promise<undefined> {
  if (!(await conditionalWrite)) throw new Outdated('It changed after it was read.');
}

/** Carries out one action. Returns a remark for the log, if there is one. */
export async function execute(execution: Execution, action: Change): Promise<string | undefined> {
  const { cluster, cloud } = execution;
  checkTime(execution);
  switch (action.type) {
    case 'resize':
      return resize(execution, action);
    case 'protect':
      await protectOutweighed(execution, action.pool);
      return undefined;
    case 'withdraw':
      return withdraw(execution, action);
    case 'unprotect':
      return unprotect(execution, action);
    case 'drain':
      return drain(execution, action);
    case 'hand-over':
    case 'hand-back':
      if (!action.orphaned) await cluster.setHandover(action.pod, action.handover, action.type === 'hand-over');
      else if (!(await cluster.evict(action.pod))) throw new Outdated('A budget refused it.');
      return undefined;
    case 'terminate':
      return terminate(execution, action);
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
    case 'edit':
      return unlessChanged(cluster.edit(action));
  }
}
