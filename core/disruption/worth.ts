import { sumBy } from 'es-toolkit';
import type { Pool } from '../groups/pool.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../model/duration.ts';
import { arrivalOf } from '../model/node.ts';
import { isFiller } from '../model/pod.ts';
import { largest } from '../support/collections.ts';
import type { Candidate } from './candidates.ts';
import type { Swap } from './replacement/swap.ts';

/**
 * Whether a saving is worth its restarts. What has lasted for a time is likely to last as long again. So a lower
 * price for the same room counts for as long as the old nodes have run, and one that gives up room for as long as their
 * load has stayed the same. That must pay for the restarts, and for the new nodes while they boot beside the old.
 */

/** The share of the old nodes' price that must be saved. An estimate may be wrong, and a Spot price may swing back. */
const MARGIN = { firm: 0.1, loose: 0.25 };
/** What a restart counts as, in dollars. A pool with a shorter `idleAfter` than this minds one less, in proportion. */
const RESTART = { cost: 0.01, from: 2 * MINUTE };

/** Types of one size differ by what the kubelet reserves. */
const SAME_ROOM = 0.9;
/** No forecast reaches further. */
const HORIZON = DAY;
const USUAL_BOOT_TIME = 2 * MINUTE;

export const movedPods = ({ movable }: Candidate): number => movable.filter((pod) => !isFiller(pod)).length;

const restartsOf = (candidate: Candidate): number =>
  movedPods(candidate) * RESTART.cost * Math.min(1, candidate.pool.settings.idleAfter / RESTART.from);

/** New nodes that cost more than this share of the old ones are not worth pricing. */
export const DEAREST_SHARE = 1 - MARGIN.firm;

export interface Worth {
  /** The dollars that it is likely to save in all, less what it costs. */
  readonly gain: number;
  /** When it will have a gain if nothing changes. */
  readonly worthAt?: number;
}

/** Undefined if the saving is within the prices' margin of error. */
export function worthOf({ old, bought, savesPerHour }: Swap, now: number): Worth | undefined {
  const isLoose = ({ pool }: { pool: Pool }) => /^(spot|estimate)$/.test(pool.template?.priceSource ?? 'estimate');
  const after = sumBy(bought, ({ pool, prepaid }) => (prepaid ? 0 : (pool.template?.price ?? 0)));
  const before = savesPerHour + after;
  const margin = [...old, ...bought].some(isLoose) ? MARGIN.loose : MARGIN.firm;
  if (!bought.length || savesPerHour <= 0 || savesPerHour < margin * before) return undefined;

  const keptOf = (name: string) =>
    sumBy(bought, ({ sample }) => sample.allocatable[name] ?? 0) /
    sumBy(old, ({ node }) => node.allocatable[name] ?? 0);
  const kept = Math.min(1, keptOf('cpu'), keptOf('memory'));

  const hoursSince = (time: number) => Math.min(HORIZON, now - time) / HOUR;
  const ran = hoursSince(largest(old, ({ node }) => arrivalOf(node)));
  const steady = hoursSince(largest(old, ({ machine }) => machine.memory?.load?.since ?? now));

  const lasts = kept >= SAME_ROOM ? ran : steady;

  const boot =
    largest([...old, ...bought], ({ pool }) => pool.memory.bootTime ?? 0) ||
    Math.min(
      USUAL_BOOT_TIME,
      largest(old, ({ pool }) => pool.settings.idleAfter),
    );
  const restarts = sumBy(old, restartsOf);
  const gain = savesPerHour * lasts - restarts - (after * boot) / HOUR;
  const wait = Math.ceil((-gain / savesPerHour) * HOUR);
  return { gain, worthAt: gain <= 0 && lasts * HOUR + wait < HORIZON ? now + wait + SECOND : undefined };
}
