import { published, summarize } from '../../model/action.ts';
import type { Plan, PoolPlan, ReplacementPlan } from '../../model/plan.ts';
import { formatReason } from '../../model/reason.ts';
import { capped, poolLine } from '../../pass/status.ts';
import type { Decision } from '../../ports.ts';
import { groupBy } from '../../support/collections.ts';
import { listOf, timestamp } from '../../support/text.ts';

/** Answers for the Lambda console: short lines, and lists cut off far below its 6 MB. */

/** One line for each set of things that have the same reason. */
function byReason(entries: readonly Pick<PoolPlan, 'name' | 'reason'>[]): string[] {
  const groups = groupBy(entries, ({ reason }) => formatReason(reason));
  return [...groups].map(([why, group]) => `${listOf(group.map(({ name }) => name))}: ${why}`);
}

export const launchLine = ({ launch }: ReplacementPlan): string =>
  Object.entries(launch)
    .map(([pool, count]) => `${count} of ${pool}`)
    .join(', ');

const replacementLine = (it: ReplacementPlan) => `${listOf(it.nodes)} → ${launchLine(it)}. ${formatReason(it.reason)}`;

export const planView = (plan: Plan) => ({
  withheld: plan.withheld && formatReason(plan.withheld),
  actions: capped(
    plan.actions.map(published).map((action) => `${action.type} ${summarize(action)}. ${formatReason(action.reason)}`),
  ),
  pools: capped(plan.pools.map(poolLine)),
  pendingPods: capped(byReason(plan.pods)),
  demand: capped(plan.demand.map(({ source, pods, reason }) => `${source}, ${pods} pods: ${formatReason(reason)}`)),
  replacements: capped(plan.replacements.map(replacementLine)),
  workloads: capped(byReason(plan.workloads)),
  nodes: capped(byReason(plan.nodes)),
  warnings: capped(plan.warnings.map(formatReason)),
});

export const decisionLine = ({ at, type, subject, outcome, reason, detail }: Decision): string =>
  `${timestamp(at)} ${type} ${subject} [${outcome}] ${formatReason(reason)}${detail ? ` (${detail})` : ''}`;
