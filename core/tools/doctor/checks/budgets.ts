import { indexBudgets } from '../../../disruption/drain/budgets.ts';
import type { Budget } from '../../../model/objects.ts';
import { objectKey } from '../../../model/pod.ts';
import { type Check, type Examination, shrinks } from '../examination.ts';
import { kubectl, patch } from '../fixes.ts';
import { ownerOf } from '../object-ref.ts';

const KIND = 'PodDisruptionBudget';

/** The pods that Lowtide might evict, were it not for their budgets. */
function underBudgets({ residents, snapshot }: Examination) {
  const budgetsOf = indexBudgets(snapshot.budgets);
  return residents
    .filter(({ pool, verdict }) => shrinks(pool) && verdict.kind !== 'waited')
    .map((resident) => ({ ...resident, budgets: budgetsOf(resident.pod) }));
}

/** The rule that refuses even when every pod is healthy. Percentages round up. */
function impossibleRule({ minAvailable, maxUnavailable, expectedPods }: Budget): string | undefined {
  if (maxUnavailable !== undefined) {
    return Number.parseFloat(String(maxUnavailable)) === 0 ? `maxUnavailable: ${maxUnavailable}` : undefined;
  }
  if (minAvailable === undefined || (expectedPods === 0 && minAvailable !== '100%')) return undefined;
  const required =
    typeof minAvailable === 'number' ? minAvailable : Math.ceil((Number.parseFloat(minAvailable) * expectedPods) / 100);
  return required >= expectedPods ? `minAvailable: ${minAvailable} of ${expectedPods}` : undefined;
}

export const budgetNeverAllows: Check = (examination) =>
  underBudgets(examination)
    // A successor that starts first frees a disruption, unless the budget allows none whatever the count.
    .filter(
      ({ pod, pool, budgets }) =>
        !(
          pool.settings.startBeforeEvict &&
          examination.workloadOf(pod)?.surges &&
          budgets.every((it) => typeof it.minAvailable === 'number' && it.minAvailable <= it.expectedPods)
        ),
    )
    .flatMap(({ pool, budgets }) =>
      budgets.flatMap((budget) => {
        const rule = impossibleRule(budget);
        if (!rule) return [];
        return {
          code: 'BudgetNeverAllows',
          object: objectKey({ ...budget, kind: KIND }),
          consequence: `With ${rule} it never allows an eviction, so the nodes of ${pool.name} that run its pods never go.`,
          advice: 'Add a replica, or let one pod move at a time',
          fix: patch({ ...budget, kind: KIND }, { spec: { minAvailable: null, maxUnavailable: 1 } }),
        };
      }),
    );

export const twoBudgets: Check = (examination) =>
  underBudgets(examination).flatMap(({ pod, pool, budgets: [first, second] }) => {
    if (!first || !second) return [];
    const owner = ownerOf(pod, examination);
    return {
      code: 'TwoBudgets',
      object: objectKey(owner),
      consequence: `The budgets ${first.name} and ${second.name} both select its pods, so the Eviction API always refuses, and their nodes in ${pool.name} never go.`,
      advice: 'Narrow one selector, or delete one budget',
      fix: kubectl('delete', { ...second, kind: KIND }),
    };
  });
