import { describe, expect, test } from 'vitest';
import { NOW, replica, Scene } from '../../support/builders.ts';
import { Simulation } from '../../support/simulation.ts';

const agent = { requests: { cpu: '1', memory: '2Gi' } };
const GiB = 2 ** 30;

describe('headroom', () => {
  const config = (headroom) => ({ pools: [{ name: 'agents', headroom }] });
  const four = config({ pods: 4, cpu: 1, memory: '2Gi' });

  test('counts the room that is there, and appears by name', async () => {
    const plan = await new Scene()
      .pool('agents', { nodes: 1 })
      .running('agent', 'agents-1', { count: 2, ...agent })
      .plan(four);
    expect(plan.actions).toMatchObject([{ to: 2, reason: { message: expect.stringContaining('headroom of agents') } }]);
  });

  test("is kept in its own pool, whatever that pool's taints, and scale-down respects it", async () => {
    const plan = await new Scene()
      .withSystemNode()
      .pool('agents', { nodes: 3, taints: [{ key: 'ci', effect: 'NoSchedule' }] })
      .plan(four);
    expect(plan.removable).toHaveLength(1);
  });

  test("may be a share of the pool's pods", async () => {
    const scene = new Scene().pool('agents', { nodes: 2 });
    for (const i of [1, 2]) scene.running(`agent${i}`, `agents-${i}`, { count: 3, ...agent });
    expect((await scene.plan(config({ percent: 50 }))).targets).toEqual({ agents: 3 });
  });

  test('comes after real pods when the ceiling bites', async () => {
    const plan = await new Scene()
      .pool('agents', { max: 1 })
      .pending('real', { count: 3, requests: { cpu: '900m' } })
      .plan(four);
    expect(plan.pods.map(({ outcome }) => outcome)).toEqual(['launch', 'launch', 'launch']);
    expect(plan.demand).toMatchObject([{ pods: 4, unplaced: 3 }]);
  });

  test('is refilled as it is used', async () => {
    const sim = new Simulation([{ name: 'agents' }], four);
    await sim.run(3);
    sim.submit('agent', 4, agent);
    await sim.run(3);
    expect(sim.decisions('resize').map(({ subject }) => subject)).toEqual(['agents 0 → 2', 'agents 2 → 3']);
  });
});

describe('reservations', () => {
  const reservation = {
    kind: 'reservation',
    id: 'build-41',
    pool: 'agents',
    pods: 9,
    requests: { cpu: 1000, memory: 2 * GiB },
  };

  test('are used up by real pods, also those that have finished, and never count twice', async () => {
    const sim = new Simulation([{ name: 'agents' }], { idleAfter: '1m' });
    await sim.post(reservation, 30);
    await sim.run(0.5);
    sim.submit('early', 6, { ...agent, minutes: 2 });
    await sim.run(8);
    expect(sim.decisions('resize')).toMatchObject([
      { subject: 'agents 0 → 3', reason: { message: expect.stringContaining('reservation build-41') } },
    ]);
    expect(sim.plan.demand).toMatchObject([{ pods: 3 }]);
    expect(sim.desired('agents')).toBe(1);
    await sim.run(25);
    expect(sim.desired('agents')).toBe(0);
  });

  test("take the namespace's node selector and LimitRange defaults", async () => {
    const scene = new Scene().pool('cheap').pool('ci', { type: 'm5.2xlarge' });
    scene.add('Namespace', {
      metadata: { name: 'ci', annotations: { 'scheduler.alpha.kubernetes.io/node-selector': 'pool=ci' } },
    });
    scene.add('LimitRange', {
      metadata: { name: 'defaults', namespace: 'ci' },
      spec: { limits: [{ type: 'Container', defaultRequest: { cpu: '3' } }] },
    });
    const inbox = [{ ...reservation, pool: undefined, requests: {}, namespace: 'ci', createdAt: NOW, until: NOW + 1 }];
    expect((await scene.plan({}, { inbox })).targets).toEqual({ cheap: 0, ci: 5 });
  });
});

