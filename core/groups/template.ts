import { differenceBy, mean, uniqBy } from 'es-toolkit';
import type { PoolConfig } from '../config/config.ts';
import { parseMemberName } from '../model/family-names.ts';
import { HOSTNAME, ZONE_ID, ZONE_LABELS } from '../model/names.ts';
import type { NodeShape } from '../model/node.ts';
import type { PoolPlan } from '../model/plan.ts';
import { type Resources, subtractResources } from '../model/resources.ts';
import type { Labels } from '../model/selector.ts';
import { formatTaint, isTransientTaint, type Taint, taintId } from '../model/taint.ts';
import type { LearnedShape } from '../stored/learned-shape.ts';
import { largest, own, pickBy, sortBy } from '../support/collections.ts';
import type { DeclaredLaunch } from './declared-launches.ts';
import { estimatePrice } from './estimate.ts';
import { commonShape, shapeKey } from './learn.ts';
import { type Declaration, declaredTaints } from './sources/declaration.ts';
import { layersOf } from './sources/index.ts';
import { flatten, type Layer } from './sources/layer.ts';
import { witnessesOf } from './sources/nodes.ts';
import type { Surroundings } from './sources/surroundings.ts';

/** What a pool's next node will be. */
export interface Template {
  /** What every type of the pool offers, without the labels that depend on the zone. */
  readonly shape: NodeShape;
  readonly byType: ReadonlyMap<string, NodeShape>;
  /** What each type's shape was made from. */
  readonly basis: ReadonlyMap<string, { readonly declaration: Declaration; readonly layers: readonly Layer[] }>;
  /** The declared taints that a node does not keep. */
  readonly startupTaints: readonly Taint[];
  /** The labels and resources that are worth waiting for on a young node. */
  readonly inDemand: ReadonlySet<string>;
  /** The keys of the learned shapes that still apply. */
  readonly shapeKeys: readonly string[];
  /** The capacity units to ask for one such node. */
  readonly weight: number;
  readonly price: number;
  readonly priceSource: NonNullable<PoolPlan['priceSource']>;
}

export interface TemplateSources {
  readonly config?: PoolConfig;
  /** Each way to launch, or why one cannot be told. */
  readonly launches: readonly (DeclaredLaunch | string)[];
  readonly learned: Readonly<Record<string, LearnedShape>>;
  readonly staticPods?: Resources;
  readonly surroundings: Surroundings;
}

const allTaints = (a: readonly Taint[], b: readonly Taint[]) => uniqBy([...a, ...b], formatTaint);

function describeType(sources: TemplateSources, { name, type, weight, quote, spotShare, declaration }: DeclaredLaunch) {
  const { config, learned, staticPods = {}, surroundings } = sources;
  const { template } = declaration;
  const witnesses = witnessesOf(learned, template.id, name);
  if (!type && !witnesses.same) return `the instance type ${name} is not known`;

  const layers = layersOf(declaration, name, type, witnesses, surroundings);
  const stated = flatten(layers);
  const shed = (witnesses.sibling ?? witnesses.earlier)?.shed ?? [];
  const lasts = (taint: Taint) => !isTransientTaint(taint) && !shed.includes(taintId(taint));
  const taints = config?.template?.taints ?? stated.taints.filter(lasts);
  const shape: NodeShape = { ...stated, taints, allocatable: subtractResources(stated.allocatable, staticPods) };
  const { cpu = 0, memory = 0 } = shape.allocatable;
  const size = { vcpus: Math.ceil(cpu / 1000), memoryMiB: memory / 2 ** 20, arch: '', enis: 0, addressesPerEni: 0 };
  return {
    name,
    shape,
    basis: { declaration, layers },
    startupTaints: differenceBy(declaredTaints(declaration), taints, taintId),
    key: shapeKey(template.id, name),
    weight,
    quote,
    estimate: estimatePrice(name, type ?? { ...size, accelerators: {} }, spotShare),
  };
}

/** The pool's template, or why there can be none. */
export function templateOf(sources: TemplateSources): Template | string {
  const described = sources.launches.map((launch) =>
    typeof launch === 'string' ? launch : describeType(sources, launch),
  );
  const types = described.filter((type) => typeof type !== 'string');
  if (types.length < described.length || !types.length) {
    return described.find((type) => typeof type === 'string') ?? 'it has no launch template';
  }
  const common = types
    .map((type) => type.shape)
    .reduce((a, b) => ({ ...commonShape([a, b]), taints: allTaints(a.taints, b.taints) }));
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
  const prices = types.map((type) => ((type.quote ?? type.estimate) * weight) / type.weight);
  // A family's group has AWS launch its cheapest type, or for Spot one of the cheaper that have capacity.
  const likely = { spot: 3, 'on-demand': 1, any: Infinity }[
    parseMemberName(types[0]?.basis.declaration.group.name)?.market ?? ('any' as const)
  ];
  const marketPrice = mean(sortBy(prices, (it) => [it]).slice(0, likely));
  const quoted = types.some(({ basis }) => basis.declaration.spot) ? 'spot' : 'list';
  const marketSource = types.every((type) => type.quote !== undefined) ? quoted : 'estimate';
  return {
    shape: types.length > 1 ? { ...common, variants } : common,
    byType: new Map(types.map((type) => [type.name, type.shape])),
    basis: new Map(types.map((type) => [type.name, type.basis])),
    startupTaints: uniqBy(
      types.flatMap((type) => type.startupTaints),
      taintId,
    ),
    inDemand: sources.surroundings.inDemand,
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
