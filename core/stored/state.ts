import type { Catalog } from '../model/catalog.ts';
import type { Closure } from '../model/closure.ts';
import type { PodOutcome, PoolPlan } from '../model/plan.ts';
import type { Reason } from '../model/reason.ts';
import type { Resources } from '../model/resources.ts';
import { own } from '../support/collections.ts';
import type { Attempt } from './attempt.ts';
import type { LearnedShape } from './learned-shape.ts';
import type { Replacement, VainSearch } from './replacement.ts';
import type { SleepMemory } from './sleep.ts';
import type { Unjoined } from './unjoined.ts';
import type { WaitMemory } from './waits.ts';
import type { Written } from './written.ts';

/** All that one pass tells the next. It is stored as JSON: add optional fields, or raise the version and migrate. */

const STATE_VERSION = 1;

export type BackoffCause =
  'capacity' | 'quota' | 'addresses' | 'template' | 'refused' | 'timeout' | 'no-join' | 'unknown';

export interface Backoff {
  cause: BackoffCause;
  message: string;
  failedAt: number;
  until: number;
  /** Failures in a row. */
  failures: number;
}

export interface PoolMemory {
  firstSeenAt?: number;
  /** Since when its group has been gone, or no longer managed. */
  unmanagedSince?: number;
  /** What the static pods of one of its nodes request. */
  staticPods?: Resources;
  grewAt?: number;
  shrankAt?: number;
  /** The last size written, because reads may lag behind it. */
  resize?: Readonly<{ to: number; at: number; confirmed: boolean }>;
  /** The desired capacity to expect, if nobody else changes it. */
  expected?: number;
  /** Since when the group has had fewer instances than it should. */
  shortSince?: number;
  backoff?: Backoff;
  /** When an update of its group was last seen. */
  updatingAt?: number;
  /** How long its nodes have lately taken from launch to ready. */
  bootTime?: number;
  /** Instances that Lowtide protected from scale-in, and must release. */
  protection?: { instances: string[]; since: number };
  /** Instances that Lowtide protects for as long as they run a build. */
  shielded?: string[];
  /** When an instance that never joined was last replaced. Cleared when one joins. */
  replacedAt?: number;
  suspendedAzRebalance?: boolean;
  /** When the role last refused to undo one of those two. */
  handBackRefusedAt?: number;
  /** By `launch template id/instance type`. */
  learned?: Record<string, LearnedShape>;
}

export interface NodeMemory {
  /** It is not closed again before this. */
  restUntil?: number;
  rests?: number;
  /** The fewest pods that its drain has got down to, and when. */
  progress?: { remaining: number; at: number };
  emptySince?: number;
  reopenedAt?: number;
  /** Under `cheaper`: what its pods request, and since when. */
  load?: { cpu: number; memory: number; since: number };
  /** How often its replacement was given up, and when it may be tried again. */
  replacement?: { tries: number; after: number };
}

export interface Rollout {
  revision: string;
  /** The replica count before the rollout. */
  baseline: number;
  startedAt?: number;
}

/** The last plan in brief, so that `status` needs only the table. */
export interface Summary {
  cluster: string;
  withheld?: Reason;
  pools: readonly PoolPlan[];
  pods: Partial<Record<PodOutcome, number>>;
  warnings: readonly Reason[];
}

export interface GangMemory {
  launchedAt: number;
  /** The groups that were asked. */
  pools: string[];
  failures: number;
  /** Set once that launch has failed part-way: nothing is launched for it before this. */
  restUntil?: number;
}

export interface PoolTotals {
  launches: number;
  /** By cause. */
  backoffs: Record<string, number>;
  /** Nodes that were terminated, by reason code. */
  disruptions: Record<string, number>;
}

