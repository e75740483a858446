import { difference, range, sumBy, uniq, uniqBy } from 'es-toolkit';
import { ZONE } from '../../model/names.ts';
import type { Host } from '../../scheduling/host.ts';
import { sortBy } from '../../support/collections.ts';
import { independentSets } from './equivalents.ts';
import type { Offering, Stock } from './offering.ts';
import { isInStock } from './offering.ts';
import type { Packer } from './packer.ts';
import type { Effort } from './patterns.ts';
import { priceOf, type RankedNeed } from './ranking.ts';
import { Rehearsal } from './rehearsal.ts';

/**
 * The scheduler seldom finds the tightest packing, and a pod that it strands waits for a second boot. So the packer's
 * choice is rehearsed, and changed if other nodes are likely to cost less in the end.
 */

/** What a second round costs, in the cheapest nodes that will do: one that is then launched, and the rest for the wait. */
const SECOND_ROUND = 3.5;
/** A rehearsal takes pods times nodes, so larger sets keep the packer's choice. */
const MOST_PODS = 60;
/** For a whole pass, in tries of a pod on a node. A run of the packer counts as a fixed number of them. */
const EFFORT = { all: 200_000, packing: 5000 };
/** Sums of the same prices differ by rounding, and by the surcharge on each node. */
const ROUNDING = 1e-3;

type Nodes = readonly Offering[];

/** What all the sets of one pass buy with. */
interface Shop {
  readonly packer: Packer;
  readonly offerings: readonly Offering[];
  readonly overall: Stock;
  readonly arriving: ReadonlySet<Host>;
  readonly effort: Effort;
}

const totalOf = (nodes: Nodes) => sumBy(nodes, priceOf);
const keyOf = (nodes: Nodes) => String(nodes.map(({ pool }) => pool.name).sort());
const zoneOf = ({ sample }: Offering) => sample.labels[ZONE];
const podsIn = (needs: readonly RankedNeed[]) => sumBy(needs, ({ need }) => need.demand.count);

function isWorthRehearsing(set: readonly RankedNeed[]): boolean {
  if (set.every(({ need }) => need.remaining === 0)) return false;
  // Like pods fill nodes in the same way in any order.
  if (set.length === 1 && set[0]?.plain) return false;
  // The scheduler does not see anticipated pods, and their room is slack for the real ones.
  if (set.some(({ need }) => !need.demand.pods)) return false;
  return podsIn(set) <= MOST_PODS && !set.some(({ need }) => need.barred || need.podGroups.size);
}

/** What the packer would buy, unless that leaves pods over or relies on a group's choice of zone. */
function tightest(set: readonly RankedNeed[], { packer, offerings, overall, effort }: Shop): Nodes | undefined {
  effort.left -= EFFORT.packing;
  return packer.ifBought(set, offerings, overall, (nodes) =>
    nodes.length && !set.some(({ need }) => need.zoneUncertain) ? nodes.map(({ offering }) => offering) : undefined,
  );
}

/** The offerings that may stand in for these nodes, emptiest zone first. Priorities are never traded away. */
function standInsFor(nodes: Nodes, set: readonly RankedNeed[], offerings: Nodes): Nodes {
  const suits = (offering: Offering) =>
    isInStock(offering) &&
    !offering.doubtful &&
    nodes.every(({ pool }) => pool.settings.priority === offering.pool.settings.priority) &&
    set.some(({ fits }) => fits.has(offering)) &&
    !set.some(({ fits }) => fits.get(offering)?.zoneUncertain);
  const byPopulation = sortBy(offerings.filter(suits), ({ population }) => [population.nodes]);
  return uniqBy(byPopulation, ({ stock }) => stock);
}

