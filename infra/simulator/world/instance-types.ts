import { uniq } from 'es-toolkit';
import type { Config } from '../../../core/config/config.ts';
import { choosingPools } from '../../../core/config/config.ts';
import { estimatePrice } from '../../../core/groups/estimate.ts';
import { COMMON_TYPES, usualNetworkOf, vcpusBySize } from '../../../core/groups/family/common-types.ts';
import { partsOfType } from '../../../core/groups/family/eligible-types.ts';
import { InputError } from '../../../core/support/errors.ts';
import { toInstanceType } from '../../adapters/aws/convert-catalog.ts';
import { hourlyRates } from '../../adapters/aws/price-list.ts';
import type { AwsRecord, AwsRecords } from '../../adapters/aws/records.ts';

const GIB_PER_VCPU: Record<string, number> = { c: 2, m: 4, r: 8, t: 4, g: 4 };

/** Describes a type of the c, m, r, t and g families from its name, which is enough to simulate it. */
export function describeType(name: string): AwsRecord<'InstanceTypes'> {
  const [, family = '', options = '', size] = /^([cmrtg])\d([a-z-]*)\.(medium|large|\d*xlarge)$/.exec(name) ?? [];
  if (!size)
    throw new InputError(
      `"${name}" is not an instance type that the simulator knows; use a c, m, r, t or g type such as m5.2xlarge`,
    );
  const medium = size === 'medium';
  const vcpus = medium && family === 't' ? 2 : vcpusBySize(name);
  const { enis, addressesPerEni: addresses } =
    family === 't' && vcpus === 2 ? { enis: 3, addressesPerEni: medium ? 6 : 12 } : usualNetworkOf(vcpus);
  return {
    InstanceType: name,
    VCpuInfo: { DefaultVCpus: vcpus },
    MemoryInfo: { SizeInMiB: (medium ? 1 : vcpus) * (GIB_PER_VCPU[family] ?? 4) * 1024 },
    ProcessorInfo: { SupportedArchitectures: [options.includes('g') ? 'arm64' : 'x86_64'] },
    NetworkInfo: { MaximumNetworkInterfaces: enis, Ipv4AddressesPerInterface: addresses },
    ...(family === 'g' && { GpuInfo: { Gpus: [{ Manufacturer: 'NVIDIA', Count: 1 }] } }),
  };
}

/** Gives an account without EC2's catalogue something to choose from: the common types, and the sizes of any family that is named. */
export function addTypesToChoose({ InstanceTypes }: AwsRecords, config: Config): void {
  const patterns = choosingPools(config).flatMap(({ choose }) => choose.types);
  const common = Object.keys(COMMON_TYPES);
  const named = patterns.flatMap((it) => common.map((name) => `${partsOfType(it).family}.${partsOfType(name).size}`));
  const wanted = [...common, ...named.filter((name) => /^[cmrg]\d[a-z-]*\./.test(name))];
  for (const name of patterns.length ? uniq(wanted) : [])
    if (!InstanceTypes.some(({ InstanceType }) => InstanceType === name)) InstanceTypes.push(describeType(name));
}

export function estimateOf(name: string, spot: boolean, { InstanceTypes }: AwsRecords): number {
  const record = InstanceTypes.find((it) => it.InstanceType === name);
  return record ? estimatePrice(name, toInstanceType(record as Parameters<typeof toInstanceType>[0]), Number(spot)) : 0;
}

/** What AWS would charge for an hour of this type. */
export function priceOfType(name: string, spot: boolean, records: AwsRecords): number {
  const listed = records.PriceList.find(({ product }) => product.attributes.instanceType === name);
  const quote = spot
    ? records.SpotPriceHistory.find(({ InstanceType }) => InstanceType === name)?.SpotPrice
    : listed && hourlyRates(listed)[0]?.price;
  return Number(quote) || estimateOf(name, spot, records);
}
