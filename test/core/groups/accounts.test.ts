import { describe, expect, test } from 'vitest';
import { readAndDecide } from '../../../core/pass/planning.ts';
import { initialState } from '../../../core/stored/state.ts';
import { condition } from '../../../infra/simulator/world/objects.ts';
import { configOf, NOW, replica, Scene, STOCK_OUT, ZONE } from '../../support/builders.ts';
import { Simulation } from '../../support/simulation.ts';

const big = { requests: { cpu: '3' } };
const ZONES = ['us-east-1a', 'us-east-1b', 'us-east-1c'];
const silent = { status: { conditions: [condition('Ready', false, NOW - 3_600_000)] } };
const noCapacityIn = (zone) =>
  `We currently do not have sufficient m5.xlarge capacity in the Availability Zone you requested (${zone}). Try us-east-1f.`;

describe('a failed launch', () => {
  function failing(zones, arrange) {
    const sim = new Simulation(
      [
        { name: 'first', zones },
        { name: 'second', zones: ['us-east-1d'] },
      ],
      { pools: [{ name: 'first', priority: 1 }] },
    );
    arrange(sim.account);
    sim.submit('job', 1, big);
    return sim;
  }
  const sizes = (sim) => [sim.desired('first'), sim.desired('second')];

  test('in one zone of three is left to Auto Scaling', async () => {
    const sim = failing(ZONES, ({ zoneFailures }) => zoneFailures.set(ZONES[0], noCapacityIn(ZONES[0])));
    await sim.run(3);
    expect([sizes(sim), sim.pending(), sim.decisions('withdraw')]).toEqual([[1, 0], [], []]);
  });

  test('that Auto Scaling has routed around does not count against the next request', async () => {
    const sim = failing(ZONES, ({ zoneFailures }) => zoneFailures.set(ZONES[0], noCapacityIn(ZONES[0])));
    await sim.run(1.5);
    sim.account.delays.react = 8000;
    sim.submit('next', 1, big);
    await sim.run(2);
    expect([sizes(sim), sim.decisions('withdraw')]).toEqual([[2, 0], []]);
  });

  test('fails over after a short time if no other zone delivers', async () => {
    const sim = failing(ZONES, ({ failures }) => failures.set('first', noCapacityIn(ZONES[0])));
    await sim.run(0.25);
    expect(sizes(sim)).toEqual([1, 0]);
    await sim.run(0.25);
    expect(sizes(sim)).toEqual([0, 1]);
  });

  test.each([
    ['in the only zone', [ZONES[0]], noCapacityIn(ZONES[0])],
    ['that names no zone', ZONES, STOCK_OUT],
  ])('%s fails over at once', async (_, zones, message) => {
    const sim = failing(zones, ({ failures }) => failures.set('first', message));
    await sim.run(0.15);
    expect(sizes(sim)).toEqual([0, 1]);
  });

  test('that was only throttled backs nothing off', async () => {
    const sim = failing([ZONES[0]], ({ failures }) =>
      failures.set('first', 'RequestLimitExceeded: Request limit exceeded.'),
    );
    await sim.run(0.5);
    sim.account.failures.clear();
    await sim.run(3);
    expect([sizes(sim), sim.pending()]).toEqual([[1, 0], []]);
  });
});

