import type { HpaMetric } from '../model/objects.ts';
import { startOf } from '../model/pod.ts';
import type { Snapshot } from '../snapshot.ts';
import { largest } from '../support/collections.ts';
import { DEFAULT_STARTUP_PERIOD, type HpaTarget, requestBehind } from './hpa-targets.ts';

/** Use over target.  */
function usageRatio(metric: HpaMetric, target: HpaTarget, snapshot: Snapshot): number | undefined {
  if (metric.current !== undefined) return metric.current / metric.target;
  if (metric.targetType !== 'Utilization' || metric.currentAmount === undefined) return undefined;
  const { request, lacking } = requestBehind(metric, target, snapshot);
  return request && !lacking.length ? Math.floor((100 * metric.currentAmount) / request) / metric.target : undefined;
}

/** The count that an HPA's metrics call for, if its scale-up policy is holding it below that. */
export function forecastReplicas(target: HpaTarget, snapshot: Snapshot, now: number): number | undefined {
  const { hpa, pods, startupPeriod = DEFAULT_STARTUP_PERIOD } = target;
  if (hpa.scaleUpDisabled) return undefined;
  const ready = pods.filter((pod) => pod.ready);
  // The status was measured over `currentReplicas` pods; any that became ready since were not in it.
  const measured = pods.length ? Math.min(ready.length, hpa.currentReplicas) : hpa.currentReplicas;
  const starting = ready.some((pod) => now - startOf(pod) < startupPeriod);

  const calledFor = largest(hpa.metrics, (metric) => {
    const ratio = usageRatio(metric, target, snapshot);
    if (!ratio || (metric.resource === 'cpu' && starting)) return 0;
    // These averages are a total shared among all replicas, ready or not.
    const shared = metric.targetType === 'AverageValue' && (metric.source === 'External' || metric.source === 'Object');
    const replicas = ratio * (shared ? hpa.currentReplicas : measured);
    // Unready pods count as idle, which can bring the ratio back within the tolerance.
    return replicas / hpa.currentReplicas > 1 + hpa.tolerance ? Math.ceil(replicas - 1e-9) : 0;
  });
  const final = Math.min(calledFor, hpa.maxReplicas);
  return final > hpa.desiredReplicas && (hpa.limitedBy ?? 'ScaleUpLimit') === 'ScaleUpLimit' ? final : undefined;
}
