import { upsert } from '../support/collections.ts';
import { EXECUTORS_ANNOTATION } from './names.ts';
import { isFinished, isLive, type Pod, type PodSpec } from './pod.ts';

/** What the steps of a decision want from the pods, gathered in one scan. All but `specs` leave out finished pods. */
export interface Census {
  readonly specs: Set<PodSpec>;
  readonly byNode: Map<string, Pod[]>;
  readonly pending: Pod[];
  readonly withClaims: Pod[];
  readonly mirrors: Pod[];
  /** Cluster Autoscaler's own. */
  readonly autoscalers: Pod[];
  /** Those that announce executors in an annotation. */
  readonly drivers: Pod[];
}

export function censusOf(pods: readonly Pod[]): Census {
  const census: Census = {
    specs: new Set(),
    byNode: new Map(),
    pending: [],
    withClaims: [],
    mirrors: [],
    autoscalers: [],
    drivers: [],
  };
  for (const pod of pods) {
    census.specs.add(pod.spec);
    if (isFinished(pod)) continue;
    if (pod.nodeName) upsert(census.byNode, pod.nodeName, () => []).push(pod);
    else if (isLive(pod)) census.pending.push(pod);
    if (pod.claims.length) census.withClaims.push(pod);
    if (pod.owner?.kind === 'Node') census.mirrors.push(pod);
    if (pod.autoscalerFlags) census.autoscalers.push(pod);
    if (pod.annotations[EXECUTORS_ANNOTATION] !== undefined) census.drivers.push(pod);
  }
  return census;
}
