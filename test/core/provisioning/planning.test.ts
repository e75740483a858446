import { describe, expect, test } from 'vitest';
import { avoids, HOSTNAME, joins, NOW, replica, Scene, STOCK_OUT, spreads, ZONE } from '../../support/builders.ts';

const cpu = (amount, more = {}) => ({ requests: { cpu: amount, memory: '512Mi' }, ...more });
const zonal = (scene, name, zones, spec = {}) =>
  zones.reduce((it, zone) => it.pool(`${name}-${zone}`, { zones: [`us-east-1${zone}`], ...spec }), scene);

describe('how many nodes', () => {
  test('seven agents take an empty pool to three, and an untagged group is left alone', async () => {
    const scene = new Scene().pool('agents').pool('controllers', { nodes: 1, discovered: false });
    const plan = await scene.pending('agent', cpu('1', { count: 7, nodeSelector: { pool: 'agents' } })).plan();
    expect(plan.targets).toEqual({ agents: 3 });
    expect(plan.pod('agent-7')).toMatchObject({ outcome: 'launch', pool: 'agents' });
    expect(plan.actions).toMatchObject([{ type: 'resize', pool: 'agents', from: 0, to: 3 }]);
  });

  test('booting instances and requests without an instance both count as arriving', async () => {
    const scene = new Scene().pool('ci', { booting: 2 }).pending('agent', cpu('1', { count: 7 }));
    const plan = await scene.plan();
    expect(plan.targets).toEqual({ ci: 3 });
    expect(plan.pods.filter(({ outcome }) => outcome === 'arriving')).toHaveLength(6);
    scene.group('ci').DesiredCapacity = 3;
    expect((await scene.plan()).actions).toEqual([]);
  });

  test.each([
    ['is unready', { status: { conditions: [{ type: 'Ready', status: 'False' }] } }],
    ['has a startup taint', { spec: { taints: [{ key: 'ebs.csi.aws.com/agent-not-ready', effect: 'NoExecute' }] } }],
    ['lists no GPUs yet', { status: { allocatable: { 'nvidia.com/gpu': null } } }],
  ])('a young node that %s is still arriving', async (_, patch) => {
    const scene = new Scene()
      .withSystemNode()
      .pool('gpu', { type: 'g4dn.xlarge', nodes: 1 })
      .patch('Node', 'gpu-1', patch);
    scene.patch('Node', 'gpu-1', { metadata: { creationTimestamp: '2026-06-10T11:58:00Z' } });
    const plan = await scene.pending('train', { requests: { 'nvidia.com/gpu': 1 } }).plan();
    expect(plan.pod('train').outcome).toBe('arriving');
    expect(plan.actions).toEqual([]);
  });

  test('a 16 GiB instance holds one pod of 7.6 GiB, not two', async () => {
    expect(
      (
        await new Scene()
          .pool('web')
          .pending('web', { count: 4, requests: { memory: '7782Mi' } })
          .plan()
      ).targets,
    ).toEqual({ web: 4 });
  });

  test('pod slots limit tiny pods', async () => {
    const plan = await new Scene()
      .pool('small', { type: 't3.medium' })
      .pending('tiny', { count: 31, requests: { cpu: '10m' } })
      .plan();
    expect(plan.targets).toEqual({ small: 3 });
  });

  test('a sidecar runs beside the init containers that follow it', async () => {
    const container = (name, amount, more) => ({ name, resources: { requests: { cpu: amount } }, ...more });
    const initContainers = [container('proxy', '1500m', { restartPolicy: 'Always' }), container('migrate', '3')];
    const plan = await new Scene()
      .pool('small')
      .pool('large', { type: 'm5.2xlarge' })
      .pending('app', cpu('500m', { initContainers }))
      .plan();
    expect(plan.targets).toEqual({ small: 0, large: 1 });
  });

  test('a driver and its executors grow two pools in one pass', async () => {
    const scene = new Scene()
      .pool('drivers', { type: 'm5.2xlarge' })
      .pool('workers', { type: 'r5.4xlarge', taints: [{ key: 'spot', effect: 'NoSchedule' }] });
    scene.pending('driver', cpu('4', { nodeSelector: { pool: 'drivers' } }));
    scene.pending(
      'executor',
      cpu('4', { count: 10, nodeSelector: { pool: 'workers' }, tolerations: [{ key: 'spot', operator: 'Exists' }] }),
    );
    expect((await scene.plan()).targets).toEqual({ drivers: 1, workers: 4 });
  });

  test('a pod that fits a running node launches nothing and keeps that node', async () => {
    const plan = await new Scene()
      .withSystemNode()
      .pool('ci', { nodes: 1 })
      .pending('agent', cpu('1', { nodeSelector: { pool: 'ci' } }))
      .plan();
    expect(plan.pod('agent').outcome).toBe('fits');
    expect(plan.node('ci-1').reason.code).toBe('RoomNeeded');
    expect(plan.actions).toEqual([]);
  });

  test('a floor is filled, and its nodes serve the pending pods too', async () => {
    const plan = await new Scene()
      .pool('ci')
      .pending('agent', cpu('1', { count: 4 }))
      .plan({ pools: [{ name: 'ci', min: 2 }] });
    expect(plan.actions).toMatchObject([{ to: 2, reason: { code: 'BelowFloor' } }]);
  });
});

