import type { Action } from '../../model/action.ts';
import { HOUR, MINUTE, SECOND } from '../../model/duration.ts';
import type { Workload } from '../../model/objects.ts';
import type { WorkloadPlan } from '../../model/plan.ts';
import type { Pod } from '../../model/pod.ts';
import { objectKey } from '../../model/pod.ts';
import type { Reason } from '../../model/reason.ts';
import { reason } from '../../model/reason.ts';
import type { SleepMark } from '../../model/sleeper.ts';
import type { Night } from '../../observe/nights.ts';
import type { Subject } from '../../observe/sleepers.ts';
import { isHeld, isMarked, isWaking, replicasOf, sleepAction, wakeAction } from '../../observe/sleepers.ts';
import { SLEEP_ANNOTATION } from '../../stored/marks.ts';
import { plural, timestamp } from '../../support/text.ts';
import { fightOver, gitOpsAdvice, keepsReverting } from '../reverts.ts';
import type { Exemption } from './exemptions.ts';

/** An object's way through a night: running, asleep, perhaps roused for a while, and back with its owner. */

/** Whoever starts a sleeping workload gets it for this long. */
const ROUSED_FOR = HOUR;
/** Argo CD undoes a change within seconds, and Flux at its interval, which is usually ten minutes. */
const REVERTED_WITHIN = 15 * MINUTE;

/** KEDA acts within seconds, and the pods' nodes were asked for ahead. */
const BACK_WITHIN = 3 * MINUTE;
const CHECK_AGAIN_IN = 5 * SECOND;

export interface SleepStep {
  /** When to look at it again, if not when its state ends. */
  readonly wakeAt?: number;
  readonly state: WorkloadPlan['state'];
  readonly reason: Reason;
  /** When that state ends, if that is known. */
  readonly until?: number;
  readonly action?: Action;
  /** Something keeps undoing its sleep, or it cannot be understood. */
  readonly isWarning?: boolean;
}

export interface Circumstances {
  readonly night?: Night;
  readonly exemption?: Exemption;
  /** Why nothing may be put to sleep for now. Waking goes on. */
  readonly hold?: Reason;
  /** An object that was created after this was deployed during the night. */
  readonly since: number;
  readonly reverts: readonly number[];
  /** The live ones. */
  podsOf(workload: Workload): readonly Pod[];
  /** What its namespace still runs that may need it. */
  jobOf(subject: Subject, night: Night): Exemption | undefined;
  readonly now: number;
}

const awake = (why: Reason, more?: Partial<SleepStep>): SleepStep => ({ state: 'awake', reason: why, ...more });

function countOf({ object, mark }: Subject, replicas = mark?.replicas): string {
  if (object.kind === 'ScaledObject') return "KEDA's scaling";
  return replicas === undefined ? 'its schedule' : plural(replicas, 'replica');
}

function asleep(subject: Subject, { until, source }: Night, replicas?: number): SleepStep {
  const message = `It sleeps by ${source}, and gets ${countOf(subject, replicas)} back at ${timestamp(until)}.`;
  return { state: 'asleep', until, reason: reason('Asleep', message) };
}

function fallAsleep(subject: Subject, night: Night, { hold, podsOf, jobOf, now }: Circumstances): SleepStep {
  const { object, workload } = subject;
  if (object.stopped || ('paused' in object && object.paused))
    return {
      state: 'stopped',
      reason: reason('AlreadyStopped', 'Its owner has stopped or paused it, so it stays as it is.'),
    };
  if (hold) return awake(hold);
  const job = jobOf(subject, night);
  if (job) return awake(job.why, { until: job.until });
  const saved = workload && {
    replicas: workload.replicas,
    revision: workload.revision,
    requests: podsOf(workload).at(-1)?.spec.requests,
  };
  const step = asleep(subject, night, saved?.replicas);
  return { ...step, action: sleepAction(subject, { since: now, ...saved }, step.reason) };
}

function roused({ object }: Subject, { since, rousedAt = since }: SleepMark): SleepStep {
  const until = rousedAt + ROUSED_FOR;
  const advice = rousedAt - since < 3 * MINUTE ? ` If that was a GitOps controller: ${gitOpsAdvice(object)}` : '';
  const message = `Someone started it or deployed to it, so it runs until ${timestamp(until)}.${advice}`;
  return awake(reason('Roused', message), { until });
}

function rouse(subject: Subject, { since, replicas, requests }: SleepMark, now: number): SleepStep {
  const mark = { since, replicas, requests, rousedAt: now, revision: subject.workload?.revision };
  const step = roused(subject, mark);
  return { ...step, action: wakeAction(subject, step.reason, now, mark) };
}

