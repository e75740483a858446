import type { Listing } from '../../../core/ports.ts';
import type { ClusterObjects } from '../../../core/snapshot.ts';
import { messageOf, RefusedError } from '../../../core/support/errors.ts';
import { collect, hasStatus, type KubeApi, type ListOptions } from './api.ts';
import { toCapacityBuffer, toGang, toNamedTemplate, toProvisioningRequest } from './convert/batch.ts';
import type { Compile } from './convert/devices.ts';
import { loadCel, toClaimTemplate, toDeviceClaim, toDeviceClass, toResourceSlice } from './convert/devices.ts';
import { toHpa } from './convert/hpa.ts';
import { toNode } from './convert/node.ts';
import * as objects from './convert/objects.ts';
import { toApiBackends, toCronJob, toScaledObject, toService, toWebhookBackends } from './convert/sleepers.ts';
import { toSparkApplication } from './convert/spark.ts';
import * as storage from './convert/storage.ts';
import type { Kind, Raw } from './schema/index.ts';

export const AUTOSCALER_STATUS = 'cluster-autoscaler-status';
export const AUTOSCALER_PRIORITIES = 'cluster-autoscaler-priority-expander';
/** The names that kops, the Kubernetes add-on and the docs give the DNS autoscaler's ConfigMap. */
export const DNS_AUTOSCALERS = ['coredns-autoscaler', 'kube-dns-autoscaler', 'dns-autoscaler'];

type Lister<T> = (api: KubeApi, namespace?: string) => Promise<Listing<T>>;

function all<K extends Kind, T>(kind: K, convert: (raw: Raw<K>) => T | T[], options: ListOptions = {}): Lister<T> {
  return async (api, namespace) => {
    const problems: string[] = [];
    const converted = await collect(api, kind, { ...options, namespace }, (raw) => {
      try {
        return convert(raw);
      } catch (error) {
        const { namespace, name } = raw.metadata;
        problems.push(`${kind} ${namespace ? `${namespace}/` : ''}${name}: ${messageOf(error)}`);
        return undefined;
      }
    });
    return { items: converted.flat() as T[], problems };
  };
}

function both<T>(...listers: Lister<T>[]): Lister<T> {
  return async (api, namespace) => {
    const listings = await Promise.all(listers.map((list) => list(api, namespace)));
    return { items: listings.flatMap(({ items }) => items), problems: listings.flatMap(({ problems }) => problems) };
  };
}

/** By name, so that RBAC need not let Lowtide read any other ConfigMap. */
function configMaps<T>(names: readonly string[], convert: (raw: Raw<'ConfigMap'>) => T): Lister<T> {
  return async (api) => {
    const found = await Promise.all(names.map((name) => api.get('ConfigMap', { namespace: 'kube-system', name })));
    return { items: found.flatMap((raw) => (raw ? [convert(raw)] : [])), problems: [] };
  };
}

/** Roles from an earlier release may not list these, and nodes must still be removed. */
const ifAllowed =
  <T>(list: Lister<T>): Lister<T> =>
  (api, namespace) =>
    list(api, namespace).catch((error) =>
      hasStatus(error, 403) ? { items: [], problems: [] } : Promise.reject(error),
    );

function withCel<K extends Kind, T>(kind: K, converter: (compile: Compile) => (raw: Raw<K>) => T): Lister<T> {
  return async (api) => {
    const found = await collect(api, kind, {}, (raw) => raw);
    return { items: found.length ? found.map(converter(await loadCel())) : [], problems: [] };
  };
}

/** Where each of the snapshot's lists comes from. */
export const LISTERS: { [K in keyof ClusterObjects]: Lister<ClusterObjects[K]> } = {
  nodes: all('Node', toNode),
  namespaces: all('Namespace', objects.toNamespace),
  daemonSets: all('DaemonSet', objects.toDaemonSet),
  limitRanges: all('LimitRange', objects.toLimitRange),
  autoscalerStatus: configMaps([AUTOSCALER_STATUS], objects.toAutoscalerStatus),
  claims: all('PersistentVolumeClaim', storage.toClaim),
  volumes: (api) => all('PersistentVolume', storage.volumeReader())(api),
  storageClasses: all('StorageClass', storage.toStorageClass),
  attachLimits: all('CSINode', storage.toAttachLimits),
  budgets: all('PodDisruptionBudget', objects.toBudget),
  workloads: both(
    all('Deployment', objects.toWorkload('Deployment')),
    all('StatefulSet', objects.toWorkload('StatefulSet')),
  ),
  hpas: all('HorizontalPodAutoscaler', toHpa),
  quotas: all('ResourceQuota', objects.toQuota),
  createFailures: all('Event', objects.toCreateFailure, { fields: { reason: 'FailedCreate' } }),
  sparkApplications: all('SparkApplication', toSparkApplication),
  webhooks: both(
    all('ValidatingWebhookConfiguration', objects.toWebhooks),
    all('MutatingWebhookConfiguration', objects.toWebhooks),
  ),
  dnsAutoscalers: configMaps(DNS_AUTOSCALERS, objects.toConfigMap),
  rollouts: (api) =>
    all(
      'Rollout',
      objects.toWorkload('Rollout'),
    )(api).catch((error) => {
      throw hasStatus(error, 403) ? new RefusedError(messageOf(error)) : error;
    }),
  cronJobs: all('CronJob', toCronJob),
  scaledObjects: all('ScaledObject', toScaledObject),
  backends: both(
    all('ValidatingWebhookConfiguration', toWebhookBackends),
    all('MutatingWebhookConfiguration', toWebhookBackends),
    all('APIService', toApiBackends),
  ),
  services: all('Service', toService),
  gangs: both(ifAllowed(all('PodGroup', toGang)), ifAllowed(all('CoschedulingPodGroup', toGang))),
  podTemplates: all('PodTemplate', toNamedTemplate),
  provisioningRequests: ifAllowed(all('ProvisioningRequest', toProvisioningRequest)),
  capacityBuffers: ifAllowed(all('CapacityBuffer', toCapacityBuffer)),
  deviceClasses: ifAllowed(withCel('DeviceClass', toDeviceClass)),
  deviceClaims: both(withCel('ResourceClaim', toDeviceClaim), withCel('ResourceClaimTemplate', toClaimTemplate)),
  resourceSlices: all('ResourceSlice', toResourceSlice),
};
