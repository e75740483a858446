import type { PodSpec } from '../model/pod.ts';
import type { Resources } from '../model/resources.ts';
import { shareOf } from '../model/resources.ts';

/**
 * Sort keys for a node's pods. The scheduler places their successors in the order of the evictions, so those with the
 * least choice go first: the choosy, and then the large. A pod that follows others goes after them.
 */
export function evictionOrder(spec: PodSpec, allocatable: Resources): (boolean | number)[] {
  const isChoosy = spec.antiAffinity.length + spec.nodeSelectors.length + spec.hostPorts.length > 0;
  return [spec.affinity.length > 0, !isChoosy, -shareOf(spec.requests, allocatable)];
}
