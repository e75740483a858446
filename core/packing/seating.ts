import { sum } from 'es-toolkit';
import type { Layout } from '../scheduling/layout.ts';
import type { Party } from '../scheduling/parties.ts';
import { placeParty } from '../scheduling/parties.ts';
import { tally } from '../support/collections.ts';
import type { Destination, Need } from './need.ts';
import { serve } from './need.ts';

/** Seats the waiting pods that must share a host: all on one, or none. */

export const sizeOf = ({ members }: Party<Need>): number => sum([...members.values()]);

/** Seats the whole party there, or changes nothing. */
export function seatParty(layout: Layout, party: Party<Need>, destination: Destination): boolean {
  const seat = (need: Need, count: number) => serve(layout, need, destination, count);
  if (!placeParty(party, destination.host, layout, seat)) return false;
  for (const { parties } of party.members.keys()) {
    parties.delete(party);
    layout.onUndo(() => parties.add(party));
  }
  return true;
}

/** Runs `serveAlone` while the pods of parties that have no seats are out of the needs' counts. */
export function withoutParties(layout: Layout, needs: readonly Need[], serveAlone: () => void): void {
  const held = new Map<Need, number>();
  for (const need of needs) for (const { members } of need.parties) tally(held, need, members.get(need) ?? 0);
  for (const [need, count] of held) layout.adjust(need, 'remaining', -count);
  serveAlone();
  for (const [need, count] of held) layout.adjust(need, 'remaining', count);
}
