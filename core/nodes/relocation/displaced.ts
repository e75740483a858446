import { isFiller, type Pod } from '../../model/pod.ts';
import type { PodClass } from '../../placement/scheduling/host.ts';
import type { Pool } from '../../pools/pool.ts';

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
  readonly within?: Pool;
}

/** Running pods that a drain evicts. */
export const isMoved = ({ pod, jobs }: Displaced): boolean => pod !== undefined && !jobs;

/** Fillers are evicted whether or not they have a place, and the successor of a pod that is handed over has its own. */
export const isDropped = ({ pod, jobs }: Displaced): boolean =>
  pod !== undefined && !jobs && (isFiller(pod) || pod.handover !== undefined);
