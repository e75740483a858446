import type { Budget } from '../model/objects.ts';
import { type Pod, qualifiedName } from '../model/pod.ts';
import { type Reason, reason } from '../model/reason.ts';
import type { Labels } from '../model/selector.ts';
import { SelectorIndex } from '../model/selector-index.ts';
import { tally, upsert } from '../support/collections.ts';

const NONE: readonly Budget[] = [];

export type BudgetsOf = (pod: Pod) => readonly Budget[];

export function indexBudgets(budgets: readonly Budget[]): BudgetsOf {
  const namespaces = new Map<string, { index: SelectorIndex<Budget>; known: Map<Labels, Budget[]> }>();
  for (const budget of budgets) {
    const { index } = upsert(namespaces, budget.namespace, () => ({ index: new SelectorIndex(), known: new Map() }));
    index.add(budget.selector, budget);
  }
  return ({ namespace, labels }) => {
    const found = namespaces.get(namespace);
    return found ? upsert(found.known, labels, () => found.index.matching(labels)) : NONE;
  };
}

/** The disruptions that the budgets have left, as this pass spends them. */
export class DisruptionsAllowed {
  private readonly spent = new Map<Budget, number>();
  private readonly budgetsOf: BudgetsOf;
  /** The namespaces in which some budget has nothing left. The pods of the others need not be looked up. */
  private readonly strained: Set<string>;

  constructor(budgets: readonly Budget[], budgetsOf: BudgetsOf) {
    this.strained = new Set(budgets.filter((it) => this.isUsedUp(it)).map(({ namespace }) => namespace));
    this.budgetsOf = budgetsOf;
  }

  private isUsedUp(budget: Budget): boolean {
    return (this.spent.get(budget) ?? 0) >= budget.disruptionsAllowed;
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
    const budget = this.strained.has(pod.namespace) ? this.chargedTo(pod) : undefined;
    if (!budget || !this.isUsedUp(budget)) return undefined;
    const state =
      budget.disruptionsAllowed > 0
        ? 'is used up by other nodes that are leaving'
        : `allows no disruption (${budget.currentHealthy} healthy, ${budget.desiredHealthy} required). Add a replica or relax it`;
    return reason('BudgetExhausted', `Pod ${qualifiedName(pod)} is under the budget ${budget.name}, which ${state}.`);
  }

  spend(pod: Pod): void {
    const budget = this.chargedTo(pod);
    if (!budget) return;
    tally(this.spent, budget, 1);
    if (this.isUsedUp(budget)) this.strained.add(budget.namespace);
  }
}
