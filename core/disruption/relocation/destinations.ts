import type { WholePool } from '../../groups/pool.ts';
import type { Compute } from '../../model/resources.ts';
import type { Host, PodClass } from '../../scheduling/host.ts';
import { LabelRange } from '../../scheduling/label-range.ts';
import { type Layout, nodeRoom, suits } from '../../scheduling/layout.ts';
import { resourceScore } from '../../scheduling/score.ts';
import { NO_VOLUMES } from '../../scheduling/volumes.ts';
import { sortBy, upsert } from '../../support/collections.ts';

/** Passing a node that is full is this much cheaper than trying one. */
const PASSED_IN_A_STEP = 16;

interface Place {
  readonly host: Host;
  readonly open: boolean;
}

/** Classes with one spec fit the same hosts, unless volumes or a pool set them apart. */
const keyOf = (podClass: PodClass) => (podClass.volumes === NO_VOLUMES && !podClass.pool ? podClass.spec : podClass);

interface Cursor<T> {
  nodes: readonly T[];
  at: number;
}

/** What the destinations of one consolidation share. */
export interface Search<T> {
  /** The cursors that have moved, each with its class. */
  readonly moved: Map<Cursor<T>, PodClass>;
  /** How many times a host has been tried for a pod. */
  steps: number;
}

/** Forgets the nodes that are full for each class. A failed trial takes its cursors back, so call this after one. */
export function prune<T extends Place>({ moved }: Search<T>): void {
  for (const [cursor, podClass] of moved) {
    cursor.nodes = cursor.nodes.filter((node, i) => i >= cursor.at && node.open && nodeRoom(podClass, node.host) > 0);
    cursor.at = 0;
  }
}

/**
 * Some nodes of one pool, in the order in which pods are moved to them. Nodes only fill up, so for each kind of pod a
 * cursor remembers how far they are full, and a whole consolidation looks at each node about once a kind.
 */
export class Destinations<T extends Place> {
  readonly pool?: WholePool;
  readonly nodes: readonly T[];
  private readonly layout: Layout;
  private readonly labels: LabelRange;
  private readonly cursors = new Map<unknown, Cursor<T>>();
  private readonly suited = new Map<string, readonly T[]>();
  private readonly search: Search<T>;

  constructor(layout: Layout, pool: WholePool | undefined, nodes: readonly T[], search: Search<T>) {
    this.layout = layout;
    this.search = search;
    this.pool = pool;
    this.nodes = nodes;
    this.labels = new LabelRange(nodes.map(({ host }) => host));
  }

  /** The nodes whose labels and taints suit the class. Thousands of workloads share a few dozen answers. */
  suiting(podClass: PodClass): readonly T[] {
    // A node that is closed for a trial may be open again later.
    return upsert(this.suited, podClass.nodeFilterKey, () =>
      this.labels.mayMatch(podClass.spec.nodeSelectors)
        ? this.nodes.filter((node) => !node.open || suits(podClass, node.host))
        : [],
    );
  }

  /** The nodes from `at` on may have room for the class. The one at `at` has. */
  cursorFor(podClass: PodClass): { readonly nodes: readonly T[]; readonly at: number } {
    const cursor = upsert(this.cursors, keyOf(podClass), () => ({
      nodes: this.labels.mayMatch(podClass.volumes.selectors) ? this.suiting(podClass) : [],
      at: 0,
    }));
    const { nodes } = cursor;
    let { at } = cursor;
    for (let node = nodes[at]; node && !(node.open && nodeRoom(podClass, node.host) > 0); node = nodes[at]) at++;
    if (at === cursor.at) return cursor;
    this.search.steps += (at - cursor.at) / PASSED_IN_A_STEP;
    this.layout.adjust(cursor, 'at', at - cursor.at);
    this.search.moved.set(cursor, podClass);
    return cursor;
  }
}

/** With this many nodes to choose from, the choice does not matter. */
const PLENTY = 50;

/**
 * The nodes that have room for the pod, in the scheduler's order, or none if there are plenty. A proof packs tightly,
 * but the scheduler spreads, and may give the last large gap to a smaller pod.
 */
export function favourites<T extends Place & { readonly requested: Compute }>(
  podClass: PodClass,
  pools: readonly Destinations<T>[],
): T[] {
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
