import { sumBy } from 'es-toolkit';
import { expect, test, vi } from 'vitest';
import { Scene } from '../../support/builders.ts';
import { withoutRehearsal } from '../../support/plans.ts';
import { randomOf } from '../../support/random.ts';

vi.mock('../../../core/provisioning/packing/one-round.ts', { spy: true });

const PROBLEMS = 600;

/** The cheapest way to hold the pods, by trying every partition of them. It shares nothing with the packer. */
function optimum(pods, pools) {
  const members = (set) => pods.filter((_, i) => set & (1 << i));
  const nodeFor = Array.from({ length: 1 << pods.length }, (_, set) => {
    const total = (key) => members(set).reduce((sum, pod) => sum + pod[key], 0);
    const holds = (pool) =>
      total('cpu') <= pool.cpu &&
      total('memory') <= pool.memory &&
      members(set).every(({ only }) => !only || only === pool.name);
    const apart = members(set).filter(({ port }) => port).length < 2;
    return Math.min(...pools.filter((pool) => apart && holds(pool)).map(({ price }) => price));
  });
  const best = [0];
  for (let set = 1; set < nodeFor.length; set++) {
    best[set] = Infinity;
    for (let part = set; part > 0; part = (part - 1) & set)
      best[set] = Math.min(best[set], nodeFor[part] + best[set ^ part]);
  }
  return best.at(-1);
}

function drawProblem(random) {
  const pools = random.times(random.int(2, 4), (i) => {
    const [cpu, ratio] = [i === 0 ? 8 : random.pick([2, 4, 8, 16]), random.pick([2, 4, 8])];
    return {
      name: `p${i}`,
      cpu,
      memory: cpu * ratio,
      price: Math.round(cpu * (34 + 3.5 * ratio) * (0.7 + random.next() * 0.6)) / 1000,
    };
  });
  const shapes = random.times(random.int(1, 5), () => ({
    cpu: random.pick([0.25, 0.5, 1, 1.5, 2, 3, 5]),
    memory: random.pick([0.5, 1, 2, 4, 7, 12]),
    only: random.chance(0.15) ? 'p0' : undefined,
    port: random.chance(0.1),
  }));
  return { pools, pods: random.times(random.int(3, 10), () => random.pick(shapes)) };
}

/** Each problem's cost and its optimum. A second pass must add nothing. */
async function costs() {
  const results = [];
  for (let seed = 0; seed < PROBLEMS; seed++) {
    const { pools, pods } = drawProblem(randomOf(seed));
    const scene = new Scene({ daemonSets: [] });
    for (const { name } of pools) scene.pool(name, { max: 20 });
    for (const [i, { cpu, memory, only, port }] of pods.entries()) {
      const containers = [
        {
          name: 'main',
          resources: { requests: { cpu, memory: `${memory}Gi` } },
          ports: port ? [{ hostPort: 80 }] : [],
        },
      ];
      scene.pending(`pod-${i}`, { containers, nodeSelector: only && { pool: only } });
    }
    const config = {
      pools: pools.map(({ name, price, cpu, memory }) => ({
        name,
        price,
        template: { allocatable: { cpu, memory: `${memory}Gi` } },
      })),
    };
    const plan = await scene.plan(config);
    expect(
      plan.pods.filter(({ outcome }) => outcome !== 'launch'),
      `seed ${seed}`,
    ).toEqual([]);
    results.push({ cost: sumBy(pools, ({ name, price }) => plan.targets[name] * price), least: optimum(pods, pools) });

    for (const { name } of pools) scene.group(name).DesiredCapacity = plan.targets[name];
    expect((await scene.plan(config)).actions, `seed ${seed}`).toEqual([]);
  }
  return results;
}

test('packings cost within 2% of the optimum on average and 15% at worst, and a second pass adds nothing', async () => {
  const excesses = (await withoutRehearsal(costs)).map(({ cost, least }) => cost / least - 1);
  const mean = excesses.reduce((sum, excess) => sum + excess) / PROBLEMS;
  console.log(
    `Above the optimum: ${(mean * 100).toFixed(2)}% on average, ${(Math.max(...excesses) * 100).toFixed(2)}% at worst`,
  );
  expect(Math.min(...excesses)).toBeGreaterThan(-1e-9);
  expect(mean).toBeLessThan(0.02);
  expect(Math.max(...excesses)).toBeLessThan(0.15);
});

test('with room for the scheduler they cost within 3% of it in all, and a second pass still adds nothing', async () => {
  const results = await costs();
  const excess = sumBy(results, ({ cost }) => cost) / sumBy(results, ({ least }) => least) - 1;
  const dearer = results.filter(({ cost, least }) => cost > least + 1e-9).length;
  console.log(`Above the optimum: ${(excess * 100).toFixed(2)}% in all, from ${dearer} of ${PROBLEMS} problems`);
  expect(excess).toBeLessThan(0.03);
  expect(Math.max(...results.map(({ cost, least }) => cost / least))).toBeLessThan(1.6);
});