describe('growing beside an impaired zone', () => {
  const zones = () =>
    new Scene()
      .withSystemNode()
      .pool('a')
      .pool('b', { nodes: 2, zones: [ZONES[1]] });
  const prefersB = { pools: [{ name: 'b', priority: 1 }] };
  const tied = { ...big, nodeSelector: { [ZONE]: ZONES[1] } };

  test('launches nothing in a zone under a shift', async () => {
    const scene = zones()
      .pending('free', { requests: { cpu: '3' }, count: 2 })
      .pending('tied', tied);
    const spec = { taints: [{ key: 'eks-arc-zonal-shift/impaired-zone', effect: 'NoSchedule' }], unschedulable: true };
    const plan = await scene.patch('Node', 'b-1', { spec }).patch('Node', 'b-2', { spec }).plan(prefersB);
    expect([plan.targets, plan.pod('tied').reason.message]).toEqual([
      { a: 1, b: 2 },
      expect.stringContaining('zonal shift'),
    ]);
  });

  test('launches in a silent zone only for a pod that can go nowhere else', async () => {
    const spec = { taints: [{ key: 'node.kubernetes.io/unreachable', effect: 'NoSchedule' }] };
    const scene = zones()
      .patch('Node', 'b-1', { ...silent, spec })
      .patch('Node', 'b-2', { ...silent, spec });
    expect((await scene.pending('free', { ...big, count: 2 }).plan(prefersB)).targets).toEqual({ a: 1, b: 2 });
    expect((await scene.pending('tied', tied).plan(prefersB)).targets).toEqual({ a: 1, b: 3 });
  });
});

test('a young node that was ready and fell silent counts towards the brake, in a cluster of one zone too', async () => {
  const status = { conditions: [condition('Ready', false, NOW - 240_000)] };
  const creationTimestamp = new Date(NOW - 360_000).toISOString();
  const scene = new Scene()
    .pool('ci', { nodes: 2 })
    .patch('Node', 'ci-1', { status })
    .patch('Node', 'ci-2', { status, metadata: { creationTimestamp } });
  const plan = await scene.plan({ unreadyAfter: '3m' });
  expect([plan.done('terminate'), plan.node('ci-1').reason.code]).toEqual([[], 'ClusterUnready']);
});

describe('a warm pool', () => {
  const warmPool = { size: 1, bootTime: 20_000, reuse: true };

  test('takes its nodes back and gives them out again, with no mark left and no second launch', async () => {
    const sim = new Simulation([{ name: 'ci', warmPool }], { idleAfter: '30s' });
    sim.account.delays.warmUp = 86_400_000;
    sim.submit('first', 3, { ...big, minutes: 2 });
    await sim.run(40);
    expect(sim.plan.nodes.filter(({ reason }) => reason.code === 'Parked')).toHaveLength(3);
    expect([sim.desired('ci'), sim.closed()]).toEqual([0, []]);

    sim.submit('second', 3, { ...big, minutes: 5 });
    await sim.run(0.5);
    expect([sim.pending(), sim.desired('ci'), sim.nodes('ci').length]).toEqual([[], 3, 3]);
    await sim.run(10);
    expect(
      Object.entries(sim.ended)
        .filter(([name]) => name.startsWith('second'))
        .map(([, how]) => how),
    ).toEqual(Array(3).fill('finished'));
    expect(sim.desired('ci')).toBe(0);
  });

  test('an instance that is needed again at once is not taken for one that is terminating', async () => {
    const sim = new Simulation([{ name: 'ci', warmPool }], { idleAfter: '10s' });
    sim.account.delays.warmUp = 86_400_000;
    sim.submit('first', 1, { ...big, minutes: 1 });
    while (!sim.decisions('terminate').length) await sim.run(0.1);
    await sim.run(0.6);
    sim.submit('second', 1, big);
    await sim.run(0.6);
    expect([sim.pending(), sim.desired('ci'), sim.nodes('ci').length]).toEqual([[], 1, 1]);
  });

  function parked(count) {
    const scene = new Scene().withSystemNode().pool('ci', { nodes: 1 + count, warmPool });
    const group = scene.group('ci');
    const stopped = group.Instances.splice(1);
    Object.assign(group, { DesiredCapacity: 1, WarmPoolSize: count });
    for (let i = 2; i <= 1 + count; i++) scene.patch('Node', `ci-${i}`, silent);
    return { scene, stopped };
  }

  test('is no outage, whether or not its instances are listed', async () => {
    const { scene, stopped } = parked(3);
    expect((await scene.plan()).removable).toEqual(['ci-1']);
    scene.aws.Instances.push(...stopped);
    expect((await scene.plan()).removable).toEqual(['ci-1']);
  });

  test('is no place to move pods to, while one of its instances is being prepared', async () => {
    const scene = new Scene().pool('ci', { nodes: 2, warmPool }).running('web', 'ci-1', replica('web'));
    scene.aws.Instances.push(...scene.group('ci').Instances.splice(1));
    Object.assign(scene.group('ci'), { DesiredCapacity: 1, WarmPoolSize: 1 });
    const plan = await scene.plan();
    expect([plan.removable, plan.node('ci-2').reason.code]).toEqual([[], 'Parked']);
  });

  test('does not excuse more unready Nodes than it has instances', async () => {
    const { scene } = parked(4);
    scene.group('ci').WarmPoolSize = 1;
    expect((await scene.plan()).node('ci-1').reason.code).toBe('ClusterUnready');
  });
});

