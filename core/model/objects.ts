import type { PodTemplate } from './pod.ts';
import type { Resources } from './resources.ts';
import type { Labels, NodeSelector, Selector } from './selector.ts';
import type { GitOps, Sleeper } from './sleeper.ts';

/** The Kubernetes objects besides pods and nodes, cut down to what decisions need. */

interface Named {
  readonly namespace: string;
  readonly name: string;
}

export interface Namespace {
  readonly name: string;
  readonly uid?: string;
  readonly labels: Labels;
  readonly annotations?: Labels;
  readonly nodeSelector?: Labels;
}

export interface Workload extends Sleeper {
  readonly replicas: number;
  readonly selector: Selector;
  readonly template: PodTemplate;
  /** `minReadySeconds`: a pod is available once it has been ready for this long. */
  readonly minReady?: number;
  /** The claims that all its pods mount, and the names of a StatefulSet's claim templates. */
  readonly claims: readonly string[];
  readonly claimTemplates: readonly string[];
  /** A StatefulSet whose claims go with the pods that a scale-down removes. */
  readonly deletesClaims?: boolean;
  /** Its owner accepts one replica too many: it is a Deployment that rolls, with a surge. */
  readonly surges?: boolean;
  /** The Deployment whose template an Argo Rollout uses. */
  readonly workloadRef?: string;
  /** Changes when a rollout starts. */
  readonly revision?: string;
  /** The controller's message while it cannot create pods. */
  readonly createFailure?: string;
}

export interface DaemonSet extends Named {
  readonly template: PodTemplate;
  /** Set on the VPC CNI: whether each pod takes an address of its own on an ENI. */
  readonly vpcCni?: 'secondary-ips' | 'custom-networking' | 'prefixes';
}

export interface LimitRange extends Named {
  readonly defaultRequest: Resources;
  readonly defaultLimit: Resources;
  readonly containerMin: Resources;
  readonly containerMax: Resources;
  readonly podMin: Resources;
  readonly podMax: Resources;
}

export interface Budget extends Named {
  readonly selector: Selector;
  readonly minAvailable?: number | string;
  readonly maxUnavailable?: number | string;
  readonly disruptionsAllowed: number;
  readonly currentHealthy: number;
  readonly desiredHealthy: number;
  readonly expectedPods: number;
  readonly alwaysEvictUnhealthy: boolean;
}

export interface Claim extends Named {
  readonly volumeName?: string;
  readonly storageClass?: string;
  readonly selectedNode?: string;
  /** ReadWriteOncePod. */
  readonly singlePod: boolean;
  /** It has no access mode for many nodes. */
  readonly singleNode: boolean;
  /** It is being deleted, or will be with the pod that owns it. */
  readonly disposable: boolean;
}

export interface Volume {
  readonly name: string;
  readonly driver?: string;
  readonly nodeSelectors: readonly NodeSelector[];
  /** It has no access mode for many nodes. Once a claim is bound, this is what attaching goes by. */
  readonly singleNode?: boolean;
  /** A `local` or `hostPath` volume. */
  readonly onNodeDisk: boolean;
}

export interface StorageClass {
  readonly name: string;
  /** Absent if the class provisions nothing. */
  readonly driver?: string;
  readonly waitsForConsumer: boolean;
  readonly allowedTopologies?: NodeSelector;
}

export interface HpaMetric {
  /** The resource, for Resource and ContainerResource metrics. */
  readonly resource?: string;
  readonly container?: string;
  readonly source: string;
  readonly targetType: string;
  readonly target: number;
  /** In the unit of `target`. */
  readonly current?: number;
  /** Use for each pod, in the units of `parseAmount`. */
  readonly currentAmount?: number;
}

/** What Lowtide notes on an HPA whose minimum it has raised. */
export interface SavedFloor {
  /** The minimum to go back to. */
  readonly owner: number;
  readonly floor: number;
  /** The one in kubectl's last-applied annotation at the time. */
  readonly applied?: number;
}

export interface Hpa extends Named {
  readonly resourceVersion?: string;
  readonly annotations: Labels;
  readonly target: { readonly kind: string; readonly name: string };
  readonly minReplicas: number;
  readonly maxReplicas: number;
  readonly currentReplicas: number;
  readonly desiredReplicas: number;
  readonly metrics: readonly HpaMetric[];
  readonly tolerance: number;
  readonly scaleUpDisabled: boolean;
  /** The reason of its ScalingLimited condition, if it has one. */
  readonly limitedBy?: string;
  readonly ownedByKeda: boolean;
  readonly gitOps?: GitOps;
  readonly savedFloor?: SavedFloor;
  /** The minimum in kubectl's last-applied annotation. */
  readonly appliedMinReplicas?: number;
}

/** The values of an `Editable` before Lowtide changed them. Null means absent. */
export type OriginalValues = Readonly<Record<string, string | null>>;

/** A string map that Lowtide may change and must be able to put back: a quota's `hard`, or a ConfigMap's `data`. */
export interface Editable extends Named {
  readonly kind: 'ResourceQuota' | 'ConfigMap';
  readonly resourceVersion?: string;
  readonly values: Labels;
  readonly original?: OriginalValues;
}

export interface Quota extends Editable {
  /** Both by the quota's keys, such as `requests.cpu`. */
  readonly hard: Resources;
  readonly used?: Resources;
  /** The pods that it counts, with each scope's name as a key. */
  readonly scopes: Selector;
}

/** A controller's failure to create a pod. */
export interface CreateFailure extends Named {
  readonly kind: string;
  readonly message: string;
  readonly at: number;
}

export interface SparkApplication extends Named {
  readonly state: string;
  readonly submittedAt: number;
  readonly driver: PodTemplate;
  readonly executor: PodTemplate;
  /** How many executors the driver asks for when it starts. */
  readonly executors: number;
  /** How many it has had so far. */
  readonly executorsSeen: number;
}

/** An admission webhook that is served from inside the cluster, fails closed, and sees pods or nodes being created. */
export interface Webhook {
  readonly configuration: string;
  readonly name: string;
  readonly guardsNodes: boolean;
  readonly namespaceSelector: Selector;
  readonly objectSelector: Selector;
}

/** What Cluster Autoscaler's status ConfigMap says. */
export interface AutoscalerStatus {
  readonly updatedAt: number;
  readonly groups: readonly string[];
}
