import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { spreads } from '../support/builders.ts';
import { until } from '../support/wait.ts';
import { addBudget, startStack } from './support/fixture.ts';
import { watchReady } from './support/readiness.ts';

const QUICK = { idleAfter: '2s' };
const small = { requests: { cpu: '100m' } };
const never = () => new Promise(() => undefined);

/** `web` runs on the pool `old`, and only then does a node come to which it can move. */
async function deployWeb(stack, replicas, { nodes = 1, spec = {}, pod = {} } = {}) {
  await stack.addPool({ name: 'old', desired: nodes });
  await stack.kube.createDeployment('web', replicas, { ...small, ...pod });
  await stack.kube.patch('Deployment', 'web', { spec });
  const pods = await stack.running('web', replicas);
  await stack.addSystemNode();
  return pods;
}

test.each([
  ['three replicas on one node', 3, 1, 2],
  ['two replicas on two nodes', 2, 2, 1],
])('%s, with no budget, are moved without an outage', async (_, replicas, nodes, fewest) => {
  const stack = await startStack({ config: QUICK });
  const pods = await deployWeb(stack, replicas, { nodes });
  expect(new Set(pods.map(({ spec }) => spec.nodeName)).size).toBe(nodes);
  stack.kubelets.beforeStart = () => sleep(1500);
  const fewestReady = await watchReady(stack, 'web');

  await stack.passUntil('the pool is empty', () => stack.desired('old') === 0);
  await stack.running('web', replicas);
  expect([fewestReady(), stack.kubelets.lost]).toEqual([fewest, []]);
});

test('a successor that becomes ready wakes the pass that takes the next step', async () => {
  const stack = await startStack({ config: QUICK });
  const [{ spec }] = await deployWeb(stack, 2);
  let letStart;
  const started = new Promise((resolve) => {
    letStart = resolve;
  });
  stack.kubelets.beforeStart = () => started;
  const staying = async () =>
    (await stack.kube.podsOf('web')).filter((it) => it.spec.nodeName === spec.nodeName).length;
  await stack.passUntil('one pod is evicted', async () => (await staying()) === 1);
  const causes = [];
  await stack.connectEvents((event) => {
    causes.push(...event.detail.causes);
    return stack.deliver(event);
  });
  await sleep(500);
  expect([await staying(), causes]).toEqual([1, []]);

  letStart();
  await until('the other is evicted', async () => (await staying()) === 0);
  expect(causes).toContain('pod-ready');
});

