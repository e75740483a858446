import type { InstanceType } from '../../model/catalog.ts';
import type { Resources } from '../../model/resources.ts';
import { shareOf } from '../../model/resources.ts';
import { sortBy } from '../../support/collections.ts';
import { estimateAllocatable, estimatePrice } from '../estimate.ts';

/** The sizes of the x86 families that are cheapest in most regions, for when EC2's catalogue has not been read. */

const SIZES = [2, 4, 8, 16, 32, 48, 64, 96, 128, 192];
const GIB_PER_VCPU = { c6a: 2, m6a: 4, r6a: 8 };

/** From a type's name alone. Sizes below `large` count as one. */
export function vcpusBySize(type: string): number {
  const [size, times, x] = /\.(\d*)(x?)large$/.exec(type) ?? [];
  return size ? Number(times || 1) * (x ? 4 : 2) : 1;
}

/** ENIs and addresses on each. */
export function usualNetworkOf(vcpus: number): { enis: number; addressesPerEni: number } {
  if (vcpus <= 2) return { enis: 3, addressesPerEni: 10 };
  if (vcpus <= 8) return { enis: 4, addressesPerEni: 15 };
  return vcpus <= 48 ? { enis: 8, addressesPerEni: 30 } : { enis: 15, addressesPerEni: 50 };
}

export const COMMON_TYPES: Readonly<Record<string, InstanceType>> = Object.fromEntries(
  Object.entries(GIB_PER_VCPU).flatMap(([family, ratio]) =>
    SIZES.map((vcpus) => {
      const size = { 2: 'large', 4: 'xlarge' }[vcpus] ?? `${vcpus / 4}xlarge`;
      const type = {
        vcpus,
        memoryMiB: vcpus * ratio * 1024,
        arch: 'amd64',
        accelerators: {},
        ...usualNetworkOf(vcpus),
      };
      return [`${family}.${size}`, type];
    }),
  ),
);

/** The cheapest of them whose node has this much, DaemonSets included. */
export function cheapestHolding(requests: Resources): string | undefined {
  const holds = (type: InstanceType) =>
    shareOf(requests, estimateAllocatable(type, { vpcCni: 'secondary-ips', managed: false })) <= 1;
  const holding = Object.entries(COMMON_TYPES).filter(([, type]) => holds(type));
  return sortBy(holding, ([name, type]) => [estimatePrice(name, type, 0)])[0]?.[0];
}
