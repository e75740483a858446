import { sumBy } from 'es-toolkit';
import { admittedContainers } from '../model/admission.ts';
import { MINUTE, parseDuration } from '../model/duration.ts';
import { STARTUP_PERIOD_ANNOTATION } from '../model/names.ts';
import type { Hpa, HpaMetric, Workload } from '../model/objects.ts';
import { isLive, type Pod, qualifiedName } from '../model/pod.ts';
import { type Reason, reason } from '../model/reason.ts';
import { SelectorIndex } from '../model/selector-index.ts';
import type { Snapshot } from '../snapshot.ts';
import { upsert } from '../support/collections.ts';
import { messageOf } from '../support/errors.ts';

/** The HPA controller's own `cpu-initialization-period`. */
export const DEFAULT_STARTUP_PERIOD = 5 * MINUTE;

/** An HPA may also scale kinds that sleep knows nothing of. */
export type Scaled = Pick<
  Workload,
  'namespace' | 'name' | 'annotations' | 'replicas' | 'selector' | 'template' | 'revision' | 'createFailure'
> & { readonly kind: string };

/** An HPA with the workload that it scales. */
export interface HpaTarget {
  readonly hpa: Hpa;
  readonly workload: Scaled;
  /** The live ones, pending or not. */
  readonly pods: Pod[];
  /** Set if the workload opted in with the annotation. */
  readonly startupPeriod?: number;
}

function startupPeriodOf(hpa: Hpa, workload: Workload, warnings: Reason[]): number | undefined {
  const text = hpa.annotations[STARTUP_PERIOD_ANNOTATION] ?? workload.annotations[STARTUP_PERIOD_ANNOTATION];
  try {
    return text === undefined ? undefined : parseDuration(text);
  } catch (error) {
    const message = `${STARTUP_PERIOD_ANNOTATION} of ${qualifiedName(hpa)} is ignored: ${messageOf(error)}.`;
    warnings.push(reason('Unreadable', message));
    return undefined;
  }
}

export function hpaTargets(snapshot: Snapshot): { targets: HpaTarget[]; warnings: Reason[] } {
  const warnings: Reason[] = [];
  const workloads = new Map(snapshot.workloads.map((it) => [`${it.kind}/${qualifiedName(it)}`, it]));
  const targets = snapshot.hpas.flatMap((hpa): HpaTarget[] => {
    const workload = workloads.get(`${hpa.target.kind}/${hpa.namespace}/${hpa.target.name}`);
    return workload ? [{ hpa, workload, pods: [], startupPeriod: startupPeriodOf(hpa, workload, warnings) }] : [];
  });
  const indexes = new Map<string, SelectorIndex<HpaTarget>>();
  for (const target of targets) {
    upsert(indexes, target.hpa.namespace, () => new SelectorIndex()).add(target.workload.selector, target);
  }
  // Replicas come in a row and share their labels object.
  let last: Pod | undefined;
  let selecting: readonly HpaTarget[] = [];
  for (const pod of targets.length ? snapshot.pods : []) {
    if (pod.labels !== last?.labels || pod.namespace !== last.namespace)
      selecting = indexes.get(pod.namespace)?.matching(pod.labels) ?? [];
    last = pod;
    if (isLive(pod)) for (const target of selecting) target.pods.push(pod);
  }
  return { targets, warnings };
}

/** What a Utilization metric is relative to: one pod's request, unless a container that the metric measures lacks one. */
export function requestBehind({ resource = '', container }: HpaMetric, { workload }: HpaTarget, snapshot: Snapshot) {
  const containers = admittedContainers(workload.template, snapshot).filter(
    ({ role, name }) => role !== 'init' && (container ?? name) === name,
  );
  const podLevel = container ? undefined : workload.template.podRequests?.[resource];
  return {
    containers,
    lacking: podLevel ? [] : containers.filter(({ requests }) => requests[resource] === undefined),
    request: podLevel ?? sumBy(containers, ({ requests }) => requests[resource] ?? 0),
  };
}
