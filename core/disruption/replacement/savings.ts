import { sumBy } from 'es-toolkit';
import type { Pool } from '../../groups/pool.ts';
import { POLICIES } from '../../model/disruption.ts';
import { HOUR, MINUTE } from '../../model/duration.ts';
import { arrivalOf } from '../../model/node.ts';
import { isFiller } from '../../model/pod.ts';
import type { Reason } from '../../model/reason.ts';
import { reason } from '../../model/reason.ts';
import { computeOf } from '../../model/requests.ts';
import type { World } from '../../observe/world.ts';
import type { VainSearch } from '../../stored/replacement.ts';
import { largest, sortBy } from '../../support/collections.ts';
import { fingerprint, listOf, plural } from '../../support/text.ts';
import type { Candidate } from '../candidates.ts';
import type { Selection } from '../selection.ts';
import type { Proposal } from './proposal.ts';
import type { Swap } from './swap.ts';
import { floorPassedBy, launchOf, offeringsFor, price, prove, swapOf } from './swap.ts';

/** Finds the nodes that a cheaper set could replace. */

/** The share of the old nodes' price that must be saved. An estimate may be wrong, and a Spot price may swing back. */
const MARGIN = { firm: 0.1, loose: 0.25 };

/** Dollars an hour that any replacement must save. */
const LEAST_SAVING = 0.005;

/**
 * What it must save for each pod that it restarts, in dollars an hour, and how many of their pool's idle times the old
 * nodes must have run. A large share of the price comes of the wrong kind of node, and lasts. A small one comes of
 * tighter packing, which the next change of load undoes.
 */
const LASTING = { share: 0.4, aPod: 0.001, age: 3 };
export const FLEETING = { aPod: 0.012, age: 15 };

/**
 * While the load falls, a half-used node will soon go altogether, and pods that went to a smaller one meanwhile restart
 * twice. So for a while after a removal, giving up room for less than this share must save more for each pod.
 */
const FALLING = { for: HOUR, share: 0.6, aPod: 0.02 };

const isFalling = ({ pools, now }: World) =>
  pools.some(
    ({ settings, memory: { shrankAt = -Infinity } }) => settings.replace.cheaper && now - shrankAt < FALLING.for,
  );

const givesUpRoom = ({ old, bought }: Swap) =>
  sumBy(bought, ({ sample }) => sample.allocatable.cpu ?? 0) <
  0.9 * sumBy(old, ({ node }) => node.allocatable.cpu ?? 0);

const OLD_ENOUGH = 30 * MINUTE;

function isOlder({ node, pool: { settings } }: Candidate, age: number, now: number): boolean {
  const wanted = Math.max(LASTING.age * settings.idleAfter, Math.min(age * settings.idleAfter, OLD_ENOUGH));
  return now - arrivalOf(node) >= wanted;
}

const MOST_TOGETHER = 6;

/** Sets of nodes priced in one pass. A cluster that has more begins elsewhere each time, so that all get their turn. */
const EFFORT = 120;

/** A busy cluster changes every minute, and seldom by enough to matter. */
const LONGEST_REST = 5 * MINUTE;

const podsOn = (old: readonly Candidate[]) =>
  sumBy(old, ({ movable }) => movable.filter((pod) => !isFiller(pod)).length);

/** What a swap saves beyond the cost of its restarts. Undefined unless it is worth them. */
function gainOf(swap: Swap, world: World): number | undefined {
  const { old, bought, savesPerHour } = swap;
  const isLoose = ({ pool }: { pool: Pool }) => /^(spot|estimate)$/.test(pool.template?.priceSource ?? 'estimate');
  const margin = [...old, ...bought].some(isLoose) ? MARGIN.loose : MARGIN.firm;
  const before = savesPerHour + sumBy(bought, ({ pool }) => pool.template?.price ?? 0);
  const lasts = savesPerHour >= LASTING.share * before;
  // Buying again what is being given up only packs the same pods tighter.
  if ((!lasts || old.length > 1) && bought.some(({ pool }) => old.some((it) => it.pool === pool))) return undefined;
  const { aPod, age } = lasts ? LASTING : FLEETING;
  const isHasty = savesPerHour < FALLING.share * before && givesUpRoom(swap) && isFalling(world);
  const gain = savesPerHour - (isHasty ? FALLING.aPod : aPod) * podsOn(old);
  return bought.length &&
    old.every((it) => isOlder(it, age, world.now)) &&
    gain >= LEAST_SAVING &&
    savesPerHour >= margin * before
    ? gain
    : undefined;
}

/** Past this price, new nodes cannot be worth it. */
function mostFor(old: readonly Candidate[], selection: Selection): number {
  const before = swapOf(old, [], selection).savesPerHour;
  const within = (share: number, aPod: number) =>
    Math.min(before * (1 - share), before - aPod * podsOn(old) - LEAST_SAVING);
  const aged = old.every((it) => isOlder(it, FLEETING.age, selection.world.now));
  return Math.max(within(LASTING.share, LASTING.aPod), aged ? within(MARGIN.firm, FLEETING.aPod) : 0);
}