describe('pods that launch nothing', () => {
  test.each([
    ['SchedulingGated', { schedulingGates: [{ name: 'later' }] }],
    ['Expendable', { priority: -11 }],
    ['FargatePod', { schedulerName: 'fargate-scheduler' }],
    ['Nominated', { status: { nominatedNodeName: 'system-1' } }],
    ['NodeAgent', { owner: { kind: 'DaemonSet', name: 'logs' } }],
    ['NotTriedYet', { status: { conditions: [] } }],
    ['ScaleUpDelayed', { annotations: { 'cluster-autoscaler.kubernetes.io/pod-scale-up-delay': '10m' } }],
  ])('%s', async (code, options) => {
    const plan = await new Scene()
      .withSystemNode({ taints: [{ key: 'system', effect: 'NoSchedule' }] })
      .pool('ci')
      .pending('pod', cpu('1', options))
      .plan();
    expect(plan.pod('pod')).toMatchObject({ outcome: 'ignored', reason: { code } });
    expect(plan.actions).toEqual([]);
  });

  test('priority -10 is not expendable', async () => {
    expect(
      (
        await new Scene()
          .pool('ci')
          .pending('pod', cpu('1', { priority: -10 }))
          .plan()
      ).targets,
    ).toEqual({ ci: 1 });
  });

  test('a pod that fits no pool gets a reason for each, with the numbers', async () => {
    const scene = new Scene().pool('agents').pool('full', { type: 'm5.2xlarge', max: 0 });
    const plan = await scene
      .pool('theirs', { taints: [{ key: 'team', value: 'ml', effect: 'NoSchedule' }] })
      .pending('agent', cpu('4'))
      .plan();
    expect(plan.pod('agent').reason.message).toBe(
      "No pool can take it. full: at its ceiling of 0 (the group's MaxSize). agents: on a new node, it needs 4 cpu and 3795m is free. theirs: on a new node, it does not tolerate the taint team=ml:NoSchedule.",
    );
    expect(plan.actions).toEqual([]);
  });
});

