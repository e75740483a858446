import { Metrics, MetricUnit } from '@aws-lambda-powertools/metrics';
import { sumBy } from 'es-toolkit';
import { activeBackoff } from '../../core/groups/backoff.ts';
import { titleOf } from '../../core/model/pool-names.ts';
import type { PassReport } from '../../core/pass/pass.ts';
import type { State } from '../../core/stored/state.ts';
import { largest } from '../../core/support/collections.ts';
import { logger } from '../environment.ts';

/** Each series costs money, so there are few, and the cluster is their only dimension besides the service. */
export const metrics = new Metrics({ namespace: 'Lowtide', serviceName: 'lowtide' });

export function reportPass({ plan, decisions, errors, light, failedLaunches }: PassReport, cluster: string): void {
  for (const decision of decisions) logger[decision.outcome === 'failed' ? 'error' : 'info']('Decision', { decision });
  // A light pass would repeat the same warnings many times a minute.
  if (!light) for (const { code, message } of plan.warnings.slice(0, 20)) logger.warn(message, { code });
  if (errors.length) logger.warn('Some reasons could not be written to the cluster', { errors: errors.slice(0, 3) });
  const waiting = plan.pods.filter(({ outcome }) => outcome !== 'ignored');
  logger.info('Pass', { light, pending: waiting.length, decisions: decisions.length, withheld: plan.withheld });

  // The dashboard draws each pool from these lines, which costs less than a metric for each.
  for (const pool of light ? [] : plan.pools.filter(({ nodes, target }) => nodes + target > 0))
    logger.info('Pool', {
      pool: titleOf(pool),
      nodes: pool.nodes,
      costPerHour: pool.costPerHour,
      pending: pool.pending,
    });
  // Standing back for Cluster Autoscaler outside observe-only mode is not a success: someone has to choose.
  const succeeded =
    plan.withheld?.code !== 'ClusterAutoscalerActive' && decisions.every(({ outcome }) => outcome !== 'failed');
  metrics.addDimension('cluster', cluster);
  metrics.addMetric('SuccessfulPasses', MetricUnit.Count, Number(succeeded));
  metrics.addMetric(
    'Nodes',
    MetricUnit.Count,
    sumBy(plan.pools, ({ nodes }) => nodes),
  );
  metrics.addMetric('PendingPods', MetricUnit.Count, waiting.length);
  metrics.addMetric(
    'LongestPending',
    MetricUnit.Seconds,
    Math.max(
      0,
      largest(waiting, ({ pendingSeconds }) => pendingSeconds),
    ),
  );
  metrics.addMetric('FailedLaunches', MetricUnit.Count, failedLaunches);
  // While another autoscaler is in charge, lowering the groups is its job.
  const inCharge = plan.withheld?.code !== 'ObserveOnly' && plan.withheld?.code !== 'ClusterAutoscalerActive';
  const shrinks = inCharge ? plan.warnings.filter(({ code }) => code === 'ShrunkFromOutside') : [];
  metrics.addMetric('OutsideShrinks', MetricUnit.Count, shrinks.length);
  if (plan.warnings.some(({ code }) => code === 'ConfigRefused'))
    metrics.addMetric('ConfigRefused', MetricUnit.Count, 1);
  metrics.publishStoredMetrics();
}

/** Capacity comes back by itself, and pods that it strands have their own alarm. Other failures wait for a person. */
export function reportBrokenPools({ pools }: State, now: number, cluster: string): void {
  const broken = Object.values(pools).filter((pool) => {
    const backoff = activeBackoff(pool, now);
    return backoff && backoff.cause !== 'capacity' && (backoff.cause !== 'unknown' || backoff.failures > 1);
  });
  if (!broken.length) return;
  metrics.addDimension('cluster', cluster);
  metrics.addMetric('BrokenPools', MetricUnit.Count, broken.length);
  metrics.publishStoredMetrics();
}

export function reportDenial(cluster: string): void {
  logger.warn("The API server refuses the forwarder. The forwarder's log says what it may not read.");
  metrics.addDimension('cluster', cluster);
  metrics.addMetric('ForwarderDenials', MetricUnit.Count, 1);
  metrics.publishStoredMetrics();
}
