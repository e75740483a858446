import { expect, test } from 'vitest';
import { causeOf } from '../../../core/groups/backoff.ts';
import { AwsError } from '../../../infra/adapters/aws/api.ts';
import { STOCK_OUT, ZONE } from '../../support/builders.ts';
import { Simulation } from '../../support/simulation.ts';

const big = { requests: { cpu: '3' } };

test.each([
  [STOCK_OUT, 'capacity'],
  ['We currently do not have sufficient m5.xlarge capacity in the Availability Zone you requested', 'capacity'],
  ['Could not launch On-Demand Instances. VcpuLimitExceeded - You have requested more vCPU capacity', 'quota'],
  ['MaxSpotInstanceCountExceeded - Max spot instance count exceeded', 'quota'],
  ['InsufficientFreeAddressesInSubnet', 'addresses'],
  ['The image id ami-1 does not exist', 'template'],
  ['Insufficient capacity. Launching EC2 instance failed.', 'capacity'],
  ['Something new. Launching EC2 instance failed.', 'unknown'],
])('"%s" is a failure of %s', (message, cause) => {
  expect(causeOf(message)).toBe(cause);
});

test('a pool without capacity is retried after growing back-offs, and its protection is lifted', async () => {
  const sim = new Simulation([{ name: 'spot', desired: 1 }]);
  sim.account.failures.set('spot', STOCK_OUT);
  sim.submit('job', 2, big);
  await sim.run(2.5);
  expect(sim.desired('spot')).toBe(1);
  expect(sim.decisions().map(({ type }) => type)).toEqual(['resize', 'withdraw', 'unprotect']);
  expect(sim.account.group('spot').Instances[0].ProtectedFromScaleIn).toBe(false);

  await sim.run(5);
  expect(sim.decisions('withdraw').map(({ reason }) => /backed off for (\w+)/.exec(reason.message)[1])).toEqual([
    '3m',
    '6m',
  ]);
  sim.account.failures.clear();
  await sim.run(6);
  expect(sim.pending()).toEqual([]);
});

test('a launch that neither comes nor fails times out, and the next pool is asked', async () => {
  const sim = new Simulation([{ name: 'silent' }, { name: 'other' }], { pools: [{ name: 'silent', priority: 1 }] });
  const { launch } = sim.account;
  sim.account.react = (group) => group.AutoScalingGroupName === 'other' && launch.call(sim.account, group);
  sim.submit('job', 1, big);
  await sim.run(6);
  expect([sim.desired('silent'), sim.desired('other')]).toEqual([0, 1]);
});

test('an instance that never joins is replaced even at the minimum, and the pool backs off if the next fails too', async () => {
  const sim = new Simulation([{ name: 'ci' }], { pools: [{ name: 'ci', min: 1 }] });
  sim.world.bootTime = () => Infinity;
  await sim.run(18);
  expect(sim.decisions('terminate')).toMatchObject([{ reason: { code: 'NeverJoined' } }]);
  expect(sim.desired('ci')).toBe(1);
  await sim.run(20);
  expect(sim.decisions('terminate')).toHaveLength(1);
  expect(sim.plan.pools[0].reason.message).toContain('no-join');

  sim.world.bootTime = () => 60_000;
  await sim.run(15);
  expect(sim.nodes('ci')).toHaveLength(1);
});

test('when most instances have no Node, none is replaced in a group that is not tagged for the cluster', async () => {
  const sim = new Simulation([{ name: 'ci' }], { pools: [{ name: 'ci', min: 4 }] });
  sim.account.group('ci').Tags = [];
  sim.world.bootTime = () => Infinity;
  await sim.run(40);
  expect(sim.decisions('terminate')).toEqual([]);
  expect(sim.plan.warnings).toMatchObject([{ code: 'NodesMissing' }]);
});

