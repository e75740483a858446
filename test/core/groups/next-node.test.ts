import { describe, expect, test } from 'vitest';
import { HOUR, MINUTE, SECOND } from '../../../core/model/duration.ts';
import { observe } from '../../../core/observe/observe.ts';
import { timestamp } from '../../../core/support/text.ts';
import { explain } from '../../../core/tools/explain/explain.ts';
import { daemonSetOf, standardDaemonSets } from '../../../infra/simulator/world/objects.ts';
import { configOf, NOW, Scene } from '../../support/builders.ts';

const TAG = 'k8s.io/cluster-autoscaler/node-template';
const GPU = 'nvidia.com/gpu';
const taint = (key) => ({ key, effect: 'NoSchedule' });
const base64 = (text) => Buffer.from(text).toString('base64');
const bootstrap = (flags) => ({ UserData: base64(`/etc/eks/bootstrap.sh demo --kubelet-extra-args '${flags}'`) });
const volumes = (sizes) => ({
  BlockDeviceMappings: Object.entries(sizes).map(([DeviceName, VolumeSize]) => ({ DeviceName, Ebs: { VolumeSize } })),
});

/** The pool `ci`, of m5.xlarge unless `pool` says otherwise. The other options add to AWS's records of it. */
function sceneOf({ pool = {}, template = {}, type = {}, tags = {}, nodegroup, image, daemonSets } = {}) {
  const scene = new Scene({ daemonSets }).pool('ci', pool);
  Object.assign(scene.aws.LaunchTemplateVersions[0].LaunchTemplateData, template, image && { ImageId: 'ami-1' });
  Object.assign(scene.aws.InstanceTypes[0], type);
  const allTags = { ...tags, ...(nodegroup && { 'eks:nodegroup-name': 'ci' }) };
  scene.group('ci').Tags.push(...Object.entries(allTags).map(([Key, Value]) => ({ Key, Value })));
  if (nodegroup) scene.aws.nodegroup.push({ nodegroupName: 'ci', amiType: 'AL2023_x86_64_STANDARD', ...nodegroup });
  if (image) scene.aws.Images.push({ ImageId: 'ami-1', ...image });
  return scene;
}

function newVersion(scene, data = {}) {
  const [first] = scene.aws.LaunchTemplateVersions;
  const LaunchTemplateData = { ...first.LaunchTemplateData, ...data };
  scene.aws.LaunchTemplateVersions.push({ ...first, VersionNumber: 2, LaunchTemplateData });
  scene.group('ci').LaunchTemplate = { ...scene.group('ci').LaunchTemplate, Version: '2' };
  return scene;
}

const aged = (scene, name, age) => scene.patch('Node', name, { metadata: { creationTimestamp: timestamp(NOW - age) } });

function tainted(scene, key) {
  for (const { metadata } of scene.kube.all('Node'))
    scene.patch('Node', metadata.name, { spec: { taints: [taint(key)] } });
  return scene;
}

function emptied(scene) {
  for (const { metadata } of scene.kube.all('Node')) scene.kube.remove('Node', metadata);
  Object.assign(scene.group('ci'), { Instances: [], DesiredCapacity: 0 });
  return scene;
}

/** What `explain ci` says, as `value (sources)` by name. A taint's value is its kind. */
async function nextNode(scene, { config = {}, ...options } = {}) {
  const plan = await scene.plan(config, options);
  const { pools } = observe(plan.snapshot, plan.state, configOf(config), NOW);
  const facts = explain({ pool: 'ci' }, plan, plan.snapshot, pools).nextNode;
  return Object.fromEntries(facts.map((it) => [it.name, `${it.value ?? it.kind} (${it.sources.join(', ')})`]));
}

const prefixes = daemonSetOf('aws-node', {
  containers: [{ name: 'cni', env: [{ name: 'ENABLE_PREFIX_DELEGATION', value: 'true' }] }],
});
const efa = { NetworkInterfaces: [{ InterfaceType: 'efa' }, { InterfaceType: 'efa-only' }, {}] };

