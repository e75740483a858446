import { expect, test } from 'vitest';
import { perform } from '../../core/tools/operations/perform.ts';
import { parseRequest } from '../../core/tools/operations/requests.ts';
import { configOf, replica, Scene } from '../support/builders.ts';
import { lowtide, scratch } from '../support/cli.ts';
import { publishVersion } from '../support/launch-templates.ts';
import { Simulation } from '../support/simulation.ts';

const generated = (name) => `eks-${name}-3ec9a1b2-77aa-4c1d-9e0f-5b6a7c8d9e0f`;
const PINNED = { annotations: { 'karpenter.sh/do-not-disrupt': 'true' } };

function cluster() {
  const scene = new Scene();
  for (const name of ['apps-a', 'apps-b', 'apps-c', 'agents', 'spark', 'gpu'])
    scene.pool(generated(name), { nodes: 1, labelled: false, tags: { 'eks:nodegroup-name': name } });
  const node = `${generated('apps-a')}-1`;
  return scene
    .running('db', node, replica('db', PINNED))
    .running('cache', node, replica('cache', { volumes: [{ name: 'data', emptyDir: {} }] }))
    .pending('web', replica('web', { requests: { cpu: '24' }, owner: { kind: 'Job', name: 'nightly' } }))
    .pending('odd', { nodeSelector: { team: 'nobody' } });
}

const run = (scene, ...args) =>
  lowtide([...args, 'cluster.json', 'aws.json'], { cwd: scratch(scene.files()), env: { COLUMNS: '100' } });

test.each([[['plan']], [['explain', 'web']], [['explain', 'apps-a']], [['doctor']], [['simulate']]])(
  '%s fits 100 columns',
  async (args) => {
    const { stdout } = await run(cluster(), ...args);
    expect(stdout).toContain('apps-a');
    expect(stdout.split('\n').filter(({ length }) => length > 100)).toEqual([]);
  },
);

test("explain takes a Job, and lists all of a node's blockers", async () => {
  expect((await run(cluster(), 'explain', 'job/nightly')).stdout).toContain(
    'workload default/nightly: 1 pod, 1 pending',
  );
  expect((await run(cluster(), 'explain', `${generated('apps-a')}-1`)).stdout).toMatch(
    /LocalStorage[\s\S]*PodNotEvictable|PodNotEvictable[\s\S]*LocalStorage/,
  );
});

test('doctor finds a pod that no pool suits, and init writes no generated name', async () => {
  expect((await run(cluster(), 'doctor')).stdout).toContain('PodFitsNoPool: Pod default/odd');
  const { stdout } = await run(cluster(), 'init', '--output', '-');
  expect([stdout.includes('3ec9a1b2'), stdout.includes('configMap: kube-system/lowtide')]).toEqual([false, true]);
});

test('a rollout that is wholly blocked says so', async () => {
  const scene = new Scene().pool('apps', { nodes: 2 });
  for (const i of [1, 2]) scene.running(`db-${i}`, `apps-${i}`, replica('db', PINNED));
  publishVersion(scene.account, scene.group('apps'));
  const { pools, warnings } = await scene.plan({ replace: { outdated: true } });
  expect([pools[0].outdated, pools[0].reason.message, warnings[0].code]).toEqual([
    2,
    '0 of 2 updated, 2 blocked.',
    'ReplacementBlocked',
  ]);
});

test('history filters by namespace and node, and explain knows a pod that was evicted', async () => {
  const sim = new Simulation([{ name: 'apps' }]);
  sim.submit('web', 1, replica('web', { namespace: 'shop' }));
  await sim.run(3);
  const [{ metadata: node }] = sim.nodes('apps');
  await sim.post({ kind: 'hold', id: 'apps', size: 0 });
  await sim.run(5);
  const { ports } = sim.world;
  const ask = (request) =>
    perform(parseRequest(request), { ...ports, live: async () => ({ sources: ports, config: configOf() }) });
  const typesFor = async (filter) => (await ask({ action: 'history', ...filter })).details.map(({ type }) => type);
  expect(await typesFor({ namespace: 'shop' })).toEqual(['drain', 'resize']);
  expect(await typesFor({ namespace: 'other' })).toEqual([]);
  expect(await typesFor({ node: node.name })).toEqual(['terminate', 'drain', 'close']);
  expect((await ask({ action: 'explain', pod: 'web-1' })).status).toContain(`evicted from ${node.name}`);
});

test('report shares the cost out by namespace or label, and replays the record under choose', async () => {
  const jobs = [
    ['shop', 3],
    ['ci', 1],
  ].map(([namespace, count]) => ({ name: namespace, namespace, count, cpu: 1, duration: '20m' }));
  const namespaces = ['shop', 'ci'].map((name) => ({
    kind: 'Namespace',
    metadata: { name, labels: { team: '=all' } },
  }));
  const cwd = scratch({
    'day.yaml': { pools: [{ name: 'apps', type: 'r5.4xlarge' }], jobs },
    'lowtide.yaml': { cluster: 'demo' },
    'choose.yaml': { cluster: 'demo', pools: [{ name: 'general', choose: { like: 'apps', maxCpu: 64 } }] },
    'namespaces.json': { kind: 'List', items: namespaces },
  });
  const command = async (...args) => (await lowtide(args, { cwd })).stdout;
  await command('simulate', 'day.yaml', '--record', 'record.jsonl');
  const { actual, costBy } = JSON.parse(await command('report', 'record.jsonl', '--by', 'namespace', '--json'));
  const cost = Object.fromEntries(costBy.parts.map((it) => [it.name, it.cost]));
  expect(cost.shop / cost.ci).toBeCloseTo(3, 1);
  expect(Object.values(cost).reduce((a, b) => a + b)).toBeCloseTo(actual.cost, 4);
  expect(await command('report', 'record.jsonl', '--by', 'team', '--namespaces', 'namespaces.json', '--csv')).toMatch(
    /^team,cost,share\n'=all,/,
  );
  const { simulated } = JSON.parse(await command('report', 'record.jsonl', '--config', 'choose.yaml', '--json'));
  expect([simulated.cost < actual.cost / 2, simulated.neverStarted]).toEqual([true, 0]);
});
