import { podOf } from '../../infra/simulator/world/objects.ts';

const metadata = (name) => ({ name, namespace: 'default' });
const NVIDIA = 'gpu.nvidia.com';

export const ATOMIC = 'best-effort-atomic-scale-up.autoscaling.x-k8s.io';
export const CHECK = 'check-capacity.autoscaling.x-k8s.io';

export const podGroup = (name, minMember) => ({ metadata: metadata(name), spec: { minMember } });

/** Pod options for a member of a Volcano PodGroup. */
export const memberOf = (name, options = {}) => ({ annotations: { 'scheduling.k8s.io/group-name': name }, ...options });

export const podTemplate = (name, options) => ({
  metadata: metadata(name),
  template: { spec: podOf(name, options).spec },
});

/** It is for the PodTemplate of its own name. */
export const request = (name, count, provisioningClassName = ATOMIC, creationTimestamp = undefined) => ({
  metadata: { ...metadata(name), creationTimestamp },
  spec: { provisioningClassName, podSets: [{ count, podTemplateRef: { name } }] },
});

export const consuming = (name, options = {}) => ({
  annotations: { 'autoscaling.x-k8s.io/consume-provisioning-request': name },
  ...options,
});

export const buffer = (name, spec) => ({ metadata: metadata(name), spec: { podTemplateRef: { name }, ...spec } });

export const trueConditions = ({ status }) =>
  (status?.conditions ?? []).filter((it) => it.status === 'True').map(({ type }) => type);

export const gpuClass = () => ({
  metadata: { name: NVIDIA },
  spec: { selectors: [{ cel: { expression: `device.driver == '${NVIDIA}'` } }] },
});

export const gpuSlice = (nodeName, count, memory = '16Gi') => ({
  metadata: { name: `${nodeName}-gpus` },
  spec: {
    driver: NVIDIA,
    nodeName,
    pool: { name: nodeName, generation: 1, resourceSliceCount: 1 },
    devices: Array.from({ length: count }, (_, i) => ({
      name: `gpu-${i}`,
      attributes: { type: { string: 'gpu' }, index: { int: i } },
      capacity: { memory: { value: memory } },
    })),
  },
});

export function claimTemplate(name, { count = 1, memory = undefined, ...devices } = {}) {
  const expression = `device.capacity['${NVIDIA}'].memory.compareTo(quantity('${memory}')) >= 0`;
  const exactly = { deviceClassName: NVIDIA, count, selectors: memory && [{ cel: { expression } }] };
  return {
    metadata: metadata(name),
    spec: { spec: { devices: { requests: [{ name: 'gpu', exactly }], ...devices } } },
  };
}

export const claiming = (name, options = {}) => ({
  resourceClaims: [{ name: 'gpu', resourceClaimTemplateName: name }],
  ...options,
});
