import { expect, test } from 'vitest';
import { timestamp } from '../../../../core/support/text.ts';
import { apiOf, readHandlers } from '../../../../infra/adapters/aws/recorded-api.ts';
import { examine } from '../../../../infra/adapters/doctor/examine.ts';
import { configOf, NOW, Scene } from '../../../support/builders.ts';

const TAG = 'k8s.io/cluster-autoscaler/node-template';

const findingsOf = async (scene) =>
  (await examine(scene.kube, apiOf(readHandlers(scene.aws)), scene.sources(), configOf())).findings;

/** The tags come after the node, which therefore does not follow them. */
function cluster(tags = {}) {
  const scene = new Scene().withSystemNode().pool('ci', { nodes: 1 });
  scene.group('ci').Tags.push(...Object.entries(tags).map(([key, Value]) => ({ Key: `${TAG}/${key}`, Value })));
  return scene;
}

function withMaxPods(count) {
  const scene = cluster();
  const script = `/etc/eks/bootstrap.sh demo --kubelet-extra-args --max-pods=${count}`;
  scene.aws.LaunchTemplateVersions[1].LaunchTemplateData.UserData = Buffer.from(script).toString('base64');
  return scene;
}

test.each([
  ['a label that nodes lack', cluster({ 'label/disk': 'ssd' }), 'ci-1 has none', 'delete-tags'],
  ['an amount in a tag', cluster({ 'resources/memory': '8Gi' }), '8Gi memory, but ci-1 has 14290Mi', '"14290Mi"'],
  ['an amount in user data', withMaxPods(20), '20 pods, but ci-1 has 58', 'describe node ci-1'],
  [
    'an undeclared taint',
    cluster().patch('Node', 'ci-1', { spec: { taints: [{ key: 'odd', effect: 'NoSchedule' }] } }),
    'odd:NoSchedule',
    `${TAG}/taint/odd`,
  ],
])('doctor reports %s', async (_, scene, consequence, fix) => {
  expect(await findingsOf(scene)).toMatchObject([
    { code: 'NodesDisagree', consequence: expect.stringContaining(consequence), fix: expect.stringContaining(fix) },
  ]);
});

test.each([
  ["a tag of the machine's whole size", cluster({ 'resources/memory': '16Gi' })],
  ['a taint that nodes have shed', cluster({ 'taint/warming': ':NoSchedule' })],
  ['user data that nodes follow', withMaxPods(58)],
  [
    'a node that is still starting',
    cluster({ 'label/disk': 'ssd' }).patch('Node', 'ci-1', { metadata: { creationTimestamp: timestamp(NOW) } }),
  ],
])('doctor passes over %s', async (_, scene) => {
  expect(await findingsOf(scene)).toEqual([]);
});