test('an instance whose Node was deleted is reported and never terminated', async () => {
  const sim = new Simulation([{ name: 'ci', min: 1 }]);
  await sim.run(2);
  sim.cluster.remove('Node', sim.nodes('ci')[0].metadata);
  await sim.run(40);
  expect(sim.decisions()).toEqual([]);
  expect(sim.plan.warnings[0].message).toContain('had a Node');
});

test('launching stops when nodes arrive twice and the pod still does not bind, and those nodes go', async () => {
  const sim = new Simulation([{ name: 'ci' }]);
  const { scheduler } = sim.cluster;
  const schedule = scheduler.schedule.bind(scheduler);
  scheduler.schedule = (...given) => new Map([...schedule(...given).keys()].map((pod) => [pod, undefined]));
  sim.submit('odd', 1, big);
  await sim.run(40);
  expect(sim.decisions('resize')).toHaveLength(2);
  expect(sim.plan.pods).toMatchObject([{ outcome: 'unplaceable', reason: { code: 'Runaway' } }]);
  expect(sim.desired('ci')).toBe(0);
});

test('a wrong estimate is corrected by the first node, and stays corrected when the pool is empty again', async () => {
  const sim = new Simulation([{ name: 'ci' }]);
  const { nodeOf } = sim.world;
  sim.world.nodeOf = (...args) => {
    const node = nodeOf(...args);
    return { ...node, status: { ...node.status, allocatable: { ...node.status.allocatable, cpu: '2' } } };
  };
  sim.submit('job', 1, big);
  await sim.run(90);
  expect(sim.decisions('resize')).toHaveLength(1);
  expect(sim.desired('ci')).toBe(0);
  expect(sim.plan.pods[0].reason.message).toContain('1875m is free');
});

test('a multi-zone group is tried until it hits the zone, a bounded number of times', async () => {
  const zones = ['a', 'b', 'c', 'd'].map((zone) => `us-east-1${zone}`);
  const run = async (zone) => {
    const sim = new Simulation([{ name: 'wide', zones }]);
    sim.submit('db', 1, { nodeSelector: { [ZONE]: zone } });
    await sim.run(9);
    return sim;
  };
  expect((await run('us-east-1c')).pending()).toEqual([]);
  const unlucky = await run('us-east-1d');
  expect(unlucky.decisions('resize')).toHaveLength(3);
  expect(unlucky.plan.pods[0].reason.code).toBe('WrongZone');
});

test('a long queue behind a ceiling is no runaway', async () => {
  const sim = new Simulation([{ name: 'ci', max: 2 }]);
  sim.submit('job', 12, { ...big, minutes: 7 });
  await sim.run(50);
  expect(Object.values(sim.ended)).toEqual(Array(12).fill('finished'));
});

test("a group of another cluster's instances is spared, even when nodes join other pools", async () => {
  const sim = new Simulation([{ name: 'ours', min: 5 }, { name: 'theirs' }]);
  sim.world.bootTime = ({ AutoScalingGroupName }) => (AutoScalingGroupName === 'ours' ? 60_000 : Infinity);
  const theirs = Object.assign(sim.account.group('theirs'), { DesiredCapacity: 2 });
  for (let i = 0; i < 2; i++) sim.account.launch(theirs);
  sim.submit('job', 6, { ...big, nodeSelector: { pool: 'ours' } });
  await sim.run(40);
  expect(sim.decisions('terminate')).toEqual([]);
});

test.each(['AccessDenied', 'InternalFailure'])(
  'a pool whose resize always ends in %s gives way to the next',
  async (code) => {
    const sim = new Simulation([{ name: 'first' }, { name: 'second' }], { pools: [{ name: 'first', priority: 1 }] });
    const { SetDesiredCapacity } = sim.account.handlers;
    sim.account.handlers.SetDesiredCapacity = (input) => {
      if (input.AutoScalingGroupName === 'first') throw new AwsError('SetDesiredCapacity', code, 'no');
      return SetDesiredCapacity(input);
    };
    sim.submit('job', 1, big);
    await sim.run(30);
    expect(sim.pending()).toEqual([]);
    expect(sim.decisions().length).toBeLessThan(40);
  },
);
