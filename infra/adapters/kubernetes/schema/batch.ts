import { z } from 'zod';
import { conditions, listOf, number, object, part, quantities, quantity, stringMap, text } from './common.ts';
import { podTemplate } from './pod.ts';

const selectors = listOf({ cel: part({ expression: z.string() }) });
/** Of these only the presence matters. */
const present = z.array(z.object({})).optional();
const flag = z.boolean().optional();

const claimSpec = part({
  devices: part({
    requests: listOf({
      exactly: part({
        deviceClassName: z.string(),
        selectors,
        allocationMode: text,
        count: number,
        adminAccess: flag,
        capacity: part({}),
      }),
    }),
    constraints: present,
  }),
});

const podGroup = object({ spec: part({ minMember: number }) });

export const BATCH_SCHEMAS = {
  PodGroup: podGroup,
  /** Its kind is PodGroup too, in another API group. */
  CoschedulingPodGroup: podGroup,
  PodTemplate: object({ template: podTemplate }),
  ProvisioningRequest: object({
    spec: part({
      provisioningClassName: text,
      parameters: stringMap,
      podSets: listOf({ podTemplateRef: z.object({ name: z.string() }), count: z.int().min(1) }),
    }),
    status: part({ conditions }),
  }),
  CapacityBuffer: object({
    spec: part({
      podTemplateRef: part({ name: z.string() }),
      scalableRef: part({ kind: z.string(), name: z.string() }),
      replicas: number,
      percentage: number,
      limits: quantities,
      provisioningStrategy: text,
    }),
    status: part({ conditions, replicas: number }),
  }),
  DeviceClass: object({ spec: part({ selectors }) }),
  ResourceClaim: object({
    spec: claimSpec,
    status: part({
      allocation: part({
        devices: part({ results: listOf({ driver: z.string(), pool: z.string(), adminAccess: flag }) }),
      }),
    }),
  }),
  ResourceClaimTemplate: object({ spec: part({ spec: claimSpec }) }),
  ResourceSlice: object({
    spec: z.object({
      driver: z.string(),
      nodeName: text,
      pool: z.object({ name: z.string(), generation: number, resourceSliceCount: number }),
      devices: listOf({
        attributes: z.record(z.string(), z.object({ string: text, int: number, bool: flag, version: text })).optional(),
        capacity: z.record(z.string(), z.object({ value: quantity })).optional(),
        consumesCounters: present,
        taints: present,
        allowMultipleAllocations: flag,
      }),
    }),
  }),
};
