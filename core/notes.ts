import type { Pool } from './groups/pool.ts';
import type { Note } from './model/action.ts';
import { formatDuration, SECOND } from './model/duration.ts';
import type { NodePlan } from './model/plan.ts';
import type { Pod } from './model/pod.ts';
import type { Reason } from './model/reason.ts';
import { formatReason, reason } from './model/reason.ts';
import type { Machine, World } from './observe/world.ts';
import type { PodPlacement } from './provisioning/outcomes.ts';
import { REASON_ANNOTATION } from './stored/marks.ts';
import type { State } from './stored/state.ts';
import { own } from './support/collections.ts';

/** Each kind of note gets this many writes a pass. The rest follow in later passes. */
const NOTES_PER_PASS = 50;

/** Of the pods that wait at one time, so many are told that their node is coming, and so many that none can. */
const MOST_TOLD = { coming: 50, unplaceable: 200 };

function whenComing({ pool: name, reason: why }: PodPlacement, pools: readonly Pool[]): Reason {
  const pool = pools.find((it) => it.name === name);
  const wait = pool?.memory.bootTime;
  const usual =
    wait === undefined
      ? 'A boot usually takes a minute or two.'
      : `Its nodes usually take ${formatDuration(Math.round(wait / SECOND) * SECOND)}.`;
  return reason(why.code, `A node${pool ? ` of ${pool.title}` : ''} is on its way. ${usual}`);
}

/** An Event for each pod whose node is coming, once, and for each unplaceable one, once for each reason code. */
export function podNotes(placements: ReadonlyMap<Pod, PodPlacement>, { state, wholePools }: World) {
  const notes: Note[] = [];
  const notified: State['notified'] = {};
  const isComing = (code?: string) => code === 'Launching' || code === 'NodeArriving';
  const left = { ...MOST_TOLD };
  for (const { uid } of placements.keys()) {
    const before = own(state.notified, uid);
    if (!before) continue;
    notified[uid] = before;
    left[isComing(before) ? 'coming' : 'unplaceable']--;
  }
  for (const [{ namespace, name, uid }, placement] of placements) {
    const { outcome, reason: why } = placement;
    const [before, isWarning] = [own(notified, uid), outcome === 'unplaceable'];
    const isNews = isWarning ? before !== why.code : isComing(why.code) && !isComing(before);
    if (!isNews || notes.length === NOTES_PER_PASS || left[isWarning ? 'unplaceable' : 'coming']-- <= 0) continue;
    const object = { kind: 'Pod', namespace, name, uid };
    notes.push({ type: 'event', object, isWarning, reason: isWarning ? why : whenComing(placement, wholePools) });
  }
  return { notes, notified };
}

/** An annotation for each managed node whose reason has changed. */
export function nodeNotes(plans: readonly NodePlan[], machines: readonly Machine[]): Note[] {
  const notes: Note[] = [];
  for (const [i, { pool, reason }] of plans.entries()) {
    const node = machines[i]?.node;
    if (!node || !pool || /^(LightRead|AwaitingProof|Terminating|Booting)$/.test(reason.code)) continue;
    if (notes.length < NOTES_PER_PASS && node.annotations[REASON_ANNOTATION] !== formatReason(reason)) {
      notes.push({ type: 'node', node: node.name, uid: node.uid, reason });
    }
  }
  return notes;
}
