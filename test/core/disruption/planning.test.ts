import { describe, expect, test } from 'vitest';
import { avoids, HOSTNAME, NOW, replica, Scene, spreads } from '../../support/builders.ts';

const CA = 'cluster-autoscaler.kubernetes.io';
const TAG = 'k8s.io/cluster-autoscaler/node-template/autoscaling-options';
const emptyDir = [{ name: 'tmp', emptyDir: {} }];
const sized = (app, cpu, more) => replica(app, { requests: { cpu }, ...more });
const work = (nodes = 1, spec = {}) => new Scene().withSystemNode().pool('work', { nodes, ...spec });
const unready = (since) => ({
  status: { conditions: [{ type: 'Ready', status: 'Unknown', lastTransitionTime: since }] },
});

describe('one pod on a node, with room for it elsewhere', () => {
  test.each([
    ['a finished pod', { status: { phase: 'Succeeded' } }],
    ['a mirror pod', { annotations: { 'kubernetes.io/config.mirror': 'x' } }],
    ['a replica', replica('web')],
    ['a ReplicationController pod', { owner: { kind: 'ReplicationController', name: 'old' } }],
    ['a kube-system pod with emptyDir', replica('metrics', { namespace: 'kube-system', volumes: emptyDir })],
    ['an emptyDir in memory', replica('web', { volumes: [{ name: 'shm', emptyDir: { medium: 'Memory' } }] })],
    [
      'an emptyDir that an annotation waives',
      replica('web', { volumes: emptyDir, annotations: { [`${CA}/safe-to-evict-local-volumes`]: 'a, tmp' } }),
    ],
    ['a bare pod marked safe to evict', { annotations: { [`${CA}/safe-to-evict`]: 'true' } }],
    [
      'an expendable replica that fits nowhere else',
      replica('filler', { priority: -100, nodeSelector: { pool: 'work' } }),
    ],
  ])('%s lets it go', async (_, options) => {
    const plan = await work().running('pod', 'work-1', options).plan();
    expect(plan.removable).toEqual(['work-1']);
    expect(plan.actions).toMatchObject([{ type: 'close', node: 'work-1' }]);
  });

  test.each([
    ['a bare pod', {}, 'RunningJob'],
    ['a Job pod', { owner: { kind: 'Job', name: 'etl' } }, 'RunningJob'],
    ['an unknown owner', { owner: { kind: 'Workflow', name: 'etl' } }, 'RunningJob'],
    ['a Spark executor', replica('etl', { labels: { 'spark-role': 'executor' } }), 'RunningJob'],
    [
      'safe-to-evict: on-completion',
      replica('web', { annotations: { [`${CA}/safe-to-evict`]: 'on-completion' } }),
      'RunningJob',
    ],
    ['safe-to-evict: false', replica('web', { annotations: { [`${CA}/safe-to-evict`]: 'false' } }), 'PodNotEvictable'],
    ['do-not-disrupt', replica('web', { annotations: { 'karpenter.sh/do-not-disrupt': 'true' } }), 'PodNotEvictable'],
    ['the only replica of a StatefulSet', { owner: { kind: 'StatefulSet', name: 'jenkins' } }, 'OnlyReplica'],
    ['an emptyDir', replica('web', { volumes: emptyDir }), 'LocalStorage'],
    ['a hostPath', replica('web', { volumes: [{ name: 'cache', hostPath: {} }] }), 'LocalStorage'],
    ['another scheduler', replica('web', { schedulerName: 'volcano' }), 'UnmodelledRule'],
    ['an unreadable request', replica('web', { requests: { cpu: 'many' } }), 'UnmodelledRule'],
    ['a selector for this pool', replica('web', { nodeSelector: { pool: 'work' } }), 'NowhereToGo'],
  ])('%s keeps it, and is named', async (_, options, code) => {
    const plan = await work().running('the-pod', 'work-1', options).plan();
    expect(plan.node('work-1')).toMatchObject({
      removable: false,
      reason: { code, message: expect.stringContaining('default/the-pod') },
    });
    expect(plan.actions).toEqual([]);
  });

  test('one of several StatefulSet replicas may move, and a pool may allow local storage', async () => {
    const scene = work()
      .deployment('db', { kind: 'StatefulSet', replicas: 3 })
      .running('db', 'system-1', { owner: { kind: 'StatefulSet', name: 'db' }, count: 2 })
      .running('db-0', 'work-1', { owner: { kind: 'StatefulSet', name: 'db' }, volumes: emptyDir });
    expect((await scene.plan({ pools: [{ name: 'work', evictLocalStorage: true }] })).removable).toEqual(['work-1']);
  });
});

