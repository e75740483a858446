import type { PodShape } from '../../model/pod.ts';
import type { Need } from './need.ts';

/** Executors come only once their driver runs, so they get no node before it has one. */

/** Ties each need for executors to the need that holds their driver, if that is still waiting. */
export function linkDrivers(needs: readonly Need[]): void {
  const executors = needs.filter(({ demand }) => demand.driver);
  if (!executors.length) return;
  const places = new Map<PodShape | undefined, Need['driver']>();
  for (const need of needs) {
    const { pods, shape } = need.demand;
    for (const [position, pod] of (pods ?? [shape]).entries()) places.set(pod, { need, position });
  }
  for (const need of executors) need.driver = places.get(need.demand.driver);
}

/** A need's pods are seated in their order. */
export const awaitsDriver = ({ driver }: Need): boolean =>
  driver !== undefined && driver.position >= driver.need.demand.count - driver.need.remaining;
