import type { Pod } from '../../../model/pod.ts';
import { doNotDisrupt } from './do-not-disrupt.ts';
import { inGang } from './in-gang.ts';
import { localStorage } from './local-storage.ts';
import { notWork } from './not-work.ts';
import { onlyReplica } from './only-replica.ts';
import { MOVABLE, type RuleContext, type Verdict } from './rule.ts';
import { runsToCompletion } from './runs-to-completion.ts';
import { storageManager } from './storage-manager.ts';
import { twoBudgets } from './two-budgets.ts';
import { unmodelled } from './unmodelled.ts';

/** The first rule with a verdict decides. A pod that none objects to is movable. */
const RULES = [
  storageManager,
  notWork,
  doNotDisrupt,
  runsToCompletion,
  inGang,
  onlyReplica,
  localStorage,
  twoBudgets,
  unmodelled,
];

export function judge(pod: Pod, context: RuleContext): Verdict {
  for (const rule of RULES) {
    const verdict = rule(pod, context);
    if (verdict) return verdict;
  }
  return MOVABLE;
}
