import type { Condition } from './batch.ts';
import type { Closure } from './closure.ts';
import { groupLabel } from './family-names.ts';
import type { Editable, OriginalValues, SavedFloor } from './objects.ts';
import type { Handover } from './pod.ts';
import { qualifiedName } from './pod.ts';
import type { Reason } from './reason.ts';
import type { Labels } from './selector.ts';
import type { Sleeper, SleepMark } from './sleeper.ts';

/** Every change that Lowtide can make, as data. Each is safe to repeat. */

export interface PodRef {
  readonly namespace: string;
  readonly name: string;
  readonly uid: string;
}

export interface NodeRef {
  readonly node: string;
  readonly uid: string;
}

interface OnPool {
  readonly pool: string;
}

export interface Resize extends OnPool {
  readonly type: 'resize';
  readonly from: number;
  readonly to: number;
}

/** Takes back launches that never came, after protecting the running instances. */
export interface Withdraw extends OnPool {
  readonly type: 'withdraw';
  readonly from: number;
  readonly to: number;
  readonly protect: readonly string[];
}

/** Protects the instances that the launch under way could push out. */
export interface Protect extends OnPool {
  readonly type: 'protect';
  readonly desired: number;
  /** Or these, which run builds, from any launch that AWS may start. */
  readonly instances?: readonly string[];
}

export interface Unprotect extends OnPool {
  readonly type: 'unprotect';
  readonly instances: readonly string[];
}

export interface SwitchAzRebalance extends OnPool {
  readonly type: 'suspend-az-rebalance' | 'resume-az-rebalance';
}

/** Of a family, once it has been empty for a while. */
export interface DeleteGroup extends OnPool {
  readonly type: 'delete-group';
}

/** Gives a family's node the labels that its shared launch template cannot. */
export interface LabelNode extends NodeRef, OnPool {
  readonly type: 'label';
  readonly labels: Labels;
}

export interface Close extends NodeRef, Partial<OnPool> {
  readonly type: 'close';
  readonly closure: Closure;
}

export interface Reopen extends NodeRef, Partial<OnPool> {
  readonly type: 'reopen';
}

export interface Drain extends NodeRef, OnPool {
  readonly type: 'drain';
  readonly closure: Closure;
  readonly pods: readonly PodRef[];
}

/** Has a pod's ReplicaSet start a successor while the pod runs on, or undoes that. */
export interface HandOver extends Partial<OnPool> {
  readonly type: 'hand-over' | 'hand-back';
  readonly pod: PodRef;
  readonly node: string;
  readonly handover: Handover;
  /** Its ReplicaSet has been deleted or retired meanwhile, so there is nothing to hand it back to. */
  readonly orphaned?: boolean;
}

export interface Terminate extends OnPool, Partial<NodeRef> {
  readonly type: 'terminate';
  readonly instance: string;
  readonly weight: number;
  /** False has the group launch a replacement. */
  readonly decrement: boolean;
  /** The desired capacity must not go below this. */
  readonly floor: number;
  /** What must still be true of the node when it is read for the last time. */
  readonly expect: 'drained' | 'unready' | 'unregistered';
}

export interface SetHpaMinimum {
  readonly type: 'set-hpa-minimum';
  readonly namespace: string;
  readonly name: string;
  readonly resourceVersion?: string;
  readonly from: number;
  readonly to: number;
  /** Absent when the HPA goes back to its owner. */
  readonly saved?: SavedFloor;
}

export interface Edit {
  readonly type: 'edit';
  readonly kind: Editable['kind'];
  readonly namespace: string;
  readonly name: string;
  readonly resourceVersion?: string;
  readonly values: Labels | OriginalValues;
  /** Absent when the object goes back to its owner. */
  readonly original?: OriginalValues;
}

interface OnSleeper extends Pick<Sleeper, 'kind' | 'namespace' | 'name' | 'resourceVersion'> {
  /** The one whose pods this stops or starts, which for a ScaledObject is its target. The state copies its mark. */
  readonly workload?: string;
  readonly workloadUid?: string;
}

export interface SleepWorkload extends OnSleeper {
  readonly type: 'sleep';
  /** Its last sleep was reverted. */
  readonly again?: boolean;
  readonly mark: SleepMark;
}

export interface WakeWorkload extends OnSleeper {
  readonly type: 'wake';

  /** Absent if someone has started it already. */
  readonly restore?: { readonly replicas?: number; readonly pausedAt?: number };
  /** Present if it is to sleep again later in the night, or is not awake until its pods are back. */
  readonly mark?: SleepMark;
}

export interface SetStatus {
  readonly type: 'set-status';
  readonly kind: 'ProvisioningRequest' | 'CapacityBuffer';
  readonly namespace: string;
  readonly name: string;
  readonly resourceVersion?: string;
  readonly status: { readonly conditions: readonly Condition[]; readonly replicas?: number };
}

export type Change =
  | SetStatus
  | Resize
  | Withdraw
  | Protect
  | Unprotect
  | SwitchAzRebalance
  | DeleteGroup
  | LabelNode
  | Close
  | Reopen
  | Drain
  | HandOver
  | Terminate
  | SetHpaMinimum
  | Edit
  | SleepWorkload
  | WakeWorkload;

export type Action = Change & { readonly reason: Reason };

/** It has its group launch, by raising the desired capacity or by leaving it as it is. */
export const mayLaunch = (action: Change): action is Resize | Terminate =>
  action.type === 'resize' || (action.type === 'terminate' && !action.decrement);

/** The action as plans and the log show it. Their types are a contract, in which protecting for a launch is a resize. */
export const published = (action: Action): Action =>
  action.type === 'protect' && !action.instances
    ? { type: 'resize', pool: action.pool, from: action.desired, to: action.desired, reason: action.reason }
    : action;

export interface EventSubject {
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
  readonly uid?: string;
}

/** A node's annotation or an Event, for `kubectl describe`. It changes nothing else, so it is not a decision. */
export type Note = { readonly reason: Reason } & (
  | ({ readonly type: 'node' } & NodeRef)
  | { readonly type: 'event'; readonly object: EventSubject; readonly isWarning?: boolean }
);

/** What the action changes, in a few words. */
export function summarize(action: Change): string {
  switch (action.type) {
    case 'resize':
    case 'withdraw':
      return `${groupLabel(action.pool)} ${action.from} → ${action.to}`;
    case 'protect':
    case 'unprotect':
    case 'suspend-az-rebalance':
    case 'resume-az-rebalance':
    case 'delete-group':
      return groupLabel(action.pool);
    case 'label':
    case 'close':
    case 'reopen':
    case 'drain':
      return action.node;
    case 'hand-over':
    case 'hand-back':
      return qualifiedName(action.pod);
    case 'terminate':
      return action.node ? `${action.node} (${action.instance})` : action.instance;
    case 'set-hpa-minimum':
      return `${action.namespace}/${action.name} ${action.from} → ${action.to}`;
    case 'set-status':
    case 'edit':
    case 'sleep':
    case 'wake':
      return `${action.kind} ${action.namespace}/${action.name}`;
  }
}
