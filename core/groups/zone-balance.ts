import { sum } from 'es-toolkit';
import type { Instance } from '../model/group.ts';
import { NODEGROUP_TAG } from '../model/names.ts';
import type { Reason } from '../model/reason.ts';
import { reason } from '../model/reason.ts';
import { upsert } from '../support/collections.ts';
import type { Pool } from './pool.ts';

/**
 * EKS updates a managed node group by adding at most two nodes for each zone, and needs a new one in every zone that has
 * an old one. Auto Scaling fills the emptiest zones first, so a group must stay nearly even. With AZRebalance suspended,
 * only Lowtide's choice of removals sees to that.
 */

const mustStayEven = ({ group, settings }: Pool) =>
  NODEGROUP_TAG in group.tags && group.zones.length > 1 && !settings.keepAzRebalance;

const countsOf = ({ group, members }: Pool) =>
  group.zones.map((zone) => members.filter(({ instance }) => instance.zone === zone).length);

/** The launches that it takes to bring every zone up to the fullest. */
const deficitOf = (counts: readonly number[]) => counts.length * Math.max(...counts) - sum(counts);

const isUpdatable = (counts: readonly number[]) => deficitOf(counts) <= counts.length;

const describe = ({ name }: Pool, counts: readonly number[], tense: string) =>
  reason(
    'ZonesUneven',
    `${name} ${tense} ${counts.join(', ')} nodes by zone, which is too uneven for EKS to update. Node groups of one zone each have no such limit.`,
  );

/** For a group that failed launches, Spot or a ceiling have left so. Launches and removals both even it out. */
export function unevenZones(pool: Pool): Reason[] {
  const counts = mustStayEven(pool) && !pool.update && pool.capacity >= pool.desired ? countsOf(pool) : undefined;
  return counts && !isUpdatable(counts) ? [describe(pool, counts, 'has')] : [];
}

/** The pools' nodes by zone, as they are chosen to leave. */
export class ZoneBalance {
  private readonly counts = new Map<Pool, number[]>();

  /** Why these of the pool's instances must stay, even if that many nodes are launched first. */
  hold(pool: Pool, leaving: readonly Instance[], launched = 0): Reason | undefined {
    if (!mustStayEven(pool)) return undefined;
    const before = this.countsIn(pool);
    const after = [...before];
    for (let i = 0; i < launched; i++) add(after, after.indexOf(Math.min(...after)), 1);
    const zones = leaving.map(({ zone }) => pool.group.zones.indexOf(zone));
    const fromFullest = zones.length === 1 && after[zones[0] ?? 0] === Math.max(...after);
    for (const zone of zones) add(after, zone, -1);
    // With a zone three behind, the fullest could not shrink without passing the limit.
    const isEven = isUpdatable(after) && Math.max(...after) - Math.min(...after) <= 2;
    return isEven || fromFullest || deficitOf(after) <= deficitOf(before)
      ? undefined
      : describe(pool, after, 'would have');
  }

  remove(pool: Pool, { zone }: Instance): void {
    if (mustStayEven(pool)) add(this.countsIn(pool), pool.group.zones.indexOf(zone), -1);
  }

  private countsIn(pool: Pool): number[] {
    return upsert(this.counts, pool, () => countsOf(pool));
  }
}

/** An instance may be in a zone that its group has given up. */
function add(counts: number[], zone: number, change: number): void {
  if (zone >= 0) counts[zone] = (counts[zone] ?? 0) + change;
}
