import { once, sumBy } from 'es-toolkit';
import { groupBy, largest, upsert } from '../support/collections.ts';
import { MINUTE } from './duration.ts';
import { ROLLOUT_HASH, TEMPLATE_HASH } from './names.ts';
import type { Workload } from './objects.ts';
import type { ObjectRef, Pod } from './pod.ts';
import { hasReplacingOwner, isExpendable, isFinished, isLive, isNodeAgent, objectKey, qualifiedName } from './pod.ts';

/** How many of a workload's pods serve, and whether it can spare one. The planner and the gate each ask of their own read. */

/** Pods that stand in for each other. */
interface Replicas {
  readonly name: string;
  readonly declared?: Workload;
  readonly pods: Pod[];
  counts?: { available: number; live: number; ending: number };
}

/** Why a pod must stay for now. */
export interface Shortfall {
  readonly message: string;
  /** Another of the workload's pods is new or shutting down, so this is likely to pass. */
  readonly recovering: boolean;
  /** When time alone may end it. */
  readonly endsAt?: number;
}

const STARTS_WITHIN = 10 * MINUTE;

const withoutSuffix = (name: string, hash: string | undefined) =>
  name.endsWith(`-${hash}`) ? name.slice(0, name.lastIndexOf(`-${hash}`)) : name;

/** What controls the pod. A ReplicaSet is named after its Deployment or Rollout, which spares a list of them. */
export function controllerOf({ namespace, owner, labels, handover }: Pod): ObjectRef | undefined {
  if (owner?.kind !== 'ReplicaSet') return owner && { ...owner, namespace };
  return ROLLOUT_HASH in labels
    ? { kind: 'Rollout', namespace, name: withoutSuffix(owner.name, labels[ROLLOUT_HASH]) }
    : { kind: 'Deployment', namespace, name: withoutSuffix(owner.name, handover?.hash ?? labels[TEMPLATE_HASH]) };
}

/** It is one of a service's pods. Expendable pods have said that they may all go at once. */
export const isReplica = (pod: Pod): boolean =>
  (hasReplacingOwner(pod) || (pod.alwaysRestarts === true && pod.owner !== undefined)) &&
  !isNodeAgent(pod) &&
  !isExpendable(pod);

function availableAt(pod: Pod, { declared }: Replicas): number {
  if (!pod.ready || !isLive(pod)) return Infinity;
  return declared?.minReady ? (pod.readySince ?? 0) + declared.minReady : -Infinity;
}

export class Availability {
  private readonly now: number;
  private readonly declared: () => Map<string, Workload>;
  private readonly sets: () => Map<Pod, readonly Replicas[]>;

  /** Nothing is indexed until it is asked. */
  constructor({ pods, workloads }: { pods: readonly Pod[]; workloads: readonly Workload[] }, now: number) {
    this.now = now;
    this.declared = once(() => new Map(workloads.map((it) => [objectKey(it), it])));
    this.sets = once(() => this.index(pods));
  }

  workloadOf(pod: Pod): Workload | undefined {
    const controller = controllerOf(pod);
    return controller && this.declared().get(objectKey(controller));
  }

  /** Why the pod must stay for its workload to keep half of its pods available. */
  shortfall(pod: Pod): Shortfall | undefined {
    for (const set of (pod.ready && this.sets().get(pod)) || []) {
      const { live, ending } = this.countsOf(set);
      // A controller may not have replaced the ending pods yet.
      const wanted = set.declared?.replicas ?? live + ending;
      const found = wanted < 2 ? undefined : this.below(Math.ceil(wanted / 2), wanted, pod, set);
      if (found) return found;
    }
    return undefined;
  }

  /** Why the pod must stay for its workload to have all its pods available, as a hand-over promises. */
  gap(pod: Pod): Shortfall | undefined {
    const [set] = (pod.ready && this.sets().get(pod)) || [];
    return set?.declared && this.below(set.declared.replicas, set.declared.replicas, pod, set);
  }

  /** Counts the pod as gone. */
  remove(pod: Pod): void {
    for (const set of this.sets().get(pod) ?? []) if (this.counts(pod, set)) this.countsOf(set).available--;
  }

  private below(needed: number, wanted: number, pod: Pod, set: Replicas): Shortfall | undefined {
    const { now } = this;
    const { available, ending } = this.countsOf(set);
    const others = available - Number(this.counts(pod, set));
    if (others >= needed) return undefined;
    const missing = set.pods.filter((it) => it !== pod && isLive(it) && availableAt(it, set) > now);
    const endsAt = -largest(missing, (it) => -availableAt(it, set));
    const [first] = missing;
    const waited = first ? ` ${qualifiedName(first)} is not ${first.ready ? 'available yet' : 'ready'}.` : '';
    return {
      message: `Without ${qualifiedName(pod)}, ${set.name} would have ${others} of ${wanted} pods available, and must keep ${needed}.${waited}`,
      recovering: ending > 0 || missing.some((it) => it.ready || now - it.createdAt < STARTS_WITHIN),
      endsAt: Number.isFinite(endsAt) ? endsAt : undefined,
    };
  }

  /** A pod that has been handed over is on its way out, so nothing may rely on it. */
  private counts(pod: Pod, set: Replicas): boolean {
    return !pod.handover && availableAt(pod, set) <= this.now;
  }

  private countsOf(set: Replicas) {
    set.counts ??= {
      available: sumBy(set.pods, (pod) => Number(this.counts(pod, set))),
      live: sumBy(set.pods, (pod) => Number(isLive(pod) && !pod.handover)),
      ending: sumBy(set.pods, (pod) => Number(!pod.handover && this.now < (pod.deletedAt ?? 0))),
    };
    return set.counts;
  }

  private index(pods: readonly Pod[]): Map<Pod, readonly Replicas[]> {
    const byName = new Map<string, Replicas>();
    const setOf = (name: string) =>
      upsert(byName, name, () => ({ name, declared: this.declared().get(name), pods: [] }));
    const index = new Map<Pod, readonly Replicas[]>();
    let last: Pod | undefined;
    let sets: Replicas[] = [];
    for (const pod of pods) {
      const { owner, namespace } = pod;
      if (!owner || isFinished(pod) || !isReplica(pod)) continue;
      // Replicas come in a row and share these objects.
      if (owner !== last?.owner || pod.labels !== last.labels || namespace !== last.namespace) {
        const controller = controllerOf(pod) as ObjectRef;
        sets = [setOf(objectKey(controller))];
        // In a blue-green Rollout only one ReplicaSet serves, and its pods do not say which.
        if (controller.kind === 'Rollout') sets.push(setOf(objectKey({ ...owner, namespace })));
      }
      last = pod;
      for (const set of sets) set.pods.push(pod);
      index.set(pod, sets);
    }
    return index;
  }
}

export const serviceKeyOf = ({ namespace, owner }: Pod): string => `${namespace}/${owner?.name}`;

/** By `serviceKeyOf`: the most replicas that one node has if two share them evenly. */
export function halvesOfServices(pods: readonly Pod[]): Map<string, number> {
  const services = groupBy(
    pods.filter((pod) => isLive(pod) && isReplica(pod)),
    serviceKeyOf,
  );
  return new Map(Array.from(services, ([key, { length }]) => [key, Math.ceil(length / 2)]));
}
