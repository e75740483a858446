import { describe, expect, test } from 'vitest';
import { avoids, NOW, replica, Scene, STOCK_OUT, ZONE } from '../../support/builders.ts';
import { publishVersion } from '../../support/launch-templates.ts';
import { Simulation } from '../../support/simulation.ts';

const HOUR = 3_600_000;
const cpu = (amount) => ({ requests: { cpu: amount } });
const STEADY = { createdAt: NOW - HOUR };
const PRICES = [
  { name: 'big', price: 0.768 },
  { name: 'small', price: 0.192 },
];
const listed = ({ replacements }) => replacements.map(({ nodes, launch }) => [nodes, launch]);

function newVersion(account, name) {
  publishVersion(account, account.group(name));
  return account.group(name).LaunchTemplate;
}

describe('cheaper', () => {
  const oversized = (small = {}) =>
    new Scene()
      .pool('big', { type: 'm5.4xlarge', nodes: 1 })
      .pool('small', small)
      .running('web', 'big-1', replica('web', { ...cpu('1'), ...STEADY, count: 2 }));
  const config = (big = {}, small = {}, more = {}) => ({
    replace: { cheaper: true },
    pools: [
      { ...PRICES[0], ...big },
      { ...PRICES[1], ...small },
    ],
    ...more,
  });

  test('launches a smaller node first, leaves the old one open, and says what that saves', async () => {
    const plan = await oversized().plan(config());
    expect(plan.replacements).toMatchObject([{ nodes: ['big-1'], launch: { small: 1 }, savesPerHour: 0.576 }]);
    expect([plan.removable, plan.actions.map(({ type, pool }) => `${type} ${pool}`)]).toEqual([[], ['resize small']]);
  });

  test('puts several nodes into one', async () => {
    const scene = new Scene().pool('compute', { type: 'c5.xlarge', nodes: 3 }).pool('general');
    for (const i of [1, 2, 3])
      scene.running(`cache-${i}`, `compute-${i}`, replica('cache', { ...STEADY, requests: { memory: '3700Mi' } }));
    const pools = [
      { name: 'compute', price: 0.17 },
      { name: 'general', price: 0.192 },
    ];
    expect(listed(await scene.plan({ replace: { cheaper: true }, pools }))).toEqual([
      [['compute-1', 'compute-2', 'compute-3'], { general: 1 }],
    ]);
  });

  test('gives pods that avoid each other a node each', async () => {
    const scene = oversized().running('db', 'big-1', replica('db', { ...STEADY, affinity: avoids('web') }));
    expect(listed(await scene.plan(config()))).toEqual([[['big-1'], { small: 2 }]]);
  });

  test.each([
    ['it is off', (scene) => scene.plan({ pools: PRICES })],
    ['the pool has it off', (scene) => scene.plan(config({ replace: { cheaper: false } }))],
    ['the saving is pennies', (scene) => scene.plan(config({ price: 0.2 }))],
    ['the new pool has a lower priority', (scene) => scene.plan(config({ priority: 1 }))],
    ['the old pool is at its floor', (scene) => scene.plan(config({ min: 1 }))],
    ['the new pool is at its ceiling', (scene) => scene.plan(config({}, { max: 0 }))],
    ['maxNodes is reached', (scene) => scene.plan(config({}, {}, { maxNodes: 1 }))],
    ['it runs a build', (scene) => scene.running('build', 'big-1').plan(config())],
    ['a budget allows nothing', (scene) => scene.budget('web', 'web', { allowed: 0 }).plan(config())],
    [
      'a pod selects its pool',
      (scene) => scene.running('tied', 'big-1', replica('tied', { nodeSelector: { pool: 'big' } })).plan(config()),
    ],
    ['the node is young', (scene) => scene.plan(config(), { now: NOW - 3 * HOUR + 600_000 })],
    [
      'scale-down is paused',
      (scene) => scene.plan(config(), { inbox: [{ kind: 'pause', id: 'scale-down', createdAt: NOW }] }),
    ],
    [
      'a window is quiet',
      (scene) => scene.plan(config({}, {}, { schedules: [{ name: 'sale', days: 'mon-sun', quiet: true }] })),
    ],
  ])('replaces nothing when %s', async (_, planOf) => {
    const plan = await planOf(oversized());
    expect([plan.replacements, plan.done('resize')]).toEqual([[], []]);
  });

  test('asks for a wider margin when the prices are estimates', async () => {
    const scene = new Scene()
      .pool('big', { nodes: 1 })
      .pool('small', { type: 'c5.xlarge' })
      .running('web', 'big-1', replica('web', { ...cpu('1'), createdAt: NOW - 3 * 3_600_000 }));
    const estimated = await scene.plan({ replace: { cheaper: true } });
    const pools = estimated.pools.map(({ name, price }) => ({ name, price }));
    expect([listed(estimated), listed(await scene.plan({ replace: { cheaper: true }, pools }))]).toEqual([
      [],
      [[['big-1'], { small: 1 }]],
    ]);
  });

  test('looks again five minutes after a search that found nothing', async () => {
    const { state } = await oversized().plan(config({ price: 0.2 }));
    const after = async (minutes) => listed(await oversized().plan(config(), { state, now: NOW + minutes * 60_000 }));
    expect([await after(4), await after(5)]).toEqual([[], [[['big-1'], { small: 1 }]]]);
  });

  test('takes a smaller node once the load has lasted long enough to pay for the restarts, but a cheaper like one at once', async () => {
    const after = (minutes, type) =>
      new Scene()
        .pool('big', { type: 'm5.4xlarge', nodes: 1 })
        .pool('small', { type })
        .running('web', 'big-1', replica('web', { ...cpu('250m'), count: 25, createdAt: NOW - minutes * 60_000 }))
        .plan(config({}, { price: 0.384 }));
    // $0.384 an hour pays for 25 restarts and a boot of two minutes in 41 minutes, a third of 123.
    const plans = [await after(120, 'm5.2xlarge'), await after(126, 'm5.2xlarge'), await after(1, 'm5.4xlarge')];
    expect(plans.map(({ replacements }) => replacements.length)).toEqual([0, 1, 1]);
    expect(plans[0].node('big-1').reason.message).toContain('would save $0.384 an hour, which has not yet lasted');
  });

  test('gives up no room soon after a pool that the pods could use has had to grow', async () => {
    const after = async (minutes, small) => {
      const { state } = await oversized(small).plan({ pools: PRICES });
      const pools = { ...state.pools, other: { grewAt: NOW - minutes * 60_000 } };
      const plan = await oversized()
        .pool('other', { type: 'm5.4xlarge', ...small })
        .plan(config(), { state: { ...state, pools } });
      return plan.replacements.length;
    };
    const tainted = { taints: [{ key: 'ci', effect: 'NoSchedule' }] };
    expect([await after(2), await after(10), await after(2, tainted)]).toEqual([0, 1, 1]);
  });

  test('merges six small Spot nodes for a third off, though that is only cents', async () => {
    const scene = new Scene().pool('small', { type: 'm5.large', nodes: 6 }).pool('big', { type: 'm5.2xlarge' });
    for (let i = 1; i <= 6; i++)
      scene.running(`web-${i}`, `small-${i}`, replica('web', { ...cpu('1'), createdAt: NOW - 3 * 3_600_000 }));
    const plan = await scene.plan(config({ price: 0.14 }, { price: 0.035 }));
    expect(plan.replacements).toMatchObject([{ nodes: { length: 6 }, launch: { big: 1 } }]);
  });

  const pinned = (amount) => replica('db', { ...cpu(amount), annotations: { 'karpenter.sh/do-not-disrupt': 'true' } });
  const packing = (cheaper) => ({ profile: 'optimize-utilization', replace: { cheaper } });

  test('keeps a node whose pods fit only in a way that the scheduler would not choose', async () => {
    const removable = async (cheaper, used) => {
      const scene = new Scene()
        .pool('general', { nodes: 3 })
        .running('db-1', 'general-1', pinned('2200m'))
        .running('db-2', 'general-2', pinned(used))
        .running('api', 'general-3', replica('api', cpu('1500m')))
        .running('web', 'general-3', replica('web', { ...cpu('1050m'), count: 2 }));
      return (await scene.plan(packing(cheaper))).removable;
    };
    // The scheduler gives `api` the emptier node, which both `web` pods need unless it has room to spare.
    expect([await removable(false, '1500m'), await removable(true, '1500m'), await removable(true, '1')]).toEqual([
      ['general-3'],
      [],
      ['general-3'],
    ]);
  });

  test('consolidates first the node with the fewest restarts for its price', async () => {
    const planWith = (cheaper) =>
      new Scene()
        .pool('general', { nodes: 3 })
        .running('db', 'general-1', pinned('1600m'))
        .running('web', 'general-2', replica('web', { ...cpu('400m'), count: 5 }))
        .running('api', 'general-3', replica('api', cpu('2100m')))
        .plan(packing(cheaper));
    expect([(await planWith(false)).removable, (await planWith(true)).removable]).toEqual([
      ['general-2'],
      ['general-3'],
    ]);
  });

  test('never takes a spread service into one zone', async () => {
    const spread = replica('api', {
      ...cpu('1'),
      topologySpreadConstraints: [
        {
          topologyKey: ZONE,
          maxSkew: 1,
          whenUnsatisfiable: 'ScheduleAnyway',
          labelSelector: { matchLabels: { app: 'api' } },
        },
      ],
    });
    const planWith = (zone) =>
      new Scene()
        .withSystemNode()
        .pool('big', { type: 'm5.4xlarge', nodes: 1, zones: ['us-east-1b'] })
        .pool('small', { zones: [zone] })
        .running('api-1', 'system-1', spread)
        .running('api-2', 'big-1', { ...spread, ...STEADY })
        .running('web', 'big-1', replica('web', { ...cpu('3'), ...STEADY }))
        .plan(config());
    expect([listed(await planWith('us-east-1a')), listed(await planWith('us-east-1b')).length]).toEqual([[], 1]);
  });

  function running(more = {}) {
    const sim = new Simulation(
      [{ name: 'big', type: 'm5.4xlarge', desired: 1 }, { name: 'small' }],
      config({}, {}, { idleAfter: '1m', ...more }),
    );
    sim.submit('web', 2, replica('web', cpu('1')));
    return sim;
  }
  const sizes = (sim) => [sim.desired('big'), sim.desired('small')];

  test('drains only once the new node is ready, so that no pod waits', async () => {
    const sim = running();
    const waited = [];
    sim.cluster.events.on('unschedulable', ({ metadata }) => waited.push(metadata.name));
    await sim.run(30);
    expect(
      sim
        .decisions()
        .map(({ type }) => type)
        .join(' '),
    ).toMatch(/^resize close (drain )+terminate$/);
    expect([sizes(sim), waited]).toEqual([[0, 1], []]);
  });

  test('lets no small pod go ahead of a large one that waits for its turn', async () => {
    const sim = running();
    sim.submit('side', 2, replica('side', cpu('100m')));
    const evicted = [];
    sim.cluster.events.on('ended', ({ metadata }) => evicted.push(metadata.labels?.app));
    await sim.run(30);
    expect(evicted.filter((app) => /web|side/.test(app))).toEqual(['web', 'web', 'side', 'side']);
  });

  test('leaves the old node untouched when the launch fails, and tries again later and more rarely', async () => {
    const sim = running();
    sim.account.failures.set('small', STOCK_OUT);
    await sim.run(60);
    expect([sizes(sim), sim.decisions('close'), sim.ended]).toEqual([[1, 0], [], {}]);
    expect(sim.decisions('resize').length).toBeLessThanOrEqual(6);
    sim.account.failures.clear();
    await sim.run(120);
    expect(sizes(sim)).toEqual([0, 1]);
  });

  test('gives up, and lets the spare go, when a build lands meanwhile', async () => {
    const sim = running();
    while (!sim.decisions('resize').length) await sim.run(0.2);
    sim.submit('build', 1, { nodeSelector: { pool: 'big' } });
    await sim.run(15);
    expect([sizes(sim), sim.decisions('drain'), sim.ended['build-1']]).toEqual([[1, 0], [], undefined]);
  });

  test('launches nothing while it only observes', async () => {
    const sim = running({ observeOnly: true });
    await sim.run(20);
    expect([sizes(sim), listed(sim.plan).length, sim.decisions().map(({ outcome }) => outcome)]).toEqual([
      [1, 0],
      1,
      ['observed'],
    ]);
  });
});

