/**
 * kube-scheduler's default resource scores, LeastAllocated and BalancedAllocation, which spread pods over nodes. It
 * takes the shares of a node that would be requested with the pod added.
 */
export const resourceScore = (cpu: number, memory: number): number =>
  1 - (cpu + memory) / 2 + (1 - Math.abs(cpu - memory) / 2);
