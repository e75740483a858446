import { sumBy } from 'es-toolkit';
import { describe, expect, test } from 'vitest';
import { HOUR } from '../../../core/model/duration.ts';
import { KubeError } from '../../../infra/adapters/kubernetes/api.ts';
import { daemonSetOf } from '../../../infra/simulator/world/objects.ts';
import { avoids, NOW } from '../../support/builders.ts';
import { lowtide, scratch } from '../../support/cli.ts';
import { ANNOUNCERS, addLargePods, LARGE_PODS, sharedCluster } from '../../support/extremes.ts';
import { randomOf } from '../../support/random.ts';

const quota = (hard, { used = undefined, ...spec } = {}) => ({
  metadata: { name: 'team', namespace: 'tenant' },
  spec: { hard, ...spec },
  status: used && { used },
});
const limitRange = (limit) => ({ metadata: { name: 'sizes', namespace: 'tenant' }, spec: { limits: [limit] } });
const expected = ({ demand }) =>
  sumBy(
    demand.filter(({ source }) => !source.endsWith('(driver)')),
    ({ pods }) => pods,
  );
const warned = ({ warnings }, code) => warnings.find((it) => it.code === code)?.message;

describe.each(Object.keys(ANNOUNCERS))('100,000 pods that a %s announces', (kind) => {
  const scene = () => ANNOUNCERS[kind](sharedCluster(), 100_000);

  test('get the room that the quota has left', async () => {
    const plan = await scene()
      .add('ResourceQuota', quota({ 'requests.cpu': '14500m' }, { used: { 'requests.cpu': 2 } }))
      .plan();
    expect([expected(plan), plan.targets]).toEqual([12, { web: 4, team: 1 }]);
    expect(warned(plan, 'DemandBounded')).toContain('requests.cpu of ResourceQuota tenant/team');
  });

  test('get room for 100 with no quota, and for more if the config says so', async () => {
    const plan = await scene().plan();
    expect(expected(plan)).toBe(100);
    expect(warned(plan, 'DemandBounded')).toContain('maxExpectedPods');
    expect(expected(await scene().plan({ maxExpectedPods: 300 }))).toBe(300);
  });

  test.each(['Container', 'Pod'])('get none if a LimitRange refuses such a %s', async (type) => {
    const plan = await scene()
      .add('LimitRange', limitRange({ type, max: { cpu: '500m' } }))
      .plan();
    expect([expected(plan), plan.targets.web]).toEqual([0, 2]);
    expect(warned(plan, 'DemandBounded')).toContain('LimitRange tenant/sizes');
  });
});

test.each([
  ['the count of pods', quota({ pods: 6 }), 5],
  ['limits, which are at least the requests', quota({ 'limits.cpu': 4 }), 3],
  ['more than the default bound', quota({ cpu: 500 }), 499],
  ['a scope that holds', quota({ cpu: 4 }, { scopes: ['NotBestEffort', 'NotTerminating'] }), 3],
  ['a scope that does not', quota({ pods: 4 }, { scopes: ['BestEffort'] }), 100],
  [
    'another priority class',
    quota(
      { pods: 4 },
      { scopeSelector: { matchExpressions: [{ scopeName: 'PriorityClass', operator: 'In', values: ['high'] }] } },
    ),
    100,
  ],
  ['nothing that pods use', quota({ services: 1 }), 100],
])('a quota on %s', async (_, object, pods) => {
  expect(expected(await ANNOUNCERS.driver(sharedCluster(), 1000).add('ResourceQuota', object).plan())).toBe(pods);
});

test('objects share a quota, and so does a reservation', async () => {
  const scene = ANNOUNCERS.HPA(ANNOUNCERS.driver(sharedCluster(), 4), 4).add('ResourceQuota', quota({ cpu: 11 }));
  const reservation = { kind: 'reservation', id: 'r', createdAt: NOW, until: NOW + HOUR, namespace: 'tenant' };
  const plan = await scene.plan({}, { inbox: [{ ...reservation, pods: 500, requests: { cpu: 1000 } }] });
  expect(plan.demand.map(({ pods }) => pods)).toEqual([4, 4, 2]);
});

