import type { Closure } from './closure.ts';
import { COMPUTE_TYPE } from './names.ts';
import type { Resources } from './resources.ts';
import { type Labels, matchesNode, type NodeSelector } from './selector.ts';
import type { Taint } from './taint.ts';

/** All that decides what a node can hold. Real and future nodes both have one. */
export interface NodeShape {
  readonly labels: Labels;
  /** For a node of a mixed group: the further labels that it has as each of its possible types. */
  readonly variants?: readonly Labels[];
  readonly taints: readonly Taint[];
  readonly allocatable: Resources;
  /** Volumes that each CSI driver can attach. */
  readonly attachLimits?: Resources;
}

export interface Node extends NodeShape {
  readonly name: string;
  readonly uid: string;
  readonly instanceId?: string;
  /** Its providerID is not AWS's. */
  readonly elsewhere?: boolean;
  readonly annotations: Labels;
  /** The memory that its kernel sees, before any reservation. */
  readonly memoryCapacity?: number;
  readonly createdAt: number;
  readonly ready: boolean;
  /** When `ready` last changed. */
  readonly readySince: number;
  readonly attachedVolumes: number;
  /** The parts that its monitoring agent says are broken, by condition, with since when. */
  readonly faults?: Readonly<Record<string, number>>;
  /** Present while it has Lowtide's taint, which `taints` leaves out. A cordon is in `taints`. */
  readonly closure?: Closure;
}

/** Fargate, Auto Mode and hybrid nodes, which no Auto Scaling group of ours stands behind. */
export function isForeign({ labels }: Node): boolean {
  const type = labels[COMPUTE_TYPE];
  return type === 'fargate' || type === 'auto' || type === 'hybrid';
}

/** It does not say which instance it is, and may be any. */
export const isNameless = (node: Node): boolean => !node.instanceId && !node.elsewhere && !isForeign(node);

export const isControlPlane = (node: Node): boolean =>
  'node-role.kubernetes.io/control-plane' in node.labels || 'node-role.kubernetes.io/master' in node.labels;

/** Whether the selector matches the node as `every` or as `some` of the types that it may turn out to be. */
export function selectsNode(terms: NodeSelector, node: NodeShape, name: string, as: 'every' | 'some'): boolean {
  const { labels, variants } = node;
  const dependsOnType = variants?.some((variant) => terms.some((term) => term.some(({ key }) => key in variant)));
  if (!variants || !dependsOnType) return matchesNode(terms, { name, labels });
  return variants[as]((variant) => matchesNode(terms, { name, labels: { ...labels, ...variant } }));
}

/** Older releases of Karpenter call a node pool a provisioner. */
export const isKarpenters = ({ labels }: Node): boolean =>
  'karpenter.sh/nodepool' in labels || 'karpenter.sh/provisioner-name' in labels;

/** A Node that is back from a warm pool is as old as its first life, and ready only since now. */
export const arrivalOf = ({ createdAt, readySince }: Node): number => Math.max(createdAt, readySince);

/** People leave out the domain of a name such as `ip-10-0-1-7.ec2.internal`. */
export const isNodeCalled = (name: string, wanted: string): boolean => name === wanted || name.startsWith(`${wanted}.`);
