import { describe, expect, test } from 'vitest';
import { configOf, replica, Scene, STOCK_OUT, ZONE } from '../../support/builders.ts';
import { addCatalogue, choosing, familyGroups } from '../../support/catalogue.ts';
import { publishVersion } from '../../support/launch-templates.ts';
import { Simulation } from '../../support/simulation.ts';

const ZONES = ['us-east-1a', 'us-east-1b'];
const BOTH = { markets: ['spot', 'on-demand'] };
const cpu = (amount, more = {}) => ({ requests: { cpu: String(amount) }, ...more });
const typesIn = ({ launches }) =>
  launches.flatMap(({ instanceTypes, count }) => Array(count).fill(instanceTypes[0])).sort();

function scene(source = {}) {
  const made = new Scene().pool('apps', { max: 0, zones: ZONES, ...source });
  addCatalogue(made.aws);
  return made;
}

function simulation(config) {
  const sim = new Simulation([{ name: 'apps', max: 0, zones: ZONES }], { idleAfter: '1m', ...config });
  addCatalogue(sim.account.records);
  return Object.assign(sim, {
    groups: () => familyGroups(sim.account.records),
    instances: () => sim.groups().flatMap(({ Instances }) => Instances),
  });
}

describe('the choice', () => {
  test.each([
    ['the cheapest type that holds a large pod', 1, cpu(24), {}, ['c6a.8xlarge']],
    ['no burstable, old or arm64 type unasked', 1, cpu(1), {}, ['c6a.large']],
    ['a burstable one that is named', 1, cpu(1), { types: ['c*', 't3.*'] }, ['t3.large']],
    ['no arm64 one that the image cannot run', 1, cpu(1), { types: ['c7g.*', 'm5.*'] }, ['m5.large']],
    ['a GPU that is named', 1, { requests: { 'nvidia.com/gpu': 1 } }, { types: ['c*', 'g5.*'] }, ['g5.large']],
    ['memory where memory is short', 1, { requests: { memory: '24Gi' } }, {}, ['r6a.xlarge']],
    ['a second, small node over one of twice the size', 11, cpu(1.5), {}, ['c6a.4xlarge', 'c6a.large']],
    ['no more than maxCpu', 20, cpu(7), { maxCpu: 32 }, ['c6a.8xlarge']],
    [
      'the type that a pod selects',
      1,
      cpu(1, { nodeSelector: { 'node.kubernetes.io/instance-type': 'm5.xlarge' } }),
      {},
      ['m5.xlarge'],
    ],
    [
      'the family that it selects',
      1,
      cpu(3, { nodeSelector: { 'karpenter.k8s.aws/instance-family': 'r5' } }),
      {},
      ['r5.xlarge'],
    ],
    ['two nodes for a service that would fill one', 4, replica('web', cpu(1.8)), {}, ['c6a.xlarge', 'c6a.xlarge']],
    ['one node for a service that fits the smallest', 4, replica('web', cpu(0.1)), {}, ['c6a.large']],
  ])('is %s', async (_, count, pod, choose, expected) => {
    expect(
      typesIn(
        await scene()
          .pending('pod', { count, ...pod })
          .plan(choosing(choose)),
      ),
    ).toEqual(expected);
  });

  test('follows the zone and market that a pod selects, and names many types for Spot', async () => {
    const nodeSelector = { [ZONE]: 'us-east-1b', 'karpenter.sh/capacity-type': 'on-demand' };
    const plan = await scene().pending('a', cpu(1, { nodeSelector })).plan(choosing(BOTH));
    expect(plan.launches).toMatchObject([{ pool: 'general', market: 'on-demand', zone: 'us-east-1b', price: 0.076 }]);
    expect(plan.pod('a')).toMatchObject({
      pool: 'general',
      reason: { message: expect.stringContaining('It chose c6a.large') },
    });
    const [spot] = (await scene().pending('a', cpu(1)).plan(choosing(BOTH))).launches;
    expect([spot.market, spot.instanceTypes.length]).toEqual(['spot', 7]);
  });

  test('avoids a zone that lacks the type, and a subnet that is short of addresses', async () => {
    const lacking = scene().pending('a', cpu(1));
    lacking.aws.InstanceTypeOfferings.push({ InstanceType: 'm5.large', Location: 'us-east-1a' });
    expect((await lacking.plan(choosing())).launches).toMatchObject([{ zone: 'us-east-1b' }]);

    const short = scene().pending('a', cpu(1));
    short.group('apps').VPCZoneIdentifier = 'subnet-a,subnet-b';
    short.aws.Subnets.push(
      ...ZONES.map((zone, i) => ({
        SubnetId: `subnet-${'ab'[i]}`,
        AvailabilityZone: zone,
        AvailableIpAddressCount: 500 * i,
      })),
    );
    expect((await short.plan(choosing())).launches).toMatchObject([{ zone: 'us-east-1b' }]);
  });

  test.each([
    [{ tags: { 'eks:nodegroup-name': 'apps' } }, 'lowtide template general'],
    [{ spot: true }, 'asks for Spot itself'],
  ])('is refused for a template that suits only its own group', async (source, why) => {
    const plan = await scene(source).pending('a', cpu(1)).plan(choosing());
    expect(plan.launches).toEqual([]);
    expect(plan.warnings).toContainEqual({ code: 'CannotChoose', message: expect.stringContaining(why) });
  });

  test('says when maxCpu is what stops it, and without choose which type would do', async () => {
    const capped = await scene()
      .pending('a', { count: 2, ...cpu(7) })
      .plan(choosing({ maxCpu: 8 }));
    expect(capped.pod('a-2').reason.message).toContain('general: at its maxCpu of 8');
    expect((await scene().pending('a', cpu(24)).plan()).pod('a').reason.message).toContain(
      'would hold it is c6a.8xlarge',
    );
  });

  test.each([
    [{ name: 'Gen.eral' }, 'small letters'],
    [{ price: 1 }, 'a price for each type'],
    [{ name: 'apps' }, 'the pool itself'],
  ])('is not configured with %o', (pool, why) => {
    expect(() => configOf(choosing({}, pool))).toThrow(why);
  });
});

