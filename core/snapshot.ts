import type { CapacityBuffer, GangSpec, NamedTemplate, ProvisioningRequest } from './model/batch.ts';
import type { Catalog } from './model/catalog.ts';
import { EMPTY_CATALOG } from './model/catalog.ts';
import type { DeviceClaim, DeviceClass, ResourceSlice } from './model/devices.ts';
import type { Group, GroupUpdate, LaunchFailure } from './model/group.ts';
import type { Node } from './model/node.ts';
import type * as objects from './model/objects.ts';
import type { Pod } from './model/pod.ts';
import type { Resources } from './model/resources.ts';
import type { Backend, ScaledObject, Service, Sleeper } from './model/sleeper.ts';
import type { InboxItem } from './stored/inbox.ts';

/** The cluster's objects, by the name under which the Cluster port lists them. */
export interface ClusterObjects {
  nodes: Node;
  namespaces: objects.Namespace;
  daemonSets: objects.DaemonSet;
  limitRanges: objects.LimitRange;
  autoscalerStatus: objects.AutoscalerStatus;
  claims: objects.Claim;
  volumes: objects.Volume;
  storageClasses: objects.StorageClass;
  attachLimits: { readonly node: string; readonly limits: Resources };
  budgets: objects.Budget;
  workloads: objects.Workload;
  hpas: objects.Hpa;
  quotas: objects.Quota;
  createFailures: objects.CreateFailure;
  sparkApplications: objects.SparkApplication;
  webhooks: objects.Webhook;
  dnsAutoscalers: objects.Editable;
  rollouts: objects.Workload;
  cronJobs: Sleeper;
  scaledObjects: ScaledObject;
  backends: Backend;
  services: Service;
  gangs: GangSpec;
  podTemplates: NamedTemplate;
  provisioningRequests: ProvisioningRequest;
  capacityBuffers: CapacityBuffer;
  deviceClasses: DeviceClass;
  deviceClaims: DeviceClaim;
  resourceSlices: ResourceSlice;
}

type ObjectLists = { readonly [K in keyof ClusterObjects]: readonly ClusterObjects[K][] };

export interface Snapshot extends ObjectLists {
  readonly pods: readonly Pod[];
  /** Present after a light read: the only nodes whose pods are all known. */
  readonly nodesRead?: readonly string[];
  /** How long the read took. What it shows may be that much older than the decision. */
  readonly readTook?: number;
  readonly groups: readonly Group[];
  readonly catalog: Catalog;
  /** By group: its newest launch, if that failed. */
  readonly launchFailures: Readonly<Record<string, LaunchFailure>>;
  /** By group: the instance refresh or node group update under way. */
  readonly updates: Readonly<Record<string, GroupUpdate>>;
  /** The instances in warm pools. They are asked for only when a Node belongs to no group. */
  readonly warmInstances: readonly string[];
  readonly inbox: readonly InboxItem[];
  /** What could not be read. With any gap, nothing is removed. */
  readonly gaps: readonly string[];
  /** Why one of the lists that only sleep needs could not be read. */
  readonly sleepGap?: string;
  /** Single objects that could not be understood. The rest are served. */
  readonly problems: readonly string[];
}

export const EMPTY_SNAPSHOT: Snapshot = {
  pods: [],
  nodes: [],
  namespaces: [],
  daemonSets: [],
  limitRanges: [],
  autoscalerStatus: [],
  claims: [],
  volumes: [],
  storageClasses: [],
  attachLimits: [],
  budgets: [],
  workloads: [],
  hpas: [],
  quotas: [],
  createFailures: [],
  sparkApplications: [],
  webhooks: [],
  dnsAutoscalers: [],
  rollouts: [],
  cronJobs: [],
  scaledObjects: [],
  backends: [],
  services: [],
  gangs: [],
  podTemplates: [],
  provisioningRequests: [],
  capacityBuffers: [],
  deviceClasses: [],
  deviceClaims: [],
  resourceSlices: [],
  groups: [],
  catalog: EMPTY_CATALOG,
  launchFailures: {},
  updates: {},
  warmInstances: [],
  inbox: [],
  gaps: [],
  problems: [],
};

export const isFullRead = (snapshot: Snapshot): boolean => snapshot.nodesRead === undefined;

/** The UID of kube-system, which lives as long as the cluster does. */
export const clusterUidOf = (snapshot: Pick<Snapshot, 'namespaces'>): string | undefined =>
  snapshot.namespaces.find((namespace) => namespace.name === 'kube-system')?.uid;