test('pending pods are not bounded', async () => {
  const scene = sharedCluster().pending('real', { count: 306, namespace: 'tenant', requests: { cpu: 1 } });
  expect((await scene.add('ResourceQuota', quota({ cpu: 1 })).plan()).targets.web).toBe(102);
});

test.each([
  ['more memory than a node has', [{ memory: '100Gi' }]],
  ['a device that it lacks', [{ cpu: 3, 'example.com/fpga': 1 }]],
  ['more than another leaves', [{ cpu: 1 }, { cpu: 3500e-3 }]],
])('a DaemonSet that asks for %s takes no room, and is named', async (_, sizes) => {
  const scene = sharedCluster();
  for (const [i, requests] of sizes.entries())
    scene.add('DaemonSet', daemonSetOf(`agent-${i}`, { namespace: 'tenant', requests }));
  const plan = await scene.plan();
  expect(plan.targets.team).toBe(1);
  expect(warned(plan, 'DaemonSetTooLarge')).toContain(`tenant/agent-${sizes.length - 1}`);
});

test('a light read that the server refuses becomes a full one', async () => {
  const scene = sharedCluster().pending('odd', { affinity: avoids('odd') });
  const { state } = await scene.plan();
  const list = scene.kube.list.bind(scene.kube);
  scene.kube.list = (kind, options, onPage) =>
    options.selector ? Promise.reject(new KubeError(431, 'too large')) : list(kind, options, onPage);
  const plan = await scene.plan({}, { state, light: true });
  expect([plan.snapshot.nodesRead, plan.targets.team]).toEqual([undefined, 1]);
});

test.each([
  ['Pod', { spec: { containers: [{ resources: { requests: { cpu: '1e400' } } }] } }],
  ['ResourceQuota', { spec: { hard: { cpu: '1e400' } } }],
  ['DaemonSet', { spec: { template: { spec: { containers: [{ resources: { limits: { memory: '9e999' } } }] } } } }],
  ['SparkApplication', { spec: { executor: { coreRequest: 'plenty' } } }],
])('a dump with a %s that makes no sense is planned as the live cluster is', async (kind, object) => {
  const scene = sharedCluster().add(kind, { metadata: { name: 'odd', namespace: 'tenant' }, ...object });
  const { stdout, status } = await lowtide(['plan', '--json', 'cluster.json', 'aws.json'], {
    cwd: scratch(scene.files()),
  });
  expect(status).toBe(0);
  for (const plan of [JSON.parse(stdout), await scene.plan()]) {
    expect(plan.pools.find(({ name }) => name === 'team').target).toBe(1);
    expect(warned(plan, 'Unreadable')).toContain('tenant/odd');
  }
});

test.each(Array.from({ length: 40 }, (_, seed) => seed))(
  "beside one extreme object, another team's pod gets its node and launches stay bounded (seed %i)",
  async (seed) => {
    const random = randomOf(seed);
    const scene = sharedCluster();
    const cpus = random.chance(0.5) ? random.int(0, 60) : undefined;
    if (cpus !== undefined) scene.add('ResourceQuota', quota({ cpu: cpus }));
    const kinds = Object.keys(LARGE_PODS);
    const sort = random.pick(['large', 'large', 'announcer', 'announcer', 'DaemonSet']);
    if (sort === 'large') addLargePods(scene, kinds[seed % kinds.length], random.int(500, 2000));
    if (sort === 'announcer') random.pick(Object.values(ANNOUNCERS))(scene, 10 ** random.int(2, 7));
    if (sort === 'DaemonSet')
      scene.add('DaemonSet', daemonSetOf('odd', { requests: { cpu: 10 ** random.int(1, 300) } }));
    const mostPods = { large: 6, announcer: cpus ?? 100, DaemonSet: 0 }[sort];

    const full = await scene.plan();
    for (const plan of [full, await scene.plan({}, { state: full.state, light: true })]) {
      expect(plan.pod('build').outcome).toBe('launch');
      expect(plan.targets.web).toBeLessThanOrEqual(2 + Math.ceil(mostPods / 3));
      expect(JSON.stringify([plan.pods, plan.warnings, plan.state]).length).toBeLessThan(20_000);
    }
  },
);
