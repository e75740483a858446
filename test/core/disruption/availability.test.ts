import { sum } from 'es-toolkit';
import { expect, test } from 'vitest';
import { decide } from '../../../core/decide.ts';
import { Outages } from '../../../infra/simulator/scenarios/outages.ts';
import { isHealthy } from '../../../infra/simulator/world/budgets.ts';
import { replica } from '../../support/builders.ts';
import { Simulation } from '../../support/simulation.ts';

const ref = { name: 'api', namespace: 'default' };
const API = replica('api-5d4f', { labels: { app: 'api', 'pod-template-hash': '5d4f' } });

/** A service without a budget on nodes that consolidation wants to empty. `on` has its replicas by node. */
function consolidating(on, { spec = {}, config = {}, pod = API, declared = true } = {}) {
  const sim = new Simulation(
    [
      { name: 'old', desired: on.length },
      { name: 'fixed', min: 1, discovered: false },
    ],
    { idleAfter: '1m', ...config },
  );
  const selector = { matchLabels: { app: 'api' } };
  if (declared) sim.cluster.put('Deployment', { metadata: ref, spec: { replicas: sum(on), selector, ...spec } });
  for (const [i, count] of on.entries())
    sim.submit(`api${i}`, count, { ...pod, nodeName: sim.nodes('old')[i].metadata.name });
  const evictions = [];
  sim.cluster.events.on('ended', ({ metadata }) => {
    const others = sim.cluster
      .all('Pod')
      .filter((it) => it.metadata.labels.app === 'api' && it.metadata.uid !== metadata.uid);
    if (metadata.labels.app === 'api')
      evictions.push({ at: sim.world.clock.now(), ready: others.filter(isHealthy).length });
  });
  const gaps = () => evictions.slice(1).map(({ at }, i) => (at - evictions[i].at) / 1000);
  return { sim, evictions, gaps, fewestReady: () => Math.min(...evictions.map(({ ready }) => ready)) };
}

test.each([
  ['three replicas on one node', [3], {}, 2],
  ['two replicas on two nodes', [1, 1], {}, 1],
  ['six replicas', [4, 2], {}, 3],
  ['a bare ReplicaSet', [2], { declared: false }, 1],
  ['a StatefulSet', [2], { declared: false, pod: { ...API, owner: { kind: 'StatefulSet', name: 'api' } } }, 1],
  [
    'an Argo Rollout',
    [1, 1],
    { declared: false, pod: { ...API, labels: { app: 'api', 'rollouts-pod-template-hash': '5d4f' } } },
    1,
  ],
])('%s: half stay ready while the nodes go', async (_, on, options, fewest) => {
  const { sim, fewestReady } = consolidating(on, options);
  await sim.run(10);
  expect([sim.desired('old'), fewestReady()]).toEqual([0, fewest]);
});

test('a successor counts only after minReadySeconds', async () => {
  const { sim, gaps } = consolidating([2], { spec: { minReadySeconds: 100 } });
  await sim.run(10);
  expect(sim.desired('old')).toBe(0);
  expect(gaps()[0]).toBeGreaterThanOrEqual(115);
});

test('a successor that becomes ready wakes the next step', async () => {
  const { sim, gaps } = consolidating([3]);
  await sim.run(0.5);
  sim.cluster.delays.ready = 70_000;
  await sim.run(10);
  expect(gaps()).toEqual([71, 71]);
});

test('the node stays in its load balancers until its last replica goes', async () => {
  const { sim, evictions } = consolidating([2]);
  await sim.run(0.5);
  sim.cluster.delays.ready = 86_400_000;
  await sim.run(4);
  expect(evictions).toHaveLength(1);
  expect(sim.nodes('old')[0].metadata.labels).not.toHaveProperty([
    'node.kubernetes.io/exclude-from-external-load-balancers',
  ]);
});

test('a successor that never becomes ready ends the drain, and is named', async () => {
  const { sim, evictions } = consolidating([2]);
  await sim.run(0.5);
  sim.cluster.delays.ready = 86_400_000;
  await sim.run(90);
  expect([sim.desired('old'), evictions.length, sim.closed()]).toEqual([1, 1, []]);
  expect(sim.decisions('reopen').map(({ reason }) => reason)).toEqual([
    {
      code: 'DrainStalled',
      message: expect.stringMatching(/0 of 2 pods available.* default\/api-5d4f-\d+ is not ready/),
    },
  ]);
  expect(sim.plan.nodes.find(({ pool }) => pool === 'old').reason.code).toBe('TooFewAvailable');
});

test("the owner's budget rules instead", async () => {
  const { sim, fewestReady } = consolidating([3]);
  sim.cluster.put('PodDisruptionBudget', {
    metadata: ref,
    spec: { maxUnavailable: 3, selector: { matchLabels: { app: 'api' } } },
  });
  await sim.run(10);
  expect([sim.desired('old'), fewestReady()]).toEqual([0, 0]);
});

test('pods that are not ready go at once', async () => {
  const { sim, gaps } = consolidating([3]);
  await sim.run(0.5);
  for (const { metadata } of sim.cluster.all('Pod').filter((it) => it.metadata.labels.app === 'api'))
    sim.cluster.update('Pod', metadata, { status: { conditions: [] } });
  await sim.run(5);
  expect(gaps()).toEqual([0, 0]);
});

test.each([
  ['a Spot warning', (sim) => sim.post({ kind: 'interruption', id: sim.account.group('old').Instances[0].InstanceId })],
  ['a ceiling', (sim) => sim.post({ kind: 'hold', id: 'old', size: 0 })],
])('%s goes ahead', async (_, force) => {
  const { sim, gaps } = consolidating([3], { config: { idleAfter: '1h' } });
  await sim.run(0.5);
  await force(sim);
  await sim.run(3);
  expect(gaps()).toEqual([0, 0]);
});

test.each(['surplus', 'interruption', 'ceiling'])(
  'the gate keeps a replica from a plan that drains both its nodes as %s',
  async (cause) => {
    const { sim, evictions } = consolidating([1, 1], { config: { idleAfter: '1h' } });
    await sim.run(0.5);
    sim.cluster.delays.ready = 86_400_000;
    sim.options.planner = (snapshot, state, config, now) => {
      const decision = decide(snapshot, state, config, now);
      const actions = snapshot.nodes
        .filter(({ labels }) => labels.pool === 'old')
        .map(({ name, uid }) => ({
          type: 'drain',
          node: name,
          uid,
          pool: 'old',
          closure: { since: now, cause, drainingSince: now },
          pods: snapshot.pods.filter(({ nodeName }) => nodeName === name),
          reason: { code: 'Empty', message: 'For no reason.' },
        }));
      return { ...decision, plan: { ...decision.plan, actions } };
    };
    await sim.run(5);
    expect(evictions.map(({ ready }) => ready)).toEqual([1]);
  },
);

test('a simulation counts the seconds in which a service has no ready pod', async () => {
  const { sim } = consolidating([2], { config: { idleAfter: '1h' } });
  const outages = new Outages(sim.world);
  await sim.run(0.5);
  await sim.post({ kind: 'hold', id: 'old', size: 0 });
  await sim.run(3);
  expect(outages.seconds).toBe(15);
});
