import { describe, expect, test } from 'vitest';
import { describeType } from '../../../infra/simulator/world/instance-types.ts';
import { daemonSetOf } from '../../../infra/simulator/world/objects.ts';
import { Scene } from '../../support/builders.ts';

const TAG = 'k8s.io/cluster-autoscaler/node-template';

function mixed(scene, name, Overrides, types = Overrides.map(({ InstanceType }) => InstanceType)) {
  const { LaunchTemplate } = scene.pool(name, { max: 100 }).group(name);
  Object.assign(scene.group(name), {
    LaunchTemplate: undefined,
    MixedInstancesPolicy: { LaunchTemplate: { LaunchTemplateSpecification: LaunchTemplate, Overrides } },
  });
  scene.aws.InstanceTypes.push(...types.map(describeType));
  return scene;
}

const outcomeOf = async (scene, options, config) =>
  (await scene.pending('pod', options).plan(config)).pod('pod').outcome;

describe('which groups are managed', () => {
  test('discovered and named ones, but never a control plane, an opted-out group or another cluster', async () => {
    const scene = new Scene()
      .pool('found')
      .pool('named', { discovered: false })
      .pool('masters')
      .pool('opted-out')
      .pool('foreign');
    scene.group('masters').Tags.push({ Key: 'k8s.io/role/control-plane', Value: '1' });
    scene.group('foreign').Tags = [
      { Key: 'k8s.io/cluster-autoscaler/enabled' },
      { Key: 'k8s.io/cluster-autoscaler/other' },
    ];
    const plan = await scene.plan({
      pools: [{ name: 'named' }, { name: 'masters' }, { name: 'opted-out', manage: false }, { name: 'typo' }],
    });
    expect(Object.keys(plan.targets)).toEqual(['found', 'named']);
    expect(plan.warnings.map(({ code }) => code)).toEqual(['ControlPlaneGroup', 'NotFound']);
    expect(Object.keys((await scene.plan({ discovery: false, pools: [{ name: 'named' }] })).targets)).toEqual([
      'named',
    ]);
  });

  test('AZRebalance is suspended on multi-zone groups unless the user keeps it', async () => {
    const scene = new Scene().pool('one').pool('wide', { zones: ['us-east-1a', 'us-east-1b'] });
    expect((await scene.plan()).actions).toMatchObject([{ type: 'suspend-az-rebalance', pool: 'wide' }]);
    expect((await scene.plan({ keepAzRebalance: true })).actions).toEqual([]);
  });

  test('a pool whose template is missing or whose tag is bad is reported, and the rest are served', async () => {
    const scene = new Scene().pool('broken').pool('fine').pending('pod');
    scene.aws.LaunchTemplateVersions.shift();
    scene.group('fine').Tags.push({ Key: `${TAG}/resources/cpu`, Value: 'lots' });
    const plan = await scene.plan();
    expect(plan.targets).toEqual({ broken: 0, fine: 1 });
    expect(plan.warnings.map(({ code }) => code)).toEqual(['UnknownShape', 'Unreadable']);
  });
});

