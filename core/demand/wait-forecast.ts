import { clamp, sum, sumBy } from 'es-toolkit';
import { DAY, HOUR, MINUTE, SECOND } from '../model/duration.ts';
import type { PodSize, WaitMemory } from '../stored/waits.ts';
import { largest } from '../support/collections.ts';
import { hourOf, pressureOf } from './wait-learning.ts';

/**
 * How much spare room a wait target takes. Each unit of room costs the same, and saves a boot's wait whenever a rise
 * reaches it. So the cheapest way to any mean wait keeps just the units that are likely enough to be reached soon. How
 * likely is enough follows from the waits that really happened.
 */

/** A rise counts half after this many boot times, and a third after twice as many. Bursts follow bursts. */
const HALF_AFTER_BOOTS = 5;
/** A pool is quiet after twice its longest recent lull, within these bounds. */
const QUIET = { leastBoots: 10, most: 3 * HOUR };
/** Added to each hour's count, so that a few rises make no rhythm. */
const PRIOR_RISES = 3;

/** When a pool with no more rises stops keeping room. */
export function quietAt({ rises, bootTime }: WaitMemory): number {
  const lull = largest(rises.entries(), ([i, [at]]) => at - (rises[i - 1]?.[0] ?? at));
  return (rises.at(-1)?.[0] ?? -Infinity) + Math.min(QUIET.most, Math.max(QUIET.leastBoots * bootTime, 2 * lull));
}

/** How busy this time of day is against the mean. Recent rises show some of that already, hence the root. */
function rhythm({ risesByHour, since }: WaitMemory, now: number): number {
  if (now - since < DAY) return 1;
  const around = sumBy([23, 0, 1], (offset) => risesByHour[(hourOf(now) + offset) % 24] ?? 0) / 3;
  return Math.sqrt((around + PRIOR_RISES) / (sum(risesByHour) / 24 + PRIOR_RISES));
}

/** In nodes. It is always the size of a rise that really happened, which bounds it. */
export function spareRoom(memory: WaitMemory, now: number): number {
  const { rises, bootTime, target } = memory;
  if (now >= quietAt(memory)) return 0;
  const activity = sumBy(rises, ([at]) => 1 / (1 + Math.max(0, now - at) / (HALF_AFTER_BOOTS * bootTime)));
  // A first guess, which the debt corrects: none where a boot meets the target, and 1 where a boot takes four times as long.
  const eagerness = (clamp(bootTime / Math.max(target, SECOND) - 1, 0, 60) / 3) * Math.exp(pressureOf(memory));
  // Room is kept if at least this many of the remembered rises would have reached it.
  const rank = Math.ceil(rises.length / (activity * rhythm(memory, now) * eagerness));
  return rises.map(([, nodes]) => nodes).sort((a, b) => b - a)[rank - 1] ?? 0;
}

/** The room as pods of the usual sizes, in their usual mix. What is left over goes to the most common. */
export function asPods(room: number, [common, ...others]: readonly PodSize[]): PodSize[] {
  if (!common || room <= 0) return [];
  const volume = sumBy([common, ...others], ({ nodes, pods }) => nodes * pods);
  const rarer = others.map((size) => ({ ...size, pods: Math.floor((room * size.pods) / volume) }));
  const rest = room - sumBy(rarer, ({ nodes, pods }) => nodes * pods);
  return [{ ...common, pods: Math.round(rest / common.nodes) }, ...rarer].filter(({ pods }) => pods > 0);
}

/** The last minute in which the room is known to stay as it is. It looks half an hour ahead. */
export function sameRoomUntil(memory: WaitMemory, now: number): number {
  if (now >= quietAt(memory)) return Infinity;
  const room = spareRoom(memory, now);
  let until = now;
  while (until < now + 30 * MINUTE && spareRoom(memory, until + MINUTE) === room) until += MINUTE;
  return Math.max(until, now + MINUTE);
}
