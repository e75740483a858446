import { MINUTE } from '../../model/duration.ts';
import type { Node } from '../../model/node.ts';
import { isNodeAgent } from '../../model/pod.ts';
import type { World } from '../../observe/world.ts';
import type { SleepMemory } from '../../stored/sleep.ts';
import { own } from '../../support/collections.ts';

/** A node that sleep has emptied will not be wanted again soon, so it need not wait for `idleAfter`. */

const REMEMBERED_FOR = 5 * MINUTE;

/** By node: when it last held a pod of a sleeping namespace. */
export function vacatedNodes({ machines, census, overrides, state, now }: World): SleepMemory['vacated'] {
  const isNight = [...census.namespaces].some((name) => overrides.nightOf(name));
  if (!isNight && !state.sleep) return {};
  const entries = machines.flatMap(({ node, pods }) => {
    const holdsOne = isNight && pods.some((pod) => !isNodeAgent(pod) && overrides.nightOf(pod.namespace));
    const at = own(state.sleep?.vacated ?? {}, node.name) ?? -Infinity;
    if (holdsOne) return [[node.name, now] as const];
    return now - at < REMEMBERED_FOR ? [[node.name, at] as const] : [];
  });
  return Object.fromEntries(entries);
}

export const isVacated = (node: Node, { state }: World): boolean =>
  own(state.sleep?.vacated ?? {}, node.name) !== undefined;