describe('prepaid vCPUs', () => {
  const prepaid = [{ types: ['m5.*'], cpus: 8 }];

  test('are used first, and no further than they reach', async () => {
    const plan = await scene()
      .pending('a', { count: 2, ...cpu(7) })
      .plan({ prepaid, ...choosing() });
    expect(typesIn(plan)).toEqual(['c6a.2xlarge', 'm5.2xlarge']);
  });

  test.each([
    [8, 0],
    [4, 1],
    [0, 2],
  ])('are not left for Spot: with %i of them, %i of two nodes go', async (cpus, replaced) => {
    const fleet = new Scene().pool('fixed', { nodes: 2 }).pool('spot', { spot: true });
    for (const i of [1, 2]) fleet.running(`web-${i}`, `fixed-${i}`, replica('web', cpu(3)));
    const pools = [
      { name: 'fixed', price: 0.192 },
      { name: 'spot', price: 0.07 },
    ];
    const plan = await fleet.plan({
      replace: { cheaper: true },
      replaceAtOnce: 5,
      prepaid: [{ types: ['m5.*'], cpus }],
      pools,
    });
    expect(plan.replacements.flatMap(({ nodes }) => nodes)).toHaveLength(replaced);
  });
});

test('a group that is part Spot is priced by its share', async () => {
  const mixed = scene().pool('mixed', { weights: { 'm5.xlarge': 1 } });
  mixed.group('mixed').MixedInstancesPolicy.InstancesDistribution = { OnDemandPercentageAboveBaseCapacity: 25 };
  expect((await mixed.plan()).pools[1].price).toBeCloseTo(0.192 * (0.25 + 0.75 * 0.4));
});

