import { compact } from 'es-toolkit';
import type { InstanceType } from '../../model/catalog.ts';
import { pickBy } from '../../support/collections.ts';
import { estimateAllocatable } from '../estimate.ts';
import type { Declaration } from './declaration.ts';
import { cpusOf, diskOf, efaHugePages } from './launch-template.ts';
import type { Layer, Source } from './layer.ts';
import type { Surroundings } from './surroundings.ts';

/** The four amounts that the kubelet works out, each with the sources that went into it. */
export function kubeletAmounts(
  declaration: Declaration,
  name: string,
  type: InstanceType,
  { vpcCni, memoryByType }: Surroundings,
): Layer[] {
  const { template, tags, config, family, bootedByEks } = declaration;
  const { userData = {} } = template;
  const cpus = cpusOf(type, template);
  const memory = memoryByType.get(name);
  const [diskFrom, diskGiB] = diskOf(declaration, type);
  const hugePages = pickBy(
    { ...efaHugePages(declaration), ...userData.hugePages, ...tags.resources, ...config?.template?.allocatable },
    isHugePages,
  );
  const setup = { family, userData, vpcCni, managed: bootedByEks, cpus, memory, diskGiB, hugePages };
  const estimate = estimateAllocatable(type, setup);

  const reserves = (resource: string) =>
    [userData.kubeReserved, userData.systemReserved, userData.evictionHard].some((it) => it && resource in it);
  const limitsPods = userData.maxPods ?? userData.podsPerCore ?? userData.useMaxPods;
  const followsCni = vpcCni && (bootedByEks || !family || family === 'kops');
  const basis: Record<string, (Source | false | undefined)[]> = {
    cpu: [
      cpus === type.vcpus ? 'instance type' : 'launch template',
      (reserves('cpu') || userData.reservedCpus !== undefined) && 'user data',
    ],
    memory: [
      memory ? 'nodes of the same type' : 'instance type',
      (reserves('memory') || userData.hugePages) && 'user data',
      Object.keys(pickBy(tags.resources, isHugePages)).length > 0 && 'tags',
    ],
    pods: limitsPods === undefined ? ['instance type', followsCni && 'VPC CNI'] : ['user data'],
    'ephemeral-storage': [diskFrom, diskFrom !== 'user data' && reserves('ephemeral-storage') && 'user data'],
  };
  return Object.entries(basis).map(([resource, from]) => ({
    from: compact(from),
    allocatable: { [resource]: estimate[resource] ?? 0 },
  }));
}

const isHugePages = (_: number, resource: string) => resource.startsWith('hugepages-');
