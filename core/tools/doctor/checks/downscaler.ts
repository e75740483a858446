import { objectKey, qualifiedName } from '../../../model/pod.ts';
import type { Labels } from '../../../model/selector.ts';
import { namespacesByName, sleepSchedulesOf } from '../../../observe/nights.ts';
import { listOf } from '../../../support/text.ts';
import type { Check } from '../examination.ts';
import { kubectl } from '../fixes.ts';

const ACTS_ON = /^downscaler\/(uptime|downtime|upscale-period|downscale-period|force-downtime|original-replicas)$/;

const isDownscaled = (annotations: Labels = {}) => Object.keys(annotations).some((key) => ACTS_ON.test(key));

export const downscalerRunning: Check = ({ snapshot: { workloads, namespaces }, config }) => {
  const namespaceOf = namespacesByName(namespaces);
  const shared = workloads.filter(({ namespace: name, annotations }) => {
    const namespace = namespaceOf(name);
    const downscaled = isDownscaled(annotations) || isDownscaled(namespace.annotations);
    return downscaled && sleepSchedulesOf(namespace, config).length > 0;
  });
  return workloads
    .filter(({ name, replicas }) => shared.length && replicas > 0 && name.includes('downscaler'))
    .map((downscaler) => ({
      code: 'DownscalerRunning',
      object: objectKey(downscaler),
      consequence: `It also scales ${listOf(shared.map(qualifiedName))}. Whichever wakes a workload first, the other takes that for its owner's doing.`,
      advice: 'While the workloads are awake, stop it',
      fix: `${kubectl('scale', downscaler)} --replicas 0`,
    }));
};
