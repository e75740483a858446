import { groupBy, sortBy } from '../support/collections.ts';
import type { Offer } from './offer.ts';
import { priceOf, type RankedNeed } from './ranking.ts';

/** Offers that are interchangeable for some needs, such as equal pools in different zones. */
export interface OfferGroup {
  /** Any one of them. */
  readonly offer: Offer;
  readonly offers: readonly Offer[];
  /** Offers at the same price that differ a little, as when only one of two equal pools has shown us a real node. */
  readonly nearly: readonly Offer[];
}

export function groupOffers(offers: readonly Offer[], needs: readonly RankedNeed[]): OfferGroup[] {
  const useful = offers.filter((offer) => needs.some(({ fits }) => fits.has(offer)));
  const indexes = [...new Set(needs.flatMap(({ need }) => need.podClass.requests.map(({ index }) => index)))];
  const signature = (offer: Offer) =>
    JSON.stringify([
      priceOf(offer),
      indexes.map((i) => offer.sample.free[i]),
      needs.map(({ fits }) => fits.get(offer)),
    ]);
  return [...groupBy(useful, signature).values()].map((group) => {
    const offer = group[0] as Offer;
    const nearly = useful.filter(
      (it) => it.route === 'launch' && priceOf(it) === priceOf(offer) && !group.includes(it),
    );
    return { offer, offers: group, nearly };
  });
}

/** The groups in stock that can hold the need, in groups of equal rank, best first. */
export function groupsByRank(groups: readonly OfferGroup[], { fits }: RankedNeed): OfferGroup[][] {
  const stocked = groups.filter(({ offer, offers }) => fits.has(offer) && offers.some(({ stock }) => stock.left > 0));
  const byRank = groupBy(stocked, ({ offer }) => fits.get(offer)?.rank ?? 0);
  return sortBy(byRank, ([rank]) => [rank]).map(([, group]) => group);
}

/** Splits needs into sets that share no pool, and so can be planned apart. Each keeps its order. */
export function independentSets(needs: readonly RankedNeed[]): RankedNeed[][] {
  const leaders = new Map<unknown, unknown>();
  const leaderOf = (key: unknown): unknown => (leaders.has(key) ? leaderOf(leaders.get(key)) : key);
  for (const ranked of needs) {
    let leader: unknown;
    for (const { pool } of ranked.fits.keys()) {
      leader ??= leaderOf(pool);
      if (leaderOf(pool) !== leader) leaders.set(leaderOf(pool), leader);
    }
    if (leader) leaders.set(ranked, leader);
  }
  return [...groupBy(needs, leaderOf).values()];
}
