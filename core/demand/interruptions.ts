import type { Demand } from '../model/demand.ts';
import { isExpendable, isLive, isNodeAgent } from '../model/pod.ts';
import type { World } from '../observe/world.ts';

/** The pods of a node that AWS is taking back. Once one is evicted, its pending successor stands in for it. */
export function interruptionDemand({ machines }: World): Demand[] {
  return machines
    .filter(({ notice, pool, phase }) => notice === 'interruption' && pool && phase !== 'terminating')
    .flatMap(({ node, pods }) =>
      pods
        .filter((pod) => isLive(pod) && !isNodeAgent(pod) && !isExpendable(pod))
        .map((pod) => ({ source: `the Spot interruption of ${node.name}`, shape: pod, count: 1 })),
    );
}