describe('budgets', () => {
  const web = (nodes = 1) => work(nodes).running('web-1', 'work-1', replica('web'));

  test('two on one pod pin it, and both are named', async () => {
    const plan = await web().budget('first', 'web').budget('second', 'web').plan();
    expect(plan.node('work-1')).toMatchObject({
      removable: false,
      reason: { message: expect.stringContaining('first and second') },
    });
  });

  test('an exhausted one stops a drain from starting, unless the pod is unhealthy and the policy allows', async () => {
    expect((await web().budget('pdb', 'web', { allowed: 0 }).plan()).node('work-1').reason.code).toBe(
      'BudgetExhausted',
    );
    const scene = web().patch('Pod', 'default/web-1', { status: { conditions: [] } });
    const sick = { status: { currentHealthy: 0 } };
    expect(
      (await scene.budget('pdb', 'web', { allowed: 0 }).patch('PodDisruptionBudget', 'default/pdb', sick).plan())
        .removable,
    ).toEqual([]);
    scene.patch('PodDisruptionBudget', 'default/pdb', { spec: { unhealthyPodEvictionPolicy: 'AlwaysAllow' } });
    expect((await scene.plan()).removable).toEqual(['work-1']);
  });

  test('one disruption is enough for one node with two pods, but not for two nodes', async () => {
    expect((await web().running('web-2', 'work-1', replica('web')).budget('pdb', 'web').plan()).removable).toHaveLength(
      1,
    );
    expect(
      (await web(2).running('web-2', 'work-2', replica('web')).budget('pdb', 'web').plan()).removable,
    ).toHaveLength(1);
  });
});

