import { formatDuration } from '../model/duration.ts';
import type { PoolPlan } from '../model/plan.ts';
import { titleOf, withTitles } from '../model/pool-names.ts';
import type { Reason } from '../model/reason.ts';
import { formatReason, reason } from '../model/reason.ts';
import { formatResources } from '../model/resources.ts';
import type { InboxItem } from '../stored/inbox.ts';
import { isCurrent } from '../stored/inbox.ts';
import type { SleepingNamespace } from '../stored/sleep.ts';
import type { State } from '../stored/state.ts';
import { timestamp } from '../support/text.ts';

/** The last pass in brief, for `status` and for the status ConfigMap. Lists are cut off far below either's limit. */

const MOST_LINES = 100;

export const capped = (lines: readonly string[]) =>
  lines.length > MOST_LINES ? [...lines.slice(0, MOST_LINES), `… and ${lines.length - MOST_LINES} more`] : lines;

export const poolLine = ({ desired, target, min, max, nodes, closed, arriving, reason, ...names }: PoolPlan) =>
  `${titleOf(names)}: ${desired === target ? desired : `${desired} → ${target}`} (${min}-${max}), ${nodes} running, ${closed} closed, ${arriving} arriving. ${formatReason(reason)}`;

export function inboxLine(item: InboxItem): string {
  const until = item.until === undefined ? 'until resumed' : `until ${timestamp(item.until)}`;
  if (item.kind === 'pause') return `Paused (${item.id}) ${until}.`;
  if (item.kind === 'hold') return `${item.id} is held at ${item.size} ${until}.`;
  if (item.kind === 'sleep') return `${item.id} ${item.asleep ? 'sleeps' : 'stays awake'} ${until}.`;
  if (item.kind === 'maintenance') return `Maintenance notice for ${item.id}.`;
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

export function statusView(
  { summary, lastPassAt, sleep, slowPass, policy }: State,
  inbox: readonly InboxItem[],
  now: number,
) {
  const warnings = [...slowness(slowPass), ...(summary?.warnings ?? [])];
  const pools = summary?.pools ?? [];
  return {
    cluster: summary?.cluster,
    lastPass: lastPassAt === undefined ? 'never' : `${timestamp(lastPassAt)}, ${formatDuration(now - lastPassAt)} ago`,
    mode: summary?.withheld ? formatReason(summary.withheld) : summary && 'Acting.',
    pools: capped(pools.map(poolLine)),
    pendingPods: summary?.pods ?? {},
    ...(sleep && { sleeping: capped(sleep.namespaces.map(sleepLine)) }),
    inbox: capped(
      inbox
        .filter((item) => isCurrent(item, now))
        .map(inboxLine)
        .map(withTitles(pools)),
    ),
    warnings: warnings.map(formatReason),
    /** The same for programs. */
    details: {
      lastPassAt: lastPassAt === undefined ? undefined : timestamp(lastPassAt),
      withheld: summary?.withheld,
      configFault: policy?.fault,
      pools: pools.slice(0, 5 * MOST_LINES),
      warnings,
    },
  };
}
