import type { Instance } from '../model/group.ts';
import type { Node } from '../model/node.ts';
import { hasAccelerator, isAccelerator } from '../model/resources.ts';
import { isStartupTaint } from '../model/taint.ts';
import { pickBy } from '../support/collections.ts';
import type { Pool } from './pool.ts';
import { DEFAULT_JOIN_TIMEOUT } from './settings.ts';

const acceleratorsOf = (pool?: Pool, instance?: Instance) =>
  pickBy(pool?.template?.byType.get(instance?.type ?? '')?.allocatable ?? {}, (_, name) => isAccelerator(name));

/** Whether a node of this age has yet to become what its pool promises. */
export function isArriving(node: Node, age: number, pool?: Pool, instance?: Instance): boolean {
  if (age >= (pool?.settings.joinTimeout ?? DEFAULT_JOIN_TIMEOUT)) return false;
  const lacksGpus = hasAccelerator(acceleratorsOf(pool, instance)) && !hasAccelerator(node.allocatable);
  return !node.ready || node.taints.some(isStartupTaint) || lacksGpus;
}
