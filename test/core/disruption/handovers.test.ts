import { describe, expect, test } from 'vitest';
import { release } from '../../../core/tools/operations/release.ts';
import { isHealthy } from '../../../infra/simulator/world/budgets.ts';
import { avoids, configOf, replica, Scene, spreads, ZONE } from '../../support/builders.ts';
import { Simulation } from '../../support/simulation.ts';

/** A Deployment on a node that consolidation wants to empty, beside a fixed node with room. */
function consolidating({ replicas = 1, spec = {}, pod = {}, budget = undefined, startBeforeEvict = true } = {}) {
  const sim = new Simulation(
    [
      { name: 'old', desired: 1 },
      { name: 'fixed', min: 1 },
    ],
    { idleAfter: '1m', startBeforeEvict },
  );
  const [metadata, selector] = [{ name: 'api', namespace: 'default' }, { matchLabels: { app: 'api' } }];
  sim.cluster.put('Deployment', { metadata, spec: { replicas, selector, ...spec } });
  if (budget) sim.cluster.put('PodDisruptionBudget', { metadata, spec: { selector, ...budget } });
  const labels = { app: 'api', 'pod-template-hash': '5d4f' };
  sim.submit('api', replicas, replica('api-5d4f', { labels, nodeName: sim.nodes('old')[0].metadata.name, ...pod }));
  const pods = () =>
    sim.cluster.all('Pod').filter((it) => it.metadata.labels.app === 'api' && !it.metadata.deletionTimestamp);
  const ready = [];
  sim.cluster.events.on('ended', (ended) =>
    ready.push(pods().filter((it) => it.metadata.uid !== ended.metadata.uid && isHealthy(it)).length),
  );
  return { sim, pods, fewestReady: () => Math.min(...ready) };
}

test.each([
  ['the only replica', {}, 1],
  ['the only replica under a budget', { budget: { minAvailable: 1 } }, 1],
  ['three replicas under a budget that allows nothing', { replicas: 3, budget: { maxUnavailable: 0 } }, 3],
])('%s moves with no gap, and its Deployment is never written', async (_, options, replicas) => {
  const { sim, pods, fewestReady } = consolidating(options);
  const [before] = sim.cluster.all('Deployment');
  await sim.run(15);
  expect([sim.desired('old'), fewestReady(), pods().length]).toEqual([0, replicas, replicas]);
  expect(sim.cluster.all('Deployment')).toEqual([before]);
});

test.each([
  ['the setting is off', { startBeforeEvict: false }],
  ['its strategy is Recreate', { spec: { strategy: { type: 'Recreate' } } }],
  ['it allows no surge', { spec: { strategy: { rollingUpdate: { maxSurge: '0%' } } } }],
  ['it has other replicas', { replicas: 2 }],
])('a pod is simply evicted when %s', async (_, options) => {
  const { sim } = consolidating(options);
  await sim.run(15);
  expect([sim.desired('old'), sim.decisions('hand-over')]).toEqual([0, []]);
});

test.each([
  ['ReadWriteOnce', 0],
  ['ReadWriteMany', 1],
])('with a %s volume, %i pods are handed over', async (mode, count) => {
  const { sim } = consolidating({ pod: { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] } });
  sim.cluster.put('PersistentVolume', { metadata: { name: 'data' }, spec: { accessModes: [mode] } });
  sim.cluster.put('PersistentVolumeClaim', {
    metadata: { name: 'data', namespace: 'default' },
    spec: { volumeName: 'data', accessModes: [mode] },
  });
  await sim.run(15);
  expect([sim.desired('old'), sim.decisions('hand-over').length]).toEqual([0, count]);
});

test.each([
  ['the drain stalls', (sim) => sim.run(32)],
  ['Lowtide is paused', (sim) => sim.post({ kind: 'pause', id: 'all' }).then(() => sim.run(2))],
  [
    'the cluster is released',
    (sim) => release(sim.world.ports, configOf(), 'release', sim.world.clock.now() + 120_000),
  ],
])('a pod whose successor never gets ready is handed back as it was when %s', async (_, end) => {
  const { sim, pods } = consolidating();
  await sim.run(0.5);
  const [{ metadata }] = pods();
  sim.cluster.delays.ready = 86_400_000;
  await sim.run(3.4);
  expect(pods()).toHaveLength(2);
  await end(sim);
  expect(pods().map((it) => it.metadata)).toEqual([
    { ...metadata, annotations: {}, resourceVersion: expect.any(String) },
  ]);
});

