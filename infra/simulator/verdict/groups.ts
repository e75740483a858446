import type { Config, PoolConfig } from '../../../core/config/config.ts';
import { managedGroups } from '../../../core/groups/managed.ts';
import { EKSCTL_GROUP_TAG } from '../../../core/groups/sources/image-family.ts';
import type { NodeShape } from '../../../core/model/node.ts';
import { answersTo, entryFor, namesOf } from '../../../core/model/pool-names.ts';
import { isExtended } from '../../../core/model/resources.ts';
import type { RecordedPool } from '../../../core/stored/record.ts';
import { pickBy } from '../../../core/support/collections.ts';
import { toGroup } from '../../adapters/aws/convert-groups.ts';
import type { AwsRecords, GroupRecord } from '../../adapters/aws/records.ts';
import type { Price } from '../scenarios/prices.ts';
import { addGroup } from '../world/groups.ts';
import { addTypesToChoose } from '../world/instance-types.ts';
import type { Stretch } from './stretch.ts';

/** Recorded pools as simulated groups. */

const NO_SHAPE: NodeShape = { labels: {}, taints: [], allocatable: {} };

export const shapeIn = ({ types }: RecordedPool, type?: string): NodeShape =>
  types.find(({ name }) => name === type) ?? types[0] ?? NO_SHAPE;

export const configuredFor = (name: string, { nodeGroup }: RecordedPool, config: Config): PoolConfig | undefined =>
  entryFor(
    { name, nodeGroup },
    config.pools.map(({ choose, ...it }) => [it.name, it]),
  );

/** Both sides of a report pay the same. */
export function priceIn(name: string, pool: RecordedPool | undefined, config: Config): Price {
  if (!pool) return { price: 0, priceSource: 'estimate' };
  const stated = configuredFor(name, pool, config)?.price;
  if (stated !== undefined) return { price: stated, priceSource: 'config' };
  return { price: pool.price ?? 0, priceSource: pool.priceSource ?? 'estimate' };
}

export function addRecordedGroup(records: AwsRecords, cluster: string, name: string, pool: RecordedPool): GroupRecord {
  const { types, nodeGroup, min, max, zones, spot } = pool;
  for (const type of types) {
    if (records.InstanceTypes.some(({ InstanceType }) => InstanceType === type.name)) continue;
    records.InstanceTypes.push({
      InstanceType: type.name,
      VCpuInfo: { DefaultVCpus: type.vcpus },
      MemoryInfo: { SizeInMiB: type.memoryMiB },
      ProcessorInfo: { SupportedArchitectures: [type.labels['kubernetes.io/arch'] === 'arm64' ? 'arm64' : 'x86_64'] },
    });
  }
  const isMixed = types.length > 1 || types.some(({ weight = 1 }) => weight > 1);
  return addGroup(records, cluster, {
    name,
    min,
    max,
    zones,
    spot,
    type: types[0]?.name,
    weights: isMixed ? Object.fromEntries(types.map((it) => [it.name, it.weight ?? 1])) : undefined,
    // Of the tags that name a node group, eksctl's has Lowtide ask EKS nothing.
    tags: { ...pool.tags, ...(nodeGroup && { [EKSCTL_GROUP_TAG]: nodeGroup }) },
    labelled: false,
  });
}

/**
 * The config's families, each like an empty group that stands in for its source. The record has no catalogue, so they
 * choose among the common types at estimated prices.
 */
export function withRecordedSources(config: Config, { pools }: Stretch, records: AwsRecords): Config {
  addTypesToChoose(records, config);
  const entries = config.pools.map((entry) => {
    const names = [entry.choose?.like, entry.name];
    const [, like] =
      (entry.choose && [...pools].find(([name, it]) => names.includes(name) || names.includes(it.nodeGroup ?? name))) ??
      [];
    if (!entry.choose || !like) return entry;
    const { labels, taints } = shapeIn(like);
    const shared = pickBy(labels, (_, key) => !/instance-|capacity|\/arch$/.test(key));
    const name = `source-of-${entry.name}`;
    addGroup(records, config.cluster, {
      name,
      max: 0,
      zones: like.zones,
      labels: shared,
      taints,
      labelled: false,
      discovered: false,
    });
    return { ...entry, choose: { ...entry.choose, like: name, launchTemplate: undefined } };
  });
  return { ...config, pools: entries };
}

/** What all its types have, as a config would state it. The rest follows from each type, or is learned. */
function templateOf(pool: RecordedPool): PoolConfig['template'] {
  const { labels, taints, allocatable } = shapeIn(pool);
  const { types } = pool;
  const shared = (amount: number, key: string) => types.every((it) => it.allocatable[key] === amount);
  return {
    labels: pickBy(labels, (value, key) => types.every((it) => it.labels[key] === value)),
    taints: [...taints],
    allocatable: pickBy(allocatable, (amount, key) => shared(amount, key) || isExtended(key) || key === 'pods'),
  };
}

/**
 * The config as it would act, with each pool's recorded price and next node, which the real stack has from launch
 * templates and price lists. Also says which pools it does not manage.
 */
export function replayConfig(given: Config, { pools }: Stretch, groups: readonly GroupRecord[]) {
  const all = groups.map((group) => toGroup(group as Parameters<typeof toGroup>[0]));
  const managed = new Set(managedGroups(all, given).map(({ name }) => name));
  const entries = [...pools].flatMap(([name, pool]): PoolConfig | never[] => {
    if (!managed.has(name)) return [];
    const configured = configuredFor(name, pool, given);
    return { ...configured, name, manage: true, price: priceIn(name, pool, given).price, template: templateOf(pool) };
  });
  // The record has only managed groups, so an exclusion that finds none of them is no mistake to warn of.
  const applies = ({ name, manage }: PoolConfig) => manage || all.some((group) => answersTo(namesOf(group), name));
  const others = given.pools.filter((entry) => !managed.has(entry.name) && applies(entry));
  return {
    config: { ...given, observeOnly: false, pools: [...entries, ...others] },
    unmanaged: [...pools.keys()].filter((name) => !managed.has(name)),
  };
}
