import { execFileSync, spawnSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { scratch } from '../support/cli.ts';
import { addBudget, startStack } from './support/fixture.ts';

const FIRST_RELEASE = '956835b';
/** A shallow clone lacks it. */
const hasHistory = spawnSync('git', ['cat-file', '-e', FIRST_RELEASE]).status === 0;

/** Builds that release with its own script and today's dependencies, and returns the folder of its functions. */
function buildFirstRelease() {
  const cwd = scratch();
  execFileSync('tar', ['-x'], { cwd, input: execFileSync('git', ['archive', FIRST_RELEASE], { maxBuffer: 2 ** 27 }) });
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
  reconcile.folder = buildFirstRelease();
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
