import { sumBy } from 'es-toolkit';
import { isNodeAgent } from '../model/pod.ts';
import type { Machine } from '../observe/world.ts';
import { largest, own } from '../support/collections.ts';

/** The largest share that is requested of any of the resources, as Cluster Autoscaler counts it. */
export function utilization(machine: Machine, resources: readonly string[], ignoreDaemonSets = false): number {
  return largest(resources, (name) => {
    const requested = own(machine.requested, name) ?? sumBy(machine.pods, (pod) => pod.spec.requests[name] ?? 0);
    const agents = ignoreDaemonSets
      ? sumBy(machine.pods.filter(isNodeAgent), (pod) => pod.spec.requests[name] ?? 0)
      : 0;
    return (requested - agents) / Math.max(1, (machine.node.allocatable[name] ?? 0) - agents);
  });
}