describe('consolidation', () => {
  const loaded = (podsEach, nodes = 3) => {
    const scene = new Scene().pool('web', { nodes });
    for (let i = 1; i <= nodes; i++) scene.running(`api${i}`, `web-${i}`, sized('api', '500m', { count: podsEach }));
    return scene;
  };

  test('three nodes at 55% become two', async () => {
    expect((await loaded(4).plan()).removable).toHaveLength(1);
  });

  test('balanced stops at 85% of a pool, and optimize-utilization packs fully', async () => {
    expect((await loaded(5, 4).plan()).node('web-1').reason.code).toBe('PoolTooFull');
    expect((await loaded(5, 4).plan({ profile: 'optimize-utilization' })).removable).toHaveLength(1);
  });

  test('nodes that are each other’s destination do not both go, and soft anti-affinity keeps none', async () => {
    const affinity = { podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [] } };
    const scene = new Scene().pool('web', { nodes: 2 });
    for (const i of [1, 2]) scene.running(`api-${i}`, `web-${i}`, replica('api', { affinity }));
    expect((await scene.plan()).removable).toHaveLength(1);
  });

  test.each([
    ['required anti-affinity', { affinity: avoids('api') }, 0],
    [
      'a spread, for which the emptied node is still a domain',
      { topologySpreadConstraints: spreads('api', HOSTNAME) },
      0,
    ],
    [
      'a spread that honours taints',
      { topologySpreadConstraints: spreads('api', HOSTNAME, { nodeTaintsPolicy: 'Honor' }) },
      1,
    ],
  ])('two replicas with %s', async (_, rule, removable) => {
    const scene = new Scene().pool('web', { nodes: 2 });
    for (const i of [1, 2]) scene.running(`api-${i}`, `web-${i}`, replica('api', rule));
    expect((await scene.plan()).removable).toHaveLength(removable);
  });

  test('the most expensive node goes first', async () => {
    const scene = new Scene().pool('cheap', { nodes: 1 }).pool('dear', { nodes: 1, type: 'm5.4xlarge' });
    expect(
      (await scene.running('a', 'cheap-1', sized('a', '1')).running('b', 'dear-1', sized('b', '1')).plan()).removable,
    ).toEqual(['dear-1']);
  });

  test('a pod does not move to a cordoned node, or to room that a pending pod needs', async () => {
    const scene = () => work().running('web', 'work-1', sized('web', '2'));
    expect(
      (
        await scene()
          .patch('Node', 'system-1', { spec: { unschedulable: true } })
          .plan()
      ).removable,
    ).toEqual([]);
    expect(
      (
        await scene()
          .pending('next', { requests: { cpu: '3' } })
          .plan()
      ).removable,
    ).toEqual([]);
  });

  test("Cluster Autoscaler's threshold tag and node annotation are honoured", async () => {
    const scene = loaded(4);
    scene.group('web').Tags.push({ Key: `${TAG}/scaledownutilizationthreshold`, Value: '0.5' });
    expect((await scene.plan()).nodes.map(({ reason }) => reason.code)).toEqual(Array(3).fill('AboveThreshold'));
    const disabled = work().patch('Node', 'work-1', {
      metadata: { annotations: { [`${CA}/scale-down-disabled`]: 'true' } },
    });
    expect((await disabled.plan()).node('work-1').reason.code).toBe('ScaleDownDisabled');
  });

  test('with room to spare, the nodes with the fewest jobs are closed, and are not removable yet', async () => {
    const scene = work(3).running('a', 'work-1', { count: 2, requests: { cpu: '1' } });
    const plan = await scene
      .running('b', 'work-2', { count: 2, requests: { cpu: '1' } })
      .running('c', 'work-3', { requests: { cpu: '1' } })
      .plan();
    expect(plan.actions).toMatchObject([{ type: 'close', node: 'work-3', reason: { code: 'WaitingForJobs' } }]);
    expect(plan.removable).toEqual([]);
  });
});

