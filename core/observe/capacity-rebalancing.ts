import { MINUTE } from '../model/duration.ts';
import type { Group, Instance } from '../model/group.ts';
import { capacityOf } from '../model/group.ts';
import type { InboxItem } from '../stored/inbox.ts';
import { isSpotNotice } from '../stored/inbox.ts';
import type { PoolMemory } from '../stored/state.ts';

/** AWS launches a replacement within moments of a notice, or finds no better capacity and launches none. */
const REPLACEMENT_SHOWS_WITHIN = MINUTE;

/**
 * The weight of the instances that Capacity Rebalancing is replacing. They no longer count as capacity, so their
 * replacements count as on their way, and Lowtide neither launches nor decrements for them again.
 */
export function beingReplaced(
  group: Group,
  members: readonly Instance[],
  { desired, memory, inbox, now }: { desired: number; memory: PoolMemory; inbox: readonly InboxItem[]; now: number },
): number {
  // Under our own protection, what the group has too many is a launch that came after all.
  if (!group.capacityRebalance || memory.protection) return 0;
  const fresh = new Set(
    inbox.flatMap((it) => (isSpotNotice(it) && now - it.createdAt < REPLACEMENT_SHOWS_WITHIN ? it.id : [])),
  );
  const surplus = capacityOf(members) - desired;
  const launched = members.some(({ weight }) => weight <= surplus) ? surplus : 0;
  return Math.max(launched, capacityOf(members.filter(({ id }) => fresh.has(id))));
}