export interface State {
  version: typeof STATE_VERSION;
  clusterUid?: string;
  lastPassAt?: number;
  lastFullReadAt?: number;
  /** How long the last full pass took to read and decide, if that was worryingly long. */
  slowPass?: number;
  pools: Record<string, PoolMemory>;
  nodes: Record<string, NodeMemory>;
  /** By pool. */
  unjoined?: Record<string, Unjoined>;
  written?: Written;
  /** An instance of one of the cluster's groups has been a Node here, so the connection leads to the right cluster. */
  recognized?: boolean;
  /** Instances that have been Nodes. */
  joined: string[];
  /** Instances that have not, with when each was first seen. */
  booting: Record<string, number>;
  /** Instances that are back from a warm pool, with when each was first seen again. */
  returning?: Record<string, number>;
  /** Instances that were, or were about to be, told to terminate, and whether a read has shown it. */
  terminating: Record<string, { at: number; decrement: boolean; left?: boolean }>;
  attempts: Record<string, Attempt>;
  replacements?: Replacement[];
  searchedInVain?: VainSearch;

  /** The node at which the search for removals ran out of effort, and goes on. */
  proveFrom?: string;
  /** By reservation or Spark driver: fingerprints of the pods that have used it up. */
  consumed: Record<string, string[]>;
  /** By HPA: when its floor was last written. Many writes mean that someone keeps lowering it. */
  floorReverts: Record<string, number[]>;
  rollouts: Record<string, Rollout>;
  sleep?: SleepMemory;
  /** By pool that has a `waitTarget`. */
  waits?: Record<string, WaitMemory>;
  /** By pod UID: the reason that its Event gave. */
  notified: Record<string, string>;
  /** What the last full read saw and a light one cannot. */
  rivalGroups?: string[];
  wideAntiAffinity?: boolean;
  hasDevices?: boolean;
  hasRequests?: boolean;
  /** By gang or ProvisioningRequest that nodes were launched for. */
  gangs?: Record<string, GangMemory>;
  /** By kind: when a write of such an object's status was last refused. */
  statusDeniedAt?: Record<string, number>;
  /** Fingerprints of the decisions that were logged and not carried out. */
  observed?: string[];
  /** By fingerprint: the log entries of actions that came to nothing, which a repeat overwrites. */
  fruitless?: Record<string, { id: string; since: number }>;
  summary?: Summary;
  /** The config that the last pass ran with, as written, so that a later release fills in its own defaults. */
  configText?: string;
  catalog?: Catalog;
  /** Under `configMap`: the last good text, a fingerprint of the deployed config that it is within, and what is wrong now. */
  policy?: { grants: string; text?: string; fault?: string };
  /** By pool: counts since the table was made, for metrics. */
  totals?: Record<string, PoolTotals>;
  /** When the status ConfigMap was last refused. */
  statusRefusedAt?: number;
}

export const initialState = (): State => ({
  version: STATE_VERSION,
  pools: {},
  nodes: {},
  joined: [],
  booting: {},
  terminating: {},
  attempts: {},
  consumed: {},
  floorReverts: {},
  rollouts: {},
  notified: {},
});

/** A copy for a pass to write into. It may add, replace and delete the entries of these records, but alter none. */
export function copyState(state: State): State {
  const { pools, nodes, terminating, floorReverts, notified, sleep } = state;
  return {
    ...state,
    pools: { ...pools },
    nodes: { ...nodes },
    terminating: { ...terminating },
    floorReverts: { ...floorReverts },
    notified: { ...notified },
    sleep: sleep && structuredClone(sleep),
  };
}

/** Replaces the entry for `key` with a copy to write into, or creates it. */
export function memoryOf<T extends PoolMemory | NodeMemory>(memories: Record<string, T>, key: string): T {
  const memory = { ...own(memories, key) } as T;
  memories[key] = memory;
  return memory;
}

/** Since when a closed node has had no pods and still had volumes. An earlier closure's time does not count. */
export const detachingSince = (closure: Closure, memory: NodeMemory | undefined): number | undefined =>
  (memory?.emptySince ?? 0) >= closure.since ? memory?.emptySince : undefined;
