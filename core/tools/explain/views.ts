import { published, summarize } from '../../model/action.ts';
import { formatDuration } from '../../model/duration.ts';
import type { Plan, PoolPlan, ReplacementPlan } from '../../model/plan.ts';
import { labelOf } from '../../model/pool-names.ts';
import type { Reason } from '../../model/reason.ts';
import { formatReason, reason } from '../../model/reason.ts';
import { formatResources } from '../../model/resources.ts';
import type { Decision } from '../../ports.ts';
import { type InboxItem, isCurrent } from '../../stored/inbox.ts';
import type { SleepingNamespace } from '../../stored/sleep.ts';
import type { State } from '../../stored/state.ts';
import { groupBy } from '../../support/collections.ts';
import { listOf, timestamp } from '../../support/text.ts';

/** Answers for the Lambda console: short lines, and lists cut off far below its 6 MB. */

const MOST_LINES = 100;

const capped = (lines: readonly string[]) =>
  lines.length > MOST_LINES ? [...lines.slice(0, MOST_LINES), `… and ${lines.length - MOST_LINES} more`] : lines;

const poolLine = ({ desired, target, min, max, nodes, closed, arriving, reason, ...names }: PoolPlan) =>
  `${labelOf(names)}: ${desired === target ? desired : `${desired} → ${target}`} (${min}-${max}), ${nodes} running, ${closed} closed, ${arriving} arriving. ${formatReason(reason)}`;

export function inboxLine(item: InboxItem): string {
  const until = item.until === undefined ? 'until resumed' : `until ${timestamp(item.until)}`;
  if (item.kind === 'pause') return `Paused (${item.id}) ${until}.`;
  if (item.kind === 'hold') return `${item.id} is held at ${item.size} ${until}.`;
  if (item.kind === 'sleep') return `${item.id} ${item.asleep ? 'sleeps' : 'stays awake'} ${until}.`;
  if (item.kind !== 'reservation') return `Spot ${item.kind} notice for ${item.id}.`;
  const size = formatResources(item.requests) || 'the default size';
  return `Reservation ${item.id} expects ${item.pods} pods of ${size} in ${item.pool ?? 'any pool'} ${until}.`;
}

const sleepLine = ({ name, asleep, awake, source, until }: SleepingNamespace) =>
  `${name}: ${asleep} asleep and ${awake} awake, by ${source} until ${timestamp(until)}.`;

function slowness(took: number | undefined): Reason[] {
  if (took === undefined) return [];
  const message = `The last full pass took ${formatDuration(took)} to read and decide, and one that nears two minutes cannot act. Raise params.memorySize, which buys CPU.`;
  return [reason('SlowPass', message)];
}

export function statusView({ summary, lastPassAt, sleep, slowPass }: State, inbox: readonly InboxItem[], now: number) {
  return {
    cluster: summary?.cluster,
    lastPass: lastPassAt === undefined ? 'never' : `${timestamp(lastPassAt)}, ${formatDuration(now - lastPassAt)} ago`,
    mode: summary?.withheld ? formatReason(summary.withheld) : summary && 'Acting.',
    pools: capped((summary?.pools ?? []).map(poolLine)),
    pendingPods: summary?.pods ?? {},
    ...(sleep && { sleeping: capped(sleep.namespaces.map(sleepLine)) }),
    inbox: capped(inbox.filter((item) => isCurrent(item, now)).map(inboxLine)),
    warnings: [...slowness(slowPass), ...(summary?.warnings ?? [])].map(formatReason),
  };
}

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
