import { mapAsync, sumBy } from 'es-toolkit';
import { expect, onTestFinished, test } from 'vitest';
import { observe } from '../../core/observe/observe.ts';
import { readSnapshot } from '../../core/pass/read.ts';
import { setUpBoard } from '../../core/provisioning/board.ts';
import { serveFromNodes } from '../../core/provisioning/running.ts';
import { PREDICATES } from '../../core/scheduling/predicates/index.ts';
import { initialState } from '../../core/stored/state.ts';
import { groupBy } from '../../core/support/collections.ts';
import { systemClock } from '../../infra/adapters/clock.ts';
import { KubernetesCluster } from '../../infra/adapters/kubernetes/cluster.ts';
import { condition, podOf } from '../../infra/simulator/world/objects.ts';
import { claiming, claimTemplate, gpuClass, gpuSlice } from '../support/batch.ts';
import { configOf, HOSTNAME, Scene } from '../support/builders.ts';
import { drawPlan, PRICES } from '../support/plans.ts';
import { randomOf } from '../support/random.ts';
import { sleep, until } from '../support/wait.ts';
import { startControlPlane } from './support/control-plane.ts';
import { startStack } from './support/fixture.ts';
import { isUnschedulable } from './support/kube-client.ts';
import { RuleSituation } from './support/rule-situations.ts';
import { NAMESPACES, NODES_EACH, Situation } from './support/situations.ts';

const SITUATIONS = 320;
const RULE_SITUATIONS = 80;
const PREEMPTIONS = 40;
const PLANS = 20;

async function readWorld(kube) {
  const sources = { ...new Scene().sources(), cluster: new KubernetesCluster(kube.api, systemClock) };
  const [config, state] = [configOf(), initialState()];
  return observe(await readSnapshot(sources, config, state), state, config, Date.now());
}

/** Lowtide's objection, if any, to each probe on its node, from a read of the live cluster. */
async function objections(kube, probes) {
  const world = await readWorld(kube);
  const { layout, hosts } = setUpBoard(world, { pending: [], anticipated: [] }, []);
  return probes.map(({ node, pod }) => {
    const podClass = layout.classOf(world.snapshot.pods.find(({ name }) => name === pod.metadata.name));
    const host = hosts.get(world.snapshot.nodes.find(({ name }) => name === node));
    const objection = layout.objection(podClass, host);
    return objection && { predicate: objection, why: objection.explain(podClass, host, layout.rulesOf(podClass)) };
  });
}

/** Whether the scheduler found each probe a node, once it has answered for all. */
function verdicts(kube, probes) {
  return until(
    'the scheduler has tried every probe',
    async () => {
      const pods = new Map((await kube.list('Pod')).map((pod) => [pod.metadata.name, pod]));
      const claims = await kube.list('PersistentVolumeClaim');
      // With an unbound claim the scheduler names its node there, and waits for a provisioner.
      const chosen = new Set(
        claims
          .filter((it) => it.metadata.annotations?.['volume.kubernetes.io/selected-node'])
          .map((it) => it.metadata.name),
      );
      const found = probes.map(({ pod: { metadata } }) => {
        const pod = pods.get(metadata.name);
        const fits =
          Boolean(pod.spec.nodeName) ||
          (pod.spec.volumes ?? []).some((it) => chosen.has(it.persistentVolumeClaim.claimName));
        return fits || isUnschedulable(pod) ? { fits, said: pod.status.conditions?.[0].message } : undefined;
      });
      return found.every(Boolean) && found;
    },
    { every: 1000 },
  );
}

