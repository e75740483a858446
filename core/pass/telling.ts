import { mapAsync, once, pick, uniqBy } from 'es-toolkit';
import type { Action, Note } from '../model/action.ts';
import { controllerOf } from '../model/availability.ts';
import { HOUR } from '../model/duration.ts';
import type { ObjectRef } from '../model/pod.ts';
import { objectKey } from '../model/pod.ts';
import type { Reason } from '../model/reason.ts';
import { reason } from '../model/reason.ts';
import type { Ports } from '../ports.ts';
import type { Snapshot } from '../snapshot.ts';
import type { State } from '../stored/state.ts';
import { messageOf, RefusedError } from '../support/errors.ts';
import { WRITES_AT_ONCE } from './execution.ts';
import { statusView } from './status.ts';

/** What a pass tells the cluster, so that teams can see it with kubectl. It is a courtesy, and comes after all else. */

export const STATUS_MAP = { namespace: 'kube-system', name: 'lowtide-status' };
/** For what one pass has done. */
const MOST_EVENTS = 30;
const ASK_AGAIN_AFTER = HOUR;

/** An Event on each node that takes a step, and on each workload whose pods move, sleep or wake. */
export function eventsFor(done: readonly Action[], snapshot: Snapshot): Note[] {
  const pods = once(() => new Map(snapshot.pods.map((pod) => [pod.uid, pod])));
  const onWorkload = (ref: ObjectRef, why: Reason): Note => {
    const { uid } = snapshot.workloads.find((it) => objectKey(it) === objectKey(ref)) ?? {};
    return { type: 'event', object: { ...pick(ref, ['kind', 'namespace', 'name']), uid }, reason: why };
  };
  const notes = done.flatMap((action): Note[] => {
    const { code, message } = action.reason;
    if (action.type === 'sleep' || action.type === 'wake') return [onWorkload(action, action.reason)];
    if (action.type !== 'close' && action.type !== 'drain' && action.type !== 'terminate' && action.type !== 'reopen')
      return [];
    const { node } = action;
    if (!node) return [];
    const step = { close: 'Closed to new pods.', drain: 'Draining.', terminate: 'Terminating.', reopen: 'Open again.' }[
      action.type
    ];
    const moved = action.type === 'drain' ? action.pods.flatMap(({ uid }) => pods().get(uid) ?? []) : [];
    return [
      // kubectl looks a node's Events up by its name in place of its UID, as the kubelet writes them.
      { type: 'event', object: { kind: 'Node', name: node, uid: node }, reason: reason(code, `${step} ${message}`) },
      ...moved.flatMap((pod) => {
        const owner = controllerOf(pod);
        // The node's own reason may name other teams' pods.
        return owner
          ? onWorkload(owner, reason(code, `Its pod ${pod.name} is moved off ${node}, which is being removed.`))
          : [];
      }),
    ];
  });
  return uniqBy(notes, (it) => it.type === 'event' && JSON.stringify([it.object, it.reason.code])).slice(
    0,
    MOST_EVENTS,
  );
}

/** A pod's or node's note that cannot be written is tried again in the next pass. Returns the errors. */
export async function leaveNotes(notes: readonly Note[], { cluster, clock }: Ports, state: State, stopAt: number) {
  const errors: string[] = [];
  await mapAsync(
    notes,
    async (note) => {
      if (clock.now() >= stopAt) return;
      try {
        if (note.type === 'node') return await cluster.setNodeReason(note, note.reason);
        await cluster.recordEvent(note.object, note.reason, note.isWarning);
        if (note.object.kind === 'Pod') state.notified[note.object.uid ?? ''] = note.reason.code;
      } catch (error) {
        errors.push(messageOf(error));
      }
    },
    { concurrency: WRITES_AT_ONCE },
  );
  return errors;
}

/** The right to write it is optional, so a refusal is only remembered. */
export async function publishStatus(
  { cluster, clock }: Ports,
  state: State,
  inbox: Snapshot['inbox'],
): Promise<string[]> {
  const now = clock.now();
  if (now - (state.statusRefusedAt ?? -Infinity) < ASK_AGAIN_AFTER) return [];
  try {
    await cluster.putConfigMap(STATUS_MAP, { 'status.json': JSON.stringify(statusView(state, inbox, now), null, 2) });
  } catch (error) {
    if (!(error instanceof RefusedError)) return [messageOf(error)];
    state.statusRefusedAt = now;
  }
  return [];
}