describe('which pool', () => {
  const sizes = () => new Scene().pool('small').pool('large', { type: 'm5.4xlarge' });

  test('sizes are mixed where that is cheaper', async () => {
    const plan = await sizes()
      .pending('job', cpu('3', { count: 6 }))
      .plan({
        pools: [
          { name: 'small', price: 0.192 },
          { name: 'large', price: 0.768 },
        ],
      });
    expect(plan.targets).toEqual({ small: 1, large: 1 });
  });

  test('priority comes before price, and the rest spills over at the ceiling', async () => {
    const plan = await sizes()
      .pending('job', cpu('3', { count: 7 }))
      .plan({ pools: [{ name: 'large', priority: 1, price: 9, max: 1 }] });
    expect(plan.targets).toEqual({ large: 1, small: 2 });
  });

  test('when maxNodes bites, higher priority is served first', async () => {
    const scene = new Scene()
      .pool('ci')
      .pending('batch', cpu('3500m', { count: 3 }))
      .pending('urgent', cpu('2', { count: 2, priority: 100 }));
    const plan = await scene.plan({ maxNodes: 2 });
    expect(plan.pods.filter(({ outcome }) => outcome === 'launch').map(({ name }) => name)).toEqual([
      'default/urgent-1',
      'default/urgent-2',
    ]);
    expect(plan.pod('batch-1').reason.message).toContain('maxNodes (2)');
  });

  test('a pod with one possible pool gets it before pods that have a choice', async () => {
    const scene = new Scene().pool('cheap', { max: 1 }).pool('dear').pending('any', cpu('3500m'));
    const plan = await scene
      .pending('picky', cpu('3', { nodeSelector: { pool: 'cheap' } }))
      .plan({ pools: [{ name: 'dear', price: 5 }] });
    expect([plan.pod('picky').pool, plan.pod('any').pool]).toEqual(['cheap', 'dear']);
  });

  test('equal pools are balanced over zones, counting what they have', async () => {
    const scene = zonal(new Scene(), 'web', ['b', 'c']).pool('web-a', { nodes: 2 });
    scene.running('old-1', 'web-a-1', cpu('3')).running('old-2', 'web-a-2', cpu('3'));
    expect((await scene.pending('web', cpu('3', { count: 7 })).plan()).targets).toEqual({
      'web-a': 3,
      'web-b': 3,
      'web-c': 3,
    });
  });

  test('GPU nodes are kept for pods that need them, whatever their priority and price', async () => {
    const scene = new Scene()
      .pool('gpu', { type: 'g4dn.xlarge' })
      .pool('cpu', { max: 1 })
      .pending('web', cpu('3', { count: 2 }));
    const plan = await scene.plan({ pools: [{ name: 'gpu', priority: 10, price: 0.01 }] });
    expect(plan.targets).toEqual({ cpu: 1, gpu: 0 });
    expect(plan.pod('web-2').reason.message).toContain('kept for pods that need its GPUs');
  });

  test('a failed launch is withdrawn and the next pool asked in the same pass, but an old failure is forgotten', async () => {
    const scene = new Scene()
      .pool('spot', { desired: 3, spot: true })
      .pool('on-demand')
      .pending('executor', cpu('3', { count: 3 }));
    const failure = {
      AutoScalingGroupName: 'spot',
      StatusCode: 'Failed',
      StatusMessage: STOCK_OUT,
      StartTime: new Date(NOW - 10_000),
    };
    scene.aws.Activities.push(failure);
    const plan = await scene.plan({ pools: [{ name: 'spot', priority: 10 }] });
    expect(plan.targets).toEqual({ spot: 0, 'on-demand': 3 });
    expect(plan.done('withdraw')[0].reason.message).toContain('backed off for 3m');
    failure.StartTime = new Date(NOW - 3_600_000);
    expect((await scene.plan()).actions).toEqual([]);
  });
});

describe('rules about other pods and volumes', () => {
  test('a spread over two zones grows both pools in one pass', async () => {
    const scene = zonal(new Scene(), 'web', ['a', 'b'], { nodes: 1 })
      .running('old-1', 'web-a-1', cpu('3'))
      .running('old-2', 'web-b-1', cpu('3'));
    scene.pending('api', replica('api', cpu('1500m', { count: 12, topologySpreadConstraints: spreads('api') })));
    expect((await scene.plan()).targets).toEqual({ 'web-a': 4, 'web-b': 4 });
  });

  test('minDomains opens zones that have no node yet', async () => {
    const scene = zonal(new Scene(), 'web', ['a', 'b', 'c']);
    scene.pending(
      'api',
      replica('api', cpu('100m', { count: 6, topologySpreadConstraints: spreads('api', ZONE, { minDomains: 3 }) })),
    );
    expect((await scene.plan()).targets).toEqual({ 'web-a': 1, 'web-b': 1, 'web-c': 1 });
  });

  test.each([
    ['anti-affinity', { affinity: avoids('api') }, 3],
    ['a host port', { containers: [{ name: 'main', ports: [{ hostPort: 80 }] }] }, 3],
    [
      'a soft spread',
      { topologySpreadConstraints: spreads('api', HOSTNAME, { whenUnsatisfiable: 'ScheduleAnyway', minDomains: 3 }) },
      1,
    ],
  ])('three small pods with %s', async (_, rule, nodes) => {
    expect(
      (
        await new Scene()
          .pool('web')
          .pending('api', replica('api', { count: 3, ...rule }))
          .plan()
      ).targets,
    ).toEqual({ web: nodes });
  });

  test("a running pod's anti-affinity keeps a pending one out of its zone", async () => {
    const scene = zonal(new Scene(), 'web', ['b'])
      .pool('web-a', { nodes: 1 })
      .running('db', 'web-a-1', { affinity: avoids('noisy', ZONE) });
    expect((await scene.pending('noisy', replica('noisy')).plan()).targets).toEqual({ 'web-a': 1, 'web-b': 1 });
  });

  test('a pod that must join another pending pod is planned beside it', async () => {
    const scene = new Scene()
      .pool('web')
      .pending('app', replica('app', cpu('2', { affinity: joins('cache') })))
      .pending('cache', replica('cache', cpu('1')));
    const plan = await scene.plan();
    expect(plan.pods.map(({ outcome }) => outcome)).toEqual(['launch', 'launch']);
    expect(plan.targets).toEqual({ web: 1 });
  });

  const withClaim = (scene, name, spec) =>
    scene
      .add('PersistentVolumeClaim', { metadata: { name, namespace: 'default' }, spec })
      .pending(name, { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: name } }] });
  const inZoneB = [{ key: 'topology.ebs.csi.aws.com/zone', operator: 'In', values: ['us-east-1b'] }];

  test("a bound volume picks its zone's pool by the EBS label, and a single-zone pool before a multi-zone one", async () => {
    const scene = zonal(new Scene(), 'db', ['a', 'b', 'c']).pool('wide', { zones: ['us-east-1a', 'us-east-1b'] });
    scene.add('PersistentVolume', {
      metadata: { name: 'pv' },
      spec: { nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: inZoneB }] } } },
    });
    const plan = await withClaim(scene, 'db', { volumeName: 'pv' }).plan({ pools: [{ name: 'wide', priority: 5 }] });
    expect(plan.targets).toEqual({ 'db-a': 0, 'db-b': 1, 'db-c': 0, wide: 0 });
  });

  test('unbound claims follow allowedTopologies and the attach limit', async () => {
    const scene = zonal(new Scene(), 'db', ['a', 'b']);
    const allowedTopologies = [{ matchLabelExpressions: inZoneB }];
    scene.add('StorageClass', {
      metadata: { name: 'gp3' },
      provisioner: 'ebs.csi.aws.com',
      volumeBindingMode: 'WaitForFirstConsumer',
      allowedTopologies,
    });
    for (let i = 0; i < 30; i++) withClaim(scene, `db-${i}`, { storageClassName: 'gp3' });
    expect((await scene.plan()).targets).toEqual({ 'db-a': 0, 'db-b': 2 });
  });

  test('no node is launched for a claim that nothing will provision', async () => {
    const plan = await withClaim(new Scene().pool('db'), 'db', { storageClassName: 'missing' }).plan();
    expect(plan.pod('db')).toMatchObject({ outcome: 'unplaceable', reason: { code: 'VolumeNotReady' } });
  });
});