describe('what is declared', () => {
  test.each([
    ['one thread a core', { template: { CpuOptions: { ThreadsPerCore: 1 } } }, { cpu: '1930m (launch template)' }],
    ['fewer cores', { template: { CpuOptions: { CoreCount: 1 } } }, { cpu: '1930m (launch template)' }],
    [
      'EFA interfaces',
      { template: efa, daemonSets: [...standardDaemonSets(), daemonSetOf('aws-efa-k8s-device-plugin', {})] },
      { 'vpc.amazonaws.com/efa': '2 (launch template)' },
    ],
    [
      "EFA's huge pages",
      { template: efa, nodegroup: { amiType: 'AL2023_x86_64_NVIDIA' } },
      { 'hugepages-2Mi': '10256Mi (launch template)' },
    ],
    ['EFA interfaces without their plugin', { template: efa }, { 'vpc.amazonaws.com/efa': undefined }],
    [
      "Bottlerocket's second volume",
      { template: volumes({ '/dev/xvda': 20, '/dev/xvdb': 200 }), nodegroup: { amiType: 'BOTTLEROCKET_x86_64' } },
      { 'ephemeral-storage': '179Gi (launch template)', 'ebs.csi.aws.com': '24 (default)' },
    ],
    [
      "Amazon Linux's root volume beside a second",
      { template: volumes({ '/dev/xvda': 20, '/dev/xvdb': 200 }), nodegroup: {} },
      { 'ephemeral-storage': '17Gi (launch template)' },
    ],
    [
      'labels, taints and slots in user data, over the tags',
      {
        template: bootstrap('--node-labels=team=a --register-with-taints=ci:NoSchedule --max-pods=20'),
        tags: { [`${TAG}/label/team`]: 'b', [`${TAG}/resources/pods`]: '99' },
      },
      { team: 'a (user data)', 'ci:NoSchedule': 'taint (user data)', pods: '20 (user data)' },
    ],
    [
      'reservations in user data',
      {
        template: bootstrap(
          '--kube-reserved=cpu=1,memory=1Gi --system-reserved=cpu=500m --eviction-hard=memory.available<131Mi',
        ),
      },
      { cpu: '2500m (instance type, user data)', memory: '14000Mi (instance type, user data)' },
    ],
    [
      'user data that only the machine can work out',
      {
        template: {
          UserData: base64('/etc/eks/bootstrap.sh demo --use-max-pods false --kubelet-extra-args "--max-pods=$N"'),
        },
      },
      { 'max pods': 'set at boot (user data)', pods: '58 (user data)' },
    ],
    [
      'a Windows image',
      { image: { Name: 'Windows_Server-2022-English-Core', Platform: 'windows' } },
      {
        'kubernetes.io/os': 'windows (image)',
        'node.kubernetes.io/windows-build': '10.0.20348 (image)',
        'vpc.amazonaws.com/PrivateIPv4Address': '14 (instance type)',
      },
    ],
    [
      'kops',
      { tags: { 'kops.k8s.io/instancegroup': 'ci' }, daemonSets: [] },
      { cpu: '4 (instance type)', memory: '15055Mi (instance type)', pods: '110 (instance type)' },
    ],
    [
      'a stock image under another CNI',
      { nodegroup: {}, daemonSets: [] },
      { pods: '58 (instance type)', memory: '14162Mi (instance type)' },
    ],
    [
      'a stock image under prefix delegation',
      { image: { Name: 'amazon-eks-node-al2023' }, daemonSets: [prefixes] },
      { pods: '58 (instance type)' },
    ],
    [
      'a managed group under prefix delegation',
      { nodegroup: {}, daemonSets: [prefixes] },
      { pods: '110 (instance type, VPC CNI)', memory: '14162Mi (instance type)' },
    ],
    ['eksctl', { tags: { 'alpha.eksctl.io/nodegroup-name': 'ng' } }, { 'alpha.eksctl.io/nodegroup-name': 'ng (tags)' }],
    [
      'a fraction of a GPU',
      { type: { GpuInfo: { Gpus: [{ Manufacturer: 'NVIDIA', Count: 0, LogicalGpuCount: 1 }] } } },
      { [GPU]: '1 (instance type)' },
    ],
    [
      'Neuron devices',
      { type: { NeuronInfo: { NeuronDevices: [{ Count: 3, CoreInfo: { Count: 2 } }] } } },
      { 'aws.amazon.com/neuron': '3 (instance type)', 'aws.amazon.com/neuroncore': '6 (instance type)' },
    ],
    [
      'an attachment limit of its own',
      { type: { EbsInfo: { MaximumEbsAttachments: 48, AttachmentLimitType: 'dedicated' } } },
      { 'ebs.csi.aws.com': '47 (instance type)' },
    ],
    [
      'huge pages',
      { tags: { [`${TAG}/resources/hugepages-2Mi`]: '8Gi' } },
      { memory: '5970Mi (instance type, tags)', 'hugepages-2Mi': '8Gi (tags)' },
    ],
    [
      "a memory tag below the machine's size",
      { tags: { [`${TAG}/resources/memory`]: '15Gi' } },
      { memory: '15Gi (tags)' },
    ],
  ])('%s', async (_, options, expected) => {
    const facts = await nextNode(sceneOf(options));
    expect(Object.fromEntries(Object.keys(expected).map((name) => [name, facts[name]]))).toEqual(expected);
  });

  test.each([
    [false, 'on-demand'],
    [true, 'spot'],
  ])("eksctl's scripts label a node with how it is paid for", async (spot, value) => {
    const config = '#cloud-config\nwrite_files:\n- path: /opt/eksctl/helper.sh\n  content: L=$L,node-lifecycle=$HOW';
    const scene = sceneOf({ pool: { spot }, template: { UserData: base64(config) } });
    expect((await nextNode(scene))['node-lifecycle']).toBe(`${value} (user data)`);
  });

  test("a node in another pool shows the type's real memory", async () => {
    const scene = sceneOf()
      .withSystemNode()
      .patch('Node', 'system-1', { status: { capacity: { memory: '15993Mi' } } });
    expect((await nextNode(scene)).memory).toBe('15000Mi (nodes of the same type)');
  });

  test('the config outranks the node group, and a declared taint that it leaves out is a start-up taint', async () => {
    const scene = sceneOf({
      nodegroup: { labels: { team: 'a' }, taints: [{ key: 'warming', effect: 'NO_SCHEDULE' }] },
    });
    const config = { pools: [{ name: 'ci', template: { labels: { team: 'b' }, taints: [] } }] };
    expect(await nextNode(scene, { config })).toMatchObject({
      team: 'b (config)',
      'warming:NoSchedule': 'start-up taint (node group)',
    });
  });
});

