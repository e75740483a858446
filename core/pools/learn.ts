import { MINUTE } from '../model/duration.ts';
import type { Instance } from '../model/group.ts';
import { EXCLUDE_FROM_LOAD_BALANCERS, HOSTNAME, ZONE_ID, ZONE_LABELS } from '../model/names.ts';
import type { Node, NodeShape } from '../model/node.ts';
import { isAccelerator, minResources, tighterLimits } from '../model/resources.ts';
import { formatTaint, isStartupTaint, isTransientTaint, type Taint } from '../model/taint.ts';
import type { LearnedShape } from '../stored/learned-shape.ts';
import { groupBy, own, pickBy } from '../support/collections.ts';

/** Nobody has had time to taint a node this young by hand. */
const UNTOUCHED_FOR = 15 * MINUTE;

const PER_NODE_LABELS = new Set([HOSTNAME, ZONE_ID, EXCLUDE_FROM_LOAD_BALANCERS, ...ZONE_LABELS]);

export const shapeKey = (template: string | undefined, type: string | undefined): string => `${template}/${type}`;

const commonTaints = (a: readonly Taint[], b: readonly Taint[]) =>
  a.filter((taint) => b.some((other) => formatTaint(other) === formatTaint(taint)));

/** What both offer. `mergeTaints` says whether a taint must be on both or on either. */
export function commonShape(a: NodeShape, b: NodeShape, mergeTaints = commonTaints): NodeShape {
  return {
    labels: pickBy(a.labels, (value, key) => b.labels[key] === value),
    taints: mergeTaints(a.taints, b.taints),
    allocatable: minResources(a.allocatable, b.allocatable),
    attachLimits: tighterLimits(a.attachLimits ?? {}, b.attachLimits ?? {}),
  };
}

/** A handful of nodes show what a pool's nodes share. */
const SAMPLE = 8;

/** The shapes of a pool's settled nodes, by launch template version and type, over those learned before. */
export function learnShapes(
  members: readonly { instance: Instance; node?: Node }[],
  known: Readonly<Record<string, LearnedShape>>,
  declared: string,
  now: number,
): Record<string, LearnedShape> {
  const learned = pickBy(known, (shape) => shape.declared === declared);
  const settled = members.flatMap(({ instance, node }) =>
    node?.ready && node.allocatable.cpu && !node.taints.some(isStartupTaint) ? [{ instance, node }] : [],
  );
  for (const [key, group] of groupBy(settled, ({ instance }) => shapeKey(instance.template, instance.type))) {
    const nodes = group.map(({ node }) => node).sort((a, b) => b.createdAt - a.createdAt);
    const seen = nodes.slice(0, SAMPLE).reduce<NodeShape>((a, b) => commonShape(a, b), nodes[0] as Node);
    const before = own(known, key);
    const fresh = nodes.some((node) => now - node.createdAt < UNTOUCHED_FOR);
    const taints = seen.taints.filter((taint) => !isTransientTaint(taint));
    learned[key] = {
      declared,
      fresh: fresh || (before?.declared === declared && before.fresh),
      labels: pickBy(seen.labels, (_, label) => !PER_NODE_LABELS.has(label)),
      taints: before && !fresh ? commonTaints(taints, before.taints) : taints,
      // A device plugin that is starting or restarting lists no GPUs, which says nothing about the next node.
      allocatable: pickBy(seen.allocatable, (amount, name) => amount > 0 || !isAccelerator(name)),
      attachLimits: { ...before?.attachLimits, ...seen.attachLimits },
    };
  }
  return learned;
}