describe('during an update of a node group', () => {
  function updating(status = 'UPDATING') {
    const tags = { 'eks:nodegroup-name': 'web', 'eks:cluster-name': 'demo' };
    const scene = new Scene()
      .pool('eks-web', { nodes: 2, zones: ZONES, tags })
      .running('web', 'eks-web-1', replica('web', big));
    scene.aws.nodegroup.push({ nodegroupName: 'web', status });
    return scene.patch('Node', 'eks-web-2', { spec: { unschedulable: true } });
  }

  test('its sizes, AZRebalance and cordoned nodes are left alone', async () => {
    const types = async (status) =>
      (await updating(status).pending('more', big).plan()).actions.map(({ type }) => type);
    expect(await types('ACTIVE')).toEqual(['resize', 'suspend-az-rebalance', 'close']);
    expect(await types('UPDATING')).toEqual([]);
  });

  test('other pools grow instead, and it grows only for a pod that has waited ten minutes', async () => {
    expect((await updating().pool('spare').pending('more', big).plan()).targets).toEqual({ 'eks-web': 2, spare: 1 });
    expect(
      (
        await updating()
          .pending('more', { ...big, createdAt: NOW - 600_000 })
          .plan()
      ).targets,
    ).toEqual({ 'eks-web': 3 });
  });

  test('the time that a read stalls is no part of that wait, since the pod may have been bound meanwhile', async () => {
    const scene = updating().pending('more', { ...big, createdAt: NOW - 540_000 });
    const sources = scene.sources();
    const list = scene.kube.list.bind(scene.kube);
    scene.kube.list = (...args) => {
      sources.clock.now = () => NOW + 90_000;
      return list(...args);
    };
    const { plan, now } = await readAndDecide(sources, configOf(), initialState());
    expect([now, plan.actions]).toEqual([NOW + 90_000, []]);
  });

  test('a request that may have been lost is not repeated', async () => {
    const resizes = async (status) => {
      const state = {
        ...initialState(),
        pools: { 'eks-web': { resize: { to: 4, at: NOW - 9000, confirmed: false } } },
      };
      return (await updating(status).plan({}, { state })).done('resize').length;
    };
    expect([await resizes('ACTIVE'), await resizes('UPDATING')]).toEqual([1, 0]);
  });

  test('a drained node with a Spot warning is left for AWS to take', async () => {
    const terminations = async (status) => {
      const scene = updating(status);
      const [, { InstanceId: id }] = scene.group('eks-web').Instances;
      const { uid } = scene.kube.find('Node', { name: 'eks-web-2' }).metadata;
      const closure = { since: NOW - 60_000, cause: 'interruption', excludedSince: NOW - 60_000 };
      await scene.sources().cluster.setClosure({ node: 'eks-web-2', uid }, closure);
      const inbox = [{ kind: 'interruption', id, createdAt: NOW - 60_000, until: NOW + 600_000 }];
      return (await scene.plan({}, { inbox })).done('terminate').length;
    };
    expect([await terminations('ACTIVE'), await terminations('UPDATING')]).toEqual([1, 0]);
  });

  test('its own shrinking is no warning', async () => {
    const warnings = async (status) => {
      const scene = updating(status);
      const { state } = await scene.plan();
      scene.group('eks-web').DesiredCapacity = 1;
      return (await scene.plan({}, { state })).warnings.map(({ code }) => code);
    };
    expect([await warnings('ACTIVE'), await warnings('UPDATING')]).toEqual([['ShrunkFromOutside'], []]);
  });
});

