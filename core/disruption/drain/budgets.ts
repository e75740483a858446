import type { Budget } from '../../model/objects.ts';
import { type Pod, qualifiedName } from '../../model/pod.ts';
import { type Reason, reason } from '../../model/reason.ts';
import type { Labels } from '../../model/selector.ts';
import { SelectorIndex } from '../../model/selector-index.ts';
import { tally, upsert } from '../../support/collections.ts';

const NONE: readonly Budget[] = [];

export type BudgetsOf = (pod: Pod) => readonly Budget[];

export function indexBudgets(budgets: readonly Budget[]): BudgetsOf {
  if (!budgets.length) return () => NONE;
  const indexes = new Map<string, SelectorIndex<Budget>>();
  for (const budget of budgets)
    upsert(indexes, budget.namespace, () => new SelectorIndex()).add(budget.selector, budget);
  // Replicas share their labels object, and seldom with another namespace.
  const known = new Map<Labels, { namespace: string; found: readonly Budget[] }>();
  return ({ namespace, labels }) => {
    const last = known.get(labels);
    if (last?.namespace === namespace) return last.found;
    const found = indexes.get(namespace)?.matching(labels) ?? NONE;
    known.set(labels, { namespace, found: found.length ? found : NONE });
    return found;
  };
}

/** The disruptions that the budgets have left, as this pass spends them. */
export class DisruptionsAllowed {
  private readonly spent = new Map<Budget, number>();
  private readonly budgetsOf: BudgetsOf;

  constructor(budgetsOf: BudgetsOf) {
    this.budgetsOf = budgetsOf;
  }

  isUsedUp(budget: Budget): boolean {
    return budget.disruptionsAllowed <= (this.spent.get(budget) ?? 0);
  }

  /** The budget that evicting the pod would draw on, following the Eviction API. */
  private chargedTo(pod: Pod): Budget | undefined {
    const [budget] = this.budgetsOf(pod);
    if (!budget || pod.phase === 'Pending') return undefined;
    const healthy = budget.desiredHealthy > 0 && budget.currentHealthy >= budget.desiredHealthy;
    return !pod.ready && (budget.alwaysEvictUnhealthy || healthy) ? undefined : budget;
  }

  /** Why the pod cannot be evicted now, if a budget says so. */
  refusal(pod: Pod): Reason | undefined {
    const budget = this.chargedTo(pod);
    if (!budget || !this.isUsedUp(budget)) return undefined;
    const state =
      budget.disruptionsAllowed > 0
        ? 'is used up by other nodes that are leaving'
        : `allows no disruption (${budget.currentHealthy} healthy, ${budget.desiredHealthy} required). Add a replica or relax it`;
    return reason('BudgetExhausted', `Pod ${qualifiedName(pod)} is under the budget ${budget.name}, which ${state}.`);
  }

  spend(pod: Pod): void {
    const budget = this.chargedTo(pod);
    if (budget) tally(this.spent, budget, 1);
  }
}
