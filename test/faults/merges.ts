import { podOf } from '../../infra/simulator/world/objects.ts';
import { configOf, NOW, replica } from '../support/builders.ts';
import { randomOf } from '../support/random.ts';
import { STORM } from './workload.ts';

/** A service that grows a pod at a time on a small and a large pool of its own, under `cheaper`. It draws apart. */
export function addGrowingService(seed, world, config, situations) {
  const random = randomOf(seed + 67_800_000);
  if (!random.chance(0.08)) return;
  const { cluster, clock } = world;
  const own = {
    labels: { team: 'shop' },
    taints: [{ key: 'shop', effect: 'NoSchedule' }],
    zones: ['us-east-1a'],
    min: 0,
    max: 12,
  };
  const standing = random.int(3, 5);
  situations.addPool(world, { ...own, name: 'small', type: 'm5.large', desired: standing });
  situations.addPool(world, { ...own, name: 'large', type: 'm5.2xlarge', desired: 0 });
  const limits = { min: 0, max: 10, priority: 0, idleAfter: '30s', replace: { cheaper: true } };
  const pools = [
    { ...limits, name: 'small', price: 0.096 },
    { ...limits, name: 'large', price: 0.384 },
  ];
  config.pools.push(...configOf({ pools }).pools);

  const options = replica('shop', {
    requests: { cpu: '1050m' },
    nodeSelector: own.labels,
    tolerations: [{ key: 'shop', operator: 'Exists' }],
  });
  const arrivals = [...random.times(standing, () => 0), ...random.times(random.int(2, 5), () => random.int(0, STORM))];
  for (const [i, at] of arrivals.entries()) clock.at(NOW + at, () => cluster.submit(podOf(`shop-r${i}`, options)));
  if (random.chance(0.5))
    cluster.put('PodDisruptionBudget', {
      metadata: { name: 'shop', namespace: 'default' },
      spec: { minAvailable: standing - 1, selector: { matchLabels: { app: 'shop' } } },
    });
}
