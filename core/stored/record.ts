import { DAY, HOUR } from '../model/duration.ts';
import type { NodeShape } from '../model/node.ts';
import type { Budget, LimitRange } from '../model/objects.ts';
import type { PoolPlan } from '../model/plan.ts';
import type { Pod, PodShape } from '../model/pod.ts';
import type { Labels } from '../model/selector.ts';
import type { InboxItem } from './inbox.ts';

/** What passes saw, for `report` and `tune`. It is stored as JSON: add optional fields, or raise the version. */

export const RECORD_VERSION = 1;
export const KEEP_RECORD_FOR = 30 * DAY;
/** No entry comes this long after the first of its chain, so a reader need look no further back. */
export const CHAIN_LASTS = HOUR;

export interface RecordedType extends NodeShape {
  readonly name: string;
  readonly weight?: number;
  readonly vcpus: number;
  readonly memoryMiB: number;
}

export interface RecordedPool extends Pick<PoolPlan, 'nodeGroup' | 'price' | 'priceSource'> {
  /** The group's own bounds, without the config's. */
  readonly min: number;
  readonly max: number;
  readonly zones: readonly string[];
  readonly spot: boolean;
  /** Only those that set how the pool scales. */
  readonly tags: Labels;
  /** Empty if its next node cannot be told. */
  readonly types: readonly RecordedType[];
}

/** Who is taking a node away. */
export type Remover = 'lowtide' | 'autoscaler' | 'spot';

export interface RecordedNode {
  readonly pool: string;
  readonly zone: string;
  readonly type?: string;
  readonly weight: number;
  readonly name?: string;
  readonly readyAt?: number;
  readonly remover?: Remover;
  /** The pass that wrote this terminated it. */
  readonly terminated?: boolean;
}

/** What pods that are scheduled and drained alike have in common. */
export interface RecordedShape
  extends Pick<PodShape, 'namespace' | 'labels' | 'spec'>,
    Partial<Pick<Pod, 'owner' | 'annotations' | 'localVolumes' | 'alwaysRestarts'>> {
  /** It has claims, which are taken to tie it to its zone. */
  readonly zonal?: boolean;
}

/** A pod's node, when that belongs to no pool. */
export const OUTSIDE = '-';

export interface RecordedPod {
  readonly shape: string;
  /** In Unix seconds, as Kubernetes keeps it. */
  readonly created: number;
  /** An instance id, or `OUTSIDE`. */
  readonly node?: string;
  /** Seconds until it started. */
  readonly waited?: number;
  readonly succeeded?: boolean;
  /** Only if Lowtide might refuse to evict it. */
  readonly name?: string;
}

export type RecordedBudget = Pick<Budget, 'namespace' | 'selector' | 'minAvailable' | 'maxUnavailable'>;

export interface Rows {
  pools: RecordedPool;
  nodes: RecordedNode;
  shapes: RecordedShape;
  pods: RecordedPod;
  daemonSets: RecordedShape;
  budgets: RecordedBudget;
  /** They size the pods of a reservation. */
  limitRanges: Pick<LimitRange, 'namespace' | 'defaultRequest'>;
  inbox: Extract<InboxItem, { kind: 'pause' | 'hold' | 'reservation' }>;
}

export const SECTIONS = ['pools', 'nodes', 'shapes', 'pods', 'daemonSets', 'budgets', 'limitRanges', 'inbox'] as const;

/** The cluster at one moment. */
export type Picture = { readonly [K in keyof Rows]: Map<string, Rows[K]> };

/** Each row that is new or differs, and the bare key of each that is gone. */
export type Changes = { [K in keyof Rows]?: readonly (readonly [key: string, row?: Rows[K]])[] };

/** One pass. Each process writes a chain of its own, so writers need neither the lease nor each other's entries. */
export interface Entry {
  readonly version: typeof RECORD_VERSION;
  readonly at: number;
  readonly cluster: string;
  readonly chain: string;
  /** Its place in the chain. Entry 0 differs from an empty picture, and any other from the one before it. */
  readonly index: number;
  /** The longest time between full passes, when all is well. */
  readonly every: number;
  /** It saw only some of the pods, so it does not say which are gone. */
  readonly light?: boolean;
  /** Its plan was carried out. */
  readonly acted?: boolean;
  /** The cluster has a worker outside the pools. */
  readonly otherWorkers?: boolean;
  readonly changes: Changes;
}

export const emptyPicture = (): Picture => ({
  pools: new Map(),
  nodes: new Map(),
  shapes: new Map(),
  pods: new Map(),
  daemonSets: new Map(),
  budgets: new Map(),
  limitRanges: new Map(),
  inbox: new Map(),
});

export function applyChanges(picture: Picture, changes: Changes): void {
  for (const section of SECTIONS) {
    const rows: Map<string, object> = picture[section];
    for (const [key, row] of changes[section] ?? []) {
      if (row) rows.set(key, row);
      else rows.delete(key);
    }
  }
}
