import { uniqBy } from 'es-toolkit';
import { newNodes } from '../groups/new-node.ts';
import { mayRunOn } from '../model/admission.ts';
import { isKarpenters } from '../model/node.ts';
import type { PodSpec } from '../model/pod.ts';
import { isNodeAgent, qualifiedName } from '../model/pod.ts';
import type { Reason } from '../model/reason.ts';
import { reason } from '../model/reason.ts';
import { plural } from '../support/text.ts';
import type { World } from './world.ts';

/** Karpenter and Lowtide can share a cluster, but each may launch a node for a pod that both could serve. */
export function karpenterWarning({
  snapshot,
  census,
  machines,
  pools,
}: Pick<World, 'snapshot' | 'census' | 'machines' | 'pools'>): Reason[] {
  const theirs = machines.filter(({ node }) => isKarpenters(node));
  const installed = snapshot.workloads.some(({ name, replicas }) => name === 'karpenter' && replicas > 0);
  if (!theirs.length && !installed) return [];

  const ours = pools.flatMap((pool) => newNodes(pool, snapshot).map(({ shape }) => shape));
  const samples = uniqBy(theirs, ({ node }) => node.labels['karpenter.sh/nodepool']).map(({ node }) => node);
  // With no node of Karpenter's to go by, its pools may take any pod that is not tied to one of ours.
  const mayBeTheirs = (spec: PodSpec) =>
    samples.length ? samples.some((node) => mayRunOn(spec, node)) : !spec.nodeSelectors.length;
  const shared = new Set(
    [...census.specs].filter((spec) => mayBeTheirs(spec) && ours.some((shape) => mayRunOn(spec, shape))),
  );
  const pods = [...census.pending, ...machines.flatMap((it) => it.pods)].filter(
    (it) => shared.has(it.spec) && !isNodeAgent(it),
  );
  const examples = uniqBy(pods, ({ spec }) => spec)
    .slice(0, 3)
    .map(qualifiedName);
  const overlap = pods.length
    ? `Both might serve ${plural(pods.length, 'pod')}, such as ${examples.join(', ')}, and each may launch a node for them. Taint one side's nodes, or give the pods a node selector.`
    : 'No pod could be served by both.';
  return [reason('KarpenterPresent', `Karpenter is in the cluster, with ${plural(theirs.length, 'node')}. ${overlap}`)];
}