test('a spread over hosts fills each new node up to the others', async () => {
  const api = (count) => replica('api', cpu('1200m', { count, topologySpreadConstraints: spreads('api', HOSTNAME) }));
  const scene = new Scene().pool('web', { nodes: 2 }).running('a', 'web-1', api(3)).running('b', 'web-2', api(3));
  expect((await scene.pending('api', api(6)).plan()).targets).toEqual({ web: 4 });
  expect((await new Scene().pool('web').pending('api', api(3)).plan()).targets).toEqual({ web: 1 });
});

test("an expendable replica's room is free, and a nomination to a node that is gone holds nothing back", async () => {
  const scene = () => new Scene().pool('ci', { nodes: 1 });
  const filled = scene().running('filler', 'ci-1', replica('filler', cpu('3', { priority: -100 })));
  expect((await filled.pending('job', cpu('3')).plan()).actions).toEqual([]);
  const orphan = await scene()
    .running('old', 'ci-1', cpu('3'))
    .pending('job', cpu('3', { status: { nominatedNodeName: 'gone' } }))
    .plan();
  expect(orphan.targets).toEqual({ ci: 2 });
});

test.each([
  [
    'one of a batch failed',
    [
      ['Failed', 13],
      ['Successful', 10],
    ],
    0,
  ],
  ['it failed minutes ago and nothing has come', [['Failed', 400]], 0],
  ['a scale-in was cancelled', [['Cancelled', 10, 'Could not scale to desired capacity']], 1],
])('a group that is short after %s', async (_, activities, target) => {
  const scene = new Scene().pool('ci', { desired: 1 });
  for (const [StatusCode, age, Description] of activities) {
    scene.aws.Activities.push({
      AutoScalingGroupName: 'ci',
      StatusCode,
      Description,
      StatusMessage: STOCK_OUT,
      StartTime: new Date(NOW - age * 1000),
    });
  }
  expect((await scene.plan()).targets).toEqual({ ci: target });
});

test('a pod that asks for no memory fits a node whose memory is overcommitted', async () => {
  const plan = await new Scene()
    .pool('a', { nodes: 1 })
    .running('hog', 'a-1', { requests: { memory: '64Gi' } })
    .pending('light', { requests: { cpu: '1' } })
    .plan();
  expect(plan.pod('light').outcome).toBe('fits');
});
