import { isStorageManager } from '../../../model/pod.ts';
import type { DrainRule } from './rule.ts';
import { pinned } from './rule.ts';

/** It needs no new home, but Longhorn gives it a budget for as long as a volume would suffer without this node. */
export const storageManager: DrainRule = (pod, { budgetsOf }) => {
  const budget = isStorageManager(pod) && budgetsOf(pod).find((it) => it.disruptionsAllowed === 0);
  if (!budget) return undefined;
  const why = `is under the budget ${budget.name}, by which Longhorn keeps the node. Its setting kubernetes-cluster-autoscaler-enabled has it lift that when no volume needs the node.`;
  return pinned('BudgetExhausted', pod, why);
};
