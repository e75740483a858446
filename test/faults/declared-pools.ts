import { gzipSync } from 'node:zlib';
import { TEMPLATE_TAG } from '../../core/model/names.ts';
import { formatTaint } from '../../core/model/taint.ts';
import { loadUserDataReader } from '../../infra/adapters/aws/user-data.ts';
import { POOL_LABEL } from '../../infra/simulator/world/groups.ts';

await loadUserDataReader();

const pairs = (labels) => Object.entries(labels).map((pair) => pair.join('='));

const flagsOf = ({ labels, taints, maxPods }) => [
  `--node-labels=${pairs(labels).join(',')}`,
  ...(taints.length ? [`--register-with-taints=${taints.map(formatTaint).join(',')}`] : []),
  `--max-pods=${maxPods}`,
];

const script = (facts) =>
  `#!/bin/bash\nJOIN_TOKEN=not-for-the-table\n/etc/eks/bootstrap.sh demo --kubelet-extra-args '${flagsOf(facts).join(' ')}'\n`;

const WRITERS = {
  script,
  gzip: (facts) => gzipSync(script(facts)),
  nodeadm: (facts) =>
    [
      'Content-Type: multipart/mixed; boundary="part"',
      '',
      '--part',
      'Content-Type: application/node.eks.aws',
      '',
      JSON.stringify({ kind: 'NodeConfig', spec: { kubelet: { flags: flagsOf(facts) } } }),
      '--part--',
    ].join('\n'),
  bottlerocket: ({ labels, taints, maxPods }) =>
    [
      '[settings.kubernetes]',
      `max-pods = ${maxPods}`,
      '[settings.kubernetes.node-labels]',
      ...Object.entries(labels).map(([key, value]) => `"${key}" = "${value}"`),
      '[settings.kubernetes.node-taints]',
      ...taints.map(({ key, value = '', effect }) => `"${key}" = ["${value}:${effect}"]`),
    ].join('\n'),
};

export const USER_DATA_FORMS = Object.keys(WRITERS);

/**
 * Like `world.addGroup`, for a pool whose labels, taints and pod slots show only in its user data. Its simulated
 * kubelets take them from the spec, so they do not depend on the readers under test.
 */
export function addDeclaredPool(world, { form = 'script', maxPods = 20, ...spec }) {
  const facts = { labels: { [POOL_LABEL]: spec.name, ...spec.labels }, taints: spec.taints ?? [], maxPods };
  const { nodeOf } = world;
  world.nodeOf = (group, instance) => {
    const node = nodeOf(group, instance);
    if (group.AutoScalingGroupName !== spec.name) return node;
    return {
      ...node,
      metadata: { ...node.metadata, labels: { ...node.metadata.labels, ...facts.labels } },
      spec: { ...node.spec, taints: [...facts.taints] },
      status: { ...node.status, allocatable: { ...node.status.allocatable, pods: String(maxPods) } },
    };
  };
  const group = world.addGroup(spec);
  group.Tags = group.Tags.filter(({ Key }) => !Key.startsWith(TEMPLATE_TAG));
  const { LaunchTemplateData } = world.account.records.LaunchTemplateVersions.at(-1);
  LaunchTemplateData.UserData = Buffer.from(WRITERS[form](facts)).toString('base64');
  return group;
}
