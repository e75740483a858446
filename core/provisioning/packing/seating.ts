import { sum } from 'es-toolkit';
import type { Layout } from '../../scheduling/layout.ts';
import type { PodGroup } from '../../scheduling/pod-groups.ts';
import { placePodGroup } from '../../scheduling/pod-groups.ts';
import { tally } from '../../support/collections.ts';
import type { Destination, Need } from './need.ts';
import { serve } from './need.ts';

/** Seats the waiting pods that must share a host: all on one, or none. */

export const sizeOf = ({ members }: PodGroup<Need>): number => sum([...members.values()]);

/** Seats the whole pod group there, or changes nothing. */
export function seatPodGroup(layout: Layout, podGroup: PodGroup<Need>, destination: Destination): boolean {
  const seat = (need: Need, count: number) => serve(layout, need, destination, count);
  if (!placePodGroup(podGroup, destination.host, layout, seat)) return false;
  for (const { podGroups } of podGroup.members.keys()) {
    podGroups.delete(podGroup);
    layout.onUndo(() => podGroups.add(podGroup));
  }
  return true;
}

/** Runs `serveAlone` while the pods of pod groups that have no seats are out of the needs' counts. */
export function withoutPodGroups(layout: Layout, needs: readonly Need[], serveAlone: () => void): void {
  const held = new Map<Need, number>();
  for (const need of needs) for (const { members } of need.podGroups) tally(held, need, members.get(need) ?? 0);
  for (const [need, count] of held) layout.adjust(need, 'remaining', -count);
  serveAlone();
  for (const [need, count] of held) layout.adjust(need, 'remaining', count);
}
