import type { Budget } from '../../../model/objects.ts';
import { type Pod, qualifiedName } from '../../../model/pod.ts';
import { type Reason, type ReasonCode, reason } from '../../../model/reason.ts';

export type Verdict =
  { readonly kind: 'exempt' | 'ending' | 'movable' } | { readonly kind: 'waited' | 'pinned'; readonly reason: Reason };

export const EXEMPT: Verdict = { kind: 'exempt' };
export const ENDING: Verdict = { kind: 'ending' };
export const MOVABLE: Verdict = { kind: 'movable' };

export interface RuleContext {
  readonly systemNamespaces: readonly string[];
  readonly evictLocalStorage: boolean;
  budgetsOf(pod: Pod): readonly Budget[];
  /** The size of the pod's StatefulSet. */
  replicasOf(pod: Pod): number;
  /** Why the node must stay for the data on its disks, if it must. */
  localVolumeOn(node: string): Reason | undefined;
}

/** Gives a verdict, or leaves the pod to the next rule. */
export type DrainRule = (pod: Pod, context: RuleContext) => Verdict | undefined;

export const pinned = (code: ReasonCode, pod: Pod, why: string): Verdict => ({
  kind: 'pinned',
  reason: reason(code, `Pod ${qualifiedName(pod)} ${why}`),
});
