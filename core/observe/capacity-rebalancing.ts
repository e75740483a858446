import type { Member } from '../groups/pool.ts';
import { MINUTE, SECOND } from '../model/duration.ts';
import type { Group } from '../model/group.ts';
import { capacityOf } from '../model/group.ts';
import type { InboxItem } from '../stored/inbox.ts';
import { isSpotNotice } from '../stored/inbox.ts';
import type { PoolMemory } from '../stored/state.ts';

/** AWS launches a replacement within moments of a notice, or finds no better capacity and launches none. */
const REPLACEMENT_SHOWS_WITHIN = 20 * SECOND;

/** The old instance goes once the new one is in service and the group's hooks have run. */
const REPLACEMENT_TAKES = 30 * MINUTE;

/**
 * The weight of the instances that Capacity Rebalancing is replacing. They no longer count as capacity, so their
 * replacements count as on their way, and Lowtide neither launches nor decrements for them again.
 */
export function beingReplaced(
  group: Group,
  members: readonly Member[],
  { desired, memory, inbox, now }: { desired: number; memory: PoolMemory; inbox: readonly InboxItem[]; now: number },
): number {
  // Under our own protection, what the group has too many is a launch that came after all.
  if (!group.capacityRebalance || memory.protection) return 0;
  const weightOf = (selects: (member: Member) => boolean) =>
    capacityOf(members.filter(selects).map((it) => it.instance));
  const fresh = new Set(
    inbox.flatMap((it) => (isSpotNotice(it) && now - it.createdAt < REPLACEMENT_SHOWS_WITHIN ? it.id : [])),
  );
  const surplus = weightOf(() => true) - desired;
  const young = weightOf(({ node, bootingSince = 0 }) => now - (node?.createdAt ?? bootingSince) < REPLACEMENT_TAKES);
  const launched = members.some(({ instance }) => instance.weight <= surplus) ? Math.min(surplus, young) : 0;
  return Math.max(
    launched,
    weightOf(({ instance }) => fresh.has(instance.id)),
  );
}
