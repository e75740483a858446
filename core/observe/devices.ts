import { countBy, memoize, uniq } from 'es-toolkit';
import type { Config } from '../config/config.ts';
import type { Device, DeviceClaim, ResourceSlice } from '../model/devices.ts';
import { describeDevices, deviceResource, devicesOfType, isDeviceLabel, statedDevices } from '../model/devices.ts';
import type { Pod, PodShape, PodSpec, PodTemplate } from '../model/pod.ts';
import { isFinished, isLive, qualifiedName } from '../model/pod.ts';
import type { Resources } from '../model/resources.ts';
import { addResources, subtractResources, sumResources } from '../model/resources.ts';
import type { Selector } from '../model/selector.ts';
import type { Snapshot } from '../snapshot.ts';
import type { State } from '../stored/state.ts';
import { groupBy, largest, own } from '../support/collections.ts';

/** Restates device claims as requests and selectors, and ResourceSlices as amounts and labels of their nodes. */

/** No node has it, so a pod whose claims are not modelled never fits. */
const UNMODELLED = 'unmodelled/devices';

/** Of each pool only the newest generation counts, and only once all its slices are there. */
function currentSlices(slices: readonly ResourceSlice[]): ResourceSlice[] {
  return [...groupBy(slices, ({ driver, pool }) => `${driver} ${pool.name}`).values()].flatMap((all) => {
    const newest = all.filter(({ pool }) => pool.generation === largest(all, (it) => it.pool.generation));
    return newest.length >= (newest[0]?.pool.slices ?? 1) ? newest : [];
  });
}

/** The values that a device label has on any node, past or predicted, by label. */
function knownKinds(
  { nodes, catalog, deviceClasses }: Snapshot,
  state: State,
  config: Pick<Config, 'pools'>,
): Map<string, string[]> {
  const shapes = [
    ...nodes,
    ...Object.values(state.pools).flatMap(({ learned = {} }) => Object.values(learned)),
    ...Object.values(catalog.instanceTypes).map((type) => describeDevices(devicesOfType(type, deviceClasses))),
    ...config.pools.map(({ template }) => describeDevices(statedDevices(template?.devices))),
  ];
  const pairs = shapes.flatMap(({ labels }) => Object.entries(labels).filter(([key]) => isDeviceLabel(key)));
  return new Map(
    Array.from(
      groupBy(pairs, ([key]) => key),
      ([key, its]) => [key, uniq(its.map(([, value]) => value))],
    ),
  );
}

interface Asked {
  readonly requests: Resources;
  readonly selector: Selector;
}

/** What a pod's claims ask of a node, or why that cannot be said. */
function resolver(snapshot: Snapshot, kinds: ReadonlyMap<string, string[]>) {
  const claims = new Map(snapshot.deviceClaims.map((it) => [`${it.isTemplate} ${qualifiedName(it)}`, it]));
  const users = countBy(
    snapshot.pods
      .filter(isLive)
      .flatMap(({ namespace, spec }) => (spec.deviceClaims ?? []).map(({ claim }) => `${namespace}/${claim}`)),
    String,
  );
  const ofRequest = ({ className, count, selects }: DeviceClaim['requests'][number]): Asked | string => {
    const deviceClass = snapshot.deviceClasses.find(({ name }) => name === className);
    if (!deviceClass) return `claims devices of the class ${className}, which was not found`;
    // Only a node all of whose devices will do, since which of them are free is not followed.
    const suits = (value: string) =>
      (JSON.parse(value) as Device[]).every((it) => deviceClass.selects(it) && selects(it));
    const [first, second] = Array.from(kinds, ([key, values]) => ({ key, values: values.filter(suits) })).filter(
      ({ values }) => values.length,
    );
    if (!first) return `claims devices of the class ${className} such as no node or pool is known to have`;
    if (second) return 'claims devices that several drivers could supply';
    const [{ driver }] = JSON.parse(first.values[0] ?? '') as [Device];
    return { requests: { [deviceResource(driver)]: count }, selector: [{ ...first, operator: 'In' }] };
  };
  const ofClaim = memoize((claim: DeviceClaim) => claim.requests.map(ofRequest));
  return ({ namespace, spec }: Pick<PodShape, 'namespace' | 'spec'>): Asked | string => {
    const parts = (spec.deviceClaims ?? []).flatMap(({ claim: name, template }) => {
      const claim = claims.get(`${template !== undefined} ${namespace}/${template ?? name}`);
      if (!claim) return `has the device claim ${template ?? name}, which was not found`;
      if (!claim.isTemplate && (claim.allocated.length || (own(users, qualifiedName(claim)) ?? 0) > 1))
        return `has the device claim ${name}, which outlives it or is shared`;
      return claim.unmodelled ? `claims ${claim.unmodelled}` : ofClaim(claim);
    });
    const asked = parts.filter((it) => typeof it !== 'string');
    const all = {
      requests: sumResources(asked.map(({ requests }) => requests)),
      selector: asked.flatMap(({ selector }) => selector),
    };
    return parts.find((it) => typeof it === 'string') ?? all;
  };
}

