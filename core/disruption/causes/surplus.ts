import { mayRunOn } from '../../model/admission.ts';
import { hasBegunDrain } from '../../model/closure.ts';
import { POLICIES } from '../../model/disruption.ts';
import { formatDuration } from '../../model/duration.ts';
import { isFiller, qualifiedName } from '../../model/pod.ts';
import type { Reason } from '../../model/reason.ts';
import { reason } from '../../model/reason.ts';
import type { Need } from '../../provisioning/packing/need.ts';
import { listOf, plural } from '../../support/text.ts';
import { blameDnsAutoscaler } from '../../workloads/dns-autoscaler.ts';
import type { Candidate } from '../candidates.ts';
import { LONGEST_WAIT } from '../candidates.ts';
import { isMoved } from '../relocation/displaced.ts';
import { restOf } from '../rest.ts';
import type { Selection } from '../selection.ts';
import { runsOnlySystem } from '../selection.ts';
import { aboveThreshold } from '../threshold.ts';
import type { Cause, Disposition } from './cause.ts';
import { kept, leaving } from './cause.ts';

function surplusReason({ movable, waited, pool }: Candidate): Reason {
  if (waited.length) {
    const message = `${pool.title} has room to spare, so it takes no new pods and waits for ${listOf(waited.map(qualifiedName))}.`;
    return reason('WaitingForJobs', message);
  }
  if (!movable.length) return reason('Empty', 'It runs no work, and no demand needs its room.');
  if (movable.every(isFiller)) return reason('Empty', 'It runs only expendable pods, and no demand needs its room.');
  const message = `There is room elsewhere for its ${plural(movable.length, 'pod')}: ${listOf(movable.map(qualifiedName))}.`;
  return reason('Consolidating', message);
}

function waitedTooLong({ node, machine, wait }: Candidate, { world: { now } }: Selection): Disposition | undefined {
  // A node that is closed because it has expired waits for as long as it takes.
  if (machine.serves === 'last-resort' && !machine.notice) return undefined;
  if (!wait || now - (node.closure?.since ?? now) < LONGEST_WAIT) return undefined;
  const { rest, sentence } = restOf(machine, now, LONGEST_WAIT);
  const message = `It has been closed for ${formatDuration(LONGEST_WAIT)}. ${wait.message} ${sentence}`;
  return kept(reason('WaitedTooLong', message), rest);
}

/** Emptying a node while its pool grows for pods that it could hold would be churn for nothing. */
function neededAgain({ node, pool, movable, wait }: Candidate, selection: Selection): Reason | undefined {
  if (node.closure || (!movable.length && !wait)) return undefined;
  const wouldServe = ({ podClass: { spec } }: Need) =>
    mayRunOn(spec, node) && Object.entries(spec.requests).every(([name, it]) => it <= (node.allocatable[name] ?? 0));
  const awaited = selection.growingFor(pool).find(wouldServe);
  return awaited && reason('RoomNeeded', `${pool.title} is getting a node like it for ${awaited.demand.source}.`);
}

/** The rest of the cluster can hold its pods, and all the demand. */
export const surplus: Cause<Selection> = (candidate, selection) => {
  const { world } = selection;
  const { node, wait } = candidate;
  const draining = hasBegunDrain(node);
  const hold =
    selection.holdOnEvictions(candidate, POLICIES.surplus) ??
    selection.balance.hold(candidate.pool, [candidate.instance]);
  if (hold) return kept(hold);
  const givenUp = waitedTooLong(candidate, selection);
  if (givenUp) return givenUp;
  const needed = neededAgain(candidate, selection) ?? (draining ? undefined : aboveThreshold(candidate));
  if (needed) return kept(needed);
  const putOff = selection.holdOnProof(candidate);
  if (putOff) return kept(putOff);

  const obstacle = selection.vacate(candidate, {
    handsOver: true,
    rehearse: !draining && candidate.pool.settings.replace.cheaper,
    limitFill: !draining && !runsOnlySystem(candidate, world.config),
    // A node that is waiting stays closed when its pool gets busier, because a pending pod reopens it at once.
    force: ({ jobs }) => jobs === true && node.closure !== undefined && selection.hasOtherWorkers(),
  });
  if (!obstacle) return leaving(candidate, POLICIES.surplus, surplusReason(candidate));
  const { pod } = obstacle.displaced;
  const why =
    wait ?? blameDnsAutoscaler(pod, world) ?? (pod && selection.holdOnLastWorker(candidate)) ?? obstacle.reason;
  // Spare room is seated elsewhere while the node is closed, so the proof may hold again as soon as it is open.
  const mayFlap = node.closure && isMoved(obstacle.displaced) && obstacle.displaced.within;
  return kept(why, draining || mayFlap ? restOf(candidate.machine, world.now).rest : undefined);
};
