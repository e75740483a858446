import { expect, test } from 'vitest';
import { RecordWriter } from '../../../core/pass/record/writer.ts';
import { PodReader } from '../../../infra/adapters/kubernetes/convert/pod.ts';
import { podOptionsOf } from '../../../infra/simulator/verdict/raw-pods.ts';
import { verdictOn } from '../../../infra/simulator/verdict/verdict.ts';
import { podOf } from '../../../infra/simulator/world/objects.ts';
import { configOf, NOW } from '../../support/builders.ts';
import { actedFor, percentOff, periodOf, recordOf, verdictOf } from '../../support/record.ts';
import { Simulation } from '../../support/simulation.ts';

const MINUTE = 60_000;
const replica = (name, cpu = '100m') => ({
  requests: { cpu },
  labels: { app: name },
  owner: { kind: 'ReplicaSet', name },
});

function observing(pools) {
  const simulation = new Simulation(pools, { observeOnly: true });
  return { simulation, entries: recordOf(simulation) };
}

/** As Cluster Autoscaler does it: the taint, the evictions, and half a minute later the instance. */
async function takeNode(simulation, name, taint = true) {
  const { cluster, account } = simulation;
  const { spec } = cluster.find('Node', { name });
  await simulation.run(0.7);
  if (taint)
    cluster.update(
      'Node',
      { name },
      { spec: { taints: [{ key: 'ToBeDeletedByClusterAutoscaler', effect: 'NoSchedule' }] } },
    );
  for (const pod of taint ? cluster.all('Pod').filter((it) => it.spec.nodeName === name) : [])
    if (pod.metadata.ownerReferences?.[0].kind !== 'DaemonSet') cluster.end(pod, 'evicted');
  await simulation.run(0.5);
  const InstanceId = spec.providerID.split('/').at(-1);
  account.handlers.TerminateInstanceInAutoScalingGroup({ InstanceId, ShouldDecrementDesiredCapacity: true });
  await simulation.run(2.8);
}

test('on half a day in which Lowtide acted, the record and the replay are both within 5% of the truth', async () => {
  const { truth, verdict } = await actedFor(12);
  expect(truth.podsMoved).toBeGreaterThan(0);
  for (const side of [verdict.actual, verdict.simulated]) {
    for (const [i, pool] of truth.pools.entries())
      expect(percentOff(side.pools[i].nodeMinutes, pool.nodeMinutes)).toBeLessThan(5);
    expect(percentOff(side.cost, truth.cost)).toBeLessThan(5);
    expect(percentOff(side.wait.pods, truth.wait.pods)).toBeLessThan(5);
  }
  expect(percentOff(verdict.simulated.cost, verdict.actual.cost)).toBeLessThan(5);
  expect(percentOff(verdict.actual.wait.mean, truth.wait.mean)).toBeLessThan(5);
  expect(verdict.actual).toMatchObject({ podsMoved: truth.podsMoved, launches: truth.launches, jobsLost: 0 });
  expect(verdict).toMatchObject({ evictions: [], gaps: [], summary: expect.stringContaining('about the same') });
}, 180_000);

test('four nodes for one small pod: the true node-minutes, and far fewer under Lowtide', async () => {
  const { simulation, entries } = observing([{ name: 'web', desired: 4 }]);
  simulation.submit('web', 1, replica('web'));
  await simulation.run(120);
  const { actual, simulated, worse } = await verdictOf(entries, {
    idleAfter: '5m',
    pools: [{ name: 'web', price: 0.6 }],
  });
  expect(actual).toMatchObject({ nodeMinutes: 480, cost: 4.8 });
  expect(simulated.nodeMinutes).toBeGreaterThanOrEqual(120 + 3 * 5);
  expect(simulated.nodeMinutes).toBeLessThan(120 + 3 * 7);
  expect(worse).toEqual([]);
});

test('it says when Lowtide would have cost more, and when builds would have waited', async () => {
  const { simulation, entries } = observing([{ name: 'ci', desired: 2 }]);
  await simulation.run(30);
  simulation.submit('build', 4, { requests: { cpu: '1' }, minutes: 10 });
  await simulation.run(30);
  const slower = await verdictOf(entries, { idleAfter: '1m' });
  expect(slower.summary).toMatch(/cost \d+% less.*worse in 2 figures/);
  expect(slower.worse).toEqual([expect.stringMatching(/^mean wait: 2m\d+s against 0s/), expect.stringMatching(/^p95/)]);
  expect(slower.notes).toContain('No launch was seen in ci, so a boot is taken to last 2m.');
  const dearer = await verdictOf(entries, { pools: [{ name: 'ci', min: 4 }] });
  expect(dearer.summary).toMatch(/cost 100% more/);
  expect(dearer.worse).toEqual([expect.stringMatching(/^cost/)]);
});

