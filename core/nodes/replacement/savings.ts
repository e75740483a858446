import { sumBy } from 'es-toolkit';
import { HOUR, MINUTE } from '../../model/duration.ts';
import { isFiller } from '../../model/pod.ts';
import type { Reason } from '../../model/reason.ts';
import { reason } from '../../model/reason.ts';
import type { Pool } from '../../pools/pool.ts';
import { sortBy } from '../../support/collections.ts';
import { fingerprint, listOf, plural } from '../../support/text.ts';
import type { Candidate } from '../candidates.ts';
import { cheaper } from '../causes/cheaper.ts';
import type { Selection } from '../selection.ts';
import type { Proposal } from './proposal.ts';
import type { Swap } from './swap.ts';
import { floorPassedBy, launchOf, offersFor, price, prove, swapOf } from './swap.ts';

/** Finds the nodes that a cheaper set could replace. */

/** Dollars an hour that a replacement must save: at the least, and for each pod that it restarts. */
const WORTH = { least: 0.005, aPod: 0.001 };

/** The share of the old nodes' price that must be saved. An estimate may be wrong, and a Spot price may swing back. */
const MARGIN = { firm: 0.1, loose: 0.25 };

/** A node is young for this many of its pool's idle times. */
const YOUNG_FOR = 3;

const MOST_TOGETHER = 6;

/** Sets of nodes priced in one pass. A cluster that has more begins elsewhere each minute, so that all get their turn. */
const EFFORT = 120;

const podsOn = (old: readonly Candidate[]) =>
  sumBy(old, ({ movable }) => movable.filter((pod) => !isFiller(pod)).length);

/** What a swap saves beyond the cost of its restarts. Undefined unless it is worth them. */
function gainOf(swap: Swap): number | undefined {
  const { old, bought, savesPerHour } = swap;
  const isLoose = ({ pool }: { pool: Pool }) => /^(spot|estimate)$/.test(pool.template?.priceSource ?? 'estimate');
  const margin = [...old, ...bought].some(isLoose) ? MARGIN.loose : MARGIN.firm;
  const before = savesPerHour + sumBy(bought, ({ pool }) => pool.template?.price ?? 0);
  const gain = savesPerHour - WORTH.aPod * podsOn(old);
  return bought.length && gain >= WORTH.least && savesPerHour >= margin * before ? gain : undefined;
}

/** Past this price, new nodes cannot be worth it. */
function mostFor(old: readonly Candidate[], selection: Selection): number {
  const before = swapOf(old, [], selection).savesPerHour;
  return Math.min(before * (1 - MARGIN.firm), before - WORTH.aPod * podsOn(old) - WORTH.least);
}

/** What a node costs beyond the cheapest fraction of a node that would hold its pods. */
function wasteOf(candidate: Candidate, selection: Selection): number {
  const requested = (name: string) => sumBy(candidate.movable, ({ spec }) => spec.requests[name] ?? 0);
  const [cpu, memory] = [requested('cpu'), requested('memory')];
  const fractions = offersFor([candidate], selection).map(
    ({ pool, sample: { allocatable } }) =>
      (pool.template?.price ?? 0) * Math.max(cpu / (allocatable.cpu ?? 1), memory / (allocatable.memory ?? 1)),
  );
  return swapOf([candidate], [], selection).savesPerHour - Math.min(...fractions);
}

export const mayGoForCheaper = ({ node, pool, machine, wait, movable }: Candidate, now: number): boolean =>
  pool.settings.replace.cheaper === true &&
  pool.template !== undefined &&
  !wait &&
  !machine.notice &&
  movable.length > 0 &&
  now - Math.max(node.createdAt, node.readySince) >= YOUNG_FOR * pool.settings.idleAfter;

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
  const offers = board.market.extra.map(({ pool, stock }) => [pool.template?.price, stock.left > 0, pool.floor.size]);
  return fingerprint(
    JSON.stringify([nodes, offers, candidates.map(({ node }) => node.uid), Math.floor(world.now / HOUR)]),
  );
}

/** Each of the most wasteful nodes is tried alone and with the next few. The swaps hold together. */
export function findSavings(
  candidates: readonly Candidate[],
  selection: Selection,
): { proposals: Proposal[]; inVain?: string } {
  const { config, state, now } = selection.world;
  const situation = candidates.length ? situationOf(candidates, selection) : undefined;
  if (situation === state.searchedInVain) return { proposals: [], inVain: situation };
  const waste = new Map(candidates.map((it) => [it, wasteOf(it, selection)]));
  const ranked = sortBy(
    candidates.filter((it) => (waste.get(it) ?? 0) > 0),
    (it) => [-(waste.get(it) ?? 0), it.node.name],
  );
  const most = Math.min(MOST_TOGETHER, config.replaceAtOnce ?? Infinity);
  const turns = Math.max(1, Math.ceil((ranked.length * most) / EFFORT));
  const queue = ranked.slice(Math.floor(((Math.floor(now / MINUTE) % turns) * EFFORT) / most));

  const proposals: Proposal[] = [];
  for (let effort = EFFORT; effort > 0 && queue.length; effort -= most) {
    const sets = queue.slice(0, most).map((_, i) => queue.slice(0, i + 1));
    const swaps = sets.flatMap((old) => {
      const swap = price(old, offersFor(old, selection), selection, mostFor(old, selection));
      const gain = swap && !floorPassedBy(swap, selection) ? gainOf(swap) : undefined;
      return swap && gain ? [{ swap, gain }] : [];
    });
    const best = sortBy(swaps, ({ gain }) => [-gain]).find(({ swap }) => !prove(swap, selection))?.swap;
    queue.splice(0, best?.old.length ?? 1);
    if (!best) continue;
    selection.exchange(
      best.old,
      best.bought.map(({ pool }) => pool),
    );
    proposals.push({ ...best, cause: cheaper, reason: sentenceOf(best) });
  }
  return { proposals, inVain: proposals.length || turns > 1 ? undefined : situation };
}
