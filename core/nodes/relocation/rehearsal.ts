import type { Compute } from '../../model/resources.ts';
import type { Host, PodClass } from '../../scheduling/host.ts';
import { nodeRoom } from '../../scheduling/layout.ts';
import { resourceScore } from '../../scheduling/score.ts';
import { sortBy } from '../../support/collections.ts';
import type { Destinations } from './destinations.ts';

/**
 * A proof packs tightly, but the scheduler spreads. Where room is short, it may give the last large gap to a smaller
 * pod, so that the node is reopened and its pods have restarted for nothing. A rehearsal chooses as the scheduler would.
 */

/** With this many nodes to choose from, the choice does not matter. */
const PLENTY = 50;

interface Place {
  readonly host: Host;
  readonly open: boolean;
  readonly requested: Compute;
}

/** The nodes that have room for the pod, in the scheduler's order. None if there are plenty. */
export function favourites<T extends Place>(podClass: PodClass, pools: readonly Destinations<T>[]): T[] {
  const roomy: T[] = [];
  for (const inPool of pools) {
    const { nodes, at } = inPool.cursorFor(podClass);
    for (let i = at; i < nodes.length; i++) {
      const node = nodes[i] as T;
      if (node.open && nodeRoom(podClass, node.host) > 0 && roomy.push(node) === PLENTY) return [];
    }
  }
  const share = ({ host, requested }: T, name: keyof Compute) =>
    (requested[name] + (podClass.spec.requests[name] ?? 0)) / (host.allocatable[name] || 1);
  return sortBy(roomy, (node) => [-resourceScore(share(node, 'cpu'), share(node, 'memory'))]);
}
