import { wholeOf } from '../../groups/pool.ts';
import { groupBy, sortBy } from '../../support/collections.ts';
import type { Offering } from './offering.ts';
import { isInStock } from './offering.ts';
import { priceOf, type RankedNeed } from './ranking.ts';

/** Offers that are interchangeable for some needs, such as equal pools in different zones. */
export interface Equivalents {
  /** Any one of them. */
  readonly offering: Offering;
  readonly offerings: readonly Offering[];
  /** Offers at the same price that differ a little, as when only one of two equal pools has shown us a real node. */
  readonly nearly: readonly Offering[];
}

export function equivalentsAmong(offerings: readonly Offering[], needs: readonly RankedNeed[]): Equivalents[] {
  const useful = offerings.filter((offering) => needs.some(({ fits }) => fits.has(offering)));
  const indexes = [...new Set(needs.flatMap(({ need }) => need.podClass.requests.map(({ index }) => index)))];
  const signature = (offering: Offering) =>
    JSON.stringify([
      priceOf(offering),
      indexes.map((i) => offering.sample.free[i]),
      needs.map(({ fits }) => fits.get(offering)),
    ]);
  return [...groupBy(useful, signature).values()].map((group) => {
    const offering = group[0] as Offering;
    const nearly = useful.filter(
      (it) => it.route === 'launch' && priceOf(it) === priceOf(offering) && !group.includes(it),
    );
    return { offering, offerings: group, nearly };
  });
}

/** The groups in stock that can hold the need, in groups of equal rank, best first. */
export function equivalentsByRank(groups: readonly Equivalents[], { fits }: RankedNeed): Equivalents[][] {
  const stocked = groups.filter(({ offering, offerings }) => fits.has(offering) && offerings.some(isInStock));
  const byRank = groupBy(stocked, ({ offering }) => fits.get(offering)?.rank ?? 0);
  return sortBy(byRank, ([rank]) => [rank]).map(([, group]) => group);
}

/** Splits needs into sets that share no pool, and so can be planned apart. Each keeps its order. */
export function independentSets(needs: readonly RankedNeed[]): RankedNeed[][] {
  const leaders = new Map<unknown, unknown>();
  const leaderOf = (key: unknown): unknown => (leaders.has(key) ? leaderOf(leaders.get(key)) : key);
  for (const ranked of needs) {
    let leader: unknown;
    for (const { pool } of ranked.fits.keys()) {
      const whole = wholeOf(pool);
      leader ??= leaderOf(whole);
      if (leaderOf(whole) !== leader) leaders.set(leaderOf(whole), leader);
    }
    if (leader) leaders.set(ranked, leader);
  }
  return [...groupBy(needs, leaderOf).values()];
}
