import * as z from 'zod';
import { BATCH_SCHEMAS } from './batch.ts';
import {
  conditions,
  labelSelector,
  listOf,
  number,
  object,
  operator,
  part,
  quantities,
  quantity,
  signedQuantity,
  stringMap,
  strings,
  text,
  time,
} from './common.ts';
import { placement, pod, podTemplate } from './pod.ts';
import { claim, volume } from './storage.ts';

const workload = object({
  spec: part({
    replicas: number,
    minReadySeconds: number,
    selector: labelSelector,
    template: podTemplate,
    workloadRef: part({ name: text }),
    volumeClaimTemplates: listOf({ metadata: part({ name: text }) }),
    persistentVolumeClaimRetentionPolicy: part({ whenScaled: text }),
    strategy: part({ type: text, rollingUpdate: part({ maxSurge: z.union([z.number(), z.string()]).optional() }) }),
  }),
  status: part({ conditions, updateRevision: text }),
});

const webhooks = object({
  webhooks: listOf({
    name: z.string(),
    failurePolicy: text,
    clientConfig: part({ service: part({ name: text, namespace: text }) }),
    rules: listOf({ operations: strings, apiGroups: strings, resources: strings }),
    namespaceSelector: labelSelector,
    objectSelector: labelSelector,
  }),
});

const metricValue = part({
  type: text,
  averageUtilization: number,
  averageValue: signedQuantity.optional(),
  value: signedQuantity.optional(),
});
const metricSource = part({
  name: text,
  container: text,
  metric: part({ name: text }),
  target: metricValue,
  current: metricValue,
});
const metrics = listOf({
  type: z.string(),
  resource: metricSource,
  containerResource: metricSource,
  pods: metricSource,
  object: metricSource,
  external: metricSource,
});

const sparkPod = part({
  ...placement,
  instances: number,
  cores: number,
  coreRequest: quantity.optional(),
  memory: text,
  memoryOverhead: z.union([z.string(), z.number()]).optional(),
  labels: stringMap,
  gpu: part({ name: z.string(), quantity: z.number() }),
  sidecars: listOf({ name: text, resources: part({ requests: quantities, limits: quantities }) }),
  template: podTemplate,
});

const intOrPercent = z.union([z.number(), z.string()]).optional();

export const SCHEMAS = {
  Pod: pod,
  Node: object({
    spec: part({
      providerID: text,
      unschedulable: z.boolean().optional(),
      taints: listOf({ key: z.string(), value: text, effect: z.string(), timeAdded: time }),
    }),
    status: part({
      allocatable: quantities,
      capacity: quantities,
      conditions,
      volumesAttached: listOf({ name: text }),
    }),
  }),
  Namespace: object({}),
  DaemonSet: workload,
  Deployment: workload,
  StatefulSet: workload,
  Rollout: workload,
  CronJob: object({
    spec: part({
      schedule: text,
      timeZone: text,
      suspend: z.boolean().optional(),
      jobTemplate: part({ spec: part({ template: podTemplate }) }),
    }),
  }),
  ScaledObject: object({ spec: part({ scaleTargetRef: part({ kind: text, name: text }), minReplicaCount: number }) }),
  Service: object({ spec: part({ selector: stringMap }) }),
  APIService: object({ spec: part({ service: part({ name: text, namespace: text }) }) }),
  LimitRange: object({
    spec: part({
      limits: listOf({
        type: z.string(),
        min: quantities,
        max: quantities,
        default: quantities,
        defaultRequest: quantities,
      }),
    }),
  }),
  ResourceQuota: object({
    spec: part({
      hard: quantities,
      scopes: strings,
      scopeSelector: part({ matchExpressions: listOf({ scopeName: z.string(), operator, values: strings }) }),
    }),
    status: part({ used: quantities }),
  }),
  ConfigMap: object({ data: stringMap }),
  PodDisruptionBudget: object({
    spec: part({
      selector: labelSelector,
      minAvailable: intOrPercent,
      maxUnavailable: intOrPercent,
      unhealthyPodEvictionPolicy: text,
    }),
    status: part({ disruptionsAllowed: number, currentHealthy: number, desiredHealthy: number, expectedPods: number }),
  }),
  PersistentVolumeClaim: claim,
  PersistentVolume: volume,
  StorageClass: object({
    provisioner: text,
    volumeBindingMode: text,
    allowedTopologies: listOf({ matchLabelExpressions: listOf({ key: z.string(), values: z.array(z.string()) }) }),
  }),
  CSINode: object({ spec: part({ drivers: listOf({ name: z.string(), allocatable: part({ count: number }) }) }) }),
  HorizontalPodAutoscaler: object({
    spec: z.object({
      scaleTargetRef: z.object({ kind: z.string(), name: z.string() }),
      minReplicas: number,
      maxReplicas: z.number(),
      metrics,
      targetCPUUtilizationPercentage: number,
      behavior: part({ scaleUp: part({ selectPolicy: text, tolerance: quantity.optional() }) }),
    }),
    status: part({
      currentReplicas: number,
      desiredReplicas: number,
      currentMetrics: metrics,
      currentCPUUtilizationPercentage: number,
      conditions,
    }),
  }),
  Event: object({
    reason: text,
    message: text,
    lastTimestamp: time,
    count: number,
    involvedObject: part({ kind: text, name: text }),
  }),
  SparkApplication: object({
    spec: part({
      type: text,
      suspend: z.boolean().optional(),
      memoryOverheadFactor: z.union([z.string(), z.number()]).optional(),
      nodeSelector: stringMap,
      sparkConf: stringMap,
      dynamicAllocation: part({
        enabled: z.boolean().optional(),
        initialExecutors: number,
        minExecutors: number,
        maxExecutors: number,
      }),
      driver: sparkPod,
      executor: sparkPod,
    }),
    status: part({
      applicationState: part({ state: text }),
      lastSubmissionAttemptTime: time,
      executorState: stringMap,
    }),
  }),
  ValidatingWebhookConfiguration: webhooks,
  MutatingWebhookConfiguration: webhooks,
  ...BATCH_SCHEMAS,
};

export type Kind = keyof typeof SCHEMAS;
export type Raw<K extends Kind = Kind> = z.infer<(typeof SCHEMAS)[K]>;
