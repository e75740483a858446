import { sumBy } from 'es-toolkit';
import { isLive, objectKey, type Pod, qualifiedName } from '../../../model/pod.ts';
import { formatAmount } from '../../../model/quantity.ts';
import { groupBy, sortBy } from '../../../support/collections.ts';
import { plural } from '../../../support/text.ts';
import type { Check } from '../examination.ts';
import { setRequests } from '../fixes.ts';
import { ownerOf } from '../object-ref.ts';

/** Memory limits, as a multiple of what the node has. */
const HEAVY = 1.5;

const unrequested = ({ memoryLimit, spec }: Pod) => memoryLimit - (spec.requests.memory ?? 0);

export const memoryOvercommit: Check = (examination) => {
  const heavy = examination.machines.flatMap(({ node, pool, pods }) => {
    const live = pods.filter(isLive);
    const ratio = sumBy(live, ({ memoryLimit }) => memoryLimit) / (node.allocatable.memory || Infinity);
    return pool && ratio > HEAVY ? { node, pool, live, ratio } : [];
  });
  return [...groupBy(heavy, ({ pool }) => pool.name)].flatMap(([pool, nodes]) => {
    const [worst] = sortBy(nodes, ({ ratio }) => [-ratio]);
    const [pod] = sortBy(worst?.live ?? [], (it) => [-unrequested(it)]);
    if (!worst || !pod) return [];
    const owner = ownerOf(pod, examination);
    const containers = examination.workloadOf(pod)?.template.containers.filter(({ role }) => role === 'app') ?? [];
    const [widest] = sortBy(containers, ({ limits, requests }) => [(requests.memory ?? 0) - (limits.memory ?? 0)]);
    const memory = formatAmount('memory', widest?.limits.memory ?? pod.memoryLimit);
    return {
      code: 'MemoryOvercommit',
      object: `Pool ${pool}`,
      consequence: `On ${plural(nodes.length, 'node')} the memory limits add up to as much as ${Math.round(worst.ratio * 100)}% of the node (${worst.node.name}). Lowtide packs by requests, so pods that use their limits get killed, and no node is added. The widest gap is in ${qualifiedName(pod)}.`,
      advice: `Bring requests and limits together, starting with ${objectKey(owner)}`,
      fix: widest
        ? setRequests(owner, widest.name, { memory })
        : `resources:\n  requests: { memory: ${memory} }\n  limits: { memory: ${memory} }`,
    };
  });
};
