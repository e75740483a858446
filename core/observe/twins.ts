import type { Node } from '../model/node.ts';
import { isNameless } from '../model/node.ts';
import type { Reason } from '../model/reason.ts';
import { reason } from '../model/reason.ts';
import { groupBy, sortBy } from '../support/collections.ts';
import type { Machine } from './world.ts';
import { holdsWork } from './world.ts';

/**
 * A kubelet that registers again under another name leaves two Nodes for one instance. The ready one, or else the
 * newer, speaks for the instance, and only while the others hold no work.
 */
export function twinHolds(machines: readonly Machine[]): [Node, Reason][] {
  const byInstance = groupBy(machines, ({ node }) => node.instanceId);
  if (byInstance.size === machines.length && !byInstance.get(undefined)?.some(({ node }) => isNameless(node)))
    return [];
  const holds = [...byInstance].flatMap(([id, twins]) => {
    if (id === undefined || twins.length < 2) return [];
    const [speaker, ...others] = sortBy(twins, ({ node }) => [!node.ready, -node.createdAt]) as [Machine, ...Machine[]];
    const hold = ({ node }: Machine, twin: Machine, what: string): [Node, Reason] => [
      node,
      reason('TwinNode', `Its instance ${id} is also the Node ${twin.node.name}, which ${what}.`),
    ];
    const busy = others.find(holdsWork);
    return [
      ...others.map((other) => hold(other, speaker, 'speaks for it')),
      ...(busy ? [hold(speaker, busy, 'still has pods. Delete that Node once they are gone')] : []),
    ];
  });
  // The new Node has no providerID until the cloud controller has seen it.
  const nameless = byInstance.get(undefined)?.find((it) => isNameless(it.node) && holdsWork(it));
  if (!nameless) return holds;
  const why = reason(
    'TwinNode',
    `Its instance may now be the Node ${nameless.node.name}, which has pods and no providerID.`,
  );
  return [
    ...holds,
    ...machines.flatMap(({ node, phase }): [Node, Reason][] => (phase === 'unready' ? [[node, why]] : [])),
  ];
}
