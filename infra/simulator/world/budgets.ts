import { matches } from '../../../core/model/selector.ts';
import { toSelector } from '../../adapters/kubernetes/convert/selectors.ts';
import type { Raw } from '../../adapters/kubernetes/schema/index.ts';

type Budget = Raw<'PodDisruptionBudget'>;

export const selects = ({ metadata, spec }: Budget, pod: Raw<'Pod'>): boolean =>
  metadata.namespace === pod.metadata.namespace && matches(toSelector(spec?.selector), pod.metadata.labels ?? {});

export const isHealthy = ({ metadata, status }: Raw<'Pod'>): boolean =>
  !metadata.deletionTimestamp && status?.conditions?.some((it) => it.type === 'Ready' && it.status === 'True') === true;

/** What the disruption controller would report. Lost pods are replaced at once, so those not being deleted are the scale. */
export function budgetStatus(budget: Budget, pods: readonly Raw<'Pod'>[]): Required<NonNullable<Budget['status']>> {
  const selected = pods.filter((pod) => selects(budget, pod) && !pod.metadata.deletionTimestamp);
  const { minAvailable = 0, maxUnavailable } = budget.spec ?? {};
  // Only a plain number of pods needs no controller to say how many there should be.
  const byScale = maxUnavailable !== undefined || typeof minAvailable === 'string';
  const expectedPods = selected.filter(({ metadata }) => !byScale || metadata.ownerReferences?.[0]?.controller).length;
  const amount = (value: string | number) =>
    typeof value === 'number' ? value : Math.ceil((Number.parseFloat(value) * expectedPods) / 100);
  const desiredHealthy =
    maxUnavailable === undefined ? amount(minAvailable) : Math.max(0, expectedPods - amount(maxUnavailable));
  const currentHealthy = selected.filter(isHealthy).length;
  return {
    expectedPods,
    desiredHealthy,
    currentHealthy,
    disruptionsAllowed: Math.max(0, currentHealthy - desiredHealthy),
  };
}
