import { describe, expect, test } from 'vitest';
import { release } from '../../../core/tools/operations/release.ts';
import { KubeError } from '../../../infra/adapters/kubernetes/api.ts';
import { Services } from '../../../infra/simulator/scenarios/services.ts';
import { isHealthy } from '../../../infra/simulator/world/budgets.ts';
import { podOf } from '../../../infra/simulator/world/objects.ts';
import { configOf, NOW, replica, Scene } from '../../support/builders.ts';
import { Simulation } from '../../support/simulation.ts';

/** Sleep gives back all that it took. It is noon when a test begins, and the night is from 12:05 to 15:00. */

const schedules = [{ name: 'night', from: '12:05', to: '15:00', sleep: { namespaces: 'staging' } }];
const ref = (name) => ({ name, namespace: 'staging' });
const selector = { matchLabels: { app: 'web' } };
const template = { metadata: { labels: { app: 'web' } }, spec: podOf('web').spec };

function staging(objects) {
  const sim = new Simulation([{ name: 'apps', min: 1 }], { schedules });
  for (const [kind, spec, name = 'web'] of objects)
    sim.cluster.put(kind, { metadata: { ...ref(name), uid: kind }, spec });
  new Services(sim.world).createPods();
  const pods = () => sim.cluster.all('Pod').filter((it) => it.metadata.labels?.app === 'web' && isHealthy(it)).length;
  const annotations = (kind) => sim.cluster.find(kind, ref('web')).metadata.annotations;
  return {
    sim,
    pods,
    annotations,
    scale: (replicas) => sim.cluster.patch('Deployment', ref('web'), { spec: { replicas } }),
  };
}

const web = (replicas) => ['Deployment', { replicas, selector, template }];
/** All that `kubectl rollout undo` does to a mark. */
const undo = (sim) =>
  sim.cluster.update('Deployment', ref('web'), { metadata: { annotations: { 'lowtide/asleep': null } } });

test.each([
  ['early in the night', 10, () => undefined],
  ['just before the morning', 176.5, () => undefined],
  ['with a rollback in between', 10, undo],
])('a Deployment of 4 that is scaled to 1 and back to 0 %s wakes with 4', async (_, minutes, meanwhile) => {
  const { sim, pods, scale, annotations } = staging([web(4)]);
  await sim.run(minutes);
  await scale(1);
  await sim.run(3);
  meanwhile(sim);
  await scale(0);
  await sim.run(183 - minutes);
  expect([pods(), annotations('Deployment')]).toEqual([4, {}]);
});

test('a rollback before the next pass does not lose the count', async () => {
  const { sim, pods } = staging([web(4)]);

  const onPatch = (kind) => {
    if (kind !== 'Deployment') return;
    sim.cluster.events.off('patched', onPatch);
    undo(sim);
  };
  sim.cluster.events.on('patched', onPatch);
  await sim.run(185);
  expect(pods()).toBe(4);
});

describe('a KEDA workload whose trigger needs its own pods', () => {
  const scaled = () => staging([web(3), ['ScaledObject', { scaleTargetRef: { name: 'web' }, minReplicaCount: 2 }]]);

  test('wakes, and then gets its scaling back', async () => {
    const { sim, pods, annotations } = scaled();
    await sim.run(179);
    expect(pods()).toBe(0);
    await sim.run(2);
    expect([pods(), annotations('ScaledObject')]).toEqual([2, {}]);
  });

  test('is not taken for awake while its pods are not back, and a warning says so', async () => {
    const { sim, annotations } = scaled();
    await sim.run(179);
    sim.cluster.delays.ready = 86_400_000;
    await sim.run(6);
    expect(annotations('ScaledObject')).toMatchObject({ 'autoscaling.keda.sh/paused-replicas': '2' });
    expect(sim.plan.warnings).toEqual([
      { code: 'Waking', message: expect.stringContaining('ScaledObject staging/web') },
    ]);
  });

  test('is started by release', async () => {
    const { sim, pods, annotations } = scaled();
    await sim.run(10);
    await Promise.all([release(sim.world.ports, configOf(), 'release', sim.world.clock.now() + 300_000), sim.run(1)]);
    expect([pods(), annotations('ScaledObject')]).toEqual([2, {}]);
  });
});

test.each([
  ['a template', [['Rollout', { replicas: 3, selector, template }]]],
  [
    'a workloadRef',
    [
      ['Rollout', { replicas: 3, workloadRef: { name: 'base' } }],
      [...web(0), 'base'],
    ],
  ],
])('an Argo Rollout with %s sleeps, has its room asked for, and wakes', async (_, objects) => {
  const { sim, pods } = staging(objects);
  await sim.run(178);
  expect([pods(), sim.plan.demand]).toEqual([
    0,
    [expect.objectContaining({ source: 'Rollout staging/web (waking)', pods: 3 })],
  ]);
  await sim.run(4);
  expect(pods()).toBe(3);
});

test('a role that may not list Rollouts still puts the rest to sleep, and the plan names every kind that stays', async () => {
  const inStaging = (options) => ({ namespace: 'staging', ...options });
  const scene = new Scene()
    .pool('apps', { nodes: 1 })
    .deployment('web', inStaging())
    .running('web-1', 'apps-1', inStaging(replica('web')))
    .running('shop-1', 'apps-1', inStaging(replica('shop-6f', { labels: { 'rollouts-pod-template-hash': '6f' } })))
    .running('clone', 'apps-1', inStaging({ count: 2, owner: { kind: 'CloneSet', name: 'cache' } }))
    .running('old-1', 'apps-1', inStaging(replica('old')));
  const list = scene.kube.list.bind(scene.kube);
  scene.kube.list = (kind, ...rest) =>
    kind === 'Rollout' ? Promise.reject(new KubeError(403, 'forbidden')) : list(kind, ...rest);
  const { workloads } = await scene.plan({ schedules }, { now: NOW + 600_000 });
  expect(workloads.map(({ kind, name, reason }) => `${kind} ${name} ${reason.code}`)).toEqual([
    'Deployment staging/web Asleep',
    'CloneSet staging/cache CannotSleep',
    'ReplicaSet staging/old CannotSleep',
    'Rollout staging/shop SleepDenied',
  ]);
});

test.each([
  ['until it ends', 30, 30],
  ['for two hours at most', 600, 125],
])('services wait for a running Job %s, and CronJobs do not', async (_, minutes, asleepBy) => {
  const { sim, pods } = staging([web(2), ['CronJob', {}]]);
  sim.submit('migrate', 1, { namespace: 'staging', owner: { kind: 'Job', name: 'migrate' }, minutes });
  await sim.run(asleepBy - 1);
  expect([pods(), sim.cluster.find('CronJob', ref('web')).spec.suspend]).toEqual([2, true]);
  await sim.run(3);
  expect(pods()).toBe(0);
});
