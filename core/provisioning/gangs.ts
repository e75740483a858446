import { sumBy, uniq } from 'es-toolkit';
import type { Gang } from '../model/demand.ts';
import { HOUR, MINUTE } from '../model/duration.ts';
import { reason } from '../model/reason.ts';
import type { World } from '../observe/world.ts';
import type { Layout } from '../scheduling/layout.ts';
import type { GangMemory } from '../stored/state.ts';
import { backoffAfter } from '../support/backoff.ts';
import { groupBy, largest, own, sortBy } from '../support/collections.ts';
import { plural, timestamp } from '../support/text.ts';
import type { Need } from './packing/need.ts';

/** A gang gets room for its minimum or none, since part of one would only stand idle. */

const REST = { first: 5 * MINUTE, longest: HOUR };

/** Whole gangs in the order in which they are served: by priority, and then by age. */
export const gangsAmong = (needs: readonly Need[]): [Gang, Need[]][] =>
  sortBy(
    Array.from(groupBy(needs, ({ demand }) => demand.gang)).flatMap(([gang, its]): [Gang, Need[]][] =>
      gang ? [[gang, its]] : [],
    ),
    ([{ createdAt }, its]) => [-largest(its, ({ priority }) => priority), createdAt],
  );

/** Keeps what `serve` seats only if that is enough. Returns what to remember of the gang. */
export function serveGang(
  gang: Gang,
  needs: readonly Need[],
  layout: Layout,
  { state, now, withheld }: World,
  serve: (mayLaunch: boolean) => void,
): GangMemory | undefined {
  const before = own(state.gangs ?? {}, gang.name);
  const isResting = now < (before?.restUntil ?? 0);
  let seated = 0;
  const kept =
    !isResting &&
    layout.trial(() => {
      serve(!gang.onlyChecks);
      seated = sumBy(needs, ({ demand, remaining }) => demand.count - remaining);
      return seated >= gang.least;
    });
  if (kept) {
    const pools = uniq(
      needs.flatMap(({ seats }) => seats.flatMap(({ route, host }) => (route === 'launch' && host.pool) || [])),
    );
    if (!pools.length || withheld) return before;
    const ongoing = before?.restUntil === undefined ? before : undefined;
    return {
      launchedAt: ongoing?.launchedAt ?? now,
      pools: uniq([...(ongoing?.pools ?? []), ...pools]),
      failures: before?.failures ?? 0,
    };
  }
  const hasFailed = before !== undefined && before.restUntil === undefined;
  const memory = hasFailed
    ? { ...before, failures: before.failures + 1, restUntil: now + backoffAfter(before.failures + 1, REST) }
    : before;
  const why =
    now < (memory?.restUntil ?? 0)
      ? `Its launch failed part-way, so its nodes are given back, and it is tried again at ${timestamp(memory?.restUntil ?? 0)}.`
      : `There ${gang.onlyChecks ? 'is' : 'could be'} room for only ${seated}, so it gets none.`;
  // If not even one fits, the usual reason says more.
  if (seated > 0 || memory || gang.onlyChecks)
    for (const need of needs)
      need.barred ??= reason(
        'GangIncomplete',
        `${gang.name} needs room for ${plural(gang.least, 'pod')} at once. ${why}`,
      );
  return memory;
}