test('it lists what the other autoscaler evicted and Lowtide would not have, and replays none of its moves', async () => {
  const { simulation, entries } = observing([{ name: 'ci', desired: 3 }]);
  const scratch = { ...replica('cache'), volumes: [{ name: 'data', emptyDir: {} }] };
  simulation.submit('build', 1, { nodeName: 'ci-1', owner: { kind: 'Job', name: 'build' }, minutes: 60 });
  simulation.submit('done', 1, { nodeName: 'ci-1', minutes: 2 });
  simulation.submit('cache', 1, { ...scratch, nodeName: 'ci-1' });
  simulation.submit('web', 2, { ...replica('web'), nodeName: 'ci-1' });
  await simulation.run(5);
  await takeNode(simulation, 'ci-1');

  const { evictions, actual, simulated } = await verdictOf(entries, { pools: [{ name: 'ci', min: 3 }] });
  expect(evictions.map(({ pod, node, by, reason }) => [pod, node, by, reason.code])).toEqual([
    ['default/build-1', 'ci-1', 'autoscaler', 'RunningJob'],
    ['default/cache-1', 'ci-1', 'autoscaler', 'LocalStorage'],
  ]);
  expect(actual).toMatchObject({ podsMoved: 3, jobsLost: 1, wait: { pods: 3 } });
  expect(simulated).toMatchObject({ podsMoved: 0, jobsLost: 0, wait: { pods: 0 } });
  expect((await verdictOf(entries, { evictLocalStorage: true })).evictions).toHaveLength(1);
});

test('a node that just vanished is not laid at the autoscaler’s door, and one that Spot took is not listed', async () => {
  const { simulation, entries } = observing([{ name: 'ci', desired: 3 }]);
  for (const nodeName of ['ci-1', 'ci-2']) simulation.submit(`on-${nodeName}`, 1, { nodeName });
  await simulation.post({ kind: 'interruption', id: simulation.account.group('ci').Instances[1].InstanceId });
  for (const name of ['ci-1', 'ci-2']) await takeNode(simulation, name, false);
  expect((await verdictOf(entries)).evictions).toMatchObject([{ pod: 'default/on-ci-1-1', by: 'unknown' }]);
});

test('a gap counts on neither side, and is named', async () => {
  const { simulation, entries } = observing([{ name: 'web', desired: 4 }]);
  await simulation.run(150);
  // Without its first entries, the rest of the second hour's chain cannot be read either.
  const kept = entries.filter(({ at }) => at < NOW + 50 * MINUTE || at > NOW + 70 * MINUTE);
  const { actual, simulated, gaps, notes } = await verdictOf(kept, { idleAfter: '5m' });
  expect(gaps).toEqual([{ start: NOW + 49 * MINUTE, end: NOW + 120 * MINUTE }]);
  expect(actual.nodeMinutes).toBe(4 * (49 + 30));
  expect(simulated.nodeMinutes).toBeGreaterThanOrEqual(2 * 4 * 5);
  expect(notes.join('\n')).toContain('1 gap, left out of both sides: 1h11m from');
});

test('pods that one pass saw are counted, and those on other nodes are left out', async () => {
  const { simulation, entries } = observing([{ name: 'ci', desired: 1 }]);
  simulation.submit('dns', 2, { nodeName: 'system-2', requests: { cpu: '1' } });
  await simulation.run(2.8);
  simulation.submit('glimpsed', 3, { minutes: 0.5 });
  simulation.submit('missed', 5, { minutes: 0.1 });
  await simulation.run(3);
  const { unseen, actual } = await verdictOf(entries);
  expect(unseen).toEqual({ briefPods: 3, podsOutside: 2 });
  expect(actual.wait.pods).toBe(3);
});

