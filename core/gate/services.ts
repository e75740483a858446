import { Availability, controllerOf } from '../model/availability.ts';
import type { Budget, Workload } from '../model/objects.ts';
import type { ObjectRef, Pod } from '../model/pod.ts';
import { objectKey, qualifiedName } from '../model/pod.ts';
import { matches } from '../model/selector.ts';
import type { Cluster, Listing } from '../ports.ts';
import { StaleDecision } from '../support/errors.ts';

/**
 * The gate's third promise: a voluntary disruption leaves a workload that wants two or more pods at least half of them
 * available, unless its owner has a budget, which then rules. A pod that was handed over leaves its workload whole.
 */

/** A pod's namespace, as far as it bears on an eviction. */
export interface Neighbours {
  readonly pods: readonly Pod[];
  readonly workloads: readonly Workload[];
  readonly budgets: readonly Budget[];
}

/** A read that the gate shares among the calls of a moment. */
export type SharedRead = <T>(key: string, read: () => Promise<Listing<T>>) => Promise<Listing<T>>;

export async function readNeighbours(pod: Pod, cluster: Cluster, shared: SharedRead): Promise<Neighbours> {
  const { namespace } = pod;
  const [workloads, budgets] = await Promise.all([
    shared(`workloads in ${namespace}`, () => cluster.list('workloads', { namespace })),
    shared(`budgets in ${namespace}`, () => cluster.list('budgets', { namespace })),
  ]);
  const key = objectKey(controllerOf(pod) as ObjectRef);

  const selector = workloads.items.find((it) => objectKey(it) === key)?.selector;
  // One that could not be read may be this pod's, and must not be taken for deleted.
  if (!selector && workloads.problems[0]) throw new StaleDecision(workloads.problems[0]);
  const pods = await shared(`pods of ${selector ? key : namespace}`, () => cluster.pods({ namespace, selector }));
  return { pods: pods.items, workloads: workloads.items, budgets: budgets.items };
}

/** Why the pod must go on serving, if it must. `removed` are the pods that the read may not show as going yet. */
export function serviceOf(
  known: Pod,
  neighbours: Neighbours,
  removed: ReadonlySet<string>,
  now: number,
): string | undefined {
  const pod = neighbours.pods.find(({ uid }) => uid === known.uid);
  if (!pod) return `${qualifiedName(known)} is not among its workload's pods.`;
  const availability = new Availability(neighbours, now);
  for (const other of neighbours.pods) if (removed.has(other.uid)) availability.remove(other);
  if (pod.handover) return availability.gap(pod)?.message;
  const hasBudget = neighbours.budgets.some(({ selector }) => matches(selector, pod.labels));
  return hasBudget ? undefined : availability.shortfall(pod)?.message;
}
