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
export interface Party<T extends Pods> {
  /** How many of each. */
  readonly members: ReadonlyMap<T, number>;
  /** A ReadWriteOnce claim that ties them. Without one, only pod affinity does. */
  readonly claim?: string;
}

/** One pod, in a union-find forest. */
interface Guest<T> {
  readonly of: T;
  leader?: Guest<T>;
  claim?: string;
}

function rootOf<T>(guest: Guest<T>): Guest<T> {
  let root = guest;
  while (root.leader) root = root.leader;
  if (root !== guest) guest.leader = root;
  return root;
}

function join<T>(guest: Guest<T>, other: Guest<T> | undefined): void {
  const [from, to] = [rootOf(guest), other && rootOf(other)];
  if (to && from !== to) from.leader = to;
}

/** Groups the items by each of their keys. */
function byEach<T, K>(items: readonly T[], keysOf: (item: T) => Iterable<K>): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) for (const key of keysOf(item)) upsert(groups, key, () => []).push(item);
  return groups;
}

/**
 * Finds the parties among pods that are not in the layout. Pods that follow others are shared out among those, so three
 * caches and six clients make three parties. Pods that follow only each other make one.
 */
export function partiesAmong<T extends Pods>(
  all: readonly T[],
  countOf: (pods: T) => number,
  layout: Layout,
  ties: (claim: SharedClaim) => boolean = () => true,
): Party<T>[] {
  if (!all.some(({ podClass }) => podClass.volumes.shared.length || podClass.spec.affinity.length)) return [];
  const guests = new Map<T, Guest<T>[]>();
  const guestsOf = (of: T): Guest<T>[] => upsert(guests, of, () => Array.from({ length: countOf(of) }, () => ({ of })));

  const claimsOf = ({ podClass }: T) => podClass.volumes.shared.filter(ties).map(({ claim }) => claim);
  for (const [claim, users] of byEach(all, claimsOf)) {
    const sharing = users.flatMap(guestsOf);
    for (const guest of sharing.length > 1 ? sharing : []) {
      guest.claim = claim;
      join(guest, sharing[0]);
    }
  }

  const wantedBy = ({ podClass }: T): DomainCounter[] => {
    const terms = podClass.spec.affinity.length ? layout.rulesOf(podClass).affinity : [];
    return terms.map(({ counter }) => counter).filter(({ topologyKey }) => topologyKey === HOSTNAME);
  };
  for (const [counter, followers] of byEach(all, (pods) => new Set(wantedBy(pods)))) {
    const selected = all.filter(({ podClass }) => counter.selects(podClass));
    const leaders = selected.filter((pods) => !followers.includes(pods)).flatMap(guestsOf);
    // Once one of a set that wants each other runs, the rest have no choice of host.
    const targets = leaders.length || !counter.isEmpty ? leaders : selected.flatMap(guestsOf).slice(0, 1);
    for (const [i, guest] of followers.flatMap(guestsOf).entries()) join(guest, targets[i % targets.length]);
  }

  const sets = [...groupBy([...guests.values()].flat(), rootOf).values()].filter((set) => set.length > 1);
  return sets.map((set) => {
    const members = new Map<T, number>();
    for (const { of } of set) tally(members, of, 1);
    return { members, claim: set.find(({ claim }) => claim)?.claim };
  });
}

/** Puts the whole party on the host through `place`, which returns how many it placed, or else changes nothing. */
export function placeParty<T extends Pods>(
  { members }: Party<T>,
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
