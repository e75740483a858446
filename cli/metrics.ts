import { countBy } from 'es-toolkit';
import { Counter, Gauge, Registry } from 'prom-client';
import { SECOND } from '../core/model/duration.ts';
import type { PoolPlan } from '../core/model/plan.ts';
import { titleOf } from '../core/model/pool-names.ts';
import type { State } from '../core/stored/state.ts';
import { own } from '../core/support/collections.ts';

const POOL_GAUGES: [name: string, help: string, valueOf: (pool: PoolPlan) => number | undefined][] = [
  ['nodes', 'Nodes that have joined and are not terminating.', (it) => it.nodes],
  ['closed_nodes', 'Nodes that take no new pods.', (it) => it.closed],
  ['arriving_nodes', 'Nodes that are asked for or booting.', (it) => it.arriving],
  ['outdated_nodes', 'Instances that are not what the pool would launch today.', (it) => it.outdated],
  ['max_size', "The pool's ceiling.", (it) => it.max],
  ['hourly_cost_dollars', 'What its instances cost for an hour.', (it) => it.costPerHour],
  ['requested_cpu_ratio', "The share of its nodes' CPU that pods request.", (it) => it.requestedShare],
  ['pending_pods', 'Pods that wait for its nodes.', (it) => it.pending],
  ['longest_wait_seconds', 'How long the oldest of those has waited.', (it) => it.longestWait],
  ['backed_off', 'Whether its launches are backed off.', (it) => Number(it.backoff !== undefined)],
];

/** Prometheus text for the last pass of each of these clusters. */
export function metricsOf(states: readonly State[], now: number): Promise<string> {
  const registry = new Registry();
  const described = (name: string, help: string, ...labels: string[]) => ({
    name: `lowtide_${name}`,
    help,
    labelNames: ['cluster', ...labels],
    registers: [registry],
  });
  const age = new Gauge(described('last_pass_age_seconds', 'The time since the last pass.'));
  const acting = new Gauge(described('acting', 'Whether plans are carried out.'));
  const refused = new Gauge(described('config_refused', 'Whether the ConfigMap is refused.'));
  const stuck = new Gauge(described('unplaceable_pods', 'Pending pods that no pool can take.'));
  const gauges = POOL_GAUGES.map(([name, help, read]) => [new Gauge(described(name, help, 'pool')), read] as const);
  const launches = new Counter(described('launches_total', 'Capacity that was asked for.', 'pool'));
  const backoffs = new Counter(described('backoffs_total', 'Back-offs after failed launches.', 'pool', 'reason'));
  const disruptions = new Counter(described('disruptions_total', 'Nodes that were terminated.', 'pool', 'reason'));
  for (const { summary, lastPassAt, policy, totals = {} } of states) {
    if (!summary || lastPassAt === undefined) continue;
    const { cluster, pools } = summary;
    age.set({ cluster }, Math.max(0, now - lastPassAt) / SECOND);
    acting.set({ cluster }, Number(!summary.withheld));
    refused.set({ cluster }, Number(policy?.fault !== undefined));
    stuck.set({ cluster }, summary.pods.unplaceable ?? 0);
    const uses = countBy(pools, titleOf);
    for (const pool of pools) {
      const labels = { cluster, pool: uses[titleOf(pool)] === 1 ? titleOf(pool) : pool.name };
      for (const [gauge, read] of gauges) gauge.set(labels, read(pool) ?? 0);
      const counts = own(totals, pool.name);
      launches.inc(labels, counts?.launches ?? 0);
      // A series that first appears with its first count would hide that count from increase().
      for (const [reason, count] of Object.entries({ capacity: 0, ...counts?.backoffs }))
        backoffs.inc({ ...labels, reason }, count);
      for (const [reason, count] of Object.entries({ Empty: 0, ...counts?.disruptions }))
        disruptions.inc({ ...labels, reason }, count);
    }
  }
  return registry.metrics();
}
