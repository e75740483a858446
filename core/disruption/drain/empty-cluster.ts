import { NAMESPACE_NAME } from '../../model/names.ts';
import type { Webhook } from '../../model/objects.ts';
import { isFiller, isNodeAgent, type Pod } from '../../model/pod.ts';
import { matches } from '../../model/selector.ts';
import type { Snapshot } from '../../snapshot.ts';
import { judge } from './rules/index.ts';
import type { RuleContext } from './rules/rule.ts';

/** With no node to serve it, such a webhook rejects the pods that would wake the cluster, or the CNI's own. */
export function wakeUpBlocker(snapshot: Snapshot): Webhook | undefined {
  const names = new Set(['default', 'kube-system', ...snapshot.pods.map(({ namespace }) => namespace)]);
  for (const { name } of snapshot.namespaces) names.delete(name);
  const namespaces = [...snapshot.namespaces, ...[...names].map((name) => ({ labels: { [NAMESPACE_NAME]: name } }))];
  // A workload at zero replicas has no pod to show its labels, and is the likeliest to wake the cluster.
  const pods = [{}, ...[...snapshot.daemonSets, ...snapshot.workloads].map(({ template }) => template.labels)];
  return snapshot.webhooks.find(
    (webhook) =>
      (webhook.guardsNodes || namespaces.some(({ labels }) => matches(webhook.namespaceSelector, labels))) &&
      pods.some((labels) => matches(webhook.objectSelector, labels)),
  );
}

/** The last pods are deleted and not evicted, so an expendable replica is let go only if no rule or budget guards it. */
export function keepsClusterUp(pod: Pod, context: RuleContext): boolean {
  if (isNodeAgent(pod) || context.systemNamespaces.includes(pod.namespace)) return false;
  return !isFiller(pod) || context.budgetsOf(pod).length > 0 || /pinned|waited/.test(judge(pod, context).kind);
}
