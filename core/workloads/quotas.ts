import { daemonShapes, newNodes, usableOf } from '../groups/new-node.ts';
import { type Pool, unitOf } from '../groups/pool.ts';
import { vcpusOf } from '../groups/prepaid.ts';
import type { Action } from '../model/action.ts';
import type { Editable } from '../model/objects.ts';
import { qualifiedName } from '../model/pod.ts';
import { answersTo } from '../model/pool-names.ts';
import { formatAmount, MiB, parseAmount } from '../model/quantity.ts';
import type { Reason } from '../model/reason.ts';
import { reason } from '../model/reason.ts';
import type { Resources } from '../model/resources.ts';
import { addResources } from '../model/resources.ts';
import type { World } from '../observe/world.ts';
import type { Snapshot } from '../snapshot.ts';
import { edit, restore } from './edits.ts';

/** The keys of a quota that cap requests, with the resource of each. */
export const REQUEST_KEYS = { cpu: 'cpu', 'requests.cpu': 'cpu', memory: 'memory', 'requests.memory': 'memory' };

/** What pods can request in a pool that has grown to its ceiling. */
export function holdsAtCeiling(pool: Pool, snapshot: Snapshot): Resources | undefined {
  const [node] = newNodes(pool, snapshot);
  if (!node) return undefined;
  // A family's usual node stands for whichever it will have.
  const byCpus = pool.family ? pool.family.maxCpu / vcpusOf(pool, snapshot.catalog) : Infinity;
  const nodes = Math.min(byCpus, Math.floor(pool.ceiling.size / unitOf(pool)));
  const usable = Object.entries(usableOf(node.shape, daemonShapes(snapshot)));
  return Object.fromEntries(usable.map(([name, amount]) => [name, amount * nodes]));
}

/** The quota's request caps that differ from the wanted share. One that has none gets both. */
function changesTo(quota: Editable, holds: Resources, percent: number): Record<string, string> {
  const present = Object.entries(REQUEST_KEYS).filter(([key]) => key in quota.values);
  const keys = present.length ? present : Object.entries(REQUEST_KEYS).filter(([key]) => key.startsWith('requests.'));
  const changes: Record<string, string> = {};
  for (const [key, resource] of keys) {
    const step = resource === 'memory' ? MiB : 1;
    const amount = Math.floor(((holds[resource] ?? 0) * percent) / 100 / step) * step;
    const current = quota.values[key];
    if (current === undefined || parseAmount(resource, current) !== amount)
      changes[key] = formatAmount(resource, amount);
  }
  return changes;
}

/** The share is of the ceiling and not of the current size, so a quota never refuses the pod that would grow the pool. */
export function planQuotas({ snapshot, config, wholePools: pools }: World): { actions: Action[]; warnings: Reason[] } {
  const actions: Action[] = [];
  const warnings: Reason[] = [];
  for (const { name, pool: poolName, percent } of config.quotas) {
    const quota = snapshot.quotas.find((it) => qualifiedName(it) === name);
    const followed = pools.filter((it) => answersTo(it, poolName));
    if (!quota && !snapshot.gaps.length) warnings.push(reason('NotFound', `The ResourceQuota ${name} does not exist.`));
    const holds = followed.map((pool) => holdsAtCeiling(pool, snapshot)).filter((it) => it !== undefined);
    if (!quota || !holds.length || holds.length < followed.length || snapshot.gaps.length) continue;
    const changes = changesTo(quota, holds.reduce(addResources), percent);
    const shown = Object.entries(changes).map(([key, value]) => `${key} ${value}`);
    const parts = followed.map(
      ({ title, ceiling }) => `${title} holds at its ceiling of ${ceiling.size} (${ceiling.source})`,
    );
    const message = `${percent}% of what ${parts.join(' and ')} is ${shown.join(', ')}.`;
    if (shown.length) actions.push(edit(quota, changes, reason('QuotaFollowsPool', message)));
  }
  for (const quota of snapshot.quotas) {
    if (config.quotas.some(({ name }) => name === qualifiedName(quota))) continue;
    actions.push(...restore(quota, reason('Released', 'The quota is no longer in the config.')));
  }
  return { actions, warnings };
}