describe('outdated', () => {
  const config = { replace: { outdated: true } };
  function web(spec = {}) {
    const scene = new Scene().pool('web', { nodes: 2, ...spec });
    for (const i of [1, 2]) scene.running(`web-${i}`, `web-${i}`, replica('web', cpu('3')));
    return scene;
  }

  test.each([
    ['2', 2],
    ['$Latest', 2],
    ['$Default', 0],
  ])('with the group at version %s lists %i nodes, and begins one at a time', async (Version, count) => {
    const scene = web();
    newVersion(scene.account, 'web').Version = Version;
    const plan = await scene.plan(config);
    expect([plan.replacements.length, plan.targets.web]).toEqual([count, count ? 3 : 2]);
  });

  test.each([
    [false, 2, 'Outdated'],
    [true, 0, 'an instance refresh'],
  ])('with a warm pool whose reuse is %s, lists %i nodes', async (reuse, count, words) => {
    const scene = web({ warmPool: { size: 1, reuse } });
    newVersion(scene.account, 'web');
    const plan = await scene.plan(config);
    expect(plan.replacements).toHaveLength(count);
    expect(JSON.stringify([plan.replacements, plan.nodes])).toContain(words);
  });

  test('stands back during an instance refresh', async () => {
    const scene = web();
    newVersion(scene.account, 'web');
    scene.aws.InstanceRefreshes.push({ AutoScalingGroupName: 'web', Status: 'InProgress' });
    expect((await scene.plan(config)).replacements).toEqual([]);
  });

  test.each([
    [
      'the pod that pins it',
      {},
      replica('jenkins', { annotations: { 'karpenter.sh/do-not-disrupt': 'true' } }),
      'default/extra',
    ],
    ['its ceiling', { max: 2 }, replica('api'), 'ceiling of 2'],
  ])('says that it is blocked by %s', async (_, spec, pod, words) => {
    const scene = web(spec).running('extra', 'web-1', pod);
    newVersion(scene.account, 'web');
    expect((await scene.plan(config)).node('web-1').reason).toEqual({
      code: 'ReplacementBlocked',
      message: expect.stringContaining(words),
    });
  });

  test('reaches every node of a pool at its floor, and waits for a build without giving its node another', async () => {
    const sim = new Simulation([{ name: 'web', min: 3 }], config);
    sim.submit('web', 3, replica('web', { ...cpu('1'), affinity: avoids('web') }));
    sim.submit('build', 1, { ...cpu('1'), minutes: 30 });
    await sim.run(2);
    newVersion(sim.account, 'web');
    await sim.run(20);
    const [{ metadata }] = sim.closed();
    sim.submit('later', 4, { ...cpu('1'), minutes: 90 });
    await sim.run(1);
    expect(
      sim.cluster.all('Pod').filter((it) => it.spec.nodeName === metadata.name && it.metadata.name.startsWith('later')),
    ).toEqual([]);
    await sim.run(30);
    expect(sim.account.group('web').Instances.map((it) => it.LaunchTemplate.Version)).toEqual(['2', '2', '2']);
    expect([sim.ended['build-1'], sim.decisions('resize').length]).toEqual(['finished', 3]);
  });
});