const restated = (spec: PodSpec, asked: Asked | string, extra: Resources): PodSpec => ({
  ...spec,
  requests: addResources(spec.requests, extra),
  ...(typeof asked === 'string'
    ? { unmodelled: asked }
    : { unmodelled: undefined, nodeSelectors: [...spec.nodeSelectors, [asked.selector]] }),
});

const requestsFor = (asked: Asked | string): Resources =>
  typeof asked === 'string' ? { [UNMODELLED]: 1 } : asked.requests;

export function withDevices(read: Snapshot, state: State, config: Pick<Config, 'pools'>): Snapshot {
  if (!read.deviceClasses.length && !read.pods.some(({ spec }) => spec.deviceClaims)) return read;
  const slices = currentSlices(read.resourceSlices);
  const byNode = groupBy(slices, ({ node }) => node);
  const nodes = read.nodes.map((node) => {
    const { labels, allocatable } = describeDevices(byNode.get(node.name)?.flatMap(({ devices }) => devices) ?? []);
    return { ...node, labels: { ...node.labels, ...labels }, allocatable: { ...node.allocatable, ...allocatable } };
  });
  const resolve = resolver(read, knownKinds({ ...read, nodes }, state, config));
  const asking = new Map(
    read.pods.flatMap((pod) => (pod.spec.deviceClaims && !isFinished(pod) ? [[pod, resolve(pod)] as const] : [])),
  );

  // What is allocated on a node beyond its modelled pods' claims is charged to the first pod there that is not modelled.
  const nodeOfPool = new Map(slices.map(({ driver, pool, node }) => [`${driver} ${pool.name}`, node]));
  const allocated = groupBy(
    read.deviceClaims.flatMap((it) => it.allocated),
    ({ driver, pool }) => nodeOfPool.get(`${driver} ${pool}`),
  );
  const askedOn = groupBy(asking, ([{ nodeName }]) => nodeName);
  const restOn = (pod: Pod): Resources => {
    const neighbours = askedOn.get(pod.nodeName) ?? [];
    if (neighbours.find(([, asked]) => typeof asked === 'string')?.[0] !== pod) return {};
    const known = sumResources(neighbours.map(([, asked]) => (typeof asked === 'string' ? {} : asked.requests)));
    return subtractResources(
      countBy(allocated.get(pod.nodeName) ?? [], ({ driver }) => deviceResource(driver)),
      known,
    );
  };
  const pods = read.pods.map((pod) => {
    const asked = asking.get(pod);
    if (!asked) return pod;
    return {
      ...pod,
      spec: restated(pod.spec, asked, typeof asked === 'string' && pod.nodeName ? restOn(pod) : requestsFor(asked)),
    };
  });
  const withTemplate = <T extends { readonly template: PodTemplate }>(it: T): T => {
    const { template } = it;
    if (!template.spec.deviceClaims) return it;
    const asked = resolve(template);
    // Admission works the requests out again from the containers, and adds the overhead.
    const overhead = addResources(template.overhead ?? {}, requestsFor(asked));
    return { ...it, template: { ...template, overhead, spec: restated(template.spec, asked, requestsFor(asked)) } };
  };
  return {
    ...read,
    nodes,
    pods,
    workloads: read.workloads.map(withTemplate),
    podTemplates: read.podTemplates.map(withTemplate),
  };
}