test('Lowtide and kube-scheduler agree on whether a pod fits a node', { timeout: 600_000 }, async () => {
  const plane = await startControlPlane({ controllers: false });
  onTestFinished(plane.stop);
  const { kube } = plane;
  for (const [name, tone] of Object.entries(NAMESPACES))
    await kube.create('Namespace', { metadata: { name, labels: { tone } } });
  const overhead = { podFixed: { cpu: '700m', memory: '1Gi' } };
  await plane.kubectl(
    ['apply', '-f', '-'],
    JSON.stringify({
      apiVersion: 'node.k8s.io/v1',
      kind: 'RuntimeClass',
      metadata: { name: 'sandboxed' },
      handler: 'kata',
      overhead,
    }),
  );
  const situations = Array.from(
    { length: SITUATIONS + RULE_SITUATIONS },
    (_, seed) => new (seed < SITUATIONS ? Situation : RuleSituation)(`s${seed}`, randomOf(seed)),
  );
  await mapAsync(
    situations,
    async ({ objects, resizing, terminating }) => {
      for (const [kind, object] of objects) await kube.create(kind, object);
      for (const [name, status] of resizing) await kube.patch('Pod', name, { status }, 'status');
      for (const name of terminating) await kube.delete('Pod', name, 3600);
    },
    { concurrency: 10 },
  );

  const results = [];
  for (let round = 0; round < NODES_EACH; round++) {
    const probes = situations.map(({ probes }) => probes[round]);
    const each = (call) =>
      mapAsync(probes, ({ pod }) => call(pod, `${pod.metadata.namespace}/${pod.metadata.name}`), {
        concurrency: 10,
      });
    // Gated at first, so that Lowtide reads each probe as admitted, and before the scheduler moves it.
    await each((pod) => kube.create('Pod', { ...pod, spec: { ...pod.spec, schedulingGates: [{ name: 'test' }] } }));
    const ours = await objections(kube, probes);
    await sleep(1000);
    await each((_, name) => kube.patch('Pod', name, { spec: { schedulingGates: null } }));
    const theirs = await verdicts(kube, probes);
    results.push(...probes.map(({ pod }, i) => ({ name: pod.metadata.name, pod, ...ours[i], ...theirs[i] })));
    await each((pod, name) =>
      results.findLast((it) => it.name === pod.metadata.name).fits ? undefined : kube.delete('Pod', name),
    );
  }

  expect(results.filter(({ fits, predicate }) => fits === Boolean(predicate))).toEqual([]);
  // The agreement means something only if many pods fit, and each rule refused some.
  const byRule = groupBy(results, ({ predicate }) => predicate);
  for (const rule of PREDICATES) expect(byRule.get(rule)?.length).toBeGreaterThan(4);
  expect(byRule.get(undefined).length).toBeGreaterThan(200);
  const refusedBy = (pattern) => results.filter(({ why }) => pattern.test(why ?? '')).length;
  for (const rule of [/size[<>](4\.5|1e3|0x10)/, /size[<>]9\d{15}/, /needs lvm\.test\/node/, /another pod holds/])
    expect(refusedBy(rule), String(rule)).toBeGreaterThan(2);
  const byBetaClass = ({ name, pod }) =>
    Number.parseInt(name.slice(1), 10) >= SITUATIONS &&
    pod.spec.volumes.some(({ persistentVolumeClaim }) => persistentVolumeClaim.claimName.endsWith('-unbound'));
  expect(byRule.get(undefined).filter(byBetaClass).length).toBeGreaterThan(0);
  console.log(
    `${results.length} pods in ${situations.length} situations, of which ${byRule.get(undefined).length} fit: no disagreement`,
  );
});

