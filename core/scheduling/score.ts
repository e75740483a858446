import type { PodSpec } from '../model/pod.ts';
import type { Compute } from '../model/resources.ts';
import type { Host } from './host.ts';

/**
 * kube-scheduler's default resource scores, LeastAllocated and BalancedAllocation, which spread pods over nodes. It
 * takes the shares of a node that would be requested with the pod added.
 */
export const resourceScore = (cpu: number, memory: number): number =>
  1 - (cpu + memory) / 2 + (1 - Math.abs(cpu - memory) / 2);

/** The score of a host for one more such pod. */
export function scoreOn({ pods, allocatable }: Host, { requests }: PodSpec): number {
  const share = (name: keyof Compute) => {
    let requested = requests[name] ?? 0;
    for (const [{ spec }, count] of pods) requested += (spec.requests[name] ?? 0) * count;
    return requested / (allocatable[name] || 1);
  };
  return resourceScore(share('cpu'), share('memory'));
}
