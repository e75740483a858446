import { maxBy, memoize, uniqBy } from 'es-toolkit';
import { controllerOf } from '../../model/availability.ts';
import { HOUR } from '../../model/duration.ts';
import type { WorkloadPlan } from '../../model/plan.ts';
import type { ObjectRef, Pod } from '../../model/pod.ts';
import { hasReplacingOwner, isNodeAgent, neverFinishes, objectKey, qualifiedName } from '../../model/pod.ts';
import type { Reason } from '../../model/reason.ts';
import { reason } from '../../model/reason.ts';
import { matches } from '../../model/selector.ts';
import type { Night } from '../../observe/nights.ts';
import type { Subject } from '../../observe/sleepers.ts';
import { timestamp } from '../../support/text.ts';
import type { Exemption } from './exemptions.ts';

/** What goes on running in a sleeping namespace: jobs, which its services wait for, and kinds that cannot be stopped. */

/** Longer than most nightly jobs, and short enough that one which hangs does not cost the whole night. */
const WAIT_FOR_JOBS = 2 * HOUR;

const isJob = (pod: Pod) => !isNodeAgent(pod) && !hasReplacingOwner(pod) && !neverFinishes(pod);

/** Looks up the job that a workload stays awake for. `firstSeen` is since when passes have seen a night. */
export function jobsIn(podsIn: (namespace: string) => readonly Pod[], firstSeen: number, now: number) {
  const newestIn = memoize((namespace: string) => maxBy(podsIn(namespace).filter(isJob), (pod) => pod.createdAt));
  return ({ object, mark }: Subject, night: Night): Exemption | undefined => {
    const job = object.kind === 'CronJob' ? undefined : newestIn(object.namespace);
    if (!job) return undefined;
    // A window may have been open for days when the config first names it.
    const since = Math.max(night.since, Math.min(firstSeen, job.createdAt), mark?.rousedAt ?? 0);
    const until = since + WAIT_FOR_JOBS;
    const message = `${qualifiedName(job)} may need it, so it sleeps when that ends, or at ${timestamp(until)}.`;
    return now < until ? { why: reason('RunningJob', message), until } : undefined;
  };
}

function whyItStays(pod: Pod, { kind }: ObjectRef): Reason {
  if (isJob(pod)) return reason('RunningJob', 'It is left to finish.');
  if (kind === 'Rollout')
    return reason('SleepDenied', 'Rollouts could not be read. Upgrade the chart, or apply rbac-sleep.yaml.');
  return reason('CannotSleep', `Lowtide cannot stop a ${kind}, so it keeps running.`);
}

/** The owners of a sleeping namespace's pods that sleep has no other word for. */
export function stayersIn(pods: readonly Pod[], subjects: readonly Subject[]): WorkloadPlan[] {
  const workloads = subjects.flatMap(({ workload }) => workload ?? []);
  const known = new Set(workloads.map(objectKey));
  const ownerOf = (pod: Pod): ObjectRef =>
    controllerOf(pod) ?? { kind: 'Pod', namespace: pod.namespace, name: pod.name };
  return uniqBy(pods, (pod) => objectKey(ownerOf(pod))).flatMap((pod): WorkloadPlan[] => {
    const controller = ownerOf(pod);
    const isSelected = () => hasReplacingOwner(pod) && workloads.some(({ selector }) => matches(selector, pod.labels));
    if (known.has(objectKey(controller)) || (controller.kind !== 'Rollout' && isSelected())) return [];
    // With no Deployment of that name, it is a ReplicaSet by itself.
    const owner = controller.kind === 'Deployment' ? { ...controller, ...pod.owner } : controller;
    return [{ kind: owner.kind, name: qualifiedName(owner), state: 'awake', reason: whyItStays(pod, owner) }];
  });
}
