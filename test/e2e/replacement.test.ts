import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { podOf } from '../../infra/simulator/world/objects.ts';
import { avoids, STOCK_OUT } from '../support/builders.ts';
import { publishVersion } from '../support/launch-templates.ts';
import { sleep } from '../support/wait.ts';
import { addBudget, startStack } from './support/fixture.ts';
import { watchReady } from './support/readiness.ts';

const TAINTED = { taints: [{ key: 'system', effect: 'NoSchedule' }] };

test('six replicas under a budget of five fall back to on-demand, and return to Spot with never fewer than five ready', async () => {
  const pools = [
    { name: 'spot', price: 0.07 },
    { name: 'on-demand', price: 0.192 },
  ];
  // Fast enough for the three minutes of back-off to pass.
  const stack = await startStack({ config: { replace: { cheaper: true }, idleAfter: '20s', pools }, speed: 8 });
  await stack.addSystemNode(TAINTED);
  for (const { name } of pools) await stack.addPool({ name });
  stack.account.failures.set('spot', STOCK_OUT);
  await stack.kube.createDeployment('web', 6, { requests: { cpu: '500m' } });
  await stack.passUntil('on-demand is asked', () => stack.desired('on-demand') === 1);
  await stack.running('web', 6);
  await addBudget(stack, 'web', 'default', 5, 6);
  const fewestReady = await watchReady(stack, 'web');

  stack.account.failures.clear();
  await stack.passUntil('Spot is asked again', () => stack.desired('spot') === 1);
  await stack.passUntil('on-demand has gone', () => stack.desired('on-demand') === 0);
  const pods = await stack.running('web', 6);
  expect(pods.map(({ spec }) => spec.nodeName)).toEqual(Array(6).fill(expect.stringMatching(/^spot-/)));
  expect([fewestReady(), stack.kubelets.lost]).toEqual([5, []]);
});

test('a new template version reaches a service, a single replica and a build, and none of them suffers', async () => {
  const stack = await startStack({ config: { replace: { outdated: true }, startBeforeEvict: true, idleAfter: '3s' } });
  await stack.plane.kubectl(['apply', '-f', '-'], readFileSync('infra/deploy/rbac-start-before-evict.yaml', 'utf8'));
  await stack.addSystemNode(TAINTED);
  await stack.addPool({ name: 'work', min: 3 });
  await stack.kube.createDeployment('web', 3, { requests: { cpu: '1' }, affinity: avoids('web') });
  await stack.kube.createDeployment('solo', 1, { requests: { cpu: '500m' } });
  await stack.kube.create('Pod', podOf('build', { labels: { app: 'build' }, requests: { cpu: '1' } }));
  const [[build]] = await Promise.all([stack.running('build', 1), stack.running('web', 3), stack.running('solo', 1)]);
  await addBudget(stack, 'web', 'default', 2, 3);
  const [web, solo] = [await watchReady(stack, 'web'), await watchReady(stack, 'solo')];
  stack.kubelets.beforeStart = () => sleep(1000);

  const group = stack.account.group('work');
  let launches = 0;
  stack.account.on('launch', () => launches++);
  publishVersion(stack.account, group);
  const outdated = () => group.Instances.filter((it) => it.LaunchTemplate.Version === '1').length;
  await stack.passUntil('one has gone', () => outdated() === 2);
  await stack.passUntil("only the build's node is left", () => outdated() === 1);
  for (let i = 0; i < 3; i++) await stack.pass();
  expect(await stack.closedNodes()).toEqual([build.spec.nodeName]);
  expect((await stack.kube.get('Pod', 'default/build')).metadata.deletionTimestamp).toBeUndefined();

  await stack.kube.patch('Pod', 'default/build', { status: { phase: 'Succeeded' } }, 'status');
  await stack.passUntil('that has gone too', () => outdated() === 0);
  await stack.running('solo', 1);
  expect(launches).toBeLessThanOrEqual(4);
  expect([web(), solo(), stack.kubelets.lost]).toEqual([2, 1, []]);
  expect((await stack.kube.get('Deployment', 'default/solo')).metadata.generation).toBe(1);
});

test('four half-used small nodes give way to one large one, and the scheduler empties them into it', async () => {
  const pools = [
    { name: 'small', price: 0.192 },
    { name: 'large', price: 0.5 },
  ];
  const config = { profile: 'optimize-utilization', replace: { cheaper: true }, idleAfter: '1s', pools };
  const stack = await startStack({ config });
  await stack.addSystemNode(TAINTED);
  await stack.addPool({ name: 'small', desired: 4 });
  await stack.addPool({ name: 'large', type: 'm5.4xlarge' });
  await stack.kube.createDeployment('web', 4, { requests: { cpu: '2' } });
  await stack.running('web', 4);
  await addBudget(stack, 'web', 'default', 3, 4);
  const fewestReady = await watchReady(stack, 'web');
  const launches = [];
  stack.account.on('launch', (group) => launches.push(group.AutoScalingGroupName));

  await stack.passUntil('the small nodes have gone', () => stack.desired('small') === 0);
  const pods = await stack.running('web', 4);
  expect(pods.map(({ spec }) => spec.nodeName)).toEqual(Array(4).fill(expect.stringMatching(/^large-/)));
  expect([launches, stack.kubelets.lost]).toEqual([['large'], []]);
  expect(fewestReady()).toBeGreaterThanOrEqual(3);
});
