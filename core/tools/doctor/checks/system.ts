import { sumBy } from 'es-toolkit';
import { wakeUpBlocker } from '../../../disruption/drain/empty-cluster.ts';
import { unitOf } from '../../../groups/pool.ts';
import { mayRunOn } from '../../../model/admission.ts';
import { isLive, isNodeAgent, objectKey } from '../../../model/pod.ts';
import type { Machine } from '../../../observe/world.ts';
import { isWorker } from '../../../observe/world.ts';
import { sh } from '../../../support/quoting.ts';
import { insistentDnsAutoscaler, relaxedValues } from '../../../workloads/dns-autoscaler.ts';
import { type Check, type Examination, shouldReachZero, shrinks } from '../examination.ts';
import { patch, poolEntry } from '../fixes.ts';
import { ownerOf } from '../object-ref.ts';

export const dnsAutoscaler: Check = ({ snapshot, config, pools, machines }) => {
  const configMap = insistentDnsAutoscaler(snapshot);
  const staying =
    machines.filter((it) => isWorker(it) && !it.pool).length + sumBy(pools, (it) => Math.ceil(it.least / unitOf(it)));
  if (!configMap || config.relaxDnsAutoscaler || staying > 1 || !pools.some(shrinks)) return [];
  return [
    {
      code: 'DnsAutoscaler',
      object: objectKey(configMap),
      consequence:
        'preventSinglePointFailure keeps two DNS replicas while there are two nodes, and the second replica can keep the second node for ever.',
      advice: 'Set relaxDnsAutoscaler: true in lowtide.yaml, or turn it off yourself',
      fix: patch(configMap, { data: relaxedValues(configMap) }),
    },
  ];
};

/** The nodes that the plan keeps for this reason, in pools that should reach zero, with nothing but system pods. */
function heldBySystemPods({ plan, machines, pools, config }: Examination, code: string) {
  const reasons = new Map(plan.nodes.map(({ name, reason }) => [name, reason]));
  return machines.flatMap(({ node, pool, pods }) => {
    const reason = reasons.get(node.name);
    const work = pods.filter((pod) => isLive(pod) && !isNodeAgent(pod));
    const isIdle = work.every(({ namespace }) => config.systemNamespaces.includes(namespace));
    if (!pool || reason?.code !== code || !isIdle) return [];
    return pools.some((it) => it.name === pool.name && shouldReachZero(it)) ? { node, pool, work, reason } : [];
  });
}

export const systemPodStranded: Check = (examination) =>
  heldBySystemPods(examination, 'NowhereToGo').flatMap(({ node, pool, work, reason }) => {
    const elsewhere = examination.machines.filter((it) => isWorker(it) && it.node !== node);
    const pod = work.find(({ spec }) => !elsewhere.some((it) => mayRunOn(spec, it.node))) ?? work[0];
    if (!pod) return [];
    const owner = ownerOf(pod, examination);
    const keptOffByTaints = ({ node: other }: Machine) =>
      !mayRunOn(pod.spec, other) && mayRunOn(pod.spec, { ...other, taints: [] });
    const others = examination.machines.filter((it) => isWorker(it) && it.pool !== pool);
    const taints = others.find(keptOffByTaints)?.node.taints ?? [];
    const tolerations = [...pod.spec.tolerations, ...taints.map(({ key }) => ({ key, operator: 'Exists' }))];
    return {
      code: 'SystemPodStranded',
      object: objectKey(owner),
      consequence: `Node ${node.name} runs only system pods, and keeps ${pool.name} from zero. ${reason.message}`,
      ...(taints.length
        ? {
            advice: 'Let it run on the nodes that stay',
            fix: patch(owner, { spec: { template: { spec: { tolerations } } } }),
          }
        : {
            advice: 'Let it fit on the nodes that stay, or keep a node for it in lowtide.yaml',
            fix: poolEntry(pool.name, 'min: 1'),
          }),
    };
  });

export const lastNode: Check = (examination) =>
  heldBySystemPods(examination, 'LastNode').map(({ node, pool }) => ({
    code: 'LastNode',
    object: `Pool ${pool.name}`,
    consequence: `${node.name} runs no work, but it is the cluster's last node, so the pool stays above zero.`,
    advice: 'If the cluster may have no nodes, and so no DNS, while it is idle, add to lowtide.yaml',
    fix: 'allowEmptyCluster: true',
  }));

export const webhookBlocksWakeUp: Check = ({ snapshot, config }) => {
  const webhook = config.allowEmptyCluster ? wakeUpBlocker(snapshot) : undefined;
  if (!webhook) return [];
  const body = JSON.stringify({ webhooks: [{ name: webhook.name, failurePolicy: 'Ignore' }] });
  const patchAs = (kind: string) => sh`kubectl patch ${kind} ${webhook.configuration} -p ${body}`;
  return [
    {
      code: 'WebhookBlocksWakeUp',
      object: `Webhook ${webhook.configuration}/${webhook.name}`,
      consequence:
        'It fails closed and runs in the cluster, so an empty cluster could not create the pods that wake it. Lowtide keeps the last node.',
      advice: 'If pods may be admitted without it while it is down',
      fix: `${patchAs('validatingwebhookconfiguration')} ||\n  ${patchAs('mutatingwebhookconfiguration')}`,
    },
  ];
};
