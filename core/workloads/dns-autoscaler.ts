import type { Action } from '../model/action.ts';
import type { Editable } from '../model/objects.ts';
import { isLive, type Pod } from '../model/pod.ts';
import { type Reason, reason } from '../model/reason.ts';
import type { World } from '../observe/world.ts';
import type { Snapshot } from '../snapshot.ts';
import { edit, restore } from './edits.ts';

const SETTING = /("preventSinglePointFailure"\s*:\s*)true/;

const isDnsPod = ({ namespace, labels }: Pod): boolean =>
  namespace === 'kube-system' && /^(kube-dns|coredns)$/.test(labels['k8s-app'] ?? '');

/** The DNS autoscaler's ConfigMap, if it insists on two replicas whenever there are two nodes. */
export const insistentDnsAutoscaler = ({ dnsAutoscalers }: Snapshot): Editable | undefined =>
  dnsAutoscalers.find(({ values }) => SETTING.test(values.linear ?? ''));

export const relaxedValues = ({ values }: Editable) => ({ linear: (values.linear ?? '').replace(SETTING, '$1false') });

/** If the second DNS replica is what holds a node, says so. */
export function blameDnsAutoscaler(pod: Pod | undefined, { snapshot, config }: World): Reason | undefined {
  const configMap = pod && isDnsPod(pod) ? insistentDnsAutoscaler(snapshot) : undefined;
  if (!configMap || snapshot.pods.filter((it) => isDnsPod(it) && isLive(it)).length !== 2) return undefined;
  const cause = `The DNS autoscaler's preventSinglePointFailure keeps a second DNS replica, kube-system/${pod?.name}, on this node.`;
  if (!config.relaxDnsAutoscaler) {
    const fix = `Set it to false in the ConfigMap kube-system/${configMap.name}, or set relaxDnsAutoscaler: true.`;
    return reason('DnsAutoscaler', `${cause} ${fix}`);
  }
  return reason('DnsAutoscaler', `${cause} Lowtide is turning it off.`);
}

export function relaxDnsAutoscaler({ snapshot, config }: World, blame: Reason | undefined): Action[] {
  const configMap = insistentDnsAutoscaler(snapshot);
  return config.relaxDnsAutoscaler && configMap && blame ? [edit(configMap, relaxedValues(configMap), blame)] : [];
}

export function restoreDnsAutoscaler({ snapshot, config }: World): Action[] {
  const why = reason('Released', 'relaxDnsAutoscaler is no longer set.');
  return config.relaxDnsAutoscaler ? [] : snapshot.dnsAutoscalers.flatMap((configMap) => restore(configMap, why));
}
