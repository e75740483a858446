import type { WholePool } from '../../groups/pool.ts';
import { isFiller, type Pod, type PodSpec } from '../../model/pod.ts';
import type { Host, PodClass } from '../../scheduling/host.ts';
import { sortBy } from '../../support/collections.ts';

/** Like pods that need a place if their host goes. */
export interface Displaced {
  readonly podClass: PodClass;
  readonly count: number;
  /** One of them, if they are running pods. */
  readonly pod?: Pod;
  /** Who wants the room, if they are not. */
  readonly source?: string;
  /** If they are pending: the nodes that were there by this time have failed to take them. */
  readonly refusedBefore?: number;
  /** Jobs are not moved. They stand for their successors. */
  readonly jobs?: boolean;
  /** The pool in which their room must be. */
  readonly within?: WholePool;
}

/** Running pods that a drain evicts. */
export const isMoved = ({ pod, jobs }: Displaced): boolean => pod !== undefined && !jobs;

/** Fillers are evicted whether or not they have a place, and the successor of a pod that is handed over has its own. */
const needsNoPlace = (pod: Pod) => isFiller(pod) || pod.handover !== undefined;

export const isDropped = ({ pod, jobs }: Displaced): boolean => pod !== undefined && !jobs && needsNoPlace(pod);

/** The share of the node that such a pod takes, by the resource that it needs most of. */
function sizeOn({ allocatable }: Host, { requests }: PodSpec): number {
  let size = 1 / (allocatable.pods ?? 1);
  for (const resource in requests) {
    const amount = requests[resource] ?? 0;
    if (amount > 0) size = Math.max(size, amount / (allocatable[resource] ?? amount));
  }
  return size;
}

/** The largest first. A pod that follows others goes after them. */
export const inOrderOfProof = (all: readonly Displaced[], host: Host): Displaced[] =>
  sortBy(all, ({ podClass: { spec } }) => [spec.affinity.length > 0, -sizeOn(host, spec)]);

/** The largest of the pods that need a place. */
export function largestOf(pods: readonly Pod[], host: Host): Pod | undefined {
  let found: Pod | undefined;
  let most = 0;
  for (const pod of pods) {
    const size = sizeOn(host, pod.spec);
    if (size <= most || needsNoPlace(pod)) continue;
    found = pod;
    most = size;
  }
  return found;
}