describe('startBeforeEvict', () => {
  async function start() {
    const stack = await startStack({ config: { ...QUICK, startBeforeEvict: true }, collectsGarbage: true });
    await stack.plane.kubectl([
      'apply',
      '-f',
      'infra/deploy/rbac-start-before-evict.yaml',
      '-f',
      'infra/deploy/rbac-sleep.yaml',
    ]);
    return stack;
  }

  const scaleToZero = ({ kube }) => kube.patch('Deployment', 'web', { spec: { replicas: 0 } });
  const schedules = [{ name: 'today', days: 'daily', sleep: { namespaces: 'default' } }];

  test.each([
    ['scaled to zero', scaleToZero],
    ['deleted', ({ kube }) => kube.delete('Deployment', 'web')],
    ['put to sleep', (stack) => stack.configure({ ...QUICK, startBeforeEvict: true, schedules })],
    [
      'scaled to zero and released',
      async (stack) => {
        await scaleToZero(stack);
        expect(await stack.lowtide(['release', '--table', 'lowtide'])).toMatchObject({ status: 0 });
      },
    ],
  ])('a pod does not outlive a Deployment that has a budget and is %s during its hand-over', async (_, end) => {
    const stack = await start();
    await deployWeb(stack, 1);
    await addBudget(stack, 'web', 'default', 1, 1);
    stack.kubelets.beforeStart = never;
    await stack.passUntil('the successor exists', async () => (await stack.kube.podsOf('web')).length === 2);
    await end(stack);
    await stack.passUntil('no pod is left', async () => (await stack.kube.podsOf('web')).length === 0);
  });

  test('the old pod waits for minReadySeconds', async () => {
    const stack = await start();
    const [old] = await deployWeb(stack, 1, { spec: { minReadySeconds: 8 } });
    await stack.passUntil('the old pod has gone', async () =>
      (await stack.kube.podsOf('web')).every((it) => it.metadata.uid !== old.metadata.uid),
    );
    const [{ status }] = await stack.running('web', 1);
    expect(Date.now() - Date.parse(status.startTime)).toBeGreaterThanOrEqual(8000);
  });

  test('the old pod has an owner throughout, so Argo CD would not take it for its own', async () => {
    const stack = await start();
    await deployWeb(stack, 1);
    const owners = new Set();
    const fewestReady = await watchReady(stack, 'web', ({ metadata }) =>
      owners.add(metadata.ownerReferences?.[0].kind),
    );
    await stack.passUntil('the pool is empty', () => stack.desired('old') === 0);
    expect([[...owners], fewestReady()]).toEqual([['ReplicaSet'], 1]);
  });

  test('two replicas with a hard zone spread, under a budget that allows nothing, stay in two zones', async () => {
    const stack = await start();
    await stack.addPool({ name: 'old', desired: 1, zones: ['us-east-1a'] });
    // The emptiest node, which the scheduler favours.
    await stack.addPool({ name: 'b', min: 1, zones: ['us-east-1b'], type: 'm5.4xlarge' });
    await stack.kube.createDeployment('web', 2, { requests: { cpu: '1' }, topologySpreadConstraints: spreads('web') });
    await stack.running('web', 2);
    await addBudget(stack, 'web', 'default', 2, 2);
    await stack.addPool({ name: 'a', min: 1, zones: ['us-east-1a'] });

    const end = Date.now() + 6000;
    await stack.passUntil('a drain would be over', () => Date.now() > end);
    const pods = await stack.running('web', 2);
    expect(pods.map(({ spec }) => (spec.nodeName.startsWith('b-') ? 'b' : 'a')).sort()).toEqual(['a', 'b']);
  });
});

describe('a sleeping Deployment of 4 gets its count back', () => {
  const schedules = [{ name: 'today', days: 'daily', sleep: { namespaces: 'default' } }];
  const replicas = async ({ kube }) => (await kube.get('Deployment', 'web')).spec.replicas;

  async function asleep() {
    const stack = await startStack({ config: { schedules } });
    await stack.plane.kubectl(['apply', '-f', 'infra/deploy/rbac-sleep.yaml']);
    await stack.addPool({ name: 'apps', min: 1 });
    await stack.kube.createDeployment('web', 4, small);
    await stack.running('web', 4);
    await stack.plane.kubectl(['set', 'image', 'deployment/web', 'main=app:2']);
    await stack.plane.kubectl(['rollout', 'status', 'deployment/web']);
    await stack.passUntil('it sleeps', async () => (await replicas(stack)) === 0);
    return stack;
  }

  async function morning(stack) {
    stack.configure({});
    await stack.pass();
    expect(await replicas(stack)).toBe(4);
  }

  test('after a look at one pod', async () => {
    const stack = await asleep();
    const mark = async () => (await stack.kube.get('Deployment', 'web')).metadata.annotations['lowtide/asleep'];
    await stack.plane.kubectl(['scale', 'deployment/web', '--replicas=1']);
    await stack.passUntil('it counts as roused', async () => (await mark()).includes('rousedAt'));
    await stack.plane.kubectl(['scale', 'deployment/web', '--replicas=0']);
    await stack.pass();
    await morning(stack);
  });

  test('after a rollback before the next pass', async () => {
    const stack = await asleep();
    await stack.plane.kubectl(['rollout', 'undo', 'deployment/web']);
    expect((await stack.kube.get('Deployment', 'web')).metadata.annotations).not.toHaveProperty(['lowtide/asleep']);
    await morning(stack);
  });
});