/** Someone has started it and stopped it again, so it sleeps on with the count that it had by day. */
function settleBack(subject: Subject, { replicas, requests }: SleepMark, night: Night, now: number): SleepStep {
  const step = asleep(subject, night);
  const mark = { since: now, replicas, requests, revision: subject.workload?.revision };
  return { ...step, action: sleepAction(subject, mark, step.reason) };
}

/** A ScaledObject's pause ends once a pod is ready. Of a target that is not read, nothing can be known. */
function finishWaking(
  subject: Subject,
  { wakingSince = 0, ...mark }: SleepMark,
  { podsOf, now }: Circumstances,
): SleepStep {
  const { object, workload } = subject;
  const isLate = now - wakingSince >= BACK_WITHIN;
  if (workload ? podsOf(workload).some(({ ready }) => ready) : isLate) {
    const why = reason('SleepEnded', "Its pods are back, so it gets KEDA's scaling back.");
    return awake(why, { action: wakeAction(subject, why, now, mark.rousedAt === undefined ? undefined : mark) });
  }
  const paused = `${objectKey(object)} is paused at ${plural(replicasOf(subject) ?? 0, 'replica')} until a pod is ready`;
  if (!isLate) return awake(reason('Waking', `${paused}.`), { wakeAt: now + CHECK_AGAIN_IN });
  const advice = workload?.replicas ? 'See why its pods do not start.' : 'Check that KEDA runs.';
  return awake(reason('Waking', `${paused}, and none has been since ${timestamp(wakingSince)}. ${advice}`), {
    isWarning: true,
  });
}

/** It has our mark, and yet it runs or has a new revision. */
function disturbed(subject: Subject, mark: SleepMark, night: Night, circumstances: Circumstances): SleepStep {
  const { object, workload } = subject;
  const { reverts, now } = circumstances;
  const isRevert = object.gitOps && !isDeployedTo(subject) && now - mark.since < REVERTED_WITHIN;
  // An HPA may have changed the count again by now, so only a first revert has to restore the very same one.
  if (isRevert && (reverts.length || object !== workload || workload.replicas === mark.replicas)) {
    const fight = fightOver(object, reverts);
    if (fight && now < fight.retryAt) return awake(fight.why, { until: fight.retryAt, isWarning: true });
    const step = fallAsleep(subject, night, circumstances);
    return fight ? { ...step, reason: fight.why, isWarning: true } : step;
  }
  return rouse(subject, mark, now);
}

const isDeployedTo = ({ workload, mark }: Subject) =>
  workload?.revision !== undefined && mark?.revision !== undefined && workload.revision !== mark.revision;

/** Takes an object one step. Undefined if sleep has nothing to do with it. */
export function advanceSleeper(subject: Subject, circumstances: Circumstances): SleepStep | undefined {
  const { object, mark } = subject;
  const { night, exemption, now } = circumstances;
  if (!mark && isMarked(object)) {
    const message = `${SLEEP_ANNOTATION} of ${objectKey(object)} was edited, or is from a newer Lowtide, so it is left alone.`;
    return { state: object.stopped ? 'stopped' : 'awake', reason: reason('Unreadable', message), isWarning: true };
  }
  if (mark && isWaking(subject)) return finishWaking(subject, mark, circumstances);
  if (!night || exemption) {
    const gets = isHeld(subject) ? `it gets ${countOf(subject)} back` : 'it stays as its owner has it';
    const why = exemption?.why ?? reason('SleepEnded', `Its namespace no longer sleeps, so ${gets}.`);
    const action = mark && wakeAction(subject, why, now);
    const wakeAt = action && object.kind === 'ScaledObject' ? now + CHECK_AGAIN_IN : undefined;
    return (
      (night || mark) && awake(why, { action, wakeAt, until: exemption?.until, isWarning: why.code === 'Unreadable' })
    );
  }
  if (mark?.rousedAt !== undefined && isHeld(subject)) return settleBack(subject, mark, night, now);
  if (mark?.rousedAt !== undefined && !object.stopped) {
    if (isDeployedTo(subject)) return rouse(subject, mark, now);
    if (now < mark.rousedAt + ROUSED_FOR) return roused(subject, mark);
  }
  const { createdAt = -Infinity } = object;
  if (!mark && !object.stopped && createdAt > circumstances.since && now < createdAt + ROUSED_FOR)
    return roused(subject, { since: -Infinity, rousedAt: createdAt });
  if (!mark || mark.rousedAt !== undefined) return fallAsleep(subject, night, circumstances);
  if (!object.stopped || isDeployedTo(subject)) return disturbed(subject, mark, night, circumstances);
  // A controller with a long interval needs no slowing down, but its user needs the advice.
  const advice = circumstances.reverts.length > 1 && { reason: keepsReverting(object), isWarning: true };
  return { ...asleep(subject, night), ...advice };
}