describe('Spark', () => {
  const pools = () => new Scene().pool('drivers').pool('workers', { type: 'm5.4xlarge', max: 100 });
  const application = (spec, status) => ({
    metadata: { name: 'etl', namespace: 'default', creationTimestamp: '2026-06-10T11:59:30Z' },
    spec: {
      type: 'Scala',
      driver: { nodeSelector: { pool: 'drivers' } },
      ...spec,
      executor: { instances: 8, cores: 1, memory: '13g', nodeSelector: { pool: 'workers' }, ...spec?.executor },
    },
    status,
  });
  const targets = async (scene, ...args) => (await scene.add('SparkApplication', application(...args)).plan()).targets;

  test.each([
    ['10% overhead', {}, 3],
    ["Python's 40%", { type: 'Python', executor: { instances: 9, memory: '15g' } }, 5],
    ['a stated overhead', { executor: { memoryOverhead: '512' } }, 2],
    ['coreRequest', { executor: { coreRequest: '8' } }, 8],
    [
      'dynamic allocation',
      {
        executor: { instances: 1 },
        dynamicAllocation: { enabled: true, minExecutors: 2, initialExecutors: 12, maxExecutors: 50 },
      },
      4,
    ],
  ])('executors are sized with %s, beside their driver', async (_, spec, workers) => {
    expect(await targets(pools(), spec)).toEqual({ drivers: 1, workers });
  });

  test('a driver and executors that exist are not counted again, and a finished application asks for nothing', async () => {
    const labels = (role) => ({ 'sparkoperator.k8s.io/app-name': 'etl', 'spark-role': role });
    const scene = pools().pending('driver', {
      labels: labels('driver'),
      requests: { cpu: '3' },
      nodeSelector: { pool: 'drivers' },
    });
    scene.pending('exec', {
      count: 5,
      labels: labels('executor'),
      requests: { cpu: '1', memory: '14643Mi' },
      nodeSelector: { pool: 'workers' },
    });
    expect(await targets(scene, {})).toEqual({ drivers: 1, workers: 3 });
    expect(await targets(pools(), {}, { applicationState: { state: 'COMPLETED' } })).toEqual({
      drivers: 0,
      workers: 0,
    });
  });

  test('executors are shared among the pools that a pattern names', async () => {
    const annotations = { 'lowtide/executors': '{"count": 3, "cpu": 3, "pool": "spark-*"}' };
    const scene = new Scene().pool('drivers').pool('spark-a').pool('spark-b');
    const plan = await scene.pending('driver', { nodeSelector: { pool: 'drivers' }, annotations }).plan();
    expect(plan.targets).toEqual({ drivers: 1, 'spark-a': 2, 'spark-b': 1 });
  });

  test('a plain driver asks with an annotation, and a bad one is reported', async () => {
    const plan = (text) =>
      pools()
        .pending('driver', { nodeSelector: { pool: 'drivers' }, annotations: { 'lowtide/executors': text } })
        .plan();
    expect((await plan('{"count": 6, "cpu": 5, "pool": "workers"}')).targets).toEqual({ drivers: 1, workers: 2 });
    expect(await plan('{"cuont": 6}')).toMatchObject({
      targets: { drivers: 1, workers: 0 },
      warnings: [{ code: 'Unreadable' }],
    });
  });
});

describe('quotas', () => {
  const quota = (hard, annotations) => ({ metadata: { name: 'team', namespace: 'ci', annotations }, spec: { hard } });
  const config = { quotas: [{ name: 'ci/team', pool: 'agents', percent: 50 }] };

  test('follow the ceiling and not the size, once', async () => {
    const scene = new Scene().pool('agents').add('ResourceQuota', quota({ cpu: '2', pods: '9' }));
    expect((await scene.plan(config)).actions).toMatchObject([
      { type: 'edit', values: { cpu: '18975m' }, original: { cpu: '2' } },
    ]);
    expect((await scene.add('ResourceQuota', quota({ cpu: '18.975' })).plan(config)).actions).toEqual([]);
  });

  test('go back to their own values when they leave the config', async () => {
    const scene = new Scene().add(
      'ResourceQuota',
      quota({ cpu: '19' }, { 'lowtide/original': '{"version":1,"values":{"cpu":"2"}}' }),
    );
    expect((await scene.plan()).actions).toMatchObject([{ type: 'edit', values: { cpu: '2' } }]);
  });

  test('that refuse pods are reported', async () => {
    const message = 'pods "web-x" is forbidden: exceeded quota: team, requested: cpu=1, used: cpu=2, limited: cpu=2';
    const scene = new Scene().deployment('web', replica('web')).patch('Deployment', 'default/web', {
      status: { conditions: [{ type: 'ReplicaFailure', status: 'True', message }] },
    });
    expect((await scene.plan()).warnings).toMatchObject([
      { code: 'QuotaRefusesPods', message: expect.stringContaining('Deployment default/web') },
    ]);
  });
});

test('pods are not evicted towards another pool when they would land in headroom', async () => {
  const scene = new Scene()
    .withSystemNode()
    .pool('agents', { nodes: 2 })
    .running('web', 'agents-1', replica('web', agent));
  const plan = (pods) =>
    scene.plan({ profile: 'optimize-utilization', pools: [{ name: 'agents', headroom: { pods, cpu: 1 } }] });
  expect((await plan(3)).removable).toEqual([]);
  expect((await plan(2)).removable).toHaveLength(1);
});
