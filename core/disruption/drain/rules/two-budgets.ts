import { type DrainRule, pinned } from './rule.ts';

export const twoBudgets: DrainRule = (pod, context) => {
  const budgets = context.budgetsOf(pod);
  if (budgets.length < 2 || pod.phase === 'Pending') return undefined;
  const names = budgets.map(({ name }) => name).join(' and ');
  return pinned(
    'TwoBudgets',
    pod,
    `is selected by the budgets ${names}, so the Eviction API always refuses. Keep one.`,
  );
};
