import { expect, test } from 'vitest';
import { STOCK_OUT } from '../support/builders.ts';
import { sleep, until } from '../support/wait.ts';
import { agent, startStack } from './support/fixture.ts';
import { sample } from './support/stack.ts';

test('six empty pools are each asked once, for the fewest nodes', async () => {
  const stack = await startStack();
  const pools = ['a', 'b', 'c', 'd', 'e', 'f'];
  for (const name of pools) await stack.addPool({ name, type: 'm5.2xlarge' });
  for (const name of pools) await stack.createPending(name, 12, agent(name, '2'));

  await stack.pass();
  expect(stack.resizes().sort()).toEqual(pools.map((name) => `${name}=4`));
  await stack.passUntil('all are bound', async () => (await stack.kube.list('Pod')).every(({ spec }) => spec.nodeName));
  expect(stack.resizes()).toHaveLength(6);
});

test('200 tiny pods get 14 nodes in one request, counting pod slots', async () => {
  const stack = await startStack();
  await stack.addPool({ name: 'small', type: 't3.medium', max: 30 });
  await stack.createPending('tiny', 200, { requests: { cpu: '10m', memory: '16Mi' } });

  await stack.passUntil('all are bound', async () =>
    (await stack.kube.podsOf('tiny')).every(({ spec }) => spec.nodeName),
  );
  expect(stack.resizes()).toEqual(['small=14']);
});

test('one invocation goes through three Spot pools without capacity to the on-demand pool', async () => {
  const spot = ['spot-a', 'spot-b', 'spot-c'];
  const stack = await startStack({ config: { pools: spot.map((name) => ({ name, priority: 10 })) } });
  for (const name of spot) {
    await stack.addPool({ name, type: 'm5.2xlarge', spot: true });
    stack.account.failures.set(name, STOCK_OUT);
  }
  await stack.addPool({ name: 'on-demand', type: 'm5.2xlarge' });
  await stack.createPending('executor', 6, { requests: { cpu: '3500m' } });

  await stack.reconcile.invoke(sample('schedule'), 120_000);
  await stack.running('executor', 6);
  expect([...spot, 'on-demand'].map((name) => stack.desired(name))).toEqual([0, 0, 0, 3]);
  expect(stack.reconcile.logs).toMatch(/"FailedLaunches":[123]/);
});

test('an instance that launches just as its request is withdrawn costs no running pod', async () => {
  const stack = await startStack();
  const [busy] = await stack.addPool({ name: 'agents', desired: 1 });
  await stack.kube.createPods('build', 1, agent('agents', '3'));
  await stack.running('build', 1);
  stack.account.failures.set('agents', STOCK_OUT);
  await stack.createPending('waiting', 1, agent('agents', '3'));
  await stack.pass();
  await until('the launch has failed', () =>
    stack.account.records.Activities.some(({ StatusCode }) => StatusCode === 'Failed'),
  );

  stack.kubelets.bootTime = 600_000;
  stack.intercept = ({ operation }) => {
    if (operation !== 'SetDesiredCapacity') return;
    stack.account.launch(stack.account.group('agents'));
  };
  await stack.pass();
  await until('the group has scaled in', () => stack.account.group('agents').Instances.length === 1);
  await sleep(300);
  expect(stack.resizes()).toEqual(['agents=2', 'agents=1']);
  expect(stack.kubelets.lost).toEqual([]);
  expect((await stack.running('build', 1))[0].spec.nodeName).toBe(busy);
});

test('a pod that fits nowhere gets one Event, however many passes run', async () => {
  const stack = await startStack();
  await stack.addPool({ name: 'agents' });
  await stack.createPending('huge', 1, agent('agents', '4'));
  for (let i = 0; i < 3; i++) await stack.pass();

  const events = (await stack.kube.list('Event')).filter(({ source }) => source.component === 'lowtide');
  expect(events).toMatchObject([{ reason: 'NoPoolFits', count: 1, involvedObject: { name: 'huge-1' } }]);
  expect(events[0].message).toContain('it needs 4 cpu and 3795m is free');
});
