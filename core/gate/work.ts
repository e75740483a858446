import { SECOND } from '../model/duration.ts';
import { DO_NOT_DISRUPT, SAFE_TO_EVICT, SPARK_ROLE } from '../model/names.ts';
import type { Node } from '../model/node.ts';
import { isNameless } from '../model/node.ts';
import type { Pod } from '../model/pod.ts';
import { hasReplacingOwner, isFinished, isNodeAgent, qualifiedName } from '../model/pod.ts';
import type { Cluster, Listing } from '../ports.ts';

/** The gate's first promise: no instance is terminated while a Node that may be it runs a pod that must not be lost. */

const CAME_BACK_WITHIN = 30 * SECOND;

/** Nothing would start it again, or its owner has said that it must stay. */
export function isIrreplaceable(pod: Pod): boolean {
  const safeToEvict = pod.annotations[SAFE_TO_EVICT];
  if ((pod.annotations[DO_NOT_DISRUPT] ?? 'false') !== 'false') return true;
  if (safeToEvict === 'true') return false;
  return (
    safeToEvict === 'false' || safeToEvict === 'on-completion' || SPARK_ROLE in pod.labels || !hasReplacingOwner(pod)
  );
}

/** A replica must be evicted first, so that its budget is asked. Only where no kubelet answers is that impossible. */
function mustNotBeLost(pod: Pod, node: Node, now: number): boolean {
  if (isFinished(pod) || isNodeAgent(pod)) return false;
  if (isIrreplaceable(pod)) return now < (pod.deletedAt ?? Infinity);
  // One that tolerates every taint comes back as soon as it is evicted, and would keep the node for ever.
  const sinceDrain = pod.createdAt > (node.closure?.drainingSince ?? Infinity) - SECOND;
  const justCameBack = sinceDrain && now - pod.createdAt < CAME_BACK_WITHIN;
  return node.ready && pod.deletedAt === undefined && !justCameBack;
}

/** Why the instance must go on running, if it must. */
export async function workOn(
  instance: string,
  nodes: Listing<Node>,
  cluster: Cluster,
  now: number,
): Promise<string | undefined> {
  if (nodes.problems.length) return `It may be a Node that cannot be read: ${nodes.problems[0]}`;
  const own = nodes.items.filter(({ instanceId }) => instanceId === instance);
  // Unless a ready Node speaks for it, its kubelet may be behind any Node that does not say which instance it is.
  const spokenFor = own.some(({ ready }) => ready);
  const nameless = spokenFor ? [] : nodes.items.filter(isNameless);
  for (const node of [...own, ...nameless]) {
    const { items } = await cluster.pods({ node: node.name });
    const pod = items.find((it) => mustNotBeLost(it, node, now));
    if (pod) return `It ${node.instanceId ? 'is' : 'may be'} the Node ${node.name}, which runs ${qualifiedName(pod)}.`;
  }
  return undefined;
}
