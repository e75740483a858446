import { sumBy } from 'es-toolkit';
import type { PoolConfig } from '../config/config.ts';
import type { InstanceType, Nodegroup } from '../model/catalog.ts';
import type { Group } from '../model/group.ts';
import { EBS_DRIVER, HOSTNAME, INSTANCE_TYPE, NODEGROUP_TAG, ZONE_ID, ZONE_LABELS } from '../model/names.ts';
import type { NodeShape } from '../model/node.ts';
import type { PoolPlan } from '../model/plan.ts';
import { type Resources, subtractResources, tighterLimits } from '../model/resources.ts';
import type { Labels } from '../model/selector.ts';
import { formatTaint, isTransientTaint, type Taint } from '../model/taint.ts';
import type { Snapshot } from '../snapshot.ts';
import type { LearnedShape } from '../stored/learned-shape.ts';
import { largest, own, pickBy } from '../support/collections.ts';
import { DEFAULT_EBS_ATTACHMENTS, estimateAllocatable, estimatePrice } from './estimate.ts';
import { type LaunchType, launchTypesOf, weightOf } from './launch-types.ts';
import { commonShape, shapeKey } from './learn.ts';
import type { TemplateTags } from './tags.ts';

/** What a pool's next node will be. */
export interface Template {
  /** What every type of the pool offers, without the labels that depend on the zone. */
  readonly shape: NodeShape;
  readonly byType: ReadonlyMap<string, NodeShape>;
  /** The keys of the learned shapes that still apply. */
  readonly shapeKeys: readonly string[];
  /** The capacity units to ask for one such node. */
  readonly weight: number;
  readonly price: number;
  readonly priceSource: NonNullable<PoolPlan['priceSource']>;
}

export interface TemplateSources {
  readonly group: Group;
  readonly config?: PoolConfig;
  readonly tags: TemplateTags;
  readonly learned: Readonly<Record<string, LearnedShape>>;
  readonly staticPods?: Resources;
  readonly snapshot: Snapshot;
}

const isReserved = (_: number, resource: string) => resource === 'cpu' || resource === 'memory';

const allTaints = (a: readonly Taint[], b: readonly Taint[]) => [
  ...new Map([...a, ...b].map((taint) => [formatTaint(taint), taint])).values(),
];

function typeLabels(name: string, type: InstanceType | undefined): Labels {
  const arch = type && { 'kubernetes.io/arch': type.arch, 'beta.kubernetes.io/arch': type.arch };
  return { [INSTANCE_TYPE]: name, 'beta.kubernetes.io/instance-type': name, ...arch };
}

function groupLabels(group: Group, nodegroup: Nodegroup | undefined, spot: boolean): Labels {
  const os = nodegroup?.amiType?.startsWith('WINDOWS') ? 'windows' : 'linux';
  const region = /^[a-z]+(?:-[a-z]+)+-\d+/.exec(group.zones[0] ?? '')?.[0];
  const nodegroupName = nodegroup?.name ?? group.tags[NODEGROUP_TAG];
  const instanceGroup = group.tags['kops.k8s.io/instancegroup'];
  return {
    'kubernetes.io/os': os,
    'beta.kubernetes.io/os': os,
    ...(region && { 'topology.kubernetes.io/region': region, 'failure-domain.beta.kubernetes.io/region': region }),
    ...(instanceGroup && { 'kops.k8s.io/instancegroup': instanceGroup }),
    ...(nodegroupName && {
      'eks.amazonaws.com/nodegroup': nodegroupName,
      'eks.amazonaws.com/capacityType': spot ? 'SPOT' : 'ON_DEMAND',
    }),
  };
}

