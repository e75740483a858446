import { sumBy } from 'es-toolkit';
import { expect, test } from 'vitest';
import { cachedCloud } from '../../../infra/simulator/scenarios/cached-cloud.ts';
import { CachedCluster } from '../../../infra/simulator/scenarios/cached-cluster.ts';
import { podOf } from '../../../infra/simulator/world/objects.ts';
import { World } from '../../../infra/simulator/world/world.ts';
import { NOW } from '../../support/builders.ts';
import { randomOf } from '../../support/random.ts';

const NODES = ['a', 'b', 'c'];
const SIZES = ['100m', '2'].map((cpu) => [{ name: 'main', resources: { requests: { cpu } } }]);

/** Names recur, and pods that differ in other ways share their containers. */
function change(cluster, random) {
  const ref = { namespace: random.pick(['ci', 'ci-2']), name: `pod-${random.int(1, 200)}` };
  if (random.chance(0.3)) return cluster.remove('Pod', ref);
  if (cluster.find('Pod', ref) && random.chance(0.7)) {
    const resized = [{ name: 'main', resources: { requests: { cpu: '3' } } }];
    const patches = [
      { spec: { nodeName: random.pick(NODES) } },
      { status: { phase: 'Succeeded' } },
      { status: { containerStatuses: resized } },
    ];
    return cluster.update('Pod', ref, random.pick(patches));
  }
  const more = random.pick([{}, { priority: 5 }, { tolerations: [{ operator: 'Exists' }] }]);
  cluster.put('Pod', podOf(ref.name, { namespace: ref.namespace, containers: random.pick(SIZES), ...more }));
}

test.each([1, 2, 3])('the cached cluster reads the pods that the adapter does, with seed %i', async (seed) => {
  const random = randomOf(seed);
  const world = new World('demo', NOW);
  const cached = new CachedCluster(world);
  for (const changes of [300, 1, 5, 40, 600, 2, 40]) {
    random.times(changes, () => change(world.cluster, random));
    expect(await cached.pods()).toEqual(await world.ports.cluster.pods());
    for (const node of ['', ...NODES]) {
      const { items } = await world.ports.cluster.pods({ node });
      expect((await cached.pods({ node })).items).toEqual(items);
      const running = items.filter(({ phase }) => phase !== 'Succeeded');
      expect(world.cluster.pods.on(node).requested.cpu).toBe(sumBy(running, ({ spec }) => spec.requests.cpu));
    }
  }
});

test('the cached cloud and cluster follow a group as it grows and shrinks', async () => {
  const world = new World('demo', NOW);
  world.addGroup({ name: 'ci' });
  const [cloud, cluster] = [cachedCloud(world), new CachedCluster(world)];
  const query = { names: ['ci'], discovery: false };
  const counts = [];
  for (const desired of [3, 1]) {
    await cloud.setDesiredCapacity('ci', desired);
    for (let step = 0; step < 20; step++) {
      expect(await cloud.groups(query)).toEqual(await world.ports.cloud.groups(query));
      expect(await cluster.list('nodes')).toEqual(await world.ports.cluster.list('nodes'));
      await world.runFor(5000);
    }
    counts.push((await cluster.list('nodes')).items.length);
  }
  expect(counts).toEqual([3, 1]);
});
