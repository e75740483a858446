import { sumBy } from 'es-toolkit';
import { PROFILES } from '../config/profiles.ts';
import type { Pool } from '../groups/pool.ts';
import { hasReplacingOwner } from '../model/pod.ts';
import type { World } from '../observe/world.ts';
import type { Host } from '../scheduling/host.ts';
import type { Layout } from '../scheduling/layout.ts';
import type { Mergeable } from '../stored/replacement.ts';
import { groupBy, largest, own, sortBy } from '../support/collections.ts';
import type { Market, Offering } from './packing/offering.ts';
import type { Packer, PlannedNode } from './packing/packer.ts';
import type { RankedNeed } from './packing/ranking.ts';
import { priceOf } from './packing/ranking.ts';

/**
 * Pods that come a few at a time would each time get the small node that is cheapest for them, and a small node wastes
 * more. Under `cheaper` they get a large one instead, if the nodes that consolidation then empties into it pay for that.
 */

/** More pods than this fill large nodes by themselves. */
const MOST_PODS = 100;

export interface Merge {
  readonly pool: Pool;
  /** How many nodes it is to absorb. */
  readonly nodes: number;
  readonly savesPerHour: number;
}

/** The nodes that the room left on the host holds, taken in turn. */
function fitting(nodes: readonly Mergeable[], host: Host, layout: Layout, fillLimit: number): Mergeable[] {
  const taken: Mergeable[] = [];
  const roomFor = (name: string) =>
    layout.freeOn(host, name) -
    (name === 'pods' ? 0 : (host.allocatable[name] ?? 0) * (1 - fillLimit)) -
    sumBy(taken, ({ requests }) => requests[name] ?? 0);
  for (const node of nodes) {
    if (Object.entries(node.requests).every(([name, amount]) => amount <= roomFor(name))) taken.push(node);
  }
  return taken;
}

/** Buys the needs nodes of one pool, if that makes a merge that is worth its restarts. Otherwise it buys nothing. */
export function buyForMerge(
  packer: Packer,
  ranked: readonly RankedNeed[],
  { layout, market }: { layout: Layout; market: Market },
  { state, config, overrides, impaired }: World,
): Merge | undefined {
  const { mergeable } = state;
  if (!mergeable || market.upcoming.length || impaired.size) return undefined;
  if (overrides.pause || overrides.quiet !== undefined) return undefined;
  const needs = ranked.filter(({ need }) => need.remaining > 0 && !need.barred);
  const pods = sumBy(needs, ({ need }) => need.remaining);
  // A job would soon leave its share of the node empty.
  const areServices = needs.every(({ need }) => need.demand.pods?.every(hasReplacingOwner));
  if (pods === 0 || pods > MOST_PODS || !areServices) return undefined;

  const costOf = (nodes: readonly PlannedNode[]) => sumBy(nodes, ({ offering }) => priceOf(offering));
  const usual = packer.ifBought(needs, market.extra, market.overall, (nodes) => nodes);
  if (!usual) return undefined;
  const priority = largest(usual, ({ offering }) => offering.pool.settings.priority);
  const isSure = (offering: Offering) =>
    !offering.pool.update &&
    offering.pool.settings.priority >= priority &&
    needs.every((it) => it.fits.get(offering)?.zoneUncertain === false);

  const options = [...groupBy(market.extra.filter(isSure), ({ pool }) => pool)].flatMap(([pool, offerings]) => {
    const small = pool.settings.replace.cheaper && own(mergeable, pool.name);
    const judge = (nodes: readonly PlannedNode[]) => {
      const absorbed = fitting(
        small || [],
        (nodes.at(-1) as PlannedNode).host,
        layout,
        PROFILES[config.profile].fillLimit,
      );
      const savesPerHour = costOf(usual) + sumBy(absorbed, ({ price }) => price) - costOf(nodes);
      const gain = savesPerHour - sumBy(absorbed, ({ restarts }) => restarts);
      const isLarger = costOf(nodes) > costOf(usual);
      return isLarger && gain > 0 ? [{ offerings, gain, merge: { pool, nodes: absorbed.length, savesPerHour } }] : [];
    };
    return (small && packer.ifBought(needs, offerings, market.overall, judge)) || [];
  });
  const [best] = sortBy(options, ({ gain }) => [-gain]);
  if (best) packer.packByPriority(needs, best.offerings, market.overall);
  return best?.merge;
}
