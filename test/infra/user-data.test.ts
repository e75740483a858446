import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { apiOf, readHandlers } from '../../infra/adapters/aws/recorded-api.ts';
import { takeSnapshot } from '../../infra/adapters/files/snapshot.ts';
import { readUserData } from '../../infra/adapters/user-data/read.ts';
import { configOf, NOW, Scene } from '../support/builders.ts';

const base64 = (content) => Buffer.from(content).toString('base64');
const FLAGS = '--node-labels=team=ci --register-with-taints=ci=yes:NoSchedule --max-pods=20';
const FACTS = { labels: { team: 'ci' }, taints: [{ key: 'ci', value: 'yes', effect: 'NoSchedule' }], maxPods: 20 };
const SCRIPT = `#!/bin/bash\nTOKEN=hunter2\n/etc/eks/bootstrap.sh demo \\\n  --kubelet-extra-args '${FLAGS}'\n`;
const NODE_CONFIG = `kind: NodeConfig\nspec:\n  kubelet:\n    flags: ${JSON.stringify(FLAGS.split(' '))}\n`;
const mime = (type, body) =>
  `MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="B"\n\n--B\nContent-Type: ${type}\n\n${body}\n--B--\n`;

test.each([
  ['a script', SCRIPT, 'eks'],
  ['a gzipped script', gzipSync(SCRIPT), 'eks'],
  ['a script encoded twice', base64(SCRIPT), 'eks'],
  ['a script in MIME', mime('text/x-shellscript', SCRIPT), 'eks'],
  ['a NodeConfig in MIME', mime('application/node.eks.aws', NODE_CONFIG), 'eks'],
  [
    "eksctl's cloud-config",
    '#cloud-config\nwrite_files:\n- path: /etc/eksctl/kubelet.env\n  content: |\n    NODE_LABELS=team=ci\n    NODE_TAINTS=ci=yes:NoSchedule\n    MAX_PODS=20\n',
    'eks',
  ],
  [
    'TOML',
    '[settings.kubernetes]\nmax-pods = 20\nnode-labels = { team = "ci" }\nnode-taints = { ci = ["yes:NoSchedule"] }',
    'bottlerocket',
  ],
  ['PowerShell', `<powershell>\n& $Bootstrap -KubeletExtraArgs "${FLAGS}" 3>&1\n</powershell>`, 'windows'],
])('reads %s', async (_, content, family) => {
  expect(await readUserData(base64(content))).toEqual({ ...FACTS, family });
});

test('what only the machine can work out is unknown, and the rest is read', async () => {
  const script = 'ID=$(hostname)\n/etc/eks/bootstrap.sh demo --kubelet-extra-args "--node-labels=id=$ID,team=ci"';
  expect(await readUserData(base64(script))).toEqual({ family: 'eks', labels: { team: 'ci' }, unknown: ['labels'] });
});

test('a gzip bomb is unknown', async () => {
  expect(await readUserData(base64(gzipSync(Buffer.alloc(2 ** 24))))).toEqual({
    unknown: ['labels', 'taints', 'max pods', 'reservations'],
  });
});

test('a snapshot and the state hold the facts of user data, and not its text', async () => {
  const scene = new Scene().pool('ci');
  scene.aws.LaunchTemplateVersions[0].LaunchTemplateData.UserData = base64(SCRIPT);
  const snapshot = (await takeSnapshot(scene.kube, apiOf(readHandlers(scene.aws)), configOf(), NOW)).join('\n');
  for (const stored of [snapshot, JSON.stringify((await scene.plan()).state)]) {
    expect(stored).toContain('"maxPods":20');
    expect(stored).not.toContain('hunter2');
    expect(stored).not.toContain(base64(SCRIPT));
  }
});

test.each([
  [
    'flags written with a space, and given twice',
    '/etc/eks/bootstrap.sh demo --kubelet-extra-args "--node-labels a=1 --max-pods 9 --node-labels b=2"',
    { family: 'eks', labels: { a: '1', b: '2' }, maxPods: 9 },
  ],
  [
    'a call that waits for a warm instance to enter service',
    'if state | grep InService; then\n  /etc/eks/bootstrap.sh demo --use-max-pods false\nfi',
    { family: 'eks', useMaxPods: false },
  ],
  [
    'a line that sed adds to bootstrap.sh',
    `sed -i '/^set -e/a KUBELET_EXTRA_ARGS+=" --system-reserved cpu=250m"' /etc/eks/bootstrap.sh`,
    { systemReserved: { cpu: 250 } },
  ],
  [
    'a profile that bootstrap.sh is made to read',
    'cat <<-END > /etc/profile.d/eks.sh\nexport KUBELET_EXTRA_ARGS="--max-pods=70"\nEND\n',
    { maxPods: 70 },
  ],
  [
    "a share of memory as Bottlerocket's threshold",
    '[settings.kubernetes.eviction-hard]\nmemory.available = "5%"',
    { family: 'bottlerocket', evictionHard: { memory: { share: 0.05 } } },
  ],
  [
    "kops's specs, the instance group's over the cluster's",
    [
      'NODEUP_URL=https://example.com/nodeup',
      "cat > cluster.yaml << '__EOF_CLUSTER_SPEC'",
      'secret: hunter2\nkubelet: { maxPods: 50, evictionHard: memory.available<1Ki, kubeReserved: { cpu: 200m } }',
      '__EOF_CLUSTER_SPEC',
      "cat > group.yaml << '__EOF_IG_SPEC'",
      'kubelet: { maxPods: 20 }\nnodeLabels: { team: ci }\ntaints: ["ci=yes:NoSchedule"]',
      '__EOF_IG_SPEC',
    ].join('\n'),
    { ...FACTS, family: 'kops', kubeReserved: { cpu: 200 }, evictionHard: { memory: { amount: 1024 } } },
  ],
])('reads %s', async (_, content, facts) => {
  expect(await readUserData(base64(content))).toEqual(facts);
});
