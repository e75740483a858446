import { uniqBy } from 'es-toolkit';
import { computeOf } from '../../model/requests.ts';
import type { Offering } from '../../provisioning/packing/offering.ts';
import { hostFrom } from '../../provisioning/packing/offering.ts';
import type { Mergeable } from '../../stored/replacement.ts';
import type { State } from '../../stored/state.ts';
import { sortBy } from '../../support/collections.ts';
import type { Candidate } from '../candidates.ts';
import type { Selection } from '../selection.ts';
import { aboveThreshold } from '../threshold.ts';
import { FLEETING } from './savings.ts';
import { floorPassedBy, offeringsFor, swapOf } from './swap.ts';

/** Finds the small nodes that a large one could absorb, so that the next launch for pending pods can be that large one. */

/** Proofs in one pass, and for one pool. */
const EFFORT = { all: 60, each: 8 };

const priceOf = (candidate: Candidate, selection: Selection) => swapOf([candidate], [], selection).savesPerHour;

function describe(candidate: Candidate, selection: Selection): Mergeable {
  const { movable } = candidate;
  return {
    requests: { ...computeOf(movable), pods: movable.length },
    price: priceOf(candidate, selection),
    restarts: FLEETING.aPod * movable.length,
  };
}

/** Those of the nodes that could all be removed, were there an empty node of the offering. It changes nothing. */
function absorbedBy(offering: Offering, small: readonly Candidate[], selection: Selection): Candidate[] {
  const { relocation, board } = selection;
  const old: Candidate[] = [];
  board.layout.suppose(() => {
    relocation.addPlanned([{ pool: offering.pool, host: hostFrom(offering, '(for a merge)') }]);
    for (const candidate of small) {
      if (floorPassedBy({ old: [...old, candidate], bought: [] }, selection)) continue;
      if (!selection.vacate(candidate, { limitFill: true })) old.push(candidate);
    }
  });
  return old;
}

/** By the pool of the large node. Nothing while a node is on its way, since that may be meant for them already. */
export function findMergeable(candidates: readonly Candidate[], selection: Selection): State['mergeable'] {
  const { world, board } = selection;
  if (board.market().upcoming.length || world.pools.some((pool) => selection.growingFor(pool).length)) return undefined;
  const willing = sortBy(
    candidates.filter((it) => !aboveThreshold(it)),
    (it) => [-priceOf(it, selection) / it.movable.length, it.node.name],
  );
  const found: NonNullable<State['mergeable']> = {};
  let effort = EFFORT.all;
  for (const offering of uniqBy(offeringsFor([], selection), ({ pool }) => pool)) {
    const { pool, sample } = offering;
    if (effort <= 0 || !pool.settings.replace.cheaper) continue;
    const isSmall = ({ node, pool: { settings } }: Candidate) =>
      2 * (node.allocatable.cpu ?? 0) <= (sample.allocatable.cpu ?? 0) && settings.priority <= pool.settings.priority;
    const small = willing.filter(isSmall).slice(0, EFFORT.each);
    effort -= small.length;
    const old = small.length ? absorbedBy(offering, small, selection) : [];
    if (old.length) found[pool.name] = old.map((it) => describe(it, selection));
  }
  return Object.keys(found).length ? found : undefined;
}
