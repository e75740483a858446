import { HOSTNAME } from '../model/names.ts';
import { groupBy, tally, upsert } from '../support/collections.ts';
import type { DomainCounter } from './domain-counter.ts';
import type { Host, PodClass, SharedClaim } from './host.ts';
import { type Layout, nodeRoom } from './layout.ts';

/** Pods that need a place, of one class. */
interface Pods {
  readonly podClass: PodClass;
}

/** Pods that must be on one host. Placed one by one, the first would take a host that cannot hold the rest. */
export interface PodGroup<T extends Pods> {
  /** How many of each. */
  readonly members: ReadonlyMap<T, number>;
  /** A ReadWriteOnce claim that ties them. Without one, only pod affinity does. */
  readonly claim?: string;
}

/** One pod, in a union-find forest. */
interface Vertex<T> {
  readonly of: T;
  leader?: Vertex<T>;
  claim?: string;
}

function rootOf<T>(vertex: Vertex<T>): Vertex<T> {
  let root = vertex;
  while (root.leader) root = root.leader;
  if (root !== vertex) vertex.leader = root;
  return root;
}

function join<T>(vertex: Vertex<T>, other: Vertex<T> | undefined): void {
  const [from, to] = [rootOf(vertex), other && rootOf(other)];
  if (to && from !== to) from.leader = to;
}

/** Groups the items by each of their keys. */
function byEach<T, K>(items: readonly T[], keysOf: (item: T) => Iterable<K>): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) for (const key of keysOf(item)) upsert(groups, key, () => []).push(item);
  return groups;
}

/**
 * Finds the pod groups among pods that are not in the layout. Pods that follow others are shared out among those, so three
 * caches and six clients make three pod groups. Pods that follow only each other make one.
 */
export function podGroupsAmong<T extends Pods>(
  all: readonly T[],
  countOf: (pods: T) => number,
  layout: Layout,
  ties: (claim: SharedClaim) => boolean = () => true,
): PodGroup<T>[] {
  if (!all.some(({ podClass }) => podClass.volumes.shared.length || podClass.spec.affinity.length)) return [];
  const vertices = new Map<T, Vertex<T>[]>();
  const verticesOf = (of: T): Vertex<T>[] =>
    upsert(vertices, of, () => Array.from({ length: countOf(of) }, () => ({ of })));

  const claimsOf = ({ podClass }: T) => podClass.volumes.shared.filter(ties).map(({ claim }) => claim);
  for (const [claim, users] of byEach(all, claimsOf)) {
    const sharing = users.flatMap(verticesOf);
    for (const vertex of sharing.length > 1 ? sharing : []) {
      vertex.claim = claim;
      join(vertex, sharing[0]);
    }
  }

  const wantedBy = ({ podClass }: T): DomainCounter[] => {
    const terms = podClass.spec.affinity.length ? layout.rulesOf(podClass).affinity : [];
    return terms.map(({ counter }) => counter).filter(({ topologyKey }) => topologyKey === HOSTNAME);
  };
  for (const [counter, followers] of byEach(all, (pods) => new Set(wantedBy(pods)))) {
    const selected = all.filter(({ podClass }) => counter.selects(podClass));
    const leaders = selected.filter((pods) => !followers.includes(pods)).flatMap(verticesOf);
    // Once one of a set that wants each other runs, the rest have no choice of host.
    const targets = leaders.length || !counter.isEmpty ? leaders : selected.flatMap(verticesOf).slice(0, 1);
    for (const [i, vertex] of followers.flatMap(verticesOf).entries()) join(vertex, targets[i % targets.length]);
  }

  const sets = [...groupBy([...vertices.values()].flat(), rootOf).values()].filter((set) => set.length > 1);
  return sets.map((set) => {
    const members = new Map<T, number>();
    for (const { of } of set) tally(members, of, 1);
    return { members, claim: set.find(({ claim }) => claim)?.claim };
  });
}

/** Puts the whole pod group on the host through `provision`, which returns how many it placed, or else changes nothing. */
export function placePodGroup<T extends Pods>(
  { members }: PodGroup<T>,
  host: Host,
  layout: Layout,
  place: (pods: T, count: number) => number = ({ podClass }, count) => layout.place(host, podClass, count),
): boolean {
  for (const [{ podClass }, count] of members) if (nodeRoom(podClass, host) < count) return false;
  return layout.trial(() => {
    const left = new Map(members);
    // A follower fits only after its leader, so go round while that helps.
    for (let moved = true; moved && left.size > 0; ) {
      moved = false;
      for (const [pods, count] of [...left]) {
        const placed = place(pods, count);
        tally(left, pods, -placed);
        moved ||= placed > 0;
      }
    }
    return left.size === 0;
  });
}