describe('floors and the last node', () => {
  test('three empty nodes and a minimum of two', async () => {
    expect((await work(3, { min: 2 }).plan()).removable).toHaveLength(1);
  });

  const dns = replica('dns', { namespace: 'kube-system', labels: { 'k8s-app': 'kube-dns' } });
  const lone = () => new Scene().pool('work', { nodes: 1 }).running('coredns', 'work-1', dns);
  const webhook = (more) => ({
    metadata: { name: 'policy' },
    webhooks: [
      {
        name: 'check.example.com',
        clientConfig: { service: { name: 'policy' } },
        rules: [{ operations: ['CREATE'], apiGroups: [''], resources: ['pods'] }],
        ...more,
      },
    ],
  });

  test('the very last node goes only with allowEmptyCluster, and only with nothing but system pods', async () => {
    expect((await lone().plan()).node('work-1').reason.code).toBe('LastNode');
    expect((await lone().plan({ allowEmptyCluster: true })).removable).toEqual(['work-1']);
    expect((await lone().running('web', 'work-1', replica('web')).plan({ allowEmptyCluster: true })).removable).toEqual(
      [],
    );
  });

  test('an expendable replica does not keep the last node, unless a budget or its storage guards it', async () => {
    const withSpare = (more = {}) => lone().running('spare', 'work-1', replica('spare', { priority: -11, ...more }));
    const removable = async (scene) => (await scene.plan({ allowEmptyCluster: true })).removable;
    const budget = {
      metadata: { name: 'spare', namespace: 'default' },
      spec: { minAvailable: 1, selector: { matchLabels: { app: 'spare' } } },
    };
    expect(await removable(withSpare())).toEqual(['work-1']);
    expect(await removable(withSpare().add('PodDisruptionBudget', budget))).toEqual([]);
    expect(await removable(withSpare({ volumes: [{ name: 'data', emptyDir: {} }] }))).toEqual([]);
  });

  test.each([
    ['fails closed', {}, []],
    ['fails open', { failurePolicy: 'Ignore' }, ['work-1']],
    ['is served from outside', { clientConfig: {} }, ['work-1']],
    ['selects no namespace', { namespaceSelector: { matchLabels: { inject: 'yes' } } }, ['work-1']],
  ])('with a webhook that %s', async (_, more, removable) => {
    const plan = await lone().add('ValidatingWebhookConfiguration', webhook(more)).plan({ allowEmptyCluster: true });
    expect(plan.removable).toEqual(removable);
    expect(plan.node('work-1').reason.message.includes('check.example.com')).toBe(removable.length === 0);
  });

  test('a webhook that matches only a workload at zero replicas keeps the last node too', async () => {
    const objectSelector = { matchLabels: { app: 'preview' } };
    const scene = lone().add('ValidatingWebhookConfiguration', webhook({ objectSelector }));
    expect((await scene.plan({ allowEmptyCluster: true })).removable).toEqual(['work-1']);
    scene.deployment('preview', { replicas: 0 });
    expect((await scene.plan({ allowEmptyCluster: true })).node('work-1').reason.code).toBe('WebhookBlocksWakeUp');
  });

  test('pending system pods wake an empty cluster only together with demand that can be served', async () => {
    const scene = new Scene()
      .pool('work')
      .pending('coredns', { ...dns, requests: { cpu: '1' } })
      .pending('huge', { requests: { cpu: '99' } });
    expect((await scene.plan({ allowEmptyCluster: true })).pod('coredns').reason.code).toBe('ClusterAsleep');
    expect((await scene.plan()).targets).toEqual({ work: 1 });
    expect((await scene.pending('job', { requests: { cpu: '3' } }).plan({ allowEmptyCluster: true })).targets).toEqual({
      work: 2,
    });
  });

  test("the DNS autoscaler's setting is named when it holds the node, and changed only on request", async () => {
    const apart = { ...dns, affinity: avoids('', HOSTNAME, { labelSelector: { matchLabels: dns.labels } }) };
    const scene = work().running('coredns-1', 'work-1', apart).running('coredns-2', 'system-1', apart);
    const linear = '{"coresPerReplica":256,"preventSinglePointFailure":true}';
    scene.add('ConfigMap', { metadata: { name: 'coredns-autoscaler', namespace: 'kube-system' }, data: { linear } });
    const plan = await scene.plan();
    expect(plan.node('work-1').reason.message).toMatch(/preventSinglePointFailure.*kube-system\/coredns-autoscaler/);
    expect(plan.actions).toEqual([]);
    expect((await scene.plan({ relaxDnsAutoscaler: true })).actions).toMatchObject([
      { type: 'edit', values: { linear: linear.replace('true', 'false') }, original: { linear } },
    ]);
  });
});

