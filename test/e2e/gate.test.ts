import { expect, test } from 'vitest';
import { condition, podOf } from '../../infra/simulator/world/objects.ts';
import { publishVersion } from '../support/launch-templates.ts';
import { sleep } from '../support/wait.ts';
import { agent, startStack } from './support/fixture.ts';

test('an instance whose kubelet registered again keeps its build, and goes once that has ended', async () => {
  const stack = await startStack({ config: { idleAfter: '2s', unreadyAfter: '1s', joinTimeout: '1s' } });
  await stack.addSystemNode();
  const [name] = await stack.addPool({ name: 'agents', desired: 1 });
  const { metadata, spec, status } = await stack.kube.get('Node', name);
  await stack.kube.create('Node', {
    metadata: { name: 'stale', labels: { ...metadata.labels, pool: 'none', 'kubernetes.io/hostname': 'stale' } },
    spec: { providerID: spec.providerID },
    status: { ...status, conditions: [condition('Ready', false, Date.now() - 3_600_000)] },
  });
  await stack.kube.create('Pod', podOf('build', { ...agent(), labels: { app: 'build' } }));
  await stack.running('build', 1);

  for (let i = 0; i < 4; i++) await stack.pass().then(() => sleep(1000));
  expect(stack.aws.callsOf('TerminateInstanceInAutoScalingGroup')).toEqual([]);
  expect((await stack.lowtide(['explain', 'stale'])).stdout).toContain('TwinNode');

  await stack.kube.delete('Pod', 'default/build');
  await stack.passUntil('the instance has gone', () => stack.desired('agents') === 0);
  expect(stack.kubelets.lost).toEqual([]);
});

test('an image that never joins gets few launches and a reason, and a new template version gets the pods their nodes', async () => {
  const stack = await startStack({ config: { joinTimeout: '2m' }, speed: 40 });
  await stack.addSystemNode();
  await stack.addPool({ name: 'agents', max: 100 });
  const group = stack.account.group('agents');
  const boot = stack.kubelets.boot;
  stack.kubelets.boot = async () => undefined;
  const seen = { launches: 0, mostHeld: 0 };
  stack.account.on('launch', () => {
    seen.launches++;
    seen.mostHeld = Math.max(seen.mostHeld, group.Instances.filter((it) => it.LifecycleState !== 'Terminating').length);
  });
  await stack.createPending('build', 5, agent('agents', '3'));

  // Eighteen join timeouts.
  const end = Date.now() + (36 * 60_000) / 40;
  while (Date.now() < end) await stack.pass().then(() => sleep(300));
  expect(seen.launches).toBeGreaterThan(5);
  expect(seen.launches).toBeLessThanOrEqual(15);
  expect(seen.mostHeld).toBeLessThanOrEqual(10);
  expect((await stack.store.readState()).summary.pools[0].reason.message).toContain('Check the image');

  publishVersion(stack.account, group);
  stack.kubelets.boot = boot;
  await stack.passUntil('the builds are bound', async () =>
    (await stack.kube.podsOf('build')).every(({ spec }) => spec.nodeName),
  );
});
