import type { Pod, PodTemplate } from './pod.ts';
import type { Resources } from './resources.ts';

/** What batch schedulers and teams ask for besides pods. */

interface Named {
  readonly namespace: string;
  readonly name: string;
}

/** A PodGroup of Volcano or coscheduling: none of its pods starts until so many can. */
export interface GangSpec extends Named {
  readonly minMember: number;
}

export interface NamedTemplate extends Named {
  readonly template: PodTemplate;
}

export interface Condition {
  readonly type: string;
  readonly status: string;
  readonly reason?: string;
  readonly message?: string;
  readonly lastTransitionTime?: string;
}

export interface WithConditions extends Named {
  readonly resourceVersion?: string;
  readonly conditions: readonly Condition[];
}

export interface ProvisioningRequest extends WithConditions {
  readonly createdAt: number;
  readonly className: string;
  readonly podSets: readonly { readonly template: string; readonly count: number }[];
  readonly validFor?: number;
}

export interface CapacityBuffer extends WithConditions {
  readonly template?: string;
  readonly scalable?: { readonly kind: string; readonly name: string };
  readonly replicas?: number;
  readonly percentage?: number;
  readonly limits?: Resources;
  readonly strategy?: string;
  /** What its status says. */
  readonly reported?: number;
}

export const CONSUMES_REQUEST = 'autoscaling.x-k8s.io/consume-provisioning-request';
export const GANG_ANNOTATIONS = ['scheduling.k8s.io/group-name', 'scheduling.volcano.sh/group-name'];
const GANG_LABELS = ['scheduling.x-k8s.io/pod-group', 'pod-group.scheduling.sigs.k8s.io'];

/** The name of the pod's PodGroup. */
export const gangNameOf = ({ annotations, labels }: Pick<Pod, 'annotations' | 'labels'>): string | undefined =>
  GANG_ANNOTATIONS.map((key) => annotations[key]).find(Boolean) ?? GANG_LABELS.map((key) => labels[key]).find(Boolean);

export const requestConsumedBy = ({ annotations }: Pod): string | undefined =>
  annotations[CONSUMES_REQUEST] ?? annotations['cluster-autoscaler.kubernetes.io/consume-provisioning-request'];

/** Since when the condition has been true. */
export function trueSince({ conditions }: WithConditions, type: string): number | undefined {
  const found = conditions.find((it) => it.type === type && it.status === 'True');
  return found && (Date.parse(found.lastTransitionTime ?? '') || 0);
}

export const isOpenRequest = (request: ProvisioningRequest): boolean =>
  ['Failed', 'BookingExpired', 'CapacityRevoked'].every((type) => trueSince(request, type) === undefined);
