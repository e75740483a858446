import { once, sumBy, uniqBy } from 'es-toolkit';
import { typeOf } from '../../groups/new-node.ts';
import { wholeOf } from '../../groups/pool.ts';
import { halvesOfServices, isReplica, serviceKeyOf } from '../../model/availability.ts';
import { POLICIES } from '../../model/disruption.ts';
import { MINUTE } from '../../model/duration.ts';
import type { Reason } from '../../model/reason.ts';
import { reason } from '../../model/reason.ts';
import { computeOf } from '../../model/requests.ts';
import { isInStock } from '../../provisioning/packing/offering.ts';
import type { VainSearch } from '../../stored/replacement.ts';
import { groupBy, largest, own, sortBy } from '../../support/collections.ts';
import { fingerprint, listOf, plural } from '../../support/text.ts';
import type { Candidate } from '../candidates.ts';
import type { Selection } from '../selection.ts';
import { dearestFor, gainOf, movedPods } from '../worth.ts';
import type { Proposal } from './proposal.ts';
import type { Swap } from './swap.ts';
import { floorPassedBy, offeringsFor, price, prove, swapOf } from './swap.ts';

/** Finds the nodes that a cheaper set could replace. */

const MOST_TOGETHER = 6;

/** Sets of nodes priced in one pass. A cluster that has more begins elsewhere each time, so that all get their turn. */
const EFFORT = 120;

/** A busy cluster changes every minute, and seldom by enough to matter. */
const LONGEST_REST = 5 * MINUTE;

/** Whether a family's one new node would take most of a service that is on several today. */
function concentrates({ old, bought }: Swap, halves: () => ReadonlyMap<string, number>): boolean {
  if (bought.length > 1 || !bought[0]?.pool.family || old.length < 2) return false;
  const services = groupBy(
    old.flatMap(({ movable }) => movable.filter(isReplica)),
    serviceKeyOf,
  );
  return [...services].some(
    ([key, pods]) => pods.length > (halves().get(key) ?? 0) && uniqBy(pods, ({ nodeName }) => nodeName).length > 1,
  );
}

/** What a node costs beyond the cheapest fraction of a node that would hold its pods. */
function wasteOf(candidate: Candidate, selection: Selection): number {
  const { cpu, memory } = computeOf(candidate.movable);
  const fractions = offeringsFor([candidate], selection).map(
    ({ pool, prepaid, sample: { allocatable } }) =>
      (prepaid ? 0 : (pool.template?.price ?? 0)) *
      Math.max(cpu / (allocatable.cpu ?? 1), memory / (allocatable.memory ?? 1)),
  );
  return swapOf([candidate], [], selection).savesPerHour - Math.min(...fractions);
}

export function mayGoForCheaper(candidate: Candidate): boolean {
  const { pool, machine, wait, movable } = candidate;
  const isWanted = pool.settings.replace.cheaper === true && pool.template !== undefined;
  return isWanted && !wait && !machine.notice && movable.length > 0;
}

/** For the reason of a node that stays. */
export function whyNotCheaper({ node }: Candidate, search: VainSearch | undefined): string | undefined {
  const saving = own(search?.declined ?? {}, node.name);
  if (saving === undefined) return undefined;
  return `Cheaper nodes would save $${saving.toFixed(3)} an hour, which has not yet lasted long enough to be worth the restarts.`;
}

function sentenceOf(swap: Swap): Reason {
  const { old, savesPerHour } = swap;
  const launches = Array.from(
    groupBy(swap.bought, ({ pool }) => pool),
    ([pool, { length }]) => `${plural(length, 'node')} of ${pool.title}${pool.family ? ` (${typeOf(pool)})` : ''}`,
  );
  const estimated = [...old, ...swap.bought].some(({ pool }) => pool.template?.priceSource === 'estimate');
  const saving = `$${savesPerHour.toFixed(3)} an hour${estimated ? ' by estimated prices' : ''}`;
  return reason(
    'Cheaper',
    `Replacing ${listOf(old.map(({ node }) => node.name))} with ${launches.join(' and ')} saves ${saving}, and moves ${plural(sumBy(old, movedPods), 'pod')}.`,
  );
}

/** Changes whenever a search that found nothing might now find something. */
function situationOf(candidates: readonly Candidate[], { world, board }: Selection): string {
  // A saving grows with the time that things have stayed as they are.
  const age = Math.floor(world.now / Math.max(MINUTE, 3 * largest(candidates, ({ pool }) => pool.settings.idleAfter)));
  const nodes = world.machines.map(({ node, phase, requested }) => [node.uid, phase, requested]);
  const offerings = board
    .market()
    .extra.map((it) => [it.pool.template?.price, isInStock(it), it.doubtful, wholeOf(it.pool).floor.size]);
  return fingerprint(JSON.stringify([nodes, offerings, candidates.map(({ node }) => node.uid), age]));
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
  const declined = { ...before?.declined };
  const halves = once(() => halvesOfServices(selection.world.snapshot.pods));
  for (let effort = EFFORT; effort > 0 && queue.length; effort -= most) {
    const sets = queue.slice(0, most).map((_, i) => queue.slice(0, i + 1));
    const swaps = sets.flatMap((old) => {
      const offerings = offeringsFor(old, selection);
      const swap = price(
        old,
        offerings,
        selection,
        dearestFor(old, swapOf(old, [], selection).savesPerHour, offerings, now),
      );
      const gain =
        swap && !floorPassedBy(swap, selection) && !concentrates(swap, halves)
          ? gainOf(swap, offerings, now)
          : undefined;
      if (!swap || gain === undefined) return [];
      if (gain <= 0) for (const { node } of old) declined[node.name] = swap.savesPerHour;
      return gain > 0 ? [{ swap, gain }] : [];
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
  return { proposals, inVain: proposals.length ? undefined : { situation, at: now, turn, turnsLeft, declined } };
}
