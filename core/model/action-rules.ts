import type { Action } from './action.ts';
import type { Reason } from './reason.ts';

interface ActionRule {
  /** It hands something back, so it runs during a pause too. */
  readonly duringPause?: true;
  /** Cluster Autoscaler knows nothing of sleep, so standing back for it must not leave workloads stopped. */
  readonly besideAutoscaler?: true;
  /** It would be wrong while the group is being updated: by anyone, or by EKS. */
  readonly clashesWith?: 'any-update' | 'eks-update';
  /** Those of one pool go one after another. */
  readonly inTurn?: true;
  /** If it fails, the group's size or protection is in doubt, and the pass terminates nothing there. */
  readonly guardsGroup?: true;
  /** If it fails again in the same way, it is left to the schedule and not followed up. */
  readonly waitsForSchedule?: true;
}

/** What each type of action may do, in a plan's order: what waiting pods need is first, and what cannot be undone last. */
export const ACTION_RULES: Record<Action['type'], ActionRule> = {
  reopen: { duringPause: true },
  label: {},
  resize: { clashesWith: 'eks-update', inTurn: true, guardsGroup: true, waitsForSchedule: true },
  protect: { guardsGroup: true },
  wake: { duringPause: true, besideAutoscaler: true },
  'set-hpa-minimum': {},
  'suspend-az-rebalance': { clashesWith: 'eks-update', guardsGroup: true },
  'resume-az-rebalance': { clashesWith: 'eks-update' },
  withdraw: { clashesWith: 'any-update', guardsGroup: true },
  unprotect: { duringPause: true },
  'set-status': { waitsForSchedule: true },
  edit: {},
  sleep: {},
  close: { clashesWith: 'any-update' },
  'hand-back': { duringPause: true },
  drain: { clashesWith: 'any-update', waitsForSchedule: true },
  'hand-over': {},
  terminate: { clashesWith: 'any-update', inTurn: true },
  'delete-group': { waitsForSchedule: true },
};

/** Whether the action is carried out although the plan is withheld for this reason. */
export function isAllowed({ type }: Action, withheld: Reason | undefined): boolean {
  const { duringPause = false, besideAutoscaler = false } = ACTION_RULES[type];
  if (withheld?.code === 'Paused') return duringPause;
  return withheld?.code === 'ClusterAutoscalerActive' ? besideAutoscaler : !withheld;
}
