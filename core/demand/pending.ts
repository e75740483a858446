import { formatDuration, parseDuration } from '../model/duration.ts';
import { SCALE_UP_DELAY } from '../model/names.ts';
import { isExpendable, isNodeAgent, type Pod } from '../model/pod.ts';
import { type Reason, reason } from '../model/reason.ts';
import type { World } from '../observe/world.ts';
import { sortBy } from '../support/collections.ts';

function scaleUpDelay(pod: Pod): number {
  try {
    return parseDuration(pod.annotations[SCALE_UP_DELAY] ?? '0');
  } catch {
    // As in Cluster Autoscaler, an unreadable delay is no delay.
    return 0;
  }
}

/** Why a pending pod asks for no node, if it does not. */
function whyIgnored(pod: Pod, { machines }: World): Reason | undefined {
  if (pod.gated) return reason('SchedulingGated', 'It has a scheduling gate, so it is not asking for a node yet.');
  if (isNodeAgent(pod)) return reason('NodeAgent', 'It belongs to one particular node, so another would not help.');
  if (pod.spec.schedulerName === 'fargate-scheduler' || 'eks.amazonaws.com/fargate-profile' in pod.labels) {
    return reason('FargatePod', 'Fargate will provide its node.');
  }
  if (isExpendable(pod)) {
    return reason('Expendable', `Its priority, ${pod.spec.priority}, is below -10, so it only uses spare room.`);
  }
  if (
    pod.nominatedNodeName &&
    machines.some(({ node, phase }) => node.name === pod.nominatedNodeName && phase === 'open')
  ) {
    return reason('Nominated', `The scheduler is making room for it on ${pod.nominatedNodeName}.`);
  }
  return undefined;
}

/** Parts the pending pods that want a node now, oldest first, from the rest. Those in `held` are dealt with already. */
export function sortPending(world: World, held: ReadonlyMap<Pod, Reason>) {
  const wanting: Pod[] = [];
  const ignored = new Map<Pod, Reason>();
  const timers: number[] = [];
  const pending = world.census.pending.filter((pod) => !held.has(pod));
  for (const pod of sortBy(pending, ({ createdAt, namespace, name }) => [createdAt, namespace, name])) {
    const why = whyIgnored(pod, world);
    const delay = scaleUpDelay(pod);
    if (why) ignored.set(pod, why);
    else if (delay === 0 || world.now >= pod.createdAt + delay) wanting.push(pod);
    else {
      timers.push(pod.createdAt + delay);
      ignored.set(
        pod,
        reason('ScaleUpDelayed', `Its ${SCALE_UP_DELAY} annotation asks to wait ${formatDuration(delay)}.`),
      );
    }
  }
  return { wanting, ignored, timers };
}
