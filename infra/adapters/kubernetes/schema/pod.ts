import * as z from 'zod';
import {
  conditions,
  labelSelector,
  listOf,
  nodeSelector,
  number,
  object,
  part,
  quantities,
  stringMap,
  strings,
  text,
  time,
} from './common.ts';

const resources = part({ requests: quantities, limits: quantities });

const containers = listOf({
  name: text,
  image: text,
  command: strings,
  args: strings,
  env: listOf({ name: z.string(), value: text }),
  resources,
  restartPolicy: text,
  ports: listOf({ containerPort: number, hostPort: number, hostIP: text, protocol: text }),
  readinessProbe: part({}),
  startupProbe: part({}),
});

const affinityTerm = z.object({
  topologyKey: z.string(),
  labelSelector,
  namespaces: strings,
  namespaceSelector: labelSelector,
  matchLabelKeys: strings,
  mismatchLabelKeys: strings,
});
const required = { requiredDuringSchedulingIgnoredDuringExecution: z.array(affinityTerm).optional() };

export const placement = {
  nodeSelector: stringMap,
  tolerations: listOf({ key: text, operator: text, value: text, effect: text }),
  affinity: part({
    nodeAffinity: part({ requiredDuringSchedulingIgnoredDuringExecution: nodeSelector }),
    podAffinity: part(required),
    podAntiAffinity: part({
      ...required,
      preferredDuringSchedulingIgnoredDuringExecution: listOf({ podAffinityTerm: affinityTerm.optional() }),
    }),
  }),
};

export const podSpec = z.object({
  ...placement,
  containers,
  initContainers: containers,
  resources,
  overhead: quantities,
  nodeName: text,
  priority: number,
  priorityClassName: text,
  preemptionPolicy: text,
  schedulerName: text,
  restartPolicy: text,
  hostNetwork: z.boolean().optional(),
  terminationGracePeriodSeconds: number,
  schedulingGates: listOf({ name: text }),
  resourceClaims: listOf({ name: text, resourceClaimName: text, resourceClaimTemplateName: text }),
  topologySpreadConstraints: listOf({
    topologyKey: z.string(),
    maxSkew: z.number(),
    whenUnsatisfiable: text,
    labelSelector,
    matchLabelKeys: strings,
    minDomains: number,
    nodeAffinityPolicy: text,
    nodeTaintsPolicy: text,
  }),
  volumes: listOf({
    name: z.string(),
    emptyDir: part({ medium: text }),
    hostPath: part({}),
    persistentVolumeClaim: part({ claimName: z.string() }),
    ephemeral: part({}),
    awsElasticBlockStore: part({}),
  }),
});

const containerStatuses = listOf({ name: text, resources, allocatedResources: quantities });

export const pod = object({
  spec: podSpec,
  status: part({
    phase: text,
    startTime: time,
    nominatedNodeName: text,
    conditions,
    containerStatuses,
    initContainerStatuses: containerStatuses,
  }),
});

export const podTemplate = part({
  metadata: part({ labels: stringMap, annotations: stringMap }),
  spec: podSpec.optional(),
});

export type RawAffinityTerm = z.infer<typeof affinityTerm>;
export type RawPodSpec = z.infer<typeof podSpec>;
export type RawPodTemplate = z.infer<typeof podTemplate>;
export type RawContainer = NonNullable<z.infer<typeof containers>>[number];