/** In rising rank: the estimate, the tags, live nodes of the same template version, the node group, the config. */
function describeType(sources: TemplateSources, { name, template, weight }: LaunchType) {
  const { group, config, tags, learned, staticPods = {}, snapshot } = sources;
  const type = own(snapshot.catalog.instanceTypes, name);
  const seen = own(learned, shapeKey(template.id, name));
  if (!type && !seen) return `the instance type ${name} is not known`;

  const nodegroup = own(snapshot.catalog.nodegroups, group.name);
  const spot = group.spot || template.spot || nodegroup?.spot === true;
  // Labels and taints come from the template's user data, so a node of another type shows them too.
  const sibling = seen ?? Object.entries(learned).find(([key]) => key.startsWith(`${template.id}/`))?.[1];
  // Failing that, most new versions change only the image.
  const witness = sibling ?? Object.values(learned).at(-1);
  const estimate =
    type &&
    estimateAllocatable(type, {
      vpcCni: snapshot.daemonSets.find(({ vpcCni }) => vpcCni)?.vpcCni,
      managed: NODEGROUP_TAG in group.tags || nodegroup !== undefined,
      diskGiB: template.diskGiB ?? nodegroup?.diskGiB,
    });
  const taints = allTaints(
    sibling?.taints ?? (tags.taints.length ? tags.taints : (witness?.taints ?? [])),
    nodegroup?.taints ?? [],
  );
  // Tags often give the machine's size, of which the kubelet keeps some.
  const tagged = {
    ...tags.resources,
    ...tighterLimits(pickBy(estimate ?? {}, isReserved), pickBy(tags.resources, isReserved)),
  };
  const allocatable = { ...estimate, ...tagged, ...seen?.allocatable, ...config?.template?.allocatable };
  const shape: NodeShape = {
    labels: {
      ...groupLabels(group, nodegroup, spot),
      ...(sibling
        ? { ...(sibling.fresh ? {} : tags.labels), ...sibling.labels }
        : { ...witness?.labels, ...tags.labels }),
      ...typeLabels(name, type),
      ...nodegroup?.labels,
      ...config?.template?.labels,
    },
    taints: config?.template?.taints ?? taints.filter((taint) => !isTransientTaint(taint)),
    allocatable: subtractResources(allocatable, staticPods),
    attachLimits: { [EBS_DRIVER]: DEFAULT_EBS_ATTACHMENTS, ...seen?.attachLimits },
  };
  const { cpu = 0, memory = 0 } = shape.allocatable;
  const size = { vcpus: Math.ceil(cpu / 1000), memoryMiB: memory / 2 ** 20, arch: '', enis: 0, addressesPerEni: 0 };
  return {
    name,
    shape,
    key: shapeKey(template.id, name),
    weight: weightOf(group, type, weight ?? group.instances.find((instance) => instance.type === name)?.weight),
    spotPrice: spot ? own(snapshot.catalog.spotPrices, name) : undefined,
    estimate: estimatePrice(name, type ?? { ...size, accelerators: {} }, spot),
  };
}

/** The pool's template, or why there can be none. */
export function templateOf(sources: TemplateSources): Template | string {
  const described = launchTypesOf(sources.group, sources.snapshot.catalog).map((launch) =>
    typeof launch === 'string' ? launch : describeType(sources, launch),
  );
  const types = described.filter((type) => typeof type !== 'string');
  if (types.length < described.length || !types.length) {
    return described.find((type) => typeof type === 'string') ?? 'it has no launch template';
  }
  const common = types.map((type) => type.shape).reduce((a, b) => commonShape(a, b, allTaints));
  // A type counts for as many planned nodes as it has room for, give or take what the kubelet reserves.
  const nodesIn = ({ allocatable }: NodeShape) =>
    Math.max(
      1,
      Math.floor(
        Math.min(...['cpu', 'memory'].map((it) => (allocatable[it] ?? 0) / (common.allocatable[it] || 1))) + 0.2,
      ),
    );
  const weight = Math.ceil(largest(types, (type) => type.weight / nodesIn(type.shape)));
  const variants = types.map(({ shape }) => pickBy(shape.labels, (_, key) => !(key in common.labels)));
  const marketPrice = sumBy(types, (type) => ((type.spotPrice ?? type.estimate) * weight) / type.weight) / types.length;
  const marketSource = types.every((type) => type.spotPrice !== undefined) ? 'spot' : 'estimate';
  return {
    shape: types.length > 1 ? { ...common, variants } : common,
    byType: new Map(types.map((type) => [type.name, type.shape])),
    shapeKeys: types.map((type) => type.key),
    weight,
    price: sources.config?.price ?? Math.round(marketPrice * 1e4) / 1e4,
    priceSource: sources.config?.price === undefined ? marketSource : 'config',
  };
}

/** A shape as it would be in one zone. The host name is a stand-in that no real node can have. */
export function inZone(shape: NodeShape, zone: string, zoneIds: Labels): NodeShape {
  const zoneId = own(zoneIds, zone);
  const zoneLabels = Object.fromEntries(ZONE_LABELS.map((label) => [label, zone]));
  const labels = { ...shape.labels, ...zoneLabels, ...(zoneId && { [ZONE_ID]: zoneId }), [HOSTNAME]: '(new)' };
  return { ...shape, labels };
}
