import { execFileSync, spawnSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { scratch } from '../support/cli.ts';
import { publishVersion } from '../support/launch-templates.ts';
import { until } from '../support/wait.ts';
import { addBudget, startStack } from './support/fixture.ts';

const FIRST_RELEASE = '956835b';
const WITH_SLEEP = 'e9ba838';
/** A shallow clone lacks them. */
const hasHistory = spawnSync('git', ['cat-file', '-e', FIRST_RELEASE]).status === 0;

/** Builds that release with its own script and today's dependencies, and returns the folder of its functions. */
function buildRelease(commit) {
  const cwd = scratch();
  execFileSync('tar', ['-x'], { cwd, input: execFileSync('git', ['archive', commit], { maxBuffer: 2 ** 27 }) });
  symlinkSync(resolve('node_modules'), join(cwd, 'node_modules'));
  execFileSync('npm', ['run', 'build'], { cwd, env: { ...process.env, LOWTIDE_CONFIG: '' } });
  return join(cwd, 'dist/functions');
}

test.runIf(hasHistory)('a drain and a window that the first release began are finished after an upgrade', async () => {
  const hpas = { 'default/api': { minReplicas: 8 } };
  const configWith = (when) => ({ idleAfter: '2s', schedules: [{ name: 'sale', ...when, hpas }] });
  const stack = await startStack({ config: configWith({ days: 'daily' }) });
  const { kube, reconcile } = stack;
  const [node] = await stack.addPool({ name: 'work', desired: 1 });
  await kube.createDeployment('web', 3, { requests: { cpu: '100m' } });
  await stack.running('web', 3);
  await addBudget(stack, 'web', 'default', 2, 3);
  const system = await stack.addSystemNode();
  await kube.create('HorizontalPodAutoscaler', {
    metadata: { name: 'api', namespace: 'default' },
    spec: {
      scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'api' },
      minReplicas: 4,
      maxReplicas: 9,
    },
  });
  const minimum = async () => (await kube.get('HorizontalPodAutoscaler', 'api')).spec.minReplicas;
  const types = async () => (await stack.decisions()).map(({ type }) => type);
  const staying = async () =>
    (await kube.podsOf('web')).filter(({ metadata, spec }) => spec.nodeName === node && !metadata.deletionTimestamp);

  const today = reconcile.folder;
  reconcile.folder = buildRelease(FIRST_RELEASE);
  await stack.passUntil('the drain has begun', async () => (await types()).includes('drain'));
  expect([(await staying()).length, await minimum()]).toEqual([2, 8]);

  reconcile.kill();
  reconcile.folder = today;
  await stack.passUntil('the pool is empty', () => stack.desired('work') === 0);
  expect((await stack.running('web', 3)).map(({ spec }) => spec.nodeName)).toEqual([system, system, system]);
  expect([stack.kubelets.lost, await minimum()]).toEqual([[], 8]);
  expect((await types()).filter((type) => /reopen|hpa/.test(type))).toEqual(['set-hpa-minimum']);

  stack.configure(configWith({ dates: '2020-01-01' }));
  await stack.pass();
  expect(await minimum()).toBe(4);
});

test.runIf(hasHistory)("a hand-over and a night's sleep that an earlier release began end well", async () => {
  const configWith = (when) => ({
    idleAfter: '2s',
    replace: { outdated: true },
    startBeforeEvict: true,
    schedules: [{ name: 'night', ...when, sleep: { namespaces: ['staging'] } }],
  });
  const stack = await startStack({ config: configWith({ days: 'daily' }) });
  const { kube, reconcile, kubelets } = stack;
  for (const right of ['sleep', 'start-before-evict'])
    await stack.plane.kubectl(['apply', '-f', `infra/deploy/rbac-${right}.yaml`]);
  await stack.addSystemNode({ taints: [{ key: 'system', effect: 'NoSchedule' }] });
  const [node] = await stack.addPool({ name: 'work', desired: 1 });
  await kube.create('Namespace', { metadata: { name: 'staging' } });
  await kube.createDeployment('preview', 2, { namespace: 'staging' });
  await kube.createDeployment('solo', 1, { requests: { cpu: '500m' } });
  await stack.running('solo', 1);
  const replicas = async () => (await kube.get('Deployment', 'staging/preview')).spec.replicas;
  const isHandedOver = async () =>
    (await kube.podsOf('solo')).some((it) => it.metadata.annotations?.['lowtide/handover']);

  let upgraded = false;
  kubelets.beforeStart = ({ metadata }) => metadata.labels?.app === 'solo' && until('the upgrade', () => upgraded);
  const today = reconcile.folder;
  reconcile.folder = buildRelease(WITH_SLEEP);
  publishVersion(stack.account, stack.account.group('work'));
  await stack.passUntil('the hand-over has begun', isHandedOver);
  expect(await replicas()).toBe(0);

  reconcile.kill();
  reconcile.folder = today;
  await stack.pass();
  expect([await isHandedOver(), await replicas()]).toEqual([true, 0]);
  upgraded = true;
  await stack.passUntil('the old node has gone', async () => !(await kube.get('Node', node)));
  await stack.running('solo', 1);
  expect([await isHandedOver(), kubelets.lost]).toEqual([false, []]);

  stack.configure(configWith({ dates: '2020-01-01' }));
  await stack.passUntil('it has woken', async () => (await replicas()) === 2);
});
