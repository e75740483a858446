import { omit, once, pick } from 'es-toolkit';
import type { Action } from '../model/action.ts';
import type { Workload } from '../model/objects.ts';
import { objectKey } from '../model/pod.ts';
import type { Reason } from '../model/reason.ts';
import type { ScaledObject, Sleeper, SleepMark } from '../model/sleeper.ts';
import type { Snapshot } from '../snapshot.ts';
import { SLEEP_ANNOTATION, sleepMark } from '../stored/marks.ts';
import type { SleepMemory } from '../stored/sleep.ts';
import { sortBy } from '../support/collections.ts';

/** An object that sleep may stop, with the workload whose pods that stops. */
export interface Subject {
  readonly object: Sleeper | ScaledObject;
  readonly workload?: Workload;
  readonly mark?: SleepMark;
}

export const isMarked = ({ annotations }: Sleeper): boolean => SLEEP_ANNOTATION in annotations;

const ageOf = (mark: SleepMark | undefined) => mark?.rousedAt ?? mark?.since ?? -Infinity;

/** A workload that has lost its mark, or has an older one back, goes by the state's copy. */
function markOf(object: Sleeper, copies: SleepMemory['copies']): SleepMark | undefined {
  const mark = sleepMark.decode(object.annotations[SLEEP_ANNOTATION]);
  const copy = copies[objectKey(object)];
  // A copy is saved before its write, which may never have been made.
  const applies = copy && copy.uid === object.uid && (object.stopped || copy.rousedAt !== undefined);
  return applies && ageOf(copy) > ageOf(mark) ? omit(copy, ['uid']) : mark;
}

/** A Rollout with a `workloadRef` has that Deployment's pods, and a count of its own. */
function withTemplate(rollout: Workload, deployments: readonly Workload[]): Workload {
  const { namespace, workloadRef } = rollout;
  const source = deployments.find(
    (it) => it.kind === 'Deployment' && it.namespace === namespace && it.name === workloadRef,
  );
  return source ? { ...rollout, ...pick(source, ['selector', 'template', 'claims']) } : rollout;
}

/** The objects that have a mark or that `sleeps`, in the order of waking: what others depend on comes first. */
export function subjectsOf(
  snapshot: Snapshot,
  memory: SleepMemory | undefined,
  sleeps: (namespace: string) => unknown,
): Subject[] {
  const { rollouts, scaledObjects, cronJobs, sleepGap } = snapshot;
  const workloads = [...snapshot.workloads, ...rollouts.map((it) => withTemplate(it, snapshot.workloads))];
  const copies = memory?.copies ?? {};
  const isWanted = (it: Sleeper) => isMarked(it) || sleeps(it.namespace) || (memory && objectKey(it) in copies);
  const byKey = once(() => new Map(workloads.map((it) => [objectKey(it), it])));
  const scaled = scaledObjects.filter(isWanted).map((object) => ({
    object,
    workload: byKey().get(objectKey({ ...object.target, namespace: object.namespace })),
  }));
  const targets = new Set(scaled.map(({ workload }) => workload));
  // One that slept before it got a ScaledObject still has to be given its count back.
  const plain = workloads.filter((it) => isWanted(it) && (!targets.has(it) || isMarked(it)));
  return [
    ...sortBy(plain, ({ kind }) => [kind !== 'StatefulSet']).map((object) => ({ object, workload: object })),
    ...scaled,
    ...cronJobs.filter(isWanted).map((object) => ({ object })),
    // A ScaledObject that could not be read is not one that was deleted.
  ].map((it) => ({ ...it, mark: markOf(it.object, sleepGap ? {} : copies) }));
}

/** The count that it wakes with. */
export const replicasOf = ({ object, mark }: Subject): number | undefined =>
  'minReplicas' in object ? Math.max(object.minReplicas, Math.min(1, mark?.replicas ?? 0)) : mark?.replicas;

/** It is stopped, and Lowtide has its owner's value. Whoever starts it for a look and stops it again changes neither. */
export const isHeld = ({ object, workload, mark }: Subject): boolean =>
  mark !== undefined && object.stopped && (object !== workload || mark.replicas !== undefined);

/** KEDA is bringing its pods back. */
export const isWaking = (subject: Subject): boolean =>
  subject.mark?.wakingSince !== undefined &&
  'pausedAt' in subject.object &&
  !subject.object.stopped &&
  subject.object.pausedAt === replicasOf(subject);

function targetOf({ object: { kind, namespace, name, resourceVersion }, workload }: Subject) {
  return {
    kind,
    namespace,
    name,
    resourceVersion,
    workload: workload && objectKey(workload),
    workloadUid: workload?.uid,
  };
}

export function sleepAction(subject: Subject, mark: SleepMark, why: Reason): Action {
  const again = subject.mark && subject.mark.rousedAt === undefined ? true : undefined;
  return { type: 'sleep', ...targetOf(subject), again, mark, reason: why };
}

/** Gives back the owner's value if Lowtide's is still in force. Without a `mark`, the object is no longer Lowtide's concern. */
export function wakeAction(subject: Subject, why: Reason, now: number, mark?: SleepMark): Action {
  const action = { type: 'wake', ...targetOf(subject), mark, reason: why } as const;
  if (isWaking(subject)) return { ...action, restore: {} };
  if (!subject.mark || !isHeld(subject)) return action;
  const { since, replicas } = subject.mark;
  const pausedAt = subject.object.kind === 'ScaledObject' ? replicasOf(subject) : 0;
  // KEDA leaves a workload at zero while its trigger fails, and a trigger may need the workload's own pods.
  return pausedAt
    ? { ...action, restore: { replicas, pausedAt }, mark: { since, replicas, ...mark, wakingSince: now } }
    : { ...action, restore: { replicas } };
}
