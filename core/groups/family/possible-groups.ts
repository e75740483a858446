import { difference, uniq, uniqBy } from 'es-toolkit';
import type { Config } from '../../config/config.ts';
import { choosingPools } from '../../config/config.ts';
import type { Catalog, InstanceType } from '../../model/catalog.ts';
import { listPriceKey, locationOf } from '../../model/catalog.ts';
import type { CapacityType } from '../../model/family-names.ts';
import { MARKETS, memberName } from '../../model/family-names.ts';
import type { Group } from '../../model/group.ts';
import type { PodSpec } from '../../model/pod.ts';
import type { NodeSelector } from '../../model/selector.ts';
import { matches } from '../../model/selector.ts';
import type { Snapshot } from '../../snapshot.ts';
import { groupBy, own } from '../../support/collections.ts';
import { fingerprint } from '../../support/text.ts';
import { estimatePrice } from '../estimate.ts';
import { isPrepaidBy } from '../prepaid.ts';
import type { Blueprint } from './blueprint.ts';
import { blueprintOf } from './blueprint.ts';
import { labelsOfType } from './labels.ts';
import type { PricedType, SizeClass } from './size-classes.ts';
import { sizeClasses } from './size-classes.ts';

/** From a blueprint and EC2's prices to the groups that a family could have. */

/** Each adds classes, and any tenant can write a selector. */
const MOST_SELECTIONS = 20;

/** Some of the types, for which a group must be kept apart. */
interface Subset {
  readonly suffix: string;
  readonly markets: readonly CapacityType[];
  has(type: string): boolean;
}

const suffixOf = (what: unknown) => `-${fingerprint(JSON.stringify(what)).slice(-4)}`;

/** A pod that selects types fits only a group all of whose types it selects. */
function selections(specs: Iterable<PodSpec>): Subset[] {
  const keys = labelsOfType('');
  const found = new Map<string, readonly NodeSelector[]>();
  for (const { nodeSelectors } of specs) {
    if (!nodeSelectors.some((terms) => terms.some((term) => term.some(({ key }) => key in keys)))) continue;
    const onTypes = nodeSelectors.map((terms) => terms.map((term) => term.filter(({ key }) => key in keys)));
    found.set(suffixOf(onTypes), onTypes);
    if (found.size === MOST_SELECTIONS) break;
  }
  return Array.from(found, ([suffix, selectors]) => ({
    suffix,
    markets: MARKETS,
    has: (type) => selectors.every((terms) => terms.some((term) => matches(term, labelsOfType(type)))),
  }));
}

function priceOf(name: string, type: InstanceType, market: CapacityType, zone: string, catalog: Catalog): number {
  const quote =
    market === 'spot'
      ? own(catalog.spotPrices, name)
      : own(catalog.listPrices ?? {}, listPriceKey(locationOf({ zones: [zone] }) ?? '', name))?.price;
  return quote ?? -estimatePrice(name, type, Number(market === 'spot'));
}

/** Where AWS has prices, a type without one is likely not for sale, and its estimate must not beat a real price. */
function pricedTypes(names: readonly string[], market: CapacityType, zone: string, catalog: Catalog): PricedType[] {
  const all = names.map((name) => {
    const type = catalog.instanceTypes[name] as InstanceType;
    return { ...type, name, price: priceOf(name, type, market, zone, catalog) };
  });
  const quoted = all.filter(({ price }) => price > 0);
  return quoted.length ? quoted : all.map((it) => ({ ...it, price: -it.price }));
}

function groupOf(blueprint: Blueprint, { size, types }: SizeClass, market: CapacityType, zone: string): Group {
  const { prefix, generation, source, template, tags, range, entry } = blueprint;
  const inZone = range.subnets.filter((it) => it.zone === zone).map(({ id }) => id);
  return {
    name: memberName(prefix, size, market, zone, generation),
    absent: true,
    min: 0,
    max: Math.floor(entry.choose.maxCpu / (types[0]?.vcpus ?? 1)),
    desired: 0,
    unit: 'units',
    zones: [zone],
    // If their zones are not known, AWS refuses the group unless they are all in this one.
    subnets: inZone.length ? inZone : source.subnets,
    tags,
    suspended: [],
    spot: market === 'spot',
    deleting: false,
    options: types.map(({ name }) => ({ template: template.id, type: name })),
    instances: [],
  };
}

/** One for each size class, market and zone, whether or not it exists. `specs` are those of the cluster's pods. */
export function possibleGroups(
  blueprint: Blueprint,
  specs: Iterable<PodSpec>,
  catalog: Catalog,
  { prepaid = [] }: Config,
): Group[] {
  const { entry, source, range } = blueprint;
  const subsets: Subset[] = [
    { suffix: '', markets: MARKETS, has: () => true },
    ...prepaid.map((it) => ({
      suffix: suffixOf(it.types),
      markets: ['on-demand'] as const,
      has: (type: string) => isPrepaidBy(it, type),
    })),
    ...selections(specs),
  ];
  // Most zones offer the same types.
  const zonesByTypes = groupBy(
    source.zones,
    (zone) => `${locationOf({ zones: [zone] })} ${own(range.lacking, zone) ?? ''}`,
  );
  return [...zonesByTypes.values()].flatMap((zones) => {
    const [first = ''] = zones;
    const offered = difference(blueprint.types, own(range.lacking, first) ?? []);
    return uniq(entry.choose.markets).flatMap((market) => {
      const classes = subsets
        .filter(({ markets }) => markets.includes(market))
        .flatMap(({ suffix, has }) =>
          sizeClasses(pricedTypes(offered.filter(has), market, first, catalog), market).map((it) => ({
            ...it,
            size: it.size + suffix,
          })),
        );
      const distinct = uniqBy(classes, ({ types }) => String(types.map(({ name }) => name)));
      return distinct
        .flatMap((it) => zones.map((zone) => groupOf(blueprint, it, market, zone)))
        .filter(({ max }) => max > 0);
    });
  });
}

/** Groups that name all the types which the families may use on demand, so that their list prices are read. */
export const groupsToPrice = (snapshot: Pick<Snapshot, 'groups' | 'catalog'>, config: Config): Group[] =>
  choosingPools(config).flatMap((entry) => {
    const blueprint = blueprintOf(entry, snapshot, config);
    if (typeof blueprint === 'string' || !entry.choose.markets.includes('on-demand')) return [];
    const { source, template, types } = blueprint;
    const options = types.map((type) => ({ template: template.id, type }));
    return { ...source, name: entry.name, spot: false, options };
  });