describe('labels of nodes', () => {
  test("are not learned if they hold the node's name, instance or zone", async () => {
    const scene = sceneOf({ pool: { nodes: 1, zones: ['us-east-1a', 'us-east-1b'] } });
    const [{ InstanceId, AvailabilityZone }] = scene.group('ci').Instances;
    const labels = { lvm: 'ci-1', disk: 'nvme.ci-1', id: InstanceId, rack: AvailabilityZone, team: 'ci-10' };
    const facts = await nextNode(scene.patch('Node', 'ci-1', { metadata: { labels } }));
    expect(Object.keys(labels).filter((key) => key in facts)).toEqual(['team']);
  });

  test('of an earlier version give way to user data that declares its own', async () => {
    const labels = { team: 'old', 'feature.node.kubernetes.io/avx': 'true' };
    const scene = sceneOf({ pool: { nodes: 1 } }).patch('Node', 'ci-1', { metadata: { labels } });
    const facts = await nextNode(newVersion(scene, bootstrap('--node-labels=squad=new')));
    expect([facts.team, facts['feature.node.kubernetes.io/avx']]).toEqual([undefined, 'true (earlier nodes)']);
  });
});

describe('an undeclared taint', () => {
  const nodes = (count, more = {}) => tainted(sceneOf({ pool: { nodes: count }, ...more }), 'odd');
  const tolerations = [{ key: 'odd', operator: 'Exists' }];

  test.each([
    ['the only node', () => nodes(1)],
    ['nodes of an earlier version', () => newVersion(nodes(2))],
    ['old nodes of a node group', () => nodes(2, { nodegroup: {} })],
    ['old nodes whose user data has none', () => nodes(2, { template: bootstrap('') })],
    ['nodes with a pod that does not tolerate it', () => nodes(2).running('web', 'ci-2')],
  ])('is not learned from %s', async (_, scene) => {
    expect(await nextNode(scene())).not.toHaveProperty(['odd:NoSchedule']);
  });

  test.each([
    ['two nodes', () => nodes(2)],
    ['a node that has just joined', () => aged(nodes(1), 'ci-1', MINUTE)],
    ['a node whose pod was written for it', () => nodes(1).running('job', 'ci-1', { tolerations })],
  ])('is learned from %s, and outlasts the nodes', async (_, build) => {
    const scene = build();
    const { state } = await scene.plan();
    expect((await nextNode(emptied(scene), { state }))['odd:NoSchedule']).toBe('taint (nodes)');
  });

  test('is not learned if it comes after even a new node joined', async () => {
    const scene = aged(sceneOf({ pool: { nodes: 1 } }), 'ci-1', 5 * MINUTE);
    const { state } = await scene.plan();
    expect(await nextNode(tainted(scene, 'odd'), { state })).not.toHaveProperty(['odd:NoSchedule']);
  });
});

