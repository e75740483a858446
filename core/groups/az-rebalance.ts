import type { Action } from '../model/action.ts';
import { reason } from '../model/reason.ts';
import type { Pool } from './pool.ts';

export const AZ_REBALANCE = 'AZRebalance';

/** AZRebalance answers a termination in one zone by terminating a node in another, however busy it is. */
export function switchAzRebalance(pool: Pool): Action[] {
  const { name, group, settings, memory } = pool;
  // EKS counts on it to put a new node in each zone, and nothing is terminated meanwhile.
  if (pool.update) return [];
  if (settings.keepAzRebalance) {
    const why = reason('Released', 'keepAzRebalance is set.');
    return memory.suspendedAzRebalance ? [{ type: 'resume-az-rebalance', pool: name, reason: why }] : [];
  }
  if (group.suspended.includes(AZ_REBALANCE) || group.zones.length < 2) return [];
  const message = `${name} spans ${group.zones.length} zones, and AZRebalance would terminate busy nodes to even them out.`;
  return [{ type: 'suspend-az-rebalance', pool: name, reason: reason('AzRebalance', message) }];
}