describe("an empty pool's node", () => {
  test("has the launch template's disk", async () => {
    const scene = () => new Scene().pool('ci');
    expect(await outcomeOf(scene(), { requests: { 'ephemeral-storage': '80Gi' } })).toBe('launch');
    expect(await outcomeOf(scene(), { requests: { 'ephemeral-storage': '95Gi' } })).toBe('unplaceable');
  });

  test.each([
    ['1', 'm5.xlarge'],
    ['$Default', 'm5.2xlarge'],
    ['$Latest', 'm5.4xlarge'],
  ])('follows version %s', async (Version, type) => {
    const scene = new Scene().pool('ci');
    const [first] = scene.aws.LaunchTemplateVersions;
    const version = (VersionNumber, InstanceType) => ({
      ...first,
      VersionNumber,
      DefaultVersion: VersionNumber === 2,
      LaunchTemplateData: { InstanceType },
    });
    scene.aws.LaunchTemplateVersions = [version(1, 'm5.xlarge'), version(3, 'm5.4xlarge'), version(2, 'm5.2xlarge')];
    scene.aws.InstanceTypes.push(describeType('m5.2xlarge'), describeType('m5.4xlarge'));
    scene.group('ci').LaunchTemplate.Version = Version;
    expect((await scene.plan()).pools[0].instanceTypes).toEqual([type]);
  });

  test('comes from a launch configuration too', async () => {
    const scene = new Scene().pool('old');
    Object.assign(scene.group('old'), { LaunchTemplate: undefined, LaunchConfigurationName: 'lc' });
    scene.aws.LaunchConfigurations.push({ LaunchConfigurationName: 'lc', InstanceType: 'm5.xlarge' });
    expect(await outcomeOf(scene, {})).toBe('launch');
  });

  test('has the labels and taints of its EKS node group', async () => {
    const scene = new Scene().pool('etl').pool('ml');
    for (const name of ['etl', 'ml']) {
      const taints = [{ key: 'team', value: name, effect: 'NO_SCHEDULE' }];
      scene.aws.nodegroup.push({
        nodegroupName: name,
        labels: { team: name },
        taints,
        resources: { autoScalingGroups: [{ name }] },
      });
    }
    const nodeSelector = { team: 'etl', 'eks.amazonaws.com/capacityType': 'ON_DEMAND' };
    const plan = await scene
      .pending('load', { nodeSelector, tolerations: [{ key: 'team', operator: 'Exists' }] })
      .pending('stray')
      .plan();
    expect(plan.targets).toEqual({ etl: 1, ml: 0 });
    expect(plan.pod('stray').outcome).toBe('unplaceable');
  });

  test('has its architecture, and extended resources from tags and the config', async () => {
    const scene = new Scene().pool('arm', { type: 'm6g.xlarge' }).pool('x86');
    scene.group('arm').Tags.push({ Key: `${TAG}/resources/example.com/fuse`, Value: '2' });
    scene.pending('pod', {
      count: 3,
      nodeSelector: { 'kubernetes.io/arch': 'arm64' },
      requests: { 'example.com/fuse': 1 },
    });
    expect((await scene.plan()).targets).toEqual({ arm: 2, x86: 0 });
    expect(
      (await scene.plan({ pools: [{ name: 'arm', template: { allocatable: { 'example.com/fuse': 3 } } }] })).targets
        .arm,
    ).toBe(1);
  });

  test.each([
    ['the VPC CNI', [daemonSetOf('aws-node', {})], 7],
    [
      'prefix delegation',
      [
        daemonSetOf('aws-node', {
          containers: [{ name: 'cni', env: [{ name: 'ENABLE_PREFIX_DELEGATION', value: 'true' }] }],
        }),
      ],
      1,
    ],
    ['another CNI', [daemonSetOf('cilium', {})], 1],
  ])('has pod slots that follow %s', async (_, daemonSets, nodes) => {
    expect(
      (await new Scene({ daemonSets }).pool('small', { type: 't3.medium' }).pending('tiny', { count: 100 }).plan())
        .targets,
    ).toEqual({ small: nodes });
  });

  test.each([
    ['a limit without a request', { containers: [{ name: 'logs', resources: { limits: { cpu: '1500m' } } }] }, 'cpu32'],
    ['a LimitRange default', { namespace: 'ranged' }, 'cpu32'],
    ['a selector for other nodes', { requests: { cpu: '1500m' }, nodeSelector: { gpu: 'yes' } }, 'cpu16'],
  ])('counts a DaemonSet with %s', async (_, options, pool) => {
    const scene = new Scene({ daemonSets: [daemonSetOf('logs', options)] })
      .pool('cpu16', { type: 'c5.4xlarge' })
      .pool('cpu32', { type: 'c5.8xlarge' });
    scene.add('LimitRange', {
      metadata: { name: 'range', namespace: 'ranged' },
      spec: { limits: [{ type: 'Container', max: { cpu: '2' } }] },
    });
    expect((await scene.pending('render', { requests: { cpu: '15' } }).plan()).pod('render').pool).toBe(pool);
  });
});

describe('learning from nodes', () => {
  const withOddNode = () =>
    new Scene()
      .pool('ci', { nodes: 1 })
      .patch('Node', 'ci-1', { metadata: { labels: { disk: 'ssd' } }, status: { allocatable: { cpu: '2' } } })
      .running('old', 'ci-1', { requests: { cpu: '1800m' } });

  test('a live node outranks the estimate, and shows labels that no tag does', async () => {
    const plan = await withOddNode()
      .pending('pod', { count: 2, requests: { cpu: '1' }, nodeSelector: { disk: 'ssd' } })
      .plan();
    expect(plan.targets).toEqual({ ci: 3 });
  });

  test('a changed template outranks an old node', async () => {
    const scene = withOddNode().pending('pod', { count: 2, requests: { cpu: '1' } });
    scene.aws.LaunchTemplateVersions.push({ ...scene.aws.LaunchTemplateVersions[0], VersionNumber: 2 });
    scene.group('ci').LaunchTemplate = { ...scene.group('ci').LaunchTemplate, Version: '2' };
    expect((await scene.plan()).targets).toEqual({ ci: 2 });
  });

  test('a taint that someone puts on a node later is not taken for the pool', async () => {
    const scene = withOddNode();
    const { state } = await scene.plan();
    scene.patch('Node', 'ci-1', { spec: { taints: [{ key: 'debugging', effect: 'NoSchedule' }] } }).pending('pod');
    expect((await scene.plan({}, { state })).targets).toEqual({ ci: 2 });
  });
});