describe('brakes', () => {
  test.each([
    [
      'an instance refresh',
      ({ aws }) => aws.InstanceRefreshes.push({ AutoScalingGroupName: 'work', Status: 'Baking' }),
    ],
    [
      'an update of the node group',
      ({ aws }) =>
        aws.nodegroup.push({
          nodegroupName: 'ng',
          status: 'UPDATING',
          resources: { autoScalingGroups: [{ name: 'work' }] },
        }),
    ],
  ])('nothing leaves a pool during %s', async (what, start) => {
    const scene = work();
    start(scene);
    expect((await scene.plan()).node('work-1')).toMatchObject({
      removable: false,
      reason: { message: expect.stringContaining(what) },
    });
  });

  test('nothing leaves while much of the cluster is unready', async () => {
    const scene = work(4);
    for (const i of [1, 2, 3]) scene.patch('Node', `work-${i}`, unready('2026-06-10T10:00:00Z'));
    const plan = await scene.plan();
    expect(plan.node('work-4').reason.code).toBe('ClusterUnready');
    expect(plan.actions).toEqual([]);
  });

  test('a long-unready node is replaced at the minimum, but not a briefly unready one or one that may be building', async () => {
    const scene = (since) => work(1, { min: 1 }).patch('Node', 'work-1', unready(since));
    expect((await scene('2026-06-10T11:30:00Z').plan()).actions).toMatchObject([
      { type: 'terminate', decrement: false },
    ]);
    expect((await scene('2026-06-10T11:55:00Z').plan()).actions).toEqual([]);
    expect((await scene('2026-06-10T11:30:00Z').running('build', 'work-1').plan()).actions).toEqual([]);
  });

  test('an incomplete snapshot removes nothing, and still grows', async () => {
    const scene = work()
      .pool('gpu', { type: 'g4dn.xlarge' })
      .pending('train', { requests: { 'nvidia.com/gpu': 1 } });
    const list = scene.kube.list.bind(scene.kube);
    scene.kube.list = (kind, ...rest) =>
      kind === 'PodDisruptionBudget' ? Promise.reject(new Error('forbidden')) : list(kind, ...rest);
    const plan = await scene.plan();
    expect(plan.node('work-1').reason.code).toBe('IncompleteSnapshot');
    expect(plan.actions).toMatchObject([{ type: 'resize', pool: 'gpu' }]);
  });

  test('only so many nodes drain or terminate at once', async () => {
    const closed = (scene, count) => {
      const taints = [{ key: 'lowtide/closed', value: `v1.${NOW / 1000 - 3600}`, effect: 'NoSchedule' }];
      const metadata = { labels: { 'node.kubernetes.io/exclude-from-external-load-balancers': 'lowtide' } };
      for (let i = 1; i <= count; i++) scene.patch('Node', `work-${i}`, { metadata, spec: { taints } });
      return scene;
    };
    expect((await closed(work(15), 15).plan()).done('terminate')).toHaveLength(10);
    const scene = closed(work(5), 5);
    for (let i = 1; i <= 5; i++) scene.running(`web-${i}`, `work-${i}`, replica('web'));
    expect((await scene.plan()).done('drain')).toHaveLength(2);
  });
});

test('a node is not emptied while its like is launched for a pod that it could hold', async () => {
  const scene = new Scene()
    .pool('web', { nodes: 2 })
    .running('a', 'web-1', sized('a', '1500m'))
    .running('b', 'web-2', sized('b', '1500m'));
  expect((await scene.pending('big', { requests: { cpu: '3' } }).plan()).actions).toMatchObject([{ type: 'resize' }]);
});

test('of two empty nodes and a floor of one, the cordoned one goes', async () => {
  expect(
    (
      await work(2, { min: 1 })
        .patch('Node', 'work-2', { spec: { unschedulable: true } })
        .plan()
    ).removable,
  ).toEqual(['work-2']);
});

test('a build with most of a long grace period left still holds its node', async () => {
  const scene = work()
    .running('build', 'work-1')
    .patch('Pod', 'default/build', { metadata: { deletionTimestamp: '2026-06-10T12:50:00Z' } });
  expect((await scene.plan()).removable).toEqual([]);
});

test('a choosy pod gets the one place that it has before a larger pod takes it', async () => {
  const scene = work()
    .pool('zspare', { nodes: 1, discovered: false })
    .running('old', 'system-1', { requests: { cpu: '2' } });
  scene
    .running('large', 'work-1', sized('large', '1500m'))
    .running('choosy', 'work-1', sized('choosy', '1', { nodeSelector: { pool: 'system' } }));
  expect((await scene.plan()).removable).toEqual(['work-1']);
});

test('no node is drained into room that only a preemption would free', async () => {
  const scene = work().running('filler', 'system-1', sized('filler', '3', { priority: -100 }));
  expect((await scene.running('web', 'work-1', sized('web', '2')).plan()).removable).toEqual([]);
});

test('a budget does not hold a pod with the same labels in another namespace', async () => {
  const plan = await new Scene()
    .withSystemNode()
    .pool('work', { nodes: 3 })
    .running('web', 'work-1', replica('web', { namespace: 'held' }))
    .running('web', 'work-2', replica('web', { namespace: 'free' }))
    .running('web-2', 'work-3', replica('web', { namespace: 'held' }))
    .budget('web', 'web', { namespace: 'held', allowed: 0 })
    .plan();
  expect(plan.removable).toEqual(['work-2']);
});