test('processes that take turns give the same verdict as one', async () => {
  const simulation = new Simulation([{ name: 'ci' }], { idleAfter: '2m' });
  const alone = recordOf(simulation);
  const inTurns = [];
  const append = async (entry) => void inTurns.push(entry);
  const scribes = ['a', 'b', 'c'].map(
    (writer) => new RecordWriter({ writer, append, onError: (it) => simulation.errors.push(it) }),
  );
  const { recordWriter } = simulation.options;
  simulation.options.recordWriter = {
    note: (sighting) => [recordWriter, scribes[alone.length % 3]].map((it) => it.note(sighting)),
  };
  for (const minutes of [3, 9, 4]) {
    simulation.submit(`build-${minutes}`, 5, { requests: { cpu: '1' }, minutes });
    await simulation.run(7);
  }
  const [one, three] = [await verdictOf(alone), await verdictOf(inTurns)];
  expect(one.actual.wait.pods).toBe(15);
  expect(three).toEqual(one);
});

test('a replay that runs out of time ends both sides at the same moment, and says so', async () => {
  const { simulation, entries } = observing([{ name: 'web', desired: 4 }]);
  await simulation.run(30);
  let minutes = 0;
  const { actual, simulated, notes } = await verdictOf(entries, {}, { mustStop: () => ++minutes >= 3 });
  expect([actual.nodeMinutes, actual.end, simulated.end]).toEqual([12, NOW + 3 * MINUTE, NOW + 3 * MINUTE]);
  expect(notes[0]).toContain('There was time to replay only up to');
});

test('a period may begin in the middle of a chain, and a change of bounds is followed', async () => {
  const { simulation, entries } = observing([{ name: 'web', desired: 2 }]);
  await simulation.run(39.5);
  Object.assign(simulation.account.group('web'), { MinSize: 2 });
  await simulation.run(20.5);
  const period = await periodOf(entries, NOW + 20 * MINUTE);
  const { actual, simulated, gaps } = await verdictOn(period, configOf({ idleAfter: '1m' }));
  expect([actual.nodeMinutes, gaps]).toEqual([80, []]);
  expect(simulated.nodeMinutes).toBeGreaterThan(40);
  expect(simulated.nodeMinutes).toBeLessThan(46);
});

test('the replay keeps budgets, and the weights of a mixed group', async () => {
  const { simulation, entries } = observing([
    { name: 'web', desired: 3, weights: { 'm5.xlarge': 1, 'm5.2xlarge': 2 } },
  ]);
  for (const nodeName of ['web-1', 'web-2']) simulation.submit(nodeName, 1, { ...replica('web'), nodeName });
  await simulation.run(30);
  expect((await verdictOf(entries, { idleAfter: '1m' })).simulated).toMatchObject({ podsMoved: 1, launches: 0 });
  simulation.cluster.put('PodDisruptionBudget', {
    metadata: { name: 'web', namespace: 'default' },
    spec: { minAvailable: 2, selector: { matchLabels: { app: 'web' } } },
  });
  await simulation.run(1);
  const { actual, simulated } = await verdictOf(entries, { idleAfter: '1m' });
  expect(simulated).toMatchObject({ podsMoved: 0, nodeMinutes: actual.nodeMinutes });
});

test('a replayed pod has the scheduling rules of the real one', () => {
  const labelSelector = { matchLabels: { app: 'web' } };
  const [host, zone] = ['kubernetes.io/hostname', 'topology.kubernetes.io/zone'];
  const read = (options) => new PodReader(expect.unreachable).read(podOf('web', options));
  const real = read({
    containers: [{ resources: { requests: { cpu: '250m', 'nvidia.com/gpu': 1 } }, ports: [{ hostPort: 80 }] }],
    nodeSelector: { pool: 'web' },
    tolerations: [{ key: 'gpu', operator: 'Exists' }],
    priority: 7,
    preemptionPolicy: 'Never',
    affinity: {
      podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: zone, namespaceSelector: {} }] },
      podAntiAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: host, labelSelector }],
        preferredDuringSchedulingIgnoredDuringExecution: [{ podAffinityTerm: { topologyKey: zone, labelSelector } }],
      },
    },
    topologySpreadConstraints: [
      { topologyKey: host, labelSelector, maxSkew: 2, nodeTaintsPolicy: 'Honor' },
      { topologyKey: zone, labelSelector, maxSkew: 1, whenUnsatisfiable: 'ScheduleAnyway' },
    ],
  });
  expect(read(podOptionsOf(real)).spec).toEqual(real.spec);
});
