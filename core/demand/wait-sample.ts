import { daemonShapes, usableOf } from '../groups/new-node.ts';
import type { Pool } from '../groups/pool.ts';
import { isPartOf } from '../groups/pool.ts';
import { mayRunOn } from '../model/admission.ts';
import { arrivalOf } from '../model/node.ts';
import { hasOwnScheduler, isExpendable, isLive, isNodeAgent, type Pod, type PodShape } from '../model/pod.ts';
import type { Resources } from '../model/resources.ts';
import { shareOf } from '../model/resources.ts';
import type { World } from '../observe/world.ts';
import { upsert } from '../support/collections.ts';

/** What one full read shows of the pods that a pool's wait target is about. */

export interface SampledPod {
  readonly pod: Pod;
  /** Its share of a node. */
  readonly nodes: number;
  /** Since when it has been known to be this pool's. */
  readonly arrivedAt: number;
  /** When it got its node, and how long it had waited for one. */
  readonly bound?: { readonly at: number; readonly wait: number };
}

export const usableIn = ({ template }: Pool, daemons: readonly PodShape[]): Resources =>
  template ? usableOf(template.shape, daemons) : {};

/** Only room stands between it and a node. Any other pod may be waiting for a volume, or for another pod. */
const isPlain = ({ claims, spec }: Pod) =>
  !claims.length && !spec.affinity.length && !spec.unmodelled && !hasOwnScheduler(spec);

/**
 * A pending pod counts if it is plain and no other pool could take it. The rest count once they are bound, which is the
 * proof that a node of this pool could help them.
 */
export function samplePods(
  pool: Pool,
  pending: readonly Pod[],
  { wholePools: pools, machines, snapshot }: World,
): SampledPod[] {
  const daemons = daemonShapes(snapshot);
  const usable = new Map(pools.map((it) => [it, usableIn(it, daemons)]));
  const specs = new Map<Pod['spec'], { nodes: number; onlyHere: boolean }>();
  const judge = ({ spec }: Pod) =>
    upsert(specs, spec, () => {
      const share = (it: Pool) => shareOf(spec.requests, usable.get(it) ?? {});
      const takers = pools.filter((it) => it.template && mayRunOn(spec, it.template.shape) && share(it) <= 1);
      return { nodes: share(pool), onlyHere: takers.length === 1 && takers[0] === pool };
    });
  const isOwn = (pod: Pod) => isPlain(pod) && judge(pod).onlyHere;

  const sample: SampledPod[] = pending
    .filter(isOwn)
    .map((pod) => ({ pod, nodes: judge(pod).nodes, arrivedAt: pod.createdAt }));
  for (const { node, pods } of machines.filter((machine) => isPartOf(machine.pool, pool))) {
    for (const pod of pods) {
      if (!isLive(pod) || isNodeAgent(pod) || isExpendable(pod) || judge(pod).nodes > 1) continue;
      // The kubelet sets the start time as soon as it sees the binding, so a pod without one is bound just now.
      const at = pod.startedAt ?? Infinity;
      const wait = isPlain(pod) || arrivalOf(node) > pod.createdAt ? Math.max(0, at - pod.createdAt) : 0;
      sample.push({ pod, nodes: judge(pod).nodes, arrivedAt: isOwn(pod) ? pod.createdAt : at, bound: { at, wait } });
    }
  }
  return sample;
}
