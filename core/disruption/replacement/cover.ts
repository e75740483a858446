import type { Need } from '../../provisioning/packing/need.ts';
import type { Offering } from '../../provisioning/packing/offering.ts';
import { priceOf } from '../../provisioning/packing/ranking.ts';
import { tally } from '../../support/collections.ts';

/** With many kinds of node the search is given up, and the packer is asked after all. */
const EFFORT = 2000;

/**
 * Whether some whole nodes, for at most this price, have as much of each resource as the needs add up to. If none
 * have, no packing can be that cheap, and this is far quicker to find out.
 */
export function mayCover(needs: readonly Need[], offerings: readonly Offering[], most: number): boolean {
  const totals = new Map<number, number>();
  for (const { podClass, remaining } of needs)
    for (const { index, amount } of podClass.requests) tally(totals, index, amount * remaining);
  const kinds = offerings.map((offering) => ({
    price: priceOf(offering),
    room: Array.from(totals.keys(), (index) => Math.max(0, offering.sample.free[index] ?? 0)),
  }));
  const unitPrices = Array.from(totals.keys(), (_, i) =>
    Math.min(...kinds.map(({ price, room }) => (room[i] ? price / room[i] : Infinity))),
  );

  let effort = EFFORT;
  const covers = (wanted: readonly number[], budget: number, from: number): boolean => {
    if (budget < 0 || wanted.some((amount, i) => amount > 0 && amount * (unitPrices[i] ?? 0) > budget)) return false;
    if (effort-- <= 0 || wanted.every((amount) => amount <= 0)) return true;
    return kinds.some(
      ({ price, room }, kind) =>
        kind >= from &&
        covers(
          wanted.map((amount, i) => amount - (room[i] ?? 0)),
          budget - price,
          kind,
        ),
    );
  };
  return covers([...totals.values()], most, 0);
}
