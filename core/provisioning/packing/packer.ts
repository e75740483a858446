import { sumBy } from 'es-toolkit';
import { type Layout, nodeRoom } from '../../scheduling/layout.ts';
import type { PodGroup } from '../../scheduling/pod-groups.ts';
import { groupBy, largest, sortBy } from '../../support/collections.ts';
import { awaitsDriver } from './drivers.ts';
import { type Equivalents, equivalentsAmong, equivalentsByRank, independentSets } from './equivalents.ts';
import { cheapestNodes, type Purchase, problemSize } from './exact.ts';
import type { Need } from './need.ts';
import { type Destination, serve, serveFrom } from './need.ts';
import type { Offering, Stock } from './offering.ts';
import { hostFrom, isInStock, takeOne } from './offering.ts';
import { bestPattern, holdsPattern } from './patterns.ts';
import { priceOf, type RankedNeed } from './ranking.ts';
import { seatPodGroup, withoutPodGroups } from './seating.ts';

/** The exact search takes over below this size, with this much effort. Each node deepens its recursion. */
const EXACT = { size: 1000, pods: 200, effort: 60_000 };

export interface PlannedNode extends Destination {
  readonly offering: Offering;
}

const isWaiting = ({ need }: RankedNeed) => need.remaining > 0;

/** The largest first. */
const podGroupsOf = (needs: readonly RankedNeed[]) =>
  sortBy(new Set(needs.flatMap(({ need }) => [...need.podGroups])), ({ members }) => [
    -sumBy([...members], ([{ podClass }, count]) => count * (podClass.spec.requests.cpu ?? 0)),
  ]);

/**
 * Chooses nodes for needs. It takes the hardest need, fills one node of each group around it, and buys the node that
 * gives the most value for its price, as often as it can be filled that way. When little is left, an exact search
 * finishes. Arithmetic only proposes: each pod is placed through the layout, under every rule.
 */
export class Packer {
  readonly planned: PlannedNode[] = [];
  readonly layout: Layout;
  private readonly effort: number;

  constructor(layout: Layout, effort = EXACT.effort) {
    this.layout = layout;
    this.effort = effort;
  }

  /** Serves the needs from the offerings, but launches nothing for executors whose driver is left without a node. */
  packByPriority(needs: readonly RankedNeed[], offerings: readonly Offering[], overall: Stock): void {
    let driverless = new Set<RankedNeed>();
    const launchesFor = ({ need }: RankedNeed) => need.seats.some(({ route }) => route === 'launch');
    const kept = this.layout.trial(() => {
      this.packTiers(needs, offerings, overall);
      driverless = new Set(needs.filter(({ need }) => awaitsDriver(need)));
      return ![...driverless].some(launchesFor);
    });
    if (kept) return;
    // They may have taken the very nodes that their driver needed.
    this.packByPriority(
      needs.filter((it) => !driverless.has(it)),
      offerings,
      overall,
    );
    this.packTiers(
      [...driverless].filter(({ need }) => !awaitsDriver(need)),
      offerings,
      overall,
    );
  }

  /** What `judge` makes of the nodes that it would buy, if they hold every pod. It changes nothing. */
  ifBought<T>(
    needs: readonly RankedNeed[],
    offerings: readonly Offering[],
    overall: Stock,
    judge: (nodes: readonly PlannedNode[]) => T,
  ): T | undefined {
    const first = this.planned.length;
    return this.layout.suppose(() => {
      this.packByPriority(needs, offerings, overall);
      return needs.some(isWaiting) ? undefined : judge(this.planned.slice(first));
    });
  }

  /**
   * Plans just these nodes of the offerings, even those that it has no pod for, and packs them as a later pass will when
   * they are arriving. If that leaves pods over, it changes nothing.
   */
  packOnto(
    needs: readonly RankedNeed[],
    nodes: readonly Offering[],
    offerings: readonly Offering[],
    overall: Stock,
  ): boolean {
    const { layout } = this;
    const byStock = groupBy(nodes, ({ stock }) => stock);
    const chosen = offerings.filter(({ stock }) => byStock.has(stock));
    const withheld = Array.from(byStock, ([stock, { length }]) => ({ stock, count: stock.left - length }));
    return layout.trial(() => {
      for (const { stock, count } of withheld) layout.adjust(stock, 'left', -count);
      this.packByPriority(needs, chosen, overall);
      for (const offering of nodes) if (isInStock(offering)) this.addNode(offering, overall, () => true);
      for (const { stock, count } of withheld) layout.adjust(stock, 'left', count);
      return !needs.some(isWaiting);
    });
  }

  /** Packs all priorities together, which is cheapest, unless that leaves pods over: then the highest go first. */
  private packTiers(needs: readonly RankedNeed[], offerings: readonly Offering[], overall: Stock): void {
    const ranks = new Map(needs.map((ranked) => [ranked.need, ranked]));
    const pack = (tier: readonly RankedNeed[]) => {
      for (const podGroup of podGroupsOf(tier)) this.packPodGroup(podGroup, ranks, offerings, overall);
      withoutPodGroups(
        this.layout,
        tier.map(({ need }) => need),
        () => this.pack(tier, offerings, overall),
      );
    };
    const tiers = sortBy(
      groupBy(needs, ({ need }) => need.priority),
      ([priority]) => [-priority],
    );
    const lowest = tiers.at(-1)?.[0];
    const together = this.layout.trial(() => {
      pack(needs);
      return needs.every(({ need }) => need.remaining === 0 || need.priority === lowest);
    });
    if (!together) for (const [, tier] of tiers) pack(tier);
  }

