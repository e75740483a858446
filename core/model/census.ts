import { upsert } from '../support/collections.ts';
import { EXECUTORS_ANNOTATION } from './names.ts';
import { isFiller, isFinished, isLive, isNodeAgent, type Pod, type PodSpec } from './pod.ts';
import type { Compute } from './resources.ts';

/** The pods on one node. */
export interface Load {
  readonly pods: Pod[];
  readonly fillers: Pod[];
  readonly requested: Compute;
}

export const noLoad = (): Load => ({ pods: [], fillers: [], requested: { cpu: 0, memory: 0 } });

/** What the steps of a decision want from the pods, gathered in one scan. The lists leave out finished pods. */
export interface Census {
  readonly specs: Set<PodSpec>;
  readonly namespaces: Set<string>;
  readonly byNode: Map<string, Load>;
  readonly pending: Pod[];
  readonly withClaims: Pod[];
  /** The agents that no DaemonSet declares: mirror pods, and those that another controller puts on each node. */
  readonly mirrors: Pod[];
  /** Cluster Autoscaler's own. */
  readonly autoscalers: Pod[];
  /** Those that announce executors in an annotation. */
  readonly drivers: Pod[];
}

function addTo({ pods, fillers, requested }: Load, pod: Pod): void {
  pods.push(pod);
  if (isFiller(pod)) fillers.push(pod);
  requested.cpu += pod.spec.requests.cpu ?? 0;
  requested.memory += pod.spec.requests.memory ?? 0;
}

export function censusOf(pods: readonly Pod[]): Census {
  const census: Census = {
    specs: new Set(),
    namespaces: new Set(),
    byNode: new Map(),
    pending: [],
    withClaims: [],
    mirrors: [],
    autoscalers: [],
    drivers: [],
  };
  // Pods come sorted by namespace and name, so most are like the one before.
  let spec: PodSpec | undefined;
  let namespace: string | undefined;
  for (const pod of pods) {
    if (pod.spec !== spec) census.specs.add(pod.spec);
    spec = pod.spec;
    if (isFinished(pod)) continue;
    if (pod.namespace !== namespace) census.namespaces.add(pod.namespace);
    namespace = pod.namespace;
    if (pod.nodeName) addTo(upsert(census.byNode, pod.nodeName, noLoad), pod);
    else if (isLive(pod)) census.pending.push(pod);
    if (pod.claims.length) census.withClaims.push(pod);
    if (isNodeAgent(pod) && pod.owner?.kind !== 'DaemonSet') census.mirrors.push(pod);
    if (pod.autoscalerFlags) census.autoscalers.push(pod);
    if (pod.annotations[EXECUTORS_ANNOTATION] !== undefined) census.drivers.push(pod);
  }
  return census;
}
