import { sumBy } from 'es-toolkit';
import { describe, expect, test, vi } from 'vitest';
import { NOW, replica, Scene, spreads } from '../../support/builders.ts';
import { drawPlan, PRICES, withoutRehearsal } from '../../support/plans.ts';
import { randomOf } from '../../support/random.ts';
import { Simulation } from '../../support/simulation.ts';

vi.mock('../../../core/provisioning/packing/one-round.ts', { spy: true });

const PLANS = 100;

/** Two nodes hold a small and a large pod each. Taken first, the small ones share a node, and strand a large one. */
const smallFirst = (scene, { large = 2, ...options } = {}) =>
  scene
    .pending('small', { count: 2, requests: { cpu: '1' }, createdAt: NOW - 60_000, ...options })
    .pending('large', { count: large, requests: { cpu: '2500m' }, createdAt: NOW - 50_000, ...options });

describe('a packing that the scheduler would miss', () => {
  test('gets a node to spare, and the next pass adds none', async () => {
    const scene = smallFirst(new Scene().pool('web'));
    expect((await withoutRehearsal(() => scene.plan())).targets).toEqual({ web: 2 });
    expect((await scene.plan()).targets).toEqual({ web: 3 });
    scene.group('web').DesiredCapacity = 3;
    expect((await scene.plan()).actions).toEqual([]);
  });

  test('is kept if the pods wait in an order that finds it', async () => {
    const scene = new Scene()
      .pool('web')
      .pending('large', { count: 2, requests: { cpu: '2500m' }, createdAt: NOW - 60_000 })
      .pending('small', { count: 2, requests: { cpu: '1' }, createdAt: NOW - 50_000 });
    expect((await scene.plan()).targets).toEqual({ web: 2 });
  });

  test('gives way to a larger node that costs a little more, but not to a pool of lower priority', async () => {
    const scene = smallFirst(new Scene().pool('web').pool('big', { type: 'm5.2xlarge' }));
    const pools = (priority) => [
      { name: 'web', price: 0.2, priority },
      { name: 'big', price: 0.42 },
    ];
    expect((await scene.plan({ pools: pools(0) })).targets).toEqual({ web: 0, big: 1 });
    expect((await scene.plan({ pools: pools(1) })).targets).toEqual({ web: 3, big: 0 });
  });

  test('gets no spare beyond a ceiling or maxNodes', async () => {
    expect((await smallFirst(new Scene().pool('web', { max: 2 })).plan()).targets).toEqual({ web: 2 });
    expect((await smallFirst(new Scene().pool('web')).plan({ maxNodes: 2 })).targets).toEqual({ web: 2 });
  });

  test('says why a pool grows that has none of the pods', async () => {
    const scene = smallFirst(new Scene().pool('cheap', { max: 2 }).pool('dear'));
    const plan = await scene.plan({ pools: [{ name: 'dear', price: 0.25 }] });
    expect(plan.targets).toEqual({ cheap: 2, dear: 1 });
    expect(plan.done('resize').find(({ pool }) => pool === 'dear').reason.message).toContain('1 node to spare');
  });

  test('is left alone once all its nodes are on their way', async () => {
    expect((await smallFirst(new Scene().pool('web', { booting: 2 })).plan()).actions).toEqual([]);
  });

  test('is rehearsed with the nodes that are on their way, when more are needed', async () => {
    const scene = smallFirst(new Scene().pool('web', { booting: 2 }), { large: 3 });
    expect((await withoutRehearsal(() => scene.plan())).targets).toEqual({ web: 3 });
    expect((await scene.plan()).targets).toEqual({ web: 4 });
  });

  test('is not mended by moving a spread into one zone', async () => {
    const scene = new Scene()
      .pool('a', { zones: ['us-east-1a'] })
      .pool('b', { zones: ['us-east-1b'] })
      .pending(
        'api',
        replica('api', { count: 2, requests: { cpu: '1500m' }, topologySpreadConstraints: spreads('api') }),
      )
      .pending('job', { requests: { cpu: '3' }, createdAt: NOW - 50_000 });
    const { targets } = await scene.plan();
    expect(Math.min(targets.a, targets.b)).toBe(1);
  });
});

/** How many drawn plans were bound after one boot, and the price of the nodes of all the rounds. */
async function playPlans() {
  const totals = { inOne: 0, cost: 0 };
  for (let seed = 1000; seed < 1000 + PLANS; seed++) {
    const { pools, apps } = drawPlan(seed);
    const sim = new Simulation(pools);
    const random = randomOf(seed);
    sim.world.bootTime = () => random.int(60, 65) * 1000;
    for (const { app, count, options } of apps) sim.submit(app, count, options);
    await sim.run(0.5);
    // The passes that see the instances booting must find the first one's packing.
    expect(new Set(sim.decisions('resize').map(({ at }) => at)).size, `seed ${seed}`).toBe(1);
    await sim.run(1);
    if (!sim.pending().length) totals.inOne++;
    await sim.run(2.5);
    expect(sim.pending(), `seed ${seed}`).toEqual([]);
    totals.cost += sumBy(pools, ({ name, type }) => sim.desired(name) * PRICES[type]);
  }
  return totals;
}

test('nine drawn plans in ten are bound in one round, for at most 3% more in the end', async () => {
  const [tight, rehearsed] = [await withoutRehearsal(playPlans), await playPlans()];
  const dearer = ((rehearsed.cost / tight.cost - 1) * 100).toFixed(1);
  console.log(`Bound after one boot: ${rehearsed.inOne} of ${PLANS}, against ${tight.inOne}, for ${dearer}% more`);
  expect(tight.inOne).toBeLessThan(0.75 * PLANS);
  expect(rehearsed.inOne).toBeGreaterThanOrEqual(0.9 * PLANS);
  expect(rehearsed.cost / tight.cost).toBeLessThanOrEqual(1.03);
});