test('a pod whose Deployment is deleted meanwhile does not outlive it', async () => {
  const { sim, pods } = consolidating();
  await sim.run(0.5);
  sim.cluster.delays.ready = 86_400_000;
  await sim.run(3);
  sim.cluster.remove('Deployment', { name: 'api', namespace: 'default' });
  await sim.post({ kind: 'pause', id: 'scale-down' });
  await sim.run(2);
  expect(pods().map(({ metadata }) => metadata.name)).not.toContain('api-1');
});

test('a node stays in its load balancers until the successor is ready', async () => {
  const { sim, pods } = consolidating();
  await sim.run(0.5);
  sim.cluster.delays.ready = 86_400_000;
  await sim.run(4);
  expect(pods()).toHaveLength(2);
  expect(sim.nodes('old')[0].metadata.labels).not.toHaveProperty([
    'node.kubernetes.io/exclude-from-external-load-balancers',
  ]);
});

test('the old pod stays until its successor has been ready for minReadySeconds', async () => {
  const { sim } = consolidating({ spec: { minReadySeconds: 120 } });
  const times = {};
  await sim.run(0.5);
  for (const event of ['ready', 'ended']) sim.cluster.events.once(event, () => (times[event] = sim.world.clock.now()));
  await sim.run(15);
  expect(times.ended - times.ready).toBeGreaterThanOrEqual(120_000);
});

const MARK = { 'lowtide/handover': JSON.stringify({ version: 1, replicaSet: 'api-5d4f', hash: '5d4f' }) };

test.each([
  [
    'a Job pod',
    { owner: { kind: 'Job', name: 'etl' }, annotations: { ...MARK, 'karpenter.sh/do-not-disrupt': 'true' } },
  ],
  ['a bare build', { restartPolicy: 'Never', annotations: MARK }],
  ['a pod that must not be disrupted', { annotations: { ...MARK, 'karpenter.sh/do-not-disrupt': 'true' } }],
])('%s on an unmanaged node is not evicted for carrying the mark', async (_, options) => {
  const sim = new Simulation([{ name: 'work' }]);
  sim.submit('odd', 1, { ...options, nodeName: sim.nodes('system')[0].metadata.name });
  await sim.run(3);
  expect(sim.ended).toEqual({});
});

test('a pod that an earlier release left with no owner goes with its Deployment, whatever its budget says', async () => {
  const sim = new Simulation([{ name: 'work' }]);
  await sim.run(0.5);
  sim.submit('api', 1, { labels: { app: 'api' }, annotations: MARK, nodeName: sim.nodes('system')[0].metadata.name });
  const spec = { minAvailable: 1, selector: { matchLabels: { app: 'api' } } };
  sim.cluster.put('PodDisruptionBudget', { metadata: { name: 'api', namespace: 'default' }, spec });
  const decisions = await release(sim.world.ports, configOf(), 'release', sim.world.clock.now() + 120_000);
  expect([decisions.map(({ outcome }) => outcome), sim.ended]).toEqual([['done'], { 'api-1': 'deleted' }]);
});

describe('two replicas in two zones, under a budget that allows nothing', () => {
  const scene = (more, roomIn = ['us-east-1a', 'us-east-1b']) => {
    const labels = { app: 'api', 'pod-template-hash': '5d4f' };
    const options = replica('api-5d4f', { labels, topologySpreadConstraints: spreads('api', ZONE, more) });
    const it = new Scene().pool('old', { nodes: 1, zones: ['us-east-1a'] });
    for (const zone of roomIn) it.pool(zone, { nodes: 1, min: 1, zones: [zone] });
    return it
      .deployment('api', { replicas: 2 })
      .running('api-1', 'old-1', options)
      .running('api-2', 'us-east-1b-1', options)
      .budget('api', 'api', { allowed: 0, maxUnavailable: 0 });
  };

  test('stay, since the successor may join the other one', async () => {
    expect((await scene().plan({ startBeforeEvict: true })).node('old-1').reason.code).toBe('LastZones');
  });

  test('move if the spread does not count the old pod', async () => {
    const plan = await scene({ matchLabelKeys: ['pod-template-hash'] }).plan({ startBeforeEvict: true });
    expect(plan.removable).toEqual(['old-1']);
  });
});

test('a pod whose own anti-affinity would keep its successor out of the zone stays', async () => {
  const options = replica('api-5d4f', {
    labels: { app: 'api', 'pod-template-hash': '5d4f' },
    affinity: avoids('api', ZONE),
  });
  const scene = new Scene()
    .pool('old', { nodes: 1 })
    .withSystemNode()
    .deployment('api')
    .running('api-1', 'old-1', options);
  expect((await scene.plan()).removable).toEqual(['old-1']);
  expect((await scene.plan({ startBeforeEvict: true })).node('old-1').reason.message).toContain('nowhere to start');
});