test('maxAge takes nodes that were born together at different times, all before the limit has long passed', async () => {
  const sim = new Simulation([{ name: 'web', min: 4 }], { replace: { maxAge: '10h' }, replaceAtOnce: 4 });
  sim.submit('web', 4, replica('web', cpu('3')));
  await sim.run(10 * 60 + 15);
  const hours = sim.decisions('terminate').map(({ at }) => (at - NOW) / HOUR);
  expect(hours).toHaveLength(4);
  expect(hours[0]).toBeGreaterThan(9);
  expect(hours[3] - hours[0]).toBeGreaterThan(0.2);
});

test('a quiet window keeps pods where they are, and still lets an empty node go', async () => {
  const scene = new Scene().withSystemNode().pool('web', { nodes: 2 }).running('web', 'web-1', replica('web'));
  const plan = await scene.plan({ schedules: [{ name: 'sale', days: 'mon-sun', quiet: true }] });
  expect([plan.removable, plan.node('web-1').reason.code]).toEqual([['web-2'], 'QuietWindow']);
});

test('an outdated node stays closed for a build of hours, and goes when it ends', async () => {
  const sim = new Simulation([{ name: 'ci', desired: 1 }], { replace: { outdated: true } });
  sim.submit('build', 1, { ...cpu('1'), minutes: 150 });
  newVersion(sim.account, 'ci');
  await sim.run(155);
  expect([sim.decisions('reopen'), sim.ended['build-1'], sim.desired('ci')]).toEqual([[], 'finished', 0]);
});

test('a quiet window launches no successor, even for an empty node', async () => {
  const scene = new Scene().withSystemNode().pool('web', { nodes: 1, min: 1 });
  newVersion(scene.account, 'web');
  const planWith = (quiet) =>
    scene.plan({ replace: { outdated: true }, schedules: [{ name: 'sale', days: 'mon-sun', quiet }] });
  expect([(await planWith(false)).targets, (await planWith(true)).targets]).toEqual([{ web: 2 }, { web: 1 }]);
});

test('gives a node its turn behind more blocked ones than a pass can try', async () => {
  const scene = new Scene().pool('full', { nodes: 120, max: 120 }).pool('roomy', { nodes: 1 });
  const tied = (pool) => replica(pool, { ...cpu('3'), nodeSelector: { pool } });
  for (let i = 1; i <= 120; i++) scene.running(`web-${i}`, `full-${i}`, tied('full'));
  scene.running('api', 'roomy-1', tied('roomy'));
  const plans = [0, 1].map((minute) => scene.plan({ replace: { maxAge: '1h' } }, { now: NOW + minute * 60_000 }));
  expect((await Promise.all(plans)).flatMap(listed)).toEqual([[['roomy-1'], { roomy: 1 }]]);
});
