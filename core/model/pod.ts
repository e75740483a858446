import { DAEMON_POD, JENKINS_AGENT, SAFE_TO_EVICT, SPARK_ROLE } from './names.ts';
import type { Resources } from './resources.ts';
import type { Labels, NodeSelector, Selector } from './selector.ts';
import type { Toleration } from './taint.ts';

export interface HostPort {
  readonly ip: string;
  readonly protocol: string;
  readonly port: number;
}

export interface AffinityTerm {
  readonly topologyKey: string;
  readonly selector: Selector;
  readonly namespaces: readonly string[];
  readonly namespaceSelector?: Selector;
}

export interface SpreadConstraint {
  readonly topologyKey: string;
  readonly selector: Selector;
  readonly maxSkew: number;
  readonly minDomains: number;
  readonly honorAffinity: boolean;
  readonly honorTaints: boolean;
}

/** A rule, hard or soft, by which a pod asks not to share one zone with all the pods that the term selects. */
export interface ZoneRule extends AffinityTerm {
  readonly by: 'spread' | 'anti-affinity';
}

/** The scheduler's hard rules for a pod. Soft rules are dropped on reading, except those about zones. */
export interface PodSpec {
  readonly requests: Resources;
  /** All must hold: the node selector, and the required node affinity. */
  readonly nodeSelectors: readonly NodeSelector[];
  readonly tolerations: readonly Toleration[];
  readonly hostPorts: readonly HostPort[];
  readonly affinity: readonly AffinityTerm[];
  readonly antiAffinity: readonly AffinityTerm[];
  readonly spread: readonly SpreadConstraint[];
  /** They never launch a node. They only keep consolidation from leaving the pods in one zone. */
  readonly zoneRules?: readonly ZoneRule[];
  readonly priority: number;
  /** `preemptionPolicy: Never`. */
  readonly neverPreempts?: true;
  readonly schedulerName: string;
  /** Something about the pod, besides another scheduler, that Lowtide cannot reason about. */
  readonly unmodelled?: string;
  /** Its ResourceClaims, each by its own name or by its template's. */
  readonly deviceClaims?: readonly { readonly claim?: string; readonly template?: string }[];
}

export const hasOwnScheduler = ({ schedulerName }: PodSpec): boolean => schedulerName !== 'default-scheduler';

/** Its rules that select other pods. */
export const podRulesOf = ({ affinity, antiAffinity, spread, zoneRules = [] }: PodSpec) => [
  ...affinity,
  ...antiAffinity,
  ...spread,
  ...zoneRules,
];

export const PLAIN_SPEC: PodSpec = {
  requests: {},
  nodeSelectors: [],
  tolerations: [],
  hostPorts: [],
  affinity: [],
  antiAffinity: [],
  spread: [],
  priority: 0,
  schedulerName: 'default-scheduler',
};

/** All that decides where a pod may run. Real and anticipated pods both have one. */
export interface PodShape {
  readonly namespace: string;
  readonly labels: Labels;
  /** Readers hand out one object for equal specs, and likewise for labels, which makes classifying cheap. */
  readonly spec: PodSpec;
  readonly claims: readonly string[];
  /** When its grace period ends, if it is being deleted. */
  readonly deletedAt?: number;
}

export interface Handover {
  readonly replicaSet: string;
  /** The value of the label that made it part of that. */
  readonly hash: string;
}

export interface Pod extends PodShape {
  readonly name: string;
  readonly uid: string;
  readonly annotations: Labels;
  readonly owner?: { readonly kind: string; readonly name: string };
  /** Lowtide has taken it out of its ReplicaSet, which is still given as its owner, so that a successor starts. */
  readonly handover?: Handover;
  readonly nodeName?: string;
  readonly nominatedNodeName?: string;
  readonly phase: string;
  readonly ready: boolean;
  /** When `ready` last changed. */
  readonly readySince?: number;
  /** Its containers are restarted whenever they end, so it never finishes. */
  readonly alwaysRestarts?: boolean;
  readonly createdAt: number;
  readonly startedAt?: number;

  readonly gated: boolean;
  /** The scheduler's message, once it has found no node. */
  readonly unschedulable?: string;
  readonly localVolumes: readonly { readonly name: string; readonly kind: 'emptyDir' | 'hostPath' }[];
  readonly memoryLimit: number;
  /** Its command line, if it is Cluster Autoscaler. */
  readonly autoscalerFlags?: readonly string[];
}

export interface Container {
  readonly name: string;
  readonly role: 'app' | 'init' | 'sidecar';
  readonly requests: Resources;
  readonly limits: Resources;
  readonly probed?: boolean;
}

/** The parts of a pod that add up to its effective request. Init containers and sidecars keep their order. */
export interface PodResources {
  readonly containers: readonly Container[];
  readonly podRequests?: Resources;
  readonly podLimits?: Resources;
  readonly overhead?: Resources;
}

/** A pod that admission has not seen yet, so `spec.requests` still lacks the defaults. */
export interface PodTemplate extends PodResources {
  readonly priorityClass?: string;
  /** Its one container stands for all that the pod will have. */
  readonly summed?: boolean;
  readonly namespace: string;
  readonly labels: Labels;
  readonly spec: PodSpec;
}

/** Cluster Autoscaler's default cutoff. */
const EXPENDABLE_BELOW = -10;

export interface ObjectRef {
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
}

export const objectKey = ({ kind, namespace, name }: ObjectRef): string => `${kind} ${namespace}/${name}`;

export const qualifiedName = (object: { namespace: string; name: string }): string =>
  `${object.namespace}/${object.name}`;
/** The kubelet sets the start time as soon as it sees the binding. */
export const startOf = ({ startedAt, createdAt }: Pod): number => startedAt ?? createdAt;
export const isFinished = (pod: Pod): boolean => pod.phase === 'Succeeded' || pod.phase === 'Failed';
/** It has not ended, and nobody has asked it to. */
export const isLive = (pod: Pod): boolean => !isFinished(pod) && pod.deletedAt === undefined;
export const isPending = (pod: Pod): boolean => !pod.nodeName && isLive(pod);
/** Longhorn runs one on each node, for the volumes that have their data or their user there. */
export const isStorageManager = ({ owner }: Pick<Pod, 'owner'>): boolean => owner?.kind === 'InstanceManager';

/** Pods that exist because their node does: a DaemonSet's, mirror pods, and those that another controller marks so. */
export const isNodeAgent = ({ owner, annotations }: Pick<Pod, 'owner' | 'annotations'>): boolean =>
  owner?.kind === 'DaemonSet' ||
  owner?.kind === 'Node' ||
  annotations[DAEMON_POD] === 'true' ||
  isStorageManager({ owner });

/** Its containers always restart, and nothing says that something else ends it, as Jenkins does its agents. */
export const neverFinishes = ({ alwaysRestarts, annotations, labels }: Pod): boolean =>
  alwaysRestarts === true &&
  annotations[SAFE_TO_EVICT] !== 'on-completion' &&
  !(SPARK_ROLE in labels || JENKINS_AGENT in labels);
export const isExpendable = (pod: Pick<PodShape, 'spec'>): boolean => pod.spec.priority < EXPENDABLE_BELOW;
export const hasReplacingOwner = ({ owner }: Pick<Pod, 'owner'>): boolean =>
  owner?.kind === 'ReplicaSet' || owner?.kind === 'StatefulSet' || owner?.kind === 'ReplicationController';
/** The scheduler preempts it for any pod that may preempt, so no node is launched to spare it and none is kept for it. */
export const isFiller = (pod: Pod): boolean => isExpendable(pod) && hasReplacingOwner(pod);
