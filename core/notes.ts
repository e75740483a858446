import type { Note } from './model/action.ts';
import type { NodePlan } from './model/plan.ts';
import type { Pod } from './model/pod.ts';
import { formatReason } from './model/reason.ts';
import type { Machine } from './observe/world.ts';
import type { PodPlacement } from './provisioning/outcomes.ts';
import { REASON_ANNOTATION } from './stored/marks.ts';
import type { State } from './stored/state.ts';
import { own } from './support/collections.ts';

/** Each kind of note gets this many writes a pass. The rest follow in later passes. */
const NOTES_PER_PASS = 50;

/** An Event for each unplaceable pod, once for each reason code. */
export function podNotes(placements: ReadonlyMap<Pod, PodPlacement>, told: State['notified']) {
  const notes: Note[] = [];
  const notified: State['notified'] = {};
  for (const [{ namespace, name, uid }, { outcome, reason }] of placements) {
    const before = own(told, uid);
    if (before) notified[uid] = before;
    if (outcome !== 'unplaceable' || before === reason.code || notes.length === NOTES_PER_PASS) continue;
    notes.push({ type: 'pod', pod: { namespace, name, uid }, reason });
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
