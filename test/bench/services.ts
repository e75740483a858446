import { estimateAllocatable } from '../../core/groups/estimate.ts';
import { toInstanceType } from '../../infra/adapters/aws/convert-catalog.ts';
import { MemoryApi } from '../../infra/adapters/kubernetes/memory-api.ts';
import { simulate } from '../../infra/simulator/scenarios/simulate.ts';
import { describeType } from '../../infra/simulator/world/instance-types.ts';
import { configOf, NOW } from '../support/builders.ts';
import { randomOf } from '../support/random.ts';
import { result } from './results.ts';

const MINUTE = 60_000;
const MINUTES = 2 * 24 * 60;
const GiB = 2 ** 30;

/** On-demand in us-east-1. */
const PRICES = {
  'c5.xlarge': 0.17,
  'c5.4xlarge': 0.68,
  'm5.xlarge': 0.192,
  'm5.4xlarge': 0.768,
  'r5.xlarge': 0.252,
  'r5.4xlarge': 1.008,
};

/** Forty services of mixed shapes. Each follows the day with its own peak, hour and noise, and is sampled every 15 minutes. */
function drawServices(random) {
  return random.times(40, (i) => {
    const cpu = random.pick([100, 250, 500, 500, 1000, 2000]);
    const memory = Math.round((cpu / 1000) * random.pick([1, 2, 2, 4, 4, 8]) * GiB);
    const [least, most, peakAt] = [random.int(1, 3), random.int(4, 14), random.int(10, 18)];
    let replicas = least;
    const wanted = random.times(MINUTES / 15, (step) => {
      const day = Math.max(0, Math.cos(((step / 4 - peakAt) / 24) * 2 * Math.PI));
      const load = least + (most - least) * day * (0.85 + 0.3 * random.next());
      // An HPA rounds up, and ignores a load within a tenth of its target.
      if (Math.abs(load / replicas - 1) > 0.1) replicas = Math.ceil(load);
      return replicas;
    });
    return { name: `service-${i}`, cpu, memory, wanted };
  });
}

function scenarioOf(services) {
  const objects = new MemoryApi();
  for (const { name, cpu, memory, wanted } of services) {
    const [metadata, labels] = [{ name, namespace: 'default' }, { app: name }];
    const containers = [{ name: 'main', resources: { requests: { cpu: `${cpu}m`, memory: String(memory) } } }];
    const template = { metadata: { labels }, spec: { containers } };
    objects.put('Deployment', { metadata, spec: { replicas: wanted[0], selector: { matchLabels: labels }, template } });
    const scaleTargetRef = { kind: 'Deployment', name };
    objects.put('HorizontalPodAutoscaler', { metadata, spec: { scaleTargetRef, minReplicas: 1, maxReplicas: 100 } });
  }
  return {
    name: 'services',
    start: NOW - 12 * 60 * MINUTE,
    duration: MINUTES * MINUTE,
    pools: Object.keys(PRICES).map((type) => ({ name: type, type, max: 200, bootTime: MINUTE })),
    objects,
    loads: services.flatMap(({ name, wanted }) =>
      wanted.map((replicas, step) => ({ at: step * 15 * MINUTE, hpa: `default/${name}`, replicas })),
    ),
  };
}

/** What each type has for pods, after the DaemonSets. Simulated nodes have 128 MiB more than the estimate. */
const OFFERS = Object.entries(PRICES).map(([name, price]) => {
  const { cpu, memory } = estimateAllocatable(toInstanceType(describeType(name)), {
    vpcCni: 'secondary-ips',
    managed: false,
  });
  return { price, cpu: cpu - 125, memory: memory + GiB / 8 };
});

/** The cheapest mix of fractions of nodes. With two resources, the best mix has at most two types. */
function fractionalPrice(cpu, memory) {
  const mixes = OFFERS.flatMap((a) =>
    OFFERS.map((b) => {
      if (a === b) return a.price * Math.max(cpu / a.cpu, memory / a.memory);
      const determinant = a.cpu * b.memory - b.cpu * a.memory;
      const [x, y] = [(cpu * b.memory - memory * b.cpu) / determinant, (memory * a.cpu - cpu * a.memory) / determinant];
      return x >= 0 && y >= 0 ? x * a.price + y * b.price : Infinity;
    }),
  );
  return Math.min(...mixes);
}

/** An HPA keeps its replicas for five minutes after the load has fallen. */
function boundOf(services) {
  let cost = 0;
  for (let minute = 0; minute < MINUTES; minute++) {
    const replicas = ({ wanted }) =>
      Math.max(wanted[Math.floor(minute / 15)], wanted[Math.floor(Math.max(0, minute - 5) / 15)]);
    const total = (resource) => services.reduce((sum, it) => sum + replicas(it) * it[resource], 0);
    cost += fractionalPrice(total('cpu'), total('memory')) / 60;
  }
  return cost;
}

export async function services(draws = 10) {
  const pools = Object.entries(PRICES).map(([name, price]) => ({ name, price }));
  const totals = { bound: 0, outage: 0, with: { cost: 0, moved: 0 }, without: { cost: 0, moved: 0 } };
  // Seeds up to 10 are for tuning.
  for (let seed = 11; seed <= 10 + draws; seed++) {
    const drawn = drawServices(randomOf(seed));
    totals.bound += boundOf(drawn);
    for (const [total, cheaper] of [
      [totals.with, true],
      [totals.without, false],
    ]) {
      const run = await simulate(
        scenarioOf(drawn),
        configOf({ profile: 'optimize-utilization', replace: { cheaper }, pools }),
      );
      if (run.neverStarted > drawn.length) throw new Error(`Draw ${seed} left ${run.neverStarted} pods without a node`);
      total.cost += run.cost;
      totals.outage += run.outageSeconds;
      total.moved += run.podsMoved / draws;
    }
  }
  return [
    result('services: cost against the fractional bound, with cheaper', totals.with.cost / totals.bound, 'times', 1.1),
    result('  without it', totals.without.cost / totals.bound, 'times'),
    result(
      'services: pods moved in two days, with cheaper',
      totals.with.moved,
      'pods',
      Math.round(totals.without.moved),
    ),
    result('  without it', totals.without.moved, 'pods'),
    result('services: time with no ready pod, of two or more, in all runs', totals.outage, 's', 0),
  ];
}