/** The ways to drop some nodes of one kind, or none, or all, and to add some of one offering, for less than `limit`. */
function* variantsOf(nodes: Nodes, offerings: Nodes, limit: number): Generator<Nodes> {
  const fewer = uniq(nodes).flatMap((kind) => {
    const others = nodes.filter((it) => it !== kind);
    return range(nodes.length - others.length).map((kept) => [...others, ...Array<Offering>(kept).fill(kind)]);
  });
  for (const kept of [nodes, ...fewer, []]) {
    for (const offering of offerings) {
      const inStock = offering.stock.left - kept.filter(({ stock }) => stock === offering.stock).length;
      const most = Math.min(kept.length + inStock, MOST_PODS);
      for (let next = [...kept, offering]; next.length <= most && totalOf(next) < limit; next = [...next, offering])
        yield next;
    }
  }
}

/** Cheaper nodes would not hold the pods, and giving up a zone would meet a spread only by defeating its purpose. */
function mayReplace(tight: Nodes, set: readonly RankedNeed[], nodes: Nodes): boolean {
  if (nodes.length > podsIn(set) || totalOf(nodes) < (1 - ROUNDING) * totalOf(tight)) return false;
  return set.every(({ plain }) => plain) || difference(tight.map(zoneOf), nodes.map(zoneOf)).length === 0;
}

/** Whether a later pass will find seats for all on these nodes. If not, it would ask for more while they boot. */
function canPack(set: readonly RankedNeed[], nodes: Nodes, { packer, offerings, overall, effort }: Shop): boolean {
  effort.left -= EFFORT.packing;
  return packer.layout.suppose(() => packer.packOnto(set, nodes, offerings, overall));
}

/** The nodes that are likely to cost least, a second round included. It changes the tightest while that helps. */
function safest(tight: Nodes, set: readonly RankedNeed[], shop: Shop): Nodes {
  const { packer, arriving, effort } = shop;
  const standIns = standInsFor(tight, set, shop.offerings);
  if (!standIns.length) return tight;
  const needs = set.map(({ need }) => need);
  const rehearsal = new Rehearsal(needs, arriving, packer.layout, effort);
  const secondRound = SECOND_ROUND * Math.min(...standIns.map(priceOf));
  const seen = new Set([keyOf(tight)]);

  let best = { nodes: tight, risk: rehearsal.riskOf(tight) };
  const likelyCost = () => totalOf(best.nodes) + best.risk * secondRound;
  for (let before = Infinity; best.risk > 0 && best.risk < before && effort.left > 0; ) {
    before = best.risk;
    const variants = [...variantsOf(best.nodes, standIns, likelyCost())];
    effort.left -= sumBy(variants, ({ length }) => length);
    for (const nodes of sortBy(variants, (it) => [totalOf(it)])) {
      const riskToBeat = Math.min(best.risk, (likelyCost() - totalOf(nodes)) / secondRound) - ROUNDING;
      if (effort.left <= 0 || riskToBeat <= 0) break;
      if (!mayReplace(tight, set, nodes) || seen.has(keyOf(nodes))) continue;
      seen.add(keyOf(nodes));
      const risk = rehearsal.riskOf(nodes, riskToBeat);
      if (risk < riskToBeat && canPack(set, nodes, shop)) best = { nodes, risk };
    }
  }
  return best.nodes;
}

/**
 * Buys for the sets of needs whose tightest packing the scheduler would miss, and leaves the others as they are. Pods
 * that all have seats on arriving nodes get nothing more, so a later pass does not add to the choice.
 */
export function buyForOneRound(packer: Packer, needs: readonly RankedNeed[], offerings: Nodes, overall: Stock): void {
  // Where maxNodes could bite, the sets compete for nodes and none is to spare.
  if (overall.left < podsIn(needs)) return;
  const arriving = new Set(packer.planned.map(({ host }) => host));
  const shop = { packer, offerings, overall, arriving, effort: { left: EFFORT.all } };
  for (const set of independentSets(needs).filter(isWorthRehearsing)) {
    if (shop.effort.left <= 0) return;
    const tight = tightest(set, shop);
    const nodes = tight ? safest(tight, set, shop) : undefined;
    if (nodes && nodes !== tight) packer.packOnto(set, nodes, offerings, overall);
  }
}
