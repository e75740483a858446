import type { PoolConfig } from '../config/config.ts';
import type { Limit, Limits } from '../groups/pool.ts';
import type { Group } from '../model/group.ts';
import { entryFor, namesOf } from '../model/pool-names.ts';
import type { Hold } from '../stored/inbox.ts';
import { timestamp } from '../support/text.ts';
import type { ActiveSchedule } from './windows.ts';

const higher = (a: Limit, b: Limit) => (b.size > a.size ? b : a);
const lower = (a: Limit, b: Limit) => (b.size < a.size ? b : a);

/**
 * A window's value replaces the pool's own, and a hold replaces both. Among windows the highest floor and the lowest
 * ceiling hold, and a floor beats another window's ceiling. Nothing passes the group's own bounds.
 */
export function limitsOf(
  group: Group,
  pool: PoolConfig | undefined,
  schedules: readonly ActiveSchedule[],
  hold?: Hold,
): Limits {
  const groupMin = { size: group.min, source: "the group's MinSize" };
  const groupMax = { size: group.max, source: "the group's MaxSize" };
  const within = (limit: Limit) => lower(higher(limit, groupMin), groupMax);

  if (hold) {
    const held = within({ size: hold.size, source: `a hold until ${timestamp(hold.until)}` });
    return { floor: held, ceiling: held, headroom: [] };
  }

  const ownFloor = pool?.min === undefined ? groupMin : { size: pool.min, source: 'its min in the config' };
  const ownCeiling = pool?.max === undefined ? groupMax : { size: pool.max, source: 'its max in the config' };
  const floors: Limit[] = [];
  const ceilings: Limit[] = [];
  const headroom: Limits['headroom'][number][] = [];
  for (const { schedule, open, waking } of schedules) {
    const { min, max, headroom: room } = entryFor(namesOf(group), Object.entries(schedule.pools)) ?? {};
    const source = `schedule ${schedule.name}`;
    // Lead time only ever adds capacity.
    if (min !== undefined && (open || min > ownFloor.size)) floors.push({ size: min, source });
    if (max !== undefined && ((open && !waking) || max > ownCeiling.size)) ceilings.push({ size: max, source });
    if (room && (open || room.pods || room.percent)) headroom.push({ ...room, source });
  }
  if (!headroom.length && pool?.headroom) headroom.push({ ...pool.headroom, source: 'the config' });

  let ceiling = ceilings.length ? ceilings.reduce(lower) : ownCeiling;
  const floor = floors.length
    ? lower(floors.reduce(higher), ceilings.reduce(higher, ownCeiling))
    : lower(ownFloor, ceiling);
  ceiling = higher(ceiling, floor);
  return { floor: within(floor), ceiling: within(ceiling), headroom };
}
