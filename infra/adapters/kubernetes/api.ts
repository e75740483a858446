import type { Labels, Selector } from '../../../core/model/selector.ts';
import type { Kind, Raw } from './schema/index.ts';

export interface Ref {
  readonly name: string;
  readonly namespace?: string;
  readonly subresource?: 'status';
}

export interface ListOptions {
  readonly namespace?: string;
  readonly selector?: Selector;
  /** Field selectors, such as `spec.nodeName`. */
  readonly fields?: Labels;
  /** From the API server's cache, in one piece. */
  readonly cached?: boolean;
}

/** The API server, in its own objects. It is served over HTTPS, from files, or by the simulator. */
export interface KubeApi {
  /** Hands over the items in batches as they arrive, and returns the list's resourceVersion. */
  list<K extends Kind>(kind: K, options: ListOptions, onPage: (items: readonly Raw<K>[]) => void): Promise<string>;
  get<K extends Kind>(kind: K, ref: Ref): Promise<Raw<K> | undefined>;
  /** A JSON merge patch. With `metadata.resourceVersion` in it, it is conditional. */
  patch(kind: Kind, ref: Ref, patch: object): Promise<void>;
  create(kind: Kind, object: Raw): Promise<void>;
  evict(pod: Ref & { uid: string }): Promise<void>;
  deletePod(pod: Ref & { uid: string }): Promise<void>;
  /** Runs reads that fail early if they hang. An API that cannot hang has no need of it. */
  optionally?<T>(read: (api: KubeApi) => Promise<T>): Promise<T>;
}

export class KubeError extends Error {
  override name = 'KubeError';
  readonly status: number;
  /** A 429 that came from a PodDisruptionBudget, and not from throttling. */
  readonly byBudget: boolean;

  constructor(status: number, message: string, byBudget = false) {
    super(message);
    this.status = status;
    this.byBudget = byBudget;
  }
}

export class CutShortError extends Error {
  constructor(prefix = '') {
    super(`${prefix}the reply is cut short or is not JSON`);
  }
}

export const hasStatus = (error: unknown, ...statuses: number[]): boolean =>
  error instanceof KubeError && statuses.includes(error.status);

/** Each kind's API group and version, and its name in paths and RBAC rules. */
export const RESOURCES: Record<Kind, readonly [apiVersion: string, plural: string]> = {
  Pod: ['v1', 'pods'],
  Node: ['v1', 'nodes'],
  Namespace: ['v1', 'namespaces'],
  LimitRange: ['v1', 'limitranges'],
  ResourceQuota: ['v1', 'resourcequotas'],
  ConfigMap: ['v1', 'configmaps'],
  PersistentVolumeClaim: ['v1', 'persistentvolumeclaims'],
  PersistentVolume: ['v1', 'persistentvolumes'],
  Service: ['v1', 'services'],
  Event: ['v1', 'events'],
  DaemonSet: ['apps/v1', 'daemonsets'],
  Deployment: ['apps/v1', 'deployments'],
  StatefulSet: ['apps/v1', 'statefulsets'],
  CronJob: ['batch/v1', 'cronjobs'],
  PodDisruptionBudget: ['policy/v1', 'poddisruptionbudgets'],
  StorageClass: ['storage.k8s.io/v1', 'storageclasses'],
  CSINode: ['storage.k8s.io/v1', 'csinodes'],
  HorizontalPodAutoscaler: ['autoscaling/v2', 'horizontalpodautoscalers'],
  SparkApplication: ['sparkoperator.k8s.io/v1beta2', 'sparkapplications'],
  ScaledObject: ['keda.sh/v1alpha1', 'scaledobjects'],
  Rollout: ['argoproj.io/v1alpha1', 'rollouts'],
  PodTemplate: ['v1', 'podtemplates'],
  PodGroup: ['scheduling.volcano.sh/v1beta1', 'podgroups'],
  CoschedulingPodGroup: ['scheduling.x-k8s.io/v1alpha1', 'podgroups'],
  ProvisioningRequest: ['autoscaling.x-k8s.io/v1', 'provisioningrequests'],
  CapacityBuffer: ['autoscaling.x-k8s.io/v1beta1', 'capacitybuffers'],
  DeviceClass: ['resource.k8s.io/v1', 'deviceclasses'],
  ResourceClaim: ['resource.k8s.io/v1', 'resourceclaims'],
  ResourceClaimTemplate: ['resource.k8s.io/v1', 'resourceclaimtemplates'],
  ResourceSlice: ['resource.k8s.io/v1', 'resourceslices'],
  APIService: ['apiregistration.k8s.io/v1', 'apiservices'],
  ValidatingWebhookConfiguration: ['admissionregistration.k8s.io/v1', 'validatingwebhookconfigurations'],
  MutatingWebhookConfiguration: ['admissionregistration.k8s.io/v1', 'mutatingwebhookconfigurations'],
};

/** Only sleep needs these, and only its optional role may list them. */
export const SLEEP_KINDS: readonly Kind[] = ['Service', 'APIService', 'ScaledObject', 'Rollout'];

/** A pass does without these if it may not list them. */
export const BATCH_KINDS: readonly Kind[] = [
  'PodTemplate',
  'PodGroup',
  'CoschedulingPodGroup',
  'ProvisioningRequest',
  'CapacityBuffer',
  'DeviceClass',
  'ResourceClaim',
  'ResourceClaimTemplate',
  'ResourceSlice',
];

/** Most clusters do not have these APIs. */
const CUSTOM_KINDS: readonly Kind[] = ['SparkApplication', 'ScaledObject', 'Rollout', ...BATCH_KINDS];

export const isKind = (kind: unknown): kind is Kind => typeof kind === 'string' && Object.hasOwn(RESOURCES, kind);

/** Lists to the end, keeping what `keep` makes of each object. If its token expires or a page is cut short, it starts again. */
export async function collect<K extends Kind, T>(
  api: KubeApi,
  kind: K,
  options: ListOptions,
  keep: (item: Raw<K>) => T | undefined,
): Promise<T[]> {
  for (let attempt = 1; ; attempt++) {
    const kept: T[] = [];
    try {
      await api.list(kind, options, (items) => {
        for (const item of items) {
          const value = keep(item);
          if (value !== undefined) kept.push(value);
        }
      });
      return kept;
    } catch (error) {
      if (CUSTOM_KINDS.includes(kind) && hasStatus(error, 404)) return [];
      if (!(hasStatus(error, 410) || error instanceof CutShortError) || attempt === 3) throw error;
    }
  }
}