test.each(['rebalance', 'interruption'])(
  'with Capacity Rebalancing, a %s notice launches and decrements nothing',
  async (kind) => {
    const sim = new Simulation([{ name: 'spot', desired: 2, capacityRebalance: true }], { idleAfter: '10s' });
    sim.submit('web', 2, replica('web', big));
    await sim.run(2);
    const group = sim.account.group('spot');
    const [doomed] = group.Instances;
    await sim.post({ kind, id: doomed.InstanceId });
    sim.wake(false);
    await sim.run(0.1);
    sim.account.rebalance(group, doomed, 110_000);
    await sim.run(10);
    expect([sim.decisions('resize'), sim.decisions('terminate'), sim.pending()]).toEqual([[], [], []]);
    expect([sim.desired('spot'), group.Instances.length]).toEqual([2, 2]);
  },
);

describe('with Capacity Rebalancing, an instance that never joined', () => {
  async function overdue(sim) {
    sim.world.bootTime = () => Infinity;
    sim.submit('build', 2, big);
    await sim.run(11.5);
    return sim.account.group('spot').Instances.at(-1);
  }
  const spot = () => new Simulation([{ name: 'spot', desired: 1, capacityRebalance: true }], { joinTimeout: '5m' });

  test.each([
    ['Lowtide has heard of', true],
    ['it has not', false],
  ])('is left to AWS after a notice that %s, since a decrement would cost a busy node', async (_, heard) => {
    const sim = spot();
    const doomed = await overdue(sim);
    if (heard) await sim.post({ kind: 'rebalance', id: doomed.InstanceId });
    sim.account.rebalance(sim.account.group('spot'), doomed, 240_000);
    await sim.run(3);
    expect([sim.ended, sim.desired('spot')]).toEqual([{}, 2]);
  });

  test('is not decremented if its replacement is launched after the decision', async () => {
    const sim = spot();
    const doomed = await overdue(sim);
    const record = sim.store.record.bind(sim.store);
    sim.store.record = async (entries) => {
      if (entries.some(({ type, outcome }) => type === 'terminate' && outcome === 'intended')) {
        sim.account.rebalance(sim.account.group('spot'), doomed, 240_000);
        await sim.world.clock.sleep(5000);
      }
      return record(entries);
    };
    await sim.run(3);
    expect([sim.ended, sim.decisions('terminate').at(-1).detail]).toEqual([{}, expect.stringContaining('Rebalancing')]);
  });
});

test('with Capacity Rebalancing, old instances above the desired capacity are not taken for replacements', async () => {
  const scene = new Scene().withSystemNode().pool('spot', { nodes: 4, capacityRebalance: true });
  scene.group('spot').DesiredCapacity = 2;
  expect((await scene.plan()).removable).toHaveLength(4);
});

test('a warning says that Karpenter is there, and names a pod that both might serve', async () => {
  const scene = new Scene().withSystemNode().pool('ci', { nodes: 1 });
  scene.running('tied', 'ci-1', { nodeSelector: { pool: 'ci' } }).running('free', 'ci-1');
  expect((await scene.plan()).warnings).toEqual([]);
  scene.patch('Node', 'system-1', { metadata: { labels: { 'karpenter.sh/nodepool': 'default' } } });
  expect((await scene.plan()).warnings).toMatchObject([
    { code: 'KarpenterPresent', message: expect.stringContaining('1 pod, such as default/free,') },
  ]);
});
