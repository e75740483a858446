import { sumBy } from 'es-toolkit';
import type { Pool } from '../groups/pool.ts';
import { mayRunOn } from '../model/admission.ts';
import { DAY, HOUR, MINUTE } from '../model/duration.ts';
import { arrivalOf } from '../model/node.ts';
import { isFiller } from '../model/pod.ts';
import type { Offering } from '../provisioning/packing/offering.ts';
import { largest } from '../support/collections.ts';
import type { Candidate } from './candidates.ts';
import type { Swap } from './replacement/swap.ts';

/**
 * Whether a saving is worth its restarts. What has lasted is likely to last on. So a lower price for the same room
 * counts for as long as the old nodes have run. Giving up room counts for a third of the time that their load has stayed
 * the same, and for no longer than since a node was last bought that their pods could use, because the next rise will
 * want that room back. The saving over that time must pay for the restarts, and for the new nodes while they boot.
 */

/** The share of the old nodes' price that must be saved. An estimate may be wrong, and a Spot price may swing back. */
const MARGIN = { firm: 0.1, loose: 0.25 };
/** What a restart counts as, in dollars. A pool with a shorter `idleAfter` than this minds one less, in proportion. */
const RESTART = { cost: 0.01, from: 2 * MINUTE };
/** Types of one size differ by what the kubelet reserves. */
const SAME_ROOM = 0.9;
const USUAL_BOOT_TIME = 2 * MINUTE;

export const movedPods = ({ movable }: Candidate): number => movable.filter((pod) => !isFiller(pod)).length;

const restartsOf = (old: readonly Candidate[]): number =>
  sumBy(old, (it) => movedPods(it) * RESTART.cost * Math.min(1, it.pool.settings.idleAfter / RESTART.from));

/** When a pool that their pods could use last grew. */
function lastGrowth(old: readonly Candidate[], offerings: readonly Offering[]): number {
  const usable = offerings.filter(
    ({ pool, sample }) =>
      pool.memory.grewAt && old.some(({ movable }) => movable.some(({ spec }) => mayRunOn(spec, sample))),
  );
  return largest([...old, ...usable], ({ pool }) => pool.memory.grewAt ?? 0);
}

/** In hours, and no more than a day. */
function lifeOf(old: readonly Candidate[], offerings: readonly Offering[], keepsRoom: boolean, now: number): number {
  const ran = now - largest(old, ({ node }) => arrivalOf(node));
  const steady = now - largest(old, ({ machine }) => machine.memory?.load?.since ?? now);
  return Math.min(DAY, keepsRoom ? ran : Math.min(steady / 3, now - lastGrowth(old, offerings))) / HOUR;
}

/** The share of the old nodes' room that these would have. */
const roomKept = (old: readonly Candidate[], bought: readonly Offering[]): number =>
  Math.min(
    ...['cpu', 'memory'].map(
      (it) =>
        sumBy(bought, ({ sample }) => sample.allocatable[it] ?? 0) /
        sumBy(old, ({ node }) => node.allocatable[it] ?? 0),
    ),
  );

const priceOfNew = ({ pool, prepaid }: Offering) => (prepaid ? 0 : (pool.template?.price ?? 0));

/** Past this price new nodes would not pay for half their restarts, and are not worth looking for. */
export function dearestFor(
  old: readonly Candidate[],
  before: number,
  offerings: readonly Offering[],
  now: number,
): number {
  const hasLowerRate = offerings.some(
    (it) => (SAME_ROOM * priceOfNew(it)) / roomKept(old, [it]) <= (1 - MARGIN.firm) * before,
  );
  return Math.min(
    (1 - MARGIN.firm) * before,
    before - restartsOf(old) / 2 / Math.max(1e-6, lifeOf(old, offerings, hasLowerRate, now)),
  );
}

/** The dollars that the swap is likely to save in all, less what it costs. Undefined within the prices' margin of error. */
export function gainOf(
  { old, bought, savesPerHour }: Swap,
  offerings: readonly Offering[],
  now: number,
): number | undefined {
  const isLoose = ({ pool }: { pool: Pool }) => /^(spot|estimate)$/.test(pool.template?.priceSource ?? 'estimate');
  const after = sumBy(bought, priceOfNew);
  const margin = [...old, ...bought].some(isLoose) ? MARGIN.loose : MARGIN.firm;
  if (!bought.length || savesPerHour <= 0 || savesPerHour < margin * (savesPerHour + after)) return undefined;
  const untimed = Math.min(
    USUAL_BOOT_TIME,
    largest(old, ({ pool }) => pool.settings.idleAfter),
  );
  const boot = largest([...old, ...bought], ({ pool }) => pool.memory.bootTime ?? 0) || untimed;
  const life = lifeOf(old, offerings, roomKept(old, bought) >= SAME_ROOM, now);
  return savesPerHour * life - restartsOf(old) - (after * boot) / HOUR;
}
