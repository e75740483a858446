import type { Census } from '../../model/census.ts';
import type { DeviceClass } from '../../model/devices.ts';
import { INSTANCE_TYPE } from '../../model/names.ts';
import type { DaemonSet } from '../../model/objects.ts';
import type { NodeSelector } from '../../model/selector.ts';
import type { Snapshot } from '../../snapshot.ts';

/** What the rest of the cluster says about any pool's nodes. */
export interface Surroundings {
  readonly vpcCni: DaemonSet['vpcCni'];
  readonly hasEfaPlugin: boolean;
  readonly deviceClasses: readonly DeviceClass[];
  /** The least memory that the kernel of a running node sees, by instance type. */
  readonly memoryByType: ReadonlyMap<string, number>;
  /** The labels and resources that some pod, workload or volume depends on. */
  readonly inDemand: ReadonlySet<string>;
}

function memoryByType({ nodes }: Snapshot): Map<string, number> {
  const least = new Map<string, number>();
  for (const { labels, memoryCapacity } of nodes) {
    const type = labels[INSTANCE_TYPE];
    if (type && memoryCapacity) least.set(type, Math.min(memoryCapacity, least.get(type) ?? Infinity));
  }
  return least;
}

function inDemand({ volumes, storageClasses, workloads }: Snapshot, census: Census): Set<string> {
  const names = new Set<string>();
  const addKeys = (selectors: readonly NodeSelector[]) => {
    for (const terms of selectors) for (const term of terms) for (const { key } of term) names.add(key);
  };
  for (const spec of [...census.specs, ...workloads.map(({ template }) => template.spec)]) {
    addKeys(spec.nodeSelectors);
    for (const { topologyKey } of [...spec.affinity, ...spec.spread]) names.add(topologyKey);
    for (const resource in spec.requests) names.add(resource);
  }
  for (const { nodeSelectors } of volumes) addKeys(nodeSelectors);
  for (const { allowedTopologies = [] } of storageClasses) addKeys([allowedTopologies]);
  return names;
}

export const surroundingsOf = (snapshot: Snapshot, census: Census): Surroundings => ({
  vpcCni: snapshot.daemonSets.find(({ vpcCni }) => vpcCni)?.vpcCni,
  hasEfaPlugin: snapshot.daemonSets.some(({ name }) => /\befa\b/.test(name)),
  deviceClasses: snapshot.deviceClasses,
  memoryByType: memoryByType(snapshot),
  inDemand: inDemand(snapshot, census),
});
