import type { Pod } from '../../../core/model/pod.ts';
import type { Listing, ListQuery, PodQuery } from '../../../core/ports.ts';
import type { ClusterObjects } from '../../../core/snapshot.ts';
import { sortBy } from '../../../core/support/collections.ts';
import { KubernetesCluster } from '../../adapters/kubernetes/cluster.ts';
import type { SimulatedCluster } from '../world/cluster.ts';
import { cachedNode } from '../world/pod-cache.ts';
import type { World } from '../world/world.ts';

/** So that the core's answers about the items last. */
function frozen<T>(listing: Listing<T>): Listing<T> {
  Object.freeze(listing.items);
  return listing;
}

/** The deployed adapter, which here converts only what has changed since it last read it. */
export class CachedCluster extends KubernetesCluster {
  private readonly objects: SimulatedCluster;
  private readonly listings = new Map<keyof ClusterObjects, { version: number; listing: Promise<unknown> }>();

  constructor({ cluster, clock }: World) {
    super(cluster, clock);
    this.objects = cluster;
  }

  override list<K extends keyof ClusterObjects>(kind: K, query?: ListQuery): Promise<Listing<ClusterObjects[K]>> {
    if (query?.namespace !== undefined) return super.list(kind, query);
    const { objects } = this;
    const version = kind === 'nodes' ? objects.versionOf('Node') : objects.versionBesides('Pod', 'Node');
    let known = this.listings.get(kind);
    if (known?.version !== version) {
      known = { version, listing: kind === 'nodes' ? this.nodes() : super.list(kind).then(frozen) };
      this.listings.set(kind, known);
    }
    return known.listing as Promise<Listing<ClusterObjects[K]>>;
  }

  override async pods(query: PodQuery = {}) {
    if (query.selector || query.namespace !== undefined) return super.pods(query);
    const items = query.node === undefined ? this.objects.pods.inOrder() : this.podsOn(query.node);
    // Only the adapter words what is wrong with a pod.
    return items.some(({ spec }) => spec.unmodelled) ? super.pods(query) : { items, problems: [] };
  }

  override async node(name: string) {
    const raw = this.objects.find('Node', { name });
    return raw && cachedNode(raw);
  }

  private podsOn(node: string): Pod[] {
    return sortBy(this.objects.pods.on(node).pods, ([key]) => [key]).map(([, pod]) => pod);
  }

  private async nodes() {
    try {
      return { items: this.objects.nodes.inOrder(), problems: [] };
    } catch {
      return super.list('nodes');
    }
  }
}
