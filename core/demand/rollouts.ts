import { type Pod, qualifiedName } from '../model/pod.ts';
import { type Reason, reason } from '../model/reason.ts';
import type { World } from '../observe/world.ts';
import type { Rollout, State } from '../stored/state.ts';
import { largest, own, sortBy } from '../support/collections.ts';
import { timestamp } from '../support/text.ts';
import type { HpaTarget } from './hpa-targets.ts';

const revisionOf = (pod: Pod) => pod.labels['pod-template-hash'] ?? pod.labels['controller-revision-hash'];

/** The pending pods that the HPA added to a rollout, and when its start-up period ends. */
function addedPods({ hpa, workload, pods, startupPeriod = 0 }: HpaTarget, rollout: Rollout, floor: number) {
  const baseline = Math.max(rollout.baseline, hpa.minReplicas, floor);
  const byAge = sortBy(pods, (pod) => [pod.createdAt, pod.name]);
  const revisions = [...new Set(byAge.map(revisionOf))];
  // The first pods of the newest revision, up to the count before the rollout, are the rollout's own.
  const newest = byAge.filter((pod) => revisionOf(pod) === revisions.at(-1));
  const ownPods = new Set(sortBy(newest, (pod) => [!pod.nodeName]).slice(0, baseline));
  const lastOwn = largest(newest.slice(0, baseline), (pod) => pod.createdAt);
  const extra = byAge.filter((pod) => !pod.nodeName && !ownPods.has(pod)).reverse();
  return {
    pods: extra.slice(0, Math.max(0, workload.replicas - baseline)),
    until: Math.max(rollout.startedAt ?? 0, lastOwn) + startupPeriod,
  };
}

/**
 * For workloads that opted in, holds back the replicas that an HPA adds for the CPU spike of a rollout's own start.
 * `starting` are the targets whose start-up period is running.
 */
export function holdStartupSpikes(targets: readonly HpaTarget[], { state, overrides, now }: World) {
  const rollouts: State['rollouts'] = {};
  const held = new Map<Pod, Reason>();
  const timers: number[] = [];
  const starting = targets.filter((target) => {
    const { workload, hpa, startupPeriod } = target;
    if (startupPeriod === undefined) return false;
    const name = qualifiedName(workload);
    const revision = workload.revision ?? '';
    const before = own(state.rollouts, name);
    const rollout = before && before.revision !== revision ? { ...before, revision, startedAt: now } : before;
    const floor = overrides.expectedFloors.get(qualifiedName(hpa))?.replicas ?? 0;
    const added = rollout?.startedAt === undefined ? undefined : addedPods(target, rollout, floor);
    if (!rollout || !added || now >= added.until) {
      rollouts[name] = { revision, baseline: workload.replicas };
      return false;
    }
    rollouts[name] = rollout;
    if (added.pods.length) timers.push(added.until);
    const message = `The HPA added it while ${name} was starting, so it launches no node before ${timestamp(added.until)}.`;
    for (const pod of added.pods) held.set(pod, reason('RolloutStarting', message));
    return true;
  });
  return { starting: new Set(starting), held, timers, rollouts };
}
