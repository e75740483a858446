import { compact, difference } from 'es-toolkit';
import type { InstanceType } from '../../model/catalog.ts';
import type { CapacityType } from '../../model/family-names.ts';
import { hasAccelerator } from '../../model/resources.ts';
import { groupBy, sortBy } from '../../support/collections.ts';
import { isBurstable } from './eligible-types.ts';

/** Sorts instance types into the few sets that are worth a group each. */

export interface PricedType extends InstanceType {
  readonly name: string;
  readonly price: number;
}

export interface SizeClass {
  /** Such as `8x16`, for 8 vCPUs and 16 GiB. */
  readonly size: string;
  /** The cheapest first. */
  readonly types: readonly PricedType[];
}

/** On demand the cheapest is launched. The others are for its stock-out, and a dearer class would do as well. */
const ON_DEMAND = { dearest: 1.15, most: 20 };
/** AWS advises ten types for Spot, so a class with fewer is filled up with types that have more memory. */
const SPOT = { dearest: 2, wanted: 10, most: 15 };

/** Types are interchangeable only if this is the same. */
const natureOf = ({ name, accelerators }: PricedType): string =>
  // GPUs of two families are different devices under one resource name.
  hasAccelerator(accelerators) ? name.replace('.', '-') : isBurstable(name) ? 'burstable' : '';

const sizeOf = (type: PricedType): string =>
  compact([`${type.vcpus}x${Math.round(type.memoryMiB / 1024)}`, natureOf(type)]).join('-');

const slotsOf = ({ enis, addressesPerEni }: PricedType) => enis * addressesPerEni;

const beats = (a: PricedType, b: PricedType) =>
  a.price <= b.price && a.vcpus >= b.vcpus && a.memoryMiB >= b.memoryMiB && natureOf(a) === natureOf(b);

function typesFor(alike: readonly PricedType[], all: readonly PricedType[], market: CapacityType): PricedType[] {
  const cheapest = alike[0] as PricedType;
  const { dearest, most } = market === 'spot' ? SPOT : ON_DEMAND;
  const isAffordable = ({ price }: PricedType) => price <= dearest * cheapest.price;
  // A group is planned by the least of its types, and more pod slots reserve more memory.
  if (market !== 'spot')
    return alike.filter((it) => isAffordable(it) && slotsOf(it) === slotsOf(cheapest)).slice(0, most);
  const own = alike.filter(isAffordable).slice(0, most);
  const roomier = all.filter(
    (it) => it.vcpus === cheapest.vcpus && it.memoryMiB > cheapest.memoryMiB && natureOf(it) === natureOf(cheapest),
  );
  const more = difference(roomier, own)
    .filter(isAffordable)
    .slice(0, Math.max(0, SPOT.wanted - own.length));
  return sortBy([...own, ...more], ({ price }) => [price]);
}

/** One class for each size, but for those whose cheapest type another beats in price and in every amount. */
export function sizeClasses(types: readonly PricedType[], market: CapacityType): SizeClass[] {
  const byPrice = sortBy(types, ({ price, name }) => [price, name]);
  const bySize = [...groupBy(byPrice, sizeOf)];
  const cheapest = bySize.map(([, [first]]) => first as PricedType);
  return bySize
    .filter(([, [first]]) => !cheapest.some((other) => first && other !== first && beats(other, first)))
    .map(([size, alike]) => ({ size, types: typesFor(alike, byPrice, market) }));
}
