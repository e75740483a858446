import type {
  Edit,
  EventSubject,
  NodeRef,
  PodRef,
  SetHpaMinimum,
  SetStatus,
  SleepWorkload,
  WakeWorkload,
} from './model/action.ts';
import type { Catalog, InstanceImage } from './model/catalog.ts';
import type { Closure } from './model/closure.ts';
import type { Group, GroupUpdate, LaunchFailure } from './model/group.ts';
import type { Node } from './model/node.ts';
import type { Handover, Pod } from './model/pod.ts';
import type { Reason } from './model/reason.ts';
import type { Labels, Selector } from './model/selector.ts';
import type { ClusterObjects } from './snapshot.ts';
import type { InboxItem } from './stored/inbox.ts';
import type { State } from './stored/state.ts';

export interface Listing<T> {
  readonly items: T[];
  /** Objects that could not be understood. */
  readonly problems: string[];
}

export interface PodQuery {
  /** The empty string selects pods that have no node. */
  readonly node?: string;
  readonly namespace?: string;
  readonly selector?: Selector;
  /** A slightly old answer will do. Older API servers go through every pod in etcd to give a current one. */
  readonly cached?: boolean;
}

export interface ListQuery {
  /** It throws early if it hangs, so that the caller has time to go on without it. */
  readonly optional?: boolean;
  readonly namespace?: string;
}

/** A list is whole or it throws. */
export interface Cluster {
  list<K extends keyof ClusterObjects>(kind: K, options?: ListQuery): Promise<Listing<ClusterObjects[K]>>;
  pods(query?: PodQuery): Promise<Listing<Pod>>;
  node(name: string): Promise<Node | undefined>;
  /** Writes Lowtide's taint, annotation and load balancer label, or without a closure removes them. */
  setClosure(node: NodeRef, closure: Closure | undefined): Promise<void>;
  labelNode(node: NodeRef, labels: Labels): Promise<void>;
  setNodeReason(node: NodeRef, reason: Reason | undefined): Promise<void>;
  /** False if a budget refused. A pod that is gone counts as evicted. */
  evict(pod: PodRef): Promise<boolean>;
  /** Takes a pod out of its ReplicaSet, or puts it back. The label and the mark change in one write. */
  setHandover(pod: PodRef, handover: Handover, begin: boolean): Promise<void>;
  deletePod(pod: PodRef): Promise<void>;
  /** A repeat raises the count of the Event that is there. */
  recordEvent(object: EventSubject, reason: Reason, isWarning?: boolean): Promise<void>;
  configMap(ref: { namespace: string; name: string }): Promise<Labels | undefined>;
  /** Creates it if it is missing. */
  putConfigMap(ref: { namespace: string; name: string }, data: Labels): Promise<void>;
  /** False if the object has changed since it was read. */
  setHpaMinimum(change: SetHpaMinimum): Promise<boolean>;
  setStatus(change: SetStatus): Promise<boolean>;
  edit(change: Edit): Promise<boolean>;
  setSleep(change: SleepWorkload | WakeWorkload): Promise<boolean>;
}

/** The groups that meet any of these. */
export interface GroupQuery {
  readonly names: readonly string[];
  /** Those with the discovery tag. */
  readonly discovery: boolean;
  /** Those tagged for this cluster. */
  readonly cluster?: string;
}

/** What to read of EC2 for a pool that chooses its types. */
export interface RangeQuery {
  readonly pool: string;
  readonly source: Group;
  readonly patterns: readonly string[];
  readonly spot: boolean;
  /** As in `LaunchOption`. */
  readonly template: string;
}

/** A write that may have arrived is never repeated, because the pass must look again first. */
export interface Cloud {
  groups(query: GroupQuery): Promise<Group[]>;
  /** Reads what may have changed, and takes the rest from `known`. */
  catalog(groups: readonly Group[], known: Catalog, now: number, ranges?: readonly RangeQuery[]): Promise<Catalog>;
  /** The on-demand prices of those of the types that are listed for a region or Local Zone. */
  listPrices(location: string, types: readonly string[]): Promise<Record<string, number>>;
  /** The AMI that a `LaunchTemplate.id` would launch today, with its SSM parameter resolved. */
  resolveImage(template: string): Promise<string>;
  /** By id. An instance that EC2 does not list is left out. */
  instanceImages(instances: readonly string[]): Promise<Record<string, InstanceImage>>;
  lastLaunchFailure(group: string): Promise<LaunchFailure | undefined>;
  /** The ids of the instances in the group's warm pool. */
  warmInstances(group: string): Promise<string[]>;
  updateUnderWay(group: Group): Promise<GroupUpdate | undefined>;
  setDesiredCapacity(group: string, desired: number): Promise<void>;
  /** Creates an absent group, with its first launches. */
  createGroup(group: Group, desired: number): Promise<void>;
  /** Never by force, so AWS refuses while it has an instance. */
  deleteGroup(group: string): Promise<void>;
  terminate(instance: string, decrement: boolean): Promise<void>;
  setProtection(group: string, instances: readonly string[], protect: boolean): Promise<void>;
  setAzRebalance(group: string, suspended: boolean): Promise<void>;
}

export type Outcome = 'intended' | 'done' | 'skipped' | 'failed' | 'observed';

export interface Decision {
  /** Unique, and sorts by time. */
  readonly id: string;
  readonly at: number;
  readonly type: string;
  readonly subject: string;
  readonly pool?: string;
  readonly node?: string;
  /** The pods or the workload that it acts on, each as `namespace/name`. */
  readonly objects?: readonly string[];
  readonly reason: Reason;
  readonly outcome: Outcome;
  readonly detail?: string;
}

export interface Wake {
  /** Only pending pods or nodes changed, so a light read will do. */
  readonly light: boolean;
}

export interface Lease {
  /** The state as it was when the lease was taken. */
  readonly state: State;
  /** What callers asked for that the last holder did not get to. */
  readonly inherited?: Wake;
  /** Throws `LeaseLostError` if someone else has taken over. */
  save(state: State): Promise<void>;
  /** Gives the lease up, unless a caller asked for another pass meanwhile: then returns that request and keeps it. */
  release(): Promise<Wake | undefined>;
  /** Gives it up whatever was asked, and leaves the request to the next holder. */
  abandon(): Promise<void>;
}

export interface Store {
  /** Takes the lease until `until`. If it is held, asks the holder to run again and returns undefined. */
  acquire(owner: string, now: number, until: number, wake: Wake): Promise<Lease | undefined>;
  readState(): Promise<State>;
  record(decisions: readonly Decision[]): Promise<void>;
  /** Newest first. */
  history(query: { since: number; limit: number; pool?: string }): Promise<Decision[]>;
  /** Expired items may be among them. */
  inbox(): Promise<InboxItem[]>;
  /** With `keepCurrent`, an unexpired item of the same kind and id stays, and the answer is false. */
  post(item: InboxItem, options?: { keepCurrent: boolean }): Promise<boolean>;
  retract(item: Pick<InboxItem, 'kind' | 'id'>): Promise<void>;
}

export interface Clock {
  now(): number;
  sleep(milliseconds: number): Promise<void>;
}

export interface Ports {
  readonly cluster: Cluster;
  readonly cloud: Cloud;
  readonly store: Store;
  readonly clock: Clock;
}