  /** Seats the pod group on a node that is planned already, or else on the cheapest of the best rank that holds it. */
  private packPodGroup(
    podGroup: PodGroup<Need>,
    ranks: ReadonlyMap<Need, RankedNeed>,
    offerings: readonly Offering[],
    overall: Stock,
  ): void {
    const { layout } = this;
    const needs = [...podGroup.members.keys()];
    const rankOf = (offering: Offering) =>
      largest(needs, (need) => ranks.get(need)?.fits.get(offering)?.rank ?? Infinity);
    if (this.planned.some((node) => seatPodGroup(layout, podGroup, node)) || overall.left <= 0) return;
    const stocked = offerings.filter((offering) => isInStock(offering) && rankOf(offering) < Infinity);
    const bought = sortBy(stocked, (offering) => [rankOf(offering), priceOf(offering), offering.population.nodes]).find(
      (offering) => this.addNode(offering, overall, (node) => seatPodGroup(layout, podGroup, node)),
    );
    for (const need of needs) if (bought && ranks.get(need)?.fits.get(bought)?.zoneUncertain) need.zoneUncertain = true;
  }

  private pack(needs: readonly RankedNeed[], offerings: readonly Offering[], overall: Stock): void {
    // A pod that must join another may have had to wait for it, so go round again while that helps.
    for (let before = -1; this.planned.length > before; ) {
      const waiting = needs.filter((ranked) => isWaiting(ranked) && (before < 0 || !ranked.plain));
      before = this.planned.length;
      for (const set of independentSets(waiting)) this.packSet(set, equivalentsAmong(offerings, set), overall);
    }
  }

  private packSet(set: readonly RankedNeed[], groups: readonly Equivalents[], overall: Stock): void {
    let exactBelow = EXACT.size;
    for (const [position, seed] of set.entries()) {
      let roomy = serveFrom(this.layout, seed.need, this.planned);
      while (isWaiting(seed) && overall.left > 0) {
        const needs = set.slice(position).filter(isWaiting);
        const isSmall = () =>
          problemSize(needs) <= exactBelow && needs.every(({ plain, need }) => plain && need.remaining <= EXACT.pods);
        if (isSmall()) {
          // The others' share of the nodes planned so far comes first.
          for (const { need } of needs) serveFrom(this.layout, need, this.planned);
          const steps = cheapestNodes(needs, groups, overall, { left: this.effort });
          if (!steps) exactBelow = problemSize(needs) / 4;
          else if (steps.map((step) => this.buy(step, needs, overall)).every(Boolean)) return;
          else exactBelow = 0;
          continue;
        }

        const first = this.planned.length;
        const step = this.buyBest(seed, needs, groups, overall);
        if (!step) break;
        const canRepeat = () => step.pattern.every((count, i) => count <= (needs[i]?.need.remaining ?? 0));
        const isFull = () =>
          this.planned.slice(-1).every(({ host }) => host.pods.get(seed.need.podClass) === step.pattern[0]);
        while (canRepeat() && isFull() && !isSmall() && this.buy(step, needs, overall));
        const added = this.planned.slice(first).filter(({ host }) => nodeRoom(seed.need.podClass, host) > 0);
        roomy = serveFrom(this.layout, seed.need, [...roomy, ...added]);
      }
    }
  }

  private buyBest(
    seed: RankedNeed,
    needs: readonly RankedNeed[],
    groups: readonly Equivalents[],
    overall: Stock,
  ): Purchase | undefined {
    const wanted = needs.map(({ need }) => need.remaining);
    for (const equals of equivalentsByRank(groups, seed)) {
      const steps = equals.map((group) => ({ group, ...bestPattern(group.offering, needs, wanted) }));
      const byValue = sortBy(steps, ({ group, value }) => [-value / priceOf(group.offering)]);
      const bought = byValue.find((step) => this.buy(step, needs, overall));
      if (bought) return bought;
    }
    return undefined;
  }

  /** Adds one node of the group, in the emptiest zone where the pattern's first pod may run, and fills it. */
  private buy({ group, pattern }: Purchase, needs: readonly RankedNeed[], overall: Stock): boolean {
    const { layout } = this;
    const first = pattern.findIndex((count) => count > 0);
    const used = needs.filter((_, i) => pattern[i]);
    const isAsGood = (offering: Offering) =>
      used.every(({ fits }) => fits.get(offering)?.rank === fits.get(group.offering)?.rank) &&
      holdsPattern(offering, used, pattern.filter(Boolean));
    const stocked = [...group.offerings, ...group.nearly.filter(isAsGood)].filter(
      (offering) => isInStock(offering) && overall.left > 0,
    );
    return sortBy(stocked, ({ population }) => [population.nodes]).some((offering) =>
      this.addNode(offering, overall, (node) => {
        for (const [i, { need, fits }] of needs.entries()) {
          const placed = pattern[i] ? serve(layout, need, node, pattern[i]) : 0;
          if (i === first && placed === 0) return false;
          if (placed && fits.get(offering)?.zoneUncertain) need.zoneUncertain = true;
        }
        return true;
      }),
    );
  }

  /** Plans one node of the offering, unless `fill` finds no use for it. */
  private addNode(offering: Offering, overall: Stock, fill: (node: PlannedNode) => boolean): boolean {
    const { layout } = this;
    return layout.trial(() => {
      const node = { offering, route: offering.route, host: hostFrom(offering, `(new ${this.planned.length})`) };
      layout.add(node.host);
      if (!fill(node)) return false;
      takeOne(offering, overall, layout);
      layout.adjust(offering.population, 'nodes', 1);
      this.planned.push(node);
      layout.onUndo(() => this.planned.pop());
      return true;
    });
  }
}