describe('mixed groups', () => {
  const sizes = (weights = []) =>
    ['m5.2xlarge', 'm5.xlarge'].map((InstanceType, i) => ({ InstanceType, WeightedCapacity: weights[i] }));
  const jobs = { count: 3, requests: { cpu: '3' } };

  test('are planned by what every type offers', async () => {
    const scene = mixed(new Scene(), 'mixed', sizes())
      .pool('fixed', { type: 'm5.2xlarge' })
      .pending('pod', { requests: { cpu: '6' } });
    expect((await scene.plan()).targets).toEqual({ mixed: 0, fixed: 1 });
  });

  test('count weights and vCPUs, not instances', async () => {
    expect(
      (
        await mixed(new Scene(), 'mixed', sizes(['4', '2']))
          .pending('job', jobs)
          .plan()
      ).targets,
    ).toEqual({ mixed: 6 });
    const scene = mixed(new Scene(), 'mixed', sizes()).pending('job', jobs);
    scene.group('mixed').DesiredCapacityType = 'vcpu';
    expect((await scene.plan()).targets).toEqual({ mixed: 12 });
    Object.assign(scene.group('mixed'), { DesiredCapacityType: 'memory-mib', MaxSize: 1_000_000 });
    expect((await scene.plan()).targets).toEqual({ mixed: 3 * 16_384 });
  });

  test('resolve attribute-based selection', async () => {
    const InstanceRequirements = {
      VCpuCount: { Min: 8, Max: 16 },
      MemoryMiB: { Min: 32768 },
      ExcludedInstanceTypes: ['r5.*'],
    };
    const scene = mixed(
      new Scene(),
      'any',
      [{ InstanceRequirements }],
      ['c5.2xlarge', 'm5.2xlarge', 'm5.4xlarge', 'r5.2xlarge'],
    );
    const plan = await scene.pending('job', jobs).plan();
    expect(plan.pools).toMatchObject([{ target: 2, instanceTypes: ['m5.2xlarge', 'm5.4xlarge'] }]);
  });
});

test('a price comes from the config, else the Spot history, else an estimate that says so', async () => {
  const scene = new Scene().pool('a').pool('b', { spot: true }).pool('c');
  scene.aws.SpotPriceHistory.push(...['0.06', '0.08'].map((SpotPrice) => ({ InstanceType: 'm5.xlarge', SpotPrice })));
  expect((await scene.plan({ pools: [{ name: 'a', price: 1 }] })).pools).toMatchObject([
    { price: 1, priceSource: 'config' },
    { price: 0.07, priceSource: 'spot' },
    { price: 0.192, priceSource: 'estimate' },
  ]);
});

test.each([
  ['In', 'launch'],
  ['NotIn', 'unplaceable'],
])('a mixed group meets an affinity %s all of its types', async (operator, outcome) => {
  const values = ['m5.xlarge', 'r5.xlarge'];
  const nodeSelectorTerms = [{ matchExpressions: [{ key: 'node.kubernetes.io/instance-type', operator, values }] }];
  const affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } };
  const scene = mixed(
    new Scene(),
    'mixed',
    values.map((InstanceType) => ({ InstanceType })),
  );
  expect(await outcomeOf(scene, { affinity })).toBe(outcome);
});

test('a heavier type that holds no more sets the weight of each planned node', async () => {
  const overrides = [
    { InstanceType: 'c5.xlarge', WeightedCapacity: '1' },
    { InstanceType: 'r5.xlarge', WeightedCapacity: '4' },
  ];
  expect(
    (
      await mixed(new Scene(), 'mixed', overrides)
        .pending('job', { count: 2, requests: { cpu: '3' } })
        .plan()
    ).targets,
  ).toEqual({ mixed: 8 });
});

test("a new template version keeps the old nodes' labels, and a new node leaves room for static pods", async () => {
  const scene = new Scene().pool('ci', { nodes: 1 }).patch('Node', 'ci-1', { metadata: { labels: { team: 'ci' } } });
  scene.aws.LaunchTemplateVersions.push({ ...scene.aws.LaunchTemplateVersions[0], VersionNumber: 2 });
  scene.group('ci').LaunchTemplate = { ...scene.group('ci').LaunchTemplate, Version: '2' };
  scene.running('static', 'ci-1', { annotations: { 'kubernetes.io/config.mirror': 'x' }, requests: { cpu: '1' } });
  scene.pending('job', { count: 3, requests: { cpu: '1500m' }, nodeSelector: { team: 'ci' } });
  expect((await scene.plan()).targets).toEqual({ ci: 3 });
});

test("tags cannot promise a machine's whole memory, and a status taint is not the next node's", async () => {
  const scene = () => {
    const it = new Scene().pool('ci', {
      taints: [{ key: 'status-taint.cluster-autoscaler.kubernetes.io/busy', effect: 'NoSchedule' }],
    });
    it.group('ci').Tags.push({ Key: `${TAG}/resources/memory`, Value: '16Gi' });
    return it;
  };
  expect(await outcomeOf(scene(), { requests: { memory: '13Gi' } })).toBe('launch');
  expect(await outcomeOf(scene(), { requests: { memory: '15Gi' } })).toBe('unplaceable');
});
