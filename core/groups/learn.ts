import { mapValues, memoize, uniq } from 'es-toolkit';
import type { Catalog } from '../model/catalog.ts';
import type { Census } from '../model/census.ts';
import type { Group, Instance } from '../model/group.ts';
import { EXCLUDE_FROM_LOAD_BALANCERS, HOSTNAME, ZONE, ZONE_ID, ZONE_LABELS } from '../model/names.ts';
import type { Node, NodeShape } from '../model/node.ts';
import {
  hasAccelerator,
  isAccelerator,
  isExtended,
  minResources,
  type Resources,
  tighterLimits,
} from '../model/resources.ts';
import type { Labels } from '../model/selector.ts';
import { isStartupTaint, taintId } from '../model/taint.ts';
import type { LearnedShape } from '../stored/learned-shape.ts';
import { cached, groupBy, own, pickBy } from '../support/collections.ts';
import { AGENTS_START_WITHIN, isUntouched } from './ages.ts';
import { recurringTaints, shedTaints } from './learn-taints.ts';
import type { Declaration } from './sources/declaration.ts';

/** A handful of nodes show what a pool's nodes share. */
const SAMPLE = 8;

const PER_NODE_LABELS = new Set([HOSTNAME, ZONE_ID, EXCLUDE_FROM_LOAD_BALANCERS, ...ZONE_LABELS]);
const PLACE_IN_NETWORK = 'topology.k8s.aws/network-node-layer-';

export const shapeKey = (template: string | undefined, type: string | undefined): string => `${template}/${type}`;

/** What all of them offer, of the labels `among`. Taints are left to the caller, as they take away. */
export const commonShape = (shapes: readonly [NodeShape, ...NodeShape[]], among = shapes[0].labels): NodeShape => ({
  labels: pickBy(among, (value, key) => shapes.every(({ labels }) => labels[key] === value)),
  taints: [],
  allocatable: minResources(uniq(shapes.map(({ allocatable }) => allocatable))),
  attachLimits: shapes.reduce<Resources>(
    (all, { attachLimits }) => (attachLimits ? tighterLimits(all, attachLimits) : all),
    {},
  ),
});

const words = (text: string) => `-${text.replace(/[./_]/g, '-')}-`;

/** Leaves out the labels that name this node or, with `inZones`, place it. One node cannot tell them from the rest. */
function labelsBesidesOwn(node: Node, inZones: boolean): Labels {
  const [host = ''] = node.name.split('.');
  const address = /^ip-(\d+-\d+-\d+-\d+)$/.exec(host)?.[1];
  const names = [host, node.labels[HOSTNAME], node.instanceId, address, address?.replaceAll('-', '.')];
  const places = inZones ? [node.labels[ZONE], node.labels[ZONE_ID]] : [];
  const marks = [...names, ...places].flatMap((mark) => (mark ? [words(mark)] : []));
  return pickBy(node.labels, (value, key) => {
    if (PER_NODE_LABELS.has(key) || key.startsWith(PLACE_IN_NETWORK)) return false;
    const text = words(`${key}/${value}`);
    return !marks.some((mark) => text.includes(mark));
  });
}

const recurringLabels = cached((node: Node) => memoize((inZones: boolean) => labelsBesidesOwn(node, inZones)));

/** What the newest of these nodes have in common. */
function sharedBy(nodes: readonly [Node, ...Node[]], group: Group, before: LearnedShape | undefined) {
  const sample = nodes.slice(0, SAMPLE) as [Node, ...Node[]];
  const seen = commonShape(sample, recurringLabels(nodes[0])(group.zones.length > 1));
  // A device plugin that is starting or restarting lists no devices, which says nothing about the next node.
  const equipped = uniq(sample.map(({ allocatable }) => allocatable)).filter(hasAccelerator);
  const accelerators = equipped.length ? minResources(equipped) : (before?.allocatable ?? {});
  return {
    labels: seen.labels,
    allocatable: {
      ...pickBy(seen.allocatable, (amount, name) => !isAccelerator(name) && (amount > 0 || !isExtended(name))),
      ...pickBy(accelerators, (amount, name) => isAccelerator(name) && amount > 0),
    },
    attachLimits: { ...before?.attachLimits, ...seen.attachLimits },
  };
}

interface Lesson {
  readonly group: Group;
  readonly members: readonly { instance: Instance; node?: Node }[];
  readonly known: Readonly<Record<string, LearnedShape>>;
  /** The fingerprint of the tags. What was learned under other tags is dropped. */
  readonly declared: string;
  /** By the id of each template version that the group launches today. */
  readonly current: ReadonlyMap<string | undefined, Declaration>;
  readonly catalog: Catalog;
  readonly census: Census;
  readonly now: number;
}

const isReady = (member: Lesson['members'][number]): member is { instance: Instance; node: Node } => {
  const { node } = member;
  return node?.ready === true && Boolean(node.allocatable.cpu) && !node.taints.some(isStartupTaint);
};

const isSome = <T>(items: T[]): items is [T, ...T[]] => items.length > 0;

/** The shapes of a pool's ready nodes, by launch template version and type, over those learned before. */
export function learnShapes(lesson: Lesson): Record<string, LearnedShape> {
  const { group, members, known, declared, current, catalog, census, now } = lesson;
  const learned = pickBy(known, (shape) => shape.declared === declared);
  const ready = members.filter(isReady);
  const shed = shedTaints(
    ready,
    current,
    Object.values(learned).flatMap((shape) => shape.shed ?? []),
    now,
  );

  // One string for each kind, since joining and hashing a new one for each node would take most of the time.
  const keyOf = memoize((template?: string) => memoize((type?: string) => shapeKey(template, type)));
  for (const [key, alike] of groupBy(ready, ({ instance }) => keyOf(instance.template)(instance.type))) {
    const nodes = alike.map(({ node }) => node).sort((a, b) => b.createdAt - a.createdAt);
    const { template, type = '' } = alike[0]?.instance ?? {};
    if (!isSome(nodes)) continue;
    const before = own(learned, key);
    const hasDevices = hasAccelerator(own(catalog.instanceTypes, type)?.accelerators ?? {});
    const isStarting = (node: Node) =>
      now - node.createdAt < AGENTS_START_WITHIN ||
      node.taints.some((taint) => shed.includes(taintId(taint))) ||
      (hasDevices && !hasAccelerator(node.allocatable) && isUntouched(node, now));
    const settled = nodes.filter((node) => !isStarting(node));
    // The kubelet's own amounts are final from the start, so a starting node is better than no node.
    const shown = isSome(settled)
      ? { ...sharedBy(settled, group, before), fresh: before?.fresh || isUntouched(settled[0], now) }
      : before && !before.young
        ? before
        : { ...sharedBy(nodes, group, before), young: true };
    learned[key] = {
      ...shown,
      declared,
      newest: Math.max(nodes[0].createdAt, before?.newest ?? 0),
      taints: recurringTaints(nodes, { before, declaration: current.get(template), census, now }),
    };
  }
  return mapValues(learned, (shape) => ({ ...shape, shed: shed.length ? shed : undefined }));
}