describe('a declared taint', () => {
  const declared = { template: bootstrap('--register-with-taints=warming:NoSchedule') };
  const withNodes = (nodes) => sceneOf({ pool: { nodes }, ...declared });
  const kindOf = async (scene, options) => (await nextNode(scene, options))['warming:NoSchedule'];

  test('that nodes have shed is a start-up taint, also from zero and in the next version', async () => {
    const scene = withNodes(1);
    const { state } = await scene.plan();
    expect(await kindOf(emptied(scene), { state })).toBe('start-up taint (user data)');
    expect(await kindOf(newVersion(scene), { state })).toBe('start-up taint (user data)');
  });

  test('stays if someone took it off one node, or only nodes of an earlier version lack it', async () => {
    const edited = tainted(withNodes(3), 'warming').patch('Node', 'ci-1', { spec: { taints: [] } });
    expect(await kindOf(edited)).toBe('taint (user data)');
    expect(await kindOf(newVersion(sceneOf({ pool: { nodes: 1 } }), declared.template))).toBe('taint (user data)');
  });

  test('on a young node makes it arriving once others have shed it', async () => {
    const scene = aged(withNodes(2), 'ci-2', MINUTE).patch('Node', 'ci-2', { spec: { taints: [taint('warming')] } });
    scene.running('full', 'ci-1', { requests: { cpu: '3' } }).pending('pod', { requests: { cpu: '3' } });
    expect((await scene.plan()).pools).toMatchObject([{ nodes: 1, arriving: 1, target: 2 }]);
  });
});

describe('GPUs', () => {
  const offering = (allocatable) =>
    sceneOf({ pool: { nodes: 1, type: 'g5.xlarge' } }).patch('Node', 'ci-1', { status: { allocatable } });

  test("in shares or under another name replace the type's, also in the next version", async () => {
    expect((await nextNode(offering({ [GPU]: '4' })))[GPU]).toBe('4 (nodes)');
    const renamed = () => offering({ [GPU]: '0', [`${GPU}.shared`]: '4' });
    for (const scene of [renamed(), newVersion(renamed())]) {
      expect(Object.keys(await nextNode(scene)).filter((name) => name.startsWith(GPU))).toEqual([`${GPU}.shared`]);
    }
  });

  test('are remembered while their plugin restarts', async () => {
    const scene = offering({ [GPU]: '4' });
    const { state } = await scene.plan();
    scene.patch('Node', 'ci-1', { status: { allocatable: { [GPU]: '0' } } });
    expect((await nextNode(scene, { state }))[GPU]).toBe('4 (nodes)');
  });
});

describe.each([
  ['label', { [`${TAG}/label/disk`]: 'ssd' }, { nodeSelector: { disk: 'ssd' } }],
  ['resource', { [`${TAG}/resources/example.com/fuse`]: '2' }, { requests: { 'example.com/fuse': 1 } }],
])('a node that lacks a promised %s', (_, tags, pod) => {
  const at = (age) => aged(sceneOf({ pool: { nodes: 1 }, tags }), 'ci-1', age);

  test('is waited for while it is young', async () => {
    const plan = await at(20 * SECOND)
      .pending('pod', pod)
      .plan();
    expect([plan.targets.ci, plan.pod('pod').outcome]).toEqual([1, 'arriving']);
  });

  test('is not waited for long, nor if nothing depends on it', async () => {
    expect((await at(HOUR).pending('pod', pod).plan()).pools[0].arriving).toBe(0);
    expect(
      (
        await at(4 * MINUTE)
          .pending('pod', pod)
          .plan()
      ).pools[0].arriving,
    ).toBe(0);
    expect((await at(20 * SECOND).plan()).pools[0].arriving).toBe(0);
  });
});

test('a young node does not unteach what settled ones have shown', async () => {
  const scene = aged(sceneOf({ pool: { nodes: 2 } }), 'ci-2', 20 * SECOND);
  scene.patch('Node', 'ci-1', { metadata: { labels: { disk: 'ssd' } } });
  expect((await nextNode(scene)).disk).toBe('ssd (nodes)');
});

test("the first release's state opens: its shapes still count, and its templates are read again", async () => {
  const scene = sceneOf({ pool: { nodes: 1 }, template: bootstrap('--node-labels=team=ci') });
  const { state } = await scene.patch('Node', 'ci-1', { status: { allocatable: { cpu: '2' } } }).plan();
  const later = /^(format|userData|volumes|images|young|newest|shed)$/;
  const old = JSON.parse(JSON.stringify(state, (key, value) => (later.test(key) ? undefined : value)));
  old.catalog.covers = 'as the first release worked it out';
  expect(await nextNode(emptied(scene), { state: old })).toMatchObject({ cpu: '2 (nodes)', team: 'ci (user data)' });
});
