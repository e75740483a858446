import type { ListOptions } from '../../infra/adapters/kubernetes/api.ts';
import type { Kind, Raw } from '../../infra/adapters/kubernetes/schema/index.ts';
import type { Cause } from '../contract.ts';

/** What to watch. Only a short mark is kept of each object, and a change of mark is what can wake a pass. */
export interface Watch<K extends Kind> {
  readonly kind: K;
  readonly options: ListOptions;
  markOf(object: Raw<K>): string;
  /** `before` is undefined for an object that is new to us. */
  causeOf(before: string | undefined, after: string): Cause | undefined;
  /** Whether what is there at the start counts as news. */
  readonly wakesOnStart?: boolean;
  /** Roles from an earlier release refuse it, which is like a missing CRD and no cause for an alarm. */
  readonly isOptional?: boolean;
  /** The namespaces whose pods are to be watched for this object's sake. */
  awaits?(object: Raw<K>): readonly string[];
}

const pods: Watch<'Pod'> = {
  kind: 'Pod',
  // A pod leaves this watch when it is bound, so running pods cost nothing.
  options: { fields: { 'spec.nodeName': '' } },
  markOf: ({ status }) =>
    status?.conditions?.find((it) => it.type === 'PodScheduled' && it.status === 'False')?.reason ?? '',
  causeOf: (_, after) => (after === 'Unschedulable' ? 'pod-unschedulable' : undefined),
  wakesOnStart: true,
};

/** Taints and annotations are not in the mark, so Lowtide's own writes wake nothing. */
const nodes: Watch<'Node'> = {
  kind: 'Node',
  options: {},
  markOf: ({ status }) => status?.conditions?.find(({ type }) => type === 'Ready')?.status ?? '',
  causeOf(before, after) {
    if (after === 'True') return 'node-joined';
    return before === 'True' ? 'node-failed' : undefined;
  },
  awaits({ metadata }) {
    const list = /"awaits":\[([^\]]*)\]/.exec(metadata.annotations?.['lowtide/closure'] ?? '')?.[1];
    return list?.match(/[a-z0-9-]+/g) ?? [];
  },
};

/** Running pods are many, so they are watched only in a namespace where a drain waits for a successor. */
export const successorsIn = (namespace: string): Watch<'Pod'> => ({
  kind: 'Pod',
  options: { namespace },
  markOf: ({ metadata, spec, status }) =>
    !metadata.deletionTimestamp && spec.restartPolicy !== 'Never'
      ? (status?.conditions?.find(({ type }) => type === 'Ready')?.status ?? '')
      : '',
  causeOf: (_, after) => (after === 'True' ? 'pod-ready' : undefined),
});

const hpas: Watch<'HorizontalPodAutoscaler'> = {
  kind: 'HorizontalPodAutoscaler',
  options: {},
  markOf({ metadata, spec: { minReplicas, ...rest }, status }) {
    // A minimum that equals the floor in our annotation is our own write.
    const floor = /"floor":(\d+)/.exec(metadata.annotations?.['lowtide/floor'] ?? '')?.[1];
    return JSON.stringify([
      status?.desiredReplicas ?? 0,
      Number(floor) === minReplicas ? 'ours' : minReplicas,
      JSON.stringify(rest),
    ]);
  },
  causeOf(before, after) {
    const [wanted, minimum, rest] = JSON.parse(after);
    const [wantedBefore, minimumBefore, restBefore] = JSON.parse(before ?? '[]');
    const changed = wanted > wantedBefore || rest !== restBefore || (minimum !== minimumBefore && minimum !== 'ours');
    return changed ? 'hpa-changed' : undefined;
  },
};

const sparkApplications: Watch<'SparkApplication'> = {
  kind: 'SparkApplication',
  options: {},
  markOf: ({ status }) => status?.applicationState?.state ?? '',
  causeOf: (_, after) => (['', 'NEW', 'SUBMITTED', 'PENDING_RERUN'].includes(after) ? 'spark-submitted' : undefined),
};

/** `configMap` is `namespace/name`. Watching it by name needs no right to any other. */
export function configWatch(configMap: string): Watch<'ConfigMap'> {
  const [namespace, name = ''] = configMap.split('/');
  return {
    kind: 'ConfigMap',
    options: { namespace, fields: { 'metadata.name': name } },
    markOf: ({ metadata }) => metadata.resourceVersion ?? '',
    causeOf: () => 'config-changed',
  };
}

/** Their status is Lowtide's own to write, so only the spec is in the mark. */
const capacityWatches = (['ProvisioningRequest', 'CapacityBuffer'] as const).map(
  (kind): Watch<typeof kind> => ({
    kind,
    options: {},
    markOf: ({ spec }) => JSON.stringify(spec),
    causeOf: () => 'capacity-requested',
    isOptional: true,
  }),
);

export const WATCHES = [pods, nodes, hpas, sparkApplications, ...capacityWatches] as readonly Watch<Kind>[];