describe('over time', () => {
  test('a group is made with its first node and deleted after its last, and the log speaks of the pool', async () => {
    const sim = simulation(choosing());
    sim.submit('job', 1, { minutes: 5, ...cpu(24, { nodeSelector: { 'lowtide/pool': 'general' } }) });
    await sim.run(3);
    expect([sim.pending(), sim.instances().map(({ InstanceType }) => InstanceType)]).toEqual([[], ['c6a.8xlarge']]);
    expect(sim.groups()[0].Tags.map(({ Key }) => Key)).not.toContain('k8s.io/cluster-autoscaler/enabled');
    await sim.run(15);
    expect(sim.groups()).toEqual([]);
    const ofFamily = sim.decisions().filter(({ pool }) => pool !== 'apps');
    expect(ofFamily.map(({ pool, type }) => `${pool} ${type}`)).toEqual(
      ['resize', 'label', 'close', 'terminate', 'delete-group'].map((type) => `general ${type}`),
    );
  });

  test('a stock-out of all Spot reaches on-demand within a minute, and cheaper comes back', async () => {
    const sim = simulation({ replace: { cheaper: true }, ...choosing(BOTH) });
    sim.account.failureOf = ({ AutoScalingGroupName: name }) => (name.includes('.spot.') ? STOCK_OUT : undefined);
    sim.submit('web', 1, replica('web', cpu(3)));
    await sim.run(0.7);
    const markets = () => sim.groups().flatMap((it) => it.Instances.map(() => it.AutoScalingGroupName.split('.')[4]));
    expect(markets()).toEqual(['on-demand']);
    sim.account.failureOf = () => undefined;
    await sim.run(60);
    expect([markets(), sim.pending()]).toEqual([['spot'], []]);
  });

  test('a bad image is not tried in every group', async () => {
    const sim = simulation(choosing(BOTH));
    sim.world.bootTime = () => Infinity;
    let launches = 0;
    sim.account.on('launch', () => launches++);
    sim.submit('job', 1, cpu(1));
    await sim.run(60);
    expect(launches).toBeLessThanOrEqual(3);
  });

  test('at the quota of groups it uses those that it has, and warns', async () => {
    const sim = simulation(choosing());
    sim.submit('large', 1, cpu(31));
    await sim.run(2);
    sim.account.mostGroups = sim.account.records.AutoScalingGroups.length;
    sim.submit('small', 1, cpu(3));
    await sim.run(3);
    expect([sim.pending(), sim.groups().length]).toEqual([[], 1]);
    expect(sim.plan.warnings.map(({ code }) => code)).toContain('GroupRefused');
  });

  test('a floor, a hold and headroom are those of the whole pool', async () => {
    const sim = simulation(choosing({}, { min: 2 }));
    await sim.run(20);
    expect(
      sim
        .instances()
        .map(({ AvailabilityZone }) => AvailabilityZone)
        .sort(),
    ).toEqual(ZONES);
    await sim.post({ kind: 'hold', id: 'general', size: 1 }, 10);
    await sim.run(8);
    expect(sim.instances()).toHaveLength(1);
    sim.configure({ idleAfter: '1m', ...choosing({}, { headroom: { pods: 1, cpu: 7 } }) });
    await sim.run(20);
    expect(sim.instances().map(({ InstanceType }) => InstanceType)).toEqual(['c6a.2xlarge']);
  });

  test("a new version of the source's template reaches the old nodes with outdated", async () => {
    const sim = simulation({ replace: { outdated: true }, ...choosing() });
    sim.submit('web', 1, replica('web', cpu(1)));
    await sim.run(5);
    publishVersion(sim.account, sim.account.group('apps'));
    await sim.run(20);
    expect([sim.instances().map(({ LaunchTemplate }) => LaunchTemplate.Version), sim.groups().length]).toEqual([
      ['2'],
      1,
    ]);
  });

  test('without choose its nodes keep running, even under a pattern, and a warning lists them', async () => {
    const sim = simulation(choosing({}, { min: 1 }));
    await sim.run(3);
    sim.configure({ idleAfter: '1m', pools: [{ name: '*' }] });
    await sim.run(20);
    expect(sim.instances()).toHaveLength(1);
    expect(sim.plan.warnings).toContainEqual({
      code: 'LeftBehind',
      message: expect.stringContaining('1 running node'),
    });
  });
});