test("they agree on whether a pod may have an expendable pod's room", { timeout: 300_000 }, async () => {
  const plane = await startControlPlane({ controllers: false });
  onTestFinished(plane.stop);
  const { kube } = plane;
  const classes = { filler: { value: -100 }, rude: { value: 10 }, polite: { value: 10, preemptionPolicy: 'Never' } };
  const items = Object.entries(classes).map(([name, fields]) => ({
    apiVersion: 'scheduling.k8s.io/v1',
    kind: 'PriorityClass',
    metadata: { name },
    ...fields,
  }));
  await plane.kubectl(['apply', '-f', '-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));

  const random = randomOf(1);
  const names = random.times(PREEMPTIONS, (i) => `n${i}`);
  for (const name of names) {
    const allocatable = { cpu: '4', pods: '20' };
    const status = { allocatable, capacity: allocatable, conditions: [condition('Ready', true, Date.now())] };
    await kube.create('Node', { metadata: { name, labels: { name } }, status });
    const sized = (most) => ({ requests: { cpu: String(random.int(1, most)) } });
    const owner = { apiVersion: 'apps/v1', kind: 'ReplicaSet', name: 'filler', uid: 'filler' };
    await kube.create(
      'Pod',
      podOf(`${name}-filler`, { ...sized(3), nodeName: name, priorityClassName: 'filler', owner }),
    );
    await kube.create('Pod', podOf(`${name}-firm`, { ...sized(1), nodeName: name, priorityClassName: 'rude' }));
    const gated = { nodeSelector: { name }, schedulingGates: [{ name: 'test' }] };
    await kube.create(
      'Pod',
      podOf(name, { ...sized(4), ...gated, priorityClassName: random.pick(['rude', 'polite']) }),
    );
  }

  const world = await readWorld(kube);
  const board = setUpBoard(world, { pending: world.census.pending, anticipated: [] }, []);
  serveFromNodes(board.needs, world.machines, board, 'at-once');
  const ours = board.needs.filter(({ remaining }) => remaining === 0).map(({ demand }) => demand.shape.name);

  await sleep(1000);
  for (const name of names) await kube.patch('Pod', `default/${name}`, { spec: { schedulingGates: null } });
  const tried = await until('the scheduler has tried every probe', async () => {
    const probes = (await kube.list('Pod')).filter(({ metadata }) => names.includes(metadata.name));
    return probes.every((pod) => pod.spec.nodeName || isUnschedulable(pod)) && probes;
  });
  const hasRoom = ({ spec, status }) => spec.nodeName || status.nominatedNodeName;
  expect(ours.sort()).toEqual(
    tried
      .filter(hasRoom)
      .map(({ metadata }) => metadata.name)
      .sort(),
  );
  const wouldFitByPreempting = ({ spec }) => spec.containers[0].resources.requests.cpu !== '4';
  expect(tried.filter((pod) => !hasRoom(pod) && wouldFitByPreempting(pod)).length).toBeGreaterThan(2);
  expect(tried.filter(({ spec, status }) => !spec.nodeName && status.nominatedNodeName).length).toBeGreaterThan(2);
});

test('the scheduler binds every pod onto the planned nodes, with the next passes covering any that it strands', {
  timeout: 600_000,
}, async () => {
  const stack = await startStack({ daemonSets: [], controllers: false });
  stack.kubelets.bootTime = 0;
  const rounds = [];
  let cost = 0;
  for (let plan = 0; plan < PLANS; plan++) {
    const { pools, apps } = drawPlan(plan);
    for (const pool of pools) await stack.addPool(pool);
    for (const { app, count, options } of apps) await stack.createPending(app, count, options);
    const unbound = async () => (await stack.kube.list('Pod', { fields: { 'spec.nodeName': '' } })).length;
    let launches = 0;
    await until(`plan ${plan} is bound`, async () => {
      const before = stack.resizes().length;
      await stack.pass();
      if (stack.resizes().length > before) launches++;
      await sleep(700);
      return (await unbound()) === 0;
    });
    rounds.push(launches);
    cost += sumBy(pools, ({ name, type }) => stack.desired(name) * PRICES[type]);
  }
  const inOne = rounds.filter((it) => it === 1).length;
  console.log(
    `One round of launches was enough for ${inOne} of ${PLANS} plans; the most was ${Math.max(...rounds)}. All the nodes cost $${cost.toFixed(2)} an hour`,
  );
  expect(Math.max(...rounds)).toBeLessThanOrEqual(3);
  // The scheduler races the nodes and breaks ties at random. one-round.test.ts holds the figure itself, in the simulator.
  expect(inOne).toBeGreaterThanOrEqual(16);
});

test('they agree on pods that claim devices', async () => {
  const stack = await startStack();
  const { kube } = stack;
  const random = randomOf(1);
  await stack.addPool({ name: 'gpu', desired: 8 });
  const nodes = (await kube.list('Node')).map(({ metadata }) => metadata.name);
  await kube.create('DeviceClass', gpuClass());
  for (const node of nodes)
    await kube.create('ResourceSlice', gpuSlice(node, random.int(1, 6), random.pick(['16Gi', '40Gi'])));
  const results = [];
  for (let round = 0; round < 4; round++) {
    const probes = await mapAsync(nodes, async (node, i) => {
      const name = `claim-${round}-${i}`;
      const claim = { count: random.int(1, 3), memory: random.pick([undefined, '16Gi', '24Gi']) };
      await kube.create('ResourceClaimTemplate', claimTemplate(name, claim));
      const options = { nodeSelector: { [HOSTNAME]: node }, schedulingGates: [{ name: 'test/held' }] };
      return { node, pod: await kube.create('Pod', podOf(name, claiming(name, options))) };
    });
    const ours = await objections(kube, probes);
    for (const { pod } of probes) await kube.patch('Pod', pod.metadata.name, { spec: { schedulingGates: null } });
    await sleep(2000);
    results.push(...(await verdicts(kube, probes)).map((theirs, i) => ({ ...theirs, objection: ours[i]?.why })));
  }
  expect(results.filter(({ fits, objection }) => fits === Boolean(objection))).toEqual([]);
  expect(new Set(results.map(({ fits }) => fits)).size).toBe(2);
});
