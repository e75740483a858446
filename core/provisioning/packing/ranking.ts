import { wholeOf } from '../../groups/pool.ts';
import { HOSTNAME } from '../../model/names.ts';
import { hasAccelerator } from '../../model/resources.ts';
import type { PodCounter } from '../../scheduling/host.ts';
import { type Layout, nodeRoom } from '../../scheduling/layout.ts';
import { portsClash } from '../../scheduling/predicates/host-ports.ts';
import type { TopologyRules } from '../../scheduling/topology.ts';
import { largest, sortBy } from '../../support/collections.ts';
import type { Need } from './need.ts';
import { limitOn } from './need.ts';
import type { Market, Offering } from './offering.ts';

/** Worse than any priority can make up for. */
const UNCERTAIN_ZONE = 2 ** 40;

/** Makes the fewest nodes win among plans of equal cost. */
const NODE_SURCHARGE = 1e-5;

/** What is paid for anyway still has a token price, so that no more of it is used than is needed. */
const PREPAID_SHARE = 0.01;

export const priceOf = ({ pool, prepaid }: Offering): number =>
  (pool.template?.price ?? 0) * (prepaid ? PREPAID_SHARE : 1) + NODE_SURCHARGE;

export interface Fit {
  /** Lower is tried first. */
  readonly rank: number;
  /** The most such pods that one node can hold. */
  readonly most: number;
  readonly zoneUncertain: boolean;
}

/** A need as the packer sees it. */
export interface RankedNeed {
  readonly need: Need;
  readonly fits: ReadonlyMap<Offering, Fit>;
  /** What one pod costs on the node that suits it best. */
  readonly value: number;
  /** The other needs whose pods it cannot share a node with, by host port or anti-affinity. */
  readonly conflicts: Set<Need>;
  /** Only resources and conflicts decide where it can go, so arithmetic alone can plan it. */
  readonly plain: boolean;
}

function mostPerNode({ antiAffinity, spread }: TopologyRules): number {
  if (antiAffinity.some(({ self }) => self)) return 1;
  const perHost = spread.filter(({ self, counter }) => self && counter.topologyKey === HOSTNAME);
  // A new host fills up to the emptiest of the others. With no others, the first is its own minimum.
  return Math.min(
    ...perHost.map(({ constraint: { maxSkew, minDomains }, counter }) => {
      const hosts = counter.domains?.size ?? 0;
      return hosts + 1 < minDomains ? maxSkew : hosts === 0 ? Infinity : maxSkew + counter.fewest();
    }),
  );
}

function rankNeed(need: Need, { upcoming, extra }: Market, layout: Layout) {
  const { podClass } = need;
  const rules = layout.rulesOf(podClass);
  const terms = [...rules.affinity, ...rules.antiAffinity, ...rules.spread];
  const mindsZones = terms.some(({ counter }) => counter.topologyKey !== HOSTNAME);
  const holds = (offering: Offering) => nodeRoom(podClass, offering.sample) > 0;
  const hasGpus = (offering: Offering) => hasAccelerator(offering.sample.allocatable);

  // A pod without GPUs gets a GPU node only if no other pool could ever hold it.
  const avoidsGpus =
    !hasAccelerator(podClass.spec.requests) && extra.some((offering) => !hasGpus(offering) && holds(offering));
  const offerings = [...upcoming, ...extra].filter((offering) => holds(offering) && !(avoidsGpus && hasGpus(offering)));
  const chosen = offerings.filter(({ pool, route }) => pool.family && route === 'launch');
  // A service that fits on the smallest node is not worth a second one.
  if (need.mostOnOne && chosen.length)
    need.mostOnOne = Math.max(need.mostOnOne, -largest(chosen, ({ sample }) => -nodeRoom(podClass, sample)));
  const fits = new Map<Offering, Fit>();
  for (const offering of offerings) {
    const zoneUncertain = offering.siblings.length > 1 && (mindsZones || !offering.siblings.every(holds));
    const most = Math.min(nodeRoom(podClass, offering.sample), mostPerNode(rules), limitOn(need, offering));
    fits.set(offering, {
      rank: (zoneUncertain ? UNCERTAIN_ZONE : 0) - offering.pool.settings.priority + (offering.doubtful ? 0.5 : 0),
      most,
      zoneUncertain,
    });
  }

  const own = extra.filter((offering) => fits.has(offering));
  const costOn = (offering: Offering) =>
    priceOf(offering) *
    largest(podClass.requests, ({ index, amount }) => amount / (offering.sample.free[index] ?? amount));
  const value = Math.min(...(own.length ? own : offerings).map(costOn));
  const plain = !mindsZones && terms.length === rules.antiAffinity.length && !podClass.volumes.attachments.length;
  const follows = rules.affinity.some(({ self }) => !self);
  return {
    need,
    fits,
    value,
    plain,
    follows,
    rules,
    conflicts: new Set<Need>(),
    pools: new Set(own.map(({ pool }) => wholeOf(pool))).size,
  };
}

/**
 * The needs that some offering can hold, hardest first: those with the fewest pools, then those with rules about other
 * pods, then the largest. Pods that must join other pods come last. Stock plays no part in the order or the values,
 * so a later pass packs the same pods onto the arriving nodes in the same way, and asks for nothing more.
 */
export function rankNeeds(needs: readonly Need[], market: Market, layout: Layout): RankedNeed[] {
  const ranked = needs.map((need) => rankNeed(need, market, layout)).filter(({ fits }) => fits.size > 0);
  const choosy = ranked.filter(({ rules, need }) => rules.antiAffinity.length || need.podClass.spec.hostPorts.length);
  for (const { need, rules, conflicts } of choosy) {
    const counters = new Set<PodCounter>(rules.antiAffinity.map(({ counter }) => counter));
    for (const { need: other } of choosy) {
      const avoided = other.podClass.counters.some((counter) => counters.has(counter));
      if (other !== need && (avoided || portsClash(need.podClass.spec, other.podClass.spec))) conflicts.add(other);
    }
  }
  return sortBy(ranked, (it) => [it.follows, it.pools, it.plain, -it.value]);
}
