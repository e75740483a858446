import { estimateAllocatable } from '../../../core/groups/estimate.ts';
import { readTemplateTags } from '../../../core/groups/tags.ts';
import { poolNameOf } from '../../../core/model/family-names.ts';
import { HOSTNAME, INSTANCE_TYPE, ZONE_LABELS } from '../../../core/model/names.ts';
import { MiB } from '../../../core/model/quantity.ts';
import type { Resources } from '../../../core/model/resources.ts';
import type { Labels } from '../../../core/model/selector.ts';
import { timestamp } from '../../../core/support/text.ts';
import { toInstanceType } from '../../adapters/aws/convert-catalog.ts';
import { toGroup } from '../../adapters/aws/convert-groups.ts';
import type { AwsRecords, GroupRecord, InstanceRecord } from '../../adapters/aws/records.ts';
import type { Raw } from '../../adapters/kubernetes/schema/index.ts';
import type { RawPodSpec } from '../../adapters/kubernetes/schema/pod.ts';
import { describeType } from './instance-types.ts';

/** Real nodes have a little more memory than Lowtide's careful estimate. */
const SPARE_MEMORY = 128 * MiB;

export const toQuantities = (resources: Resources): Record<string, string> =>
  Object.fromEntries(
    Object.entries(resources).map(([name, amount]) => [name, name === 'cpu' ? `${amount}m` : String(amount)]),
  );

export const condition = (type: string, status: boolean, now: number) => ({
  type,
  status: status ? 'True' : 'False',
  lastTransitionTime: timestamp(now),
});

export const nodeNameOf = (group: GroupRecord, { InstanceId }: InstanceRecord): string =>
  `${poolNameOf(group.AutoScalingGroupName).toLowerCase()}-${Number.parseInt(InstanceId.slice(-8), 16)}`;

/** The Node that an instance's kubelet registers, with the labels and taints that its group's tags describe. */
export function nodeOf(records: AwsRecords, group: GroupRecord, instance: InstanceRecord, now: number): Raw<'Node'> {
  const { InstanceId: id, InstanceType: typeName = 'm5.xlarge', AvailabilityZone: zone = '' } = instance;
  const record = records.InstanceTypes.find((it) => it.InstanceType === typeName) ?? describeType(typeName);
  const type = toInstanceType(record as Parameters<typeof toInstanceType>[0]);
  const tags = readTemplateTags(toGroup({ ...(group as Parameters<typeof toGroup>[0]), Instances: [] }));
  const estimate = estimateAllocatable(type, { vpcCni: 'secondary-ips', managed: false, diskGiB: 100 });
  const name = nodeNameOf(group, instance);
  const labels = {
    [HOSTNAME]: name,
    [INSTANCE_TYPE]: typeName,
    'kubernetes.io/os': 'linux',
    'kubernetes.io/arch': type.arch,
    'topology.kubernetes.io/region': zone.slice(0, -1),
    ...Object.fromEntries(ZONE_LABELS.map((label) => [label, zone])),
    ...tags.labels,
  };
  return {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name, uid: `node-${id}`, creationTimestamp: timestamp(now), labels },
    spec: { providerID: `aws:///${zone}/${id}`, taints: tags.taints },
    status: {
      allocatable: toQuantities({ ...estimate, memory: (estimate.memory ?? 0) + SPARE_MEMORY, ...tags.resources }),
      conditions: [condition('Ready', true, now)],
    },
  };
}

export interface PodOptions extends RawPodSpec {
  readonly namespace?: string;
  readonly labels?: Labels;
  readonly annotations?: Labels;
  readonly owner?: { readonly kind: string; readonly name: string };
  readonly requests?: Record<string, string | number>;
}

/** A pod with one container, as a client would submit it. */
export function podOf(name: string, options: PodOptions = {}): Raw<'Pod'> {
  const { namespace = 'default', labels, annotations, owner, requests, ...spec } = options;
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name, namespace, labels, annotations, ownerReferences: owner && [{ ...owner, controller: true }] },
    spec: { containers: [{ name: 'main', image: 'app', resources: { requests } }], ...spec },
  };
}

export function daemonSetOf(name: string, options: PodOptions): Raw<'DaemonSet'> {
  const labels = { app: name };
  const { spec } = podOf(name, { tolerations: [{ operator: 'Exists' }], ...options });
  return {
    apiVersion: 'apps/v1',
    kind: 'DaemonSet',
    metadata: { name, namespace: options.namespace ?? 'kube-system' },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  };
}

/** What every EKS node runs: 125m of CPU and two pod slots. */
export const standardDaemonSets = (): Raw<'DaemonSet'>[] => [
  daemonSetOf('aws-node', { requests: { cpu: '25m' } }),
  daemonSetOf('kube-proxy', { requests: { cpu: '100m' } }),
];
