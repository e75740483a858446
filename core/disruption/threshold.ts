import type { Reason } from '../model/reason.ts';
import { reason } from '../model/reason.ts';
import { isAccelerator } from '../model/resources.ts';
import type { Candidate } from './candidates.ts';
import { utilization } from './utilization.ts';

/** Lowtide has no threshold of its own, but keeps one that a group's tags set for Cluster Autoscaler. */
export function aboveThreshold(candidate: Candidate): Reason | undefined {
  const { threshold, gpuThreshold, ignoreDaemonSets } = candidate.pool.settings;
  if ((threshold ?? gpuThreshold) === undefined || candidate.movable.length + candidate.waited.length === 0) {
    return undefined;
  }
  const { allocatable } = candidate.node;
  const gpus = Object.keys(allocatable).filter((name) => isAccelerator(name) && allocatable[name]);
  const limit = gpus.length ? gpuThreshold : threshold;
  const used = utilization(candidate.machine, gpus.length ? gpus : ['cpu', 'memory'], ignoreDaemonSets);
  if (limit === undefined || used < limit) return undefined;
  const tag = `scaledown${gpus.length ? 'gpu' : ''}utilizationthreshold`;
  return reason('AboveThreshold', `Its requests are at or above the group's ${tag} tag of ${limit}.`);
}
