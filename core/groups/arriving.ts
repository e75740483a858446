import type { Instance } from '../model/group.ts';
import { ZONE_ID, ZONE_LABELS } from '../model/names.ts';
import type { Node, NodeShape } from '../model/node.ts';
import { hasAccelerator, isAccelerator, isExtended } from '../model/resources.ts';
import { isStartupTaint, type Taint, taintId } from '../model/taint.ts';
import { AGENTS_START_WITHIN } from './ages.ts';
import type { Pool } from './pool.ts';
import { DEFAULT_JOIN_TIMEOUT } from './settings.ts';

/** Whether a node of this pool loses the taint by itself as it starts. */
export const isShedIn = (pool: Pool | undefined, taint: Taint): boolean =>
  isStartupTaint(taint) || (pool?.template?.startupTaints ?? []).some((it) => taintId(it) === taintId(taint));

/** Many promises never come true, such as the EBS driver's label where it does not run. Only those in demand count. */
function lacksPromised(node: Node, promised: NodeShape, inDemand: ReadonlySet<string>): boolean {
  const labels = [...Object.keys(promised.labels), ...ZONE_LABELS, ZONE_ID];
  const lacksResource = ([name, amount]: [string, number]) =>
    amount > 0 && isExtended(name) && !isAccelerator(name) && inDemand.has(name) && !node.allocatable[name];
  return (
    labels.some((key) => inDemand.has(key) && !(key in node.labels)) ||
    Object.entries(promised.allocatable).some(lacksResource)
  );
}

/** Whether a node of this age has yet to become what its pool promises. */
export function isArriving(node: Node, age: number, pool?: Pool, instance?: Instance): boolean {
  if (age >= (pool?.settings.joinTimeout ?? DEFAULT_JOIN_TIMEOUT)) return false;
  if (!node.ready || node.taints.some((taint) => isShedIn(pool, taint))) return true;
  const promised = pool?.template?.byType.get(instance?.type ?? '');
  if (!pool?.template || !promised) return false;
  // A GPU driver can take many minutes to load, and may offer its devices under any name.
  if (hasAccelerator(promised.allocatable) && !hasAccelerator(node.allocatable)) return true;
  return age < AGENTS_START_WITHIN && lacksPromised(node, promised, pool.template.inDemand);
}