/** What a node costs beyond the cheapest fraction of a node that would hold its pods. */
function wasteOf(candidate: Candidate, selection: Selection): number {
  const { cpu, memory } = computeOf(candidate.movable);
  const fractions = offeringsFor([candidate], selection).map(
    ({ pool, sample: { allocatable } }) =>
      (pool.template?.price ?? 0) * Math.max(cpu / (allocatable.cpu ?? 1), memory / (allocatable.memory ?? 1)),
  );
  return swapOf([candidate], [], selection).savesPerHour - Math.min(...fractions);
}

export function mayGoForCheaper(candidate: Candidate, now: number): boolean {
  const { pool, machine, wait, movable } = candidate;
  const isWanted = pool.settings.replace.cheaper === true && pool.template !== undefined;
  return isWanted && !wait && !machine.notice && movable.length > 0 && isOlder(candidate, LASTING.age, now);
}

function sentenceOf(swap: Swap): Reason {
  const { old, savesPerHour } = swap;
  const launches = Object.entries(launchOf(swap)).map(([pool, count]) => `${plural(count, 'node')} of ${pool}`);
  const estimated = [...old, ...swap.bought].some(({ pool }) => pool.template?.priceSource === 'estimate');
  const saving = `$${savesPerHour.toFixed(3)} an hour${estimated ? ' by estimated prices' : ''}`;
  return reason(
    'Cheaper',
    `Replacing ${listOf(old.map(({ node }) => node.name))} with ${launches.join(' and ')} saves ${saving}, and moves ${plural(podsOn(old), 'pod')}.`,
  );
}

/** Changes whenever a search that found nothing might now find something. */
function situationOf(candidates: readonly Candidate[], { world, board }: Selection): string {
  const nodes = world.machines.map(({ node, phase, requested }) => [node.uid, phase, requested]);
  const offerings = board
    .market()
    .extra.map(({ pool, stock }) => [pool.template?.price, stock.left > 0, pool.floor.size]);
  return fingerprint(
    JSON.stringify([
      nodes,
      offerings,
      candidates.map((it) => [it.node.uid, isOlder(it, FLEETING.age, world.now)]),
      isFalling(world),
      Math.floor(world.now / HOUR),
    ]),
  );
}

/** Each of the most wasteful nodes is tried alone and with the next few. The swaps hold together. */
export function findSavings(
  candidates: readonly Candidate[],
  selection: Selection,
): { proposals: Proposal[]; inVain?: VainSearch } {
  const { config, state, now } = selection.world;
  if (!candidates.length) return { proposals: [] };
  const last = state.searchedInVain;
  const rest = Math.min(LONGEST_REST, 3 * largest(candidates, ({ pool }) => pool.settings.idleAfter));
  if (last?.turnsLeft === 0 && now < last.at + rest) return { proposals: [], inVain: last };
  const situation = situationOf(candidates, selection);
  const before = last && (last.turnsLeft > 0 || last.situation === situation) ? last : undefined;
  if (before?.turnsLeft === 0) return { proposals: [], inVain: before };
  const waste = new Map(candidates.map((it) => [it, wasteOf(it, selection)]));
  const ranked = sortBy(
    candidates.filter((it) => (waste.get(it) ?? 0) > 0),
    (it) => [-(waste.get(it) ?? 0), it.node.name],
  );
  const most = Math.min(MOST_TOGETHER, config.replaceAtOnce ?? Infinity);
  const turns = Math.max(1, Math.ceil((ranked.length * most) / EFFORT));
  const turn = (before ? before.turn + 1 : Math.floor(now / MINUTE)) % turns;
  const queue = ranked.slice(Math.floor((turn * EFFORT) / most));

  const proposals: Proposal[] = [];
  for (let effort = EFFORT; effort > 0 && queue.length; effort -= most) {
    const sets = queue.slice(0, most).map((_, i) => queue.slice(0, i + 1));
    const swaps = sets.flatMap((old) => {
      const swap = price(old, offeringsFor(old, selection), selection, mostFor(old, selection));
      const gain = swap && !floorPassedBy(swap, selection) ? gainOf(swap, selection.world) : undefined;
      return swap && gain ? [{ swap, gain }] : [];
    });
    const best = sortBy(swaps, ({ gain }) => [-gain]).find(
      ({ swap }) => !prove(swap, selection, { rehearse: true }),
    )?.swap;
    queue.splice(0, best?.old.length ?? 1);
    if (!best) continue;
    selection.exchange(
      best.old,
      best.bought.map(({ pool }) => pool),
    );
    proposals.push({ ...best, cause: POLICIES.cheaper, reason: sentenceOf(best) });
  }
  const turnsLeft = (before?.turnsLeft ?? turns) - 1;
  return { proposals, inVain: proposals.length ? undefined : { situation, at: now, turn, turnsLeft } };
}
