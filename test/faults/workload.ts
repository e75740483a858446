import { podOf, standardDaemonSets } from '../../infra/simulator/world/objects.ts';
import { SimulatedWorld } from '../../infra/simulator/world/world.ts';
import { avoids, configOf, NOW, replica } from '../support/builders.ts';
import { randomOf } from '../support/random.ts';
import { MINUTE } from './terms.ts';

export const STORM = 25 * MINUTE;

/** The checkers know by this label, and not by Lowtide's rules, which pods must never be lost. */
export const PRECIOUS = { precious: 'true' };

/** Weights in proportion to size, with and without a common factor, and out of all proportion. */
const WEIGHTS = [
  { 'm5.xlarge': 1, 'm5.2xlarge': 2 },
  { 'm5.2xlarge': 8, 'm5.xlarge': 4 },
  { 'm5.xlarge': 2, 'c5.2xlarge': 3 },
  { 'c5.xlarge': 1, 'r5.xlarge': 2 },
  { 'm5.xlarge': 1, 'c5.2xlarge': 2, 'm5.4xlarge': 4 },
];

/**
 * What only some seeds have. It is drawn from a generator of its own, so a seed with none of it keeps its story. The
 * offset is one with which that holds for the pinned seeds 705, 1147 and 8484.
 */
export function variationsOf(seed) {
  const random = randomOf(seed + 54_000_000);
  return { weights: random.chance(0.3), volumes: random.chance(0.3), expendable: random.chance(0.3), random };
}

/** Restates a pool and its limits in units, which need not be a multiple of any weight. */
function weigh(pool, limit, random) {
  pool.weights = random.pick(WEIGHTS);
  const heaviest = Math.max(...Object.values(pool.weights));
  const units = (nodes) => (nodes ? random.int((nodes - 1) * heaviest + 1, nodes * heaviest) : 0);
  pool.min = units(pool.min);
  pool.desired = Math.max(pool.min, units(pool.desired));
  limit.min = Math.max(pool.min, units(limit.min));
  // Four of the heaviest type are always allowed, which is room for every service.
  limit.max = random.int(4 * heaviest, 6 * heaviest);
  pool.max = random.pick([limit.max, 12 * heaviest]);
}

/** A StatefulSet whose replicas are each tied by an EBS volume to a zone that a single-zone pool serves. */
function addDatabase({ cluster, clock }, random, pools) {
  const served = pools.flatMap(({ zones }) => (zones.length === 1 ? zones : []));
  if (!served.length) return;
  const replicas = random.int(2, 3);
  const metadata = { name: 'db', namespace: 'default' };
  const selector = { matchLabels: { app: 'db' } };
  cluster.put('StatefulSet', { metadata, spec: { replicas, selector } });
  if (random.chance(0.5))
    cluster.put('PodDisruptionBudget', { metadata, spec: { minAvailable: replicas - 1, selector } });
  const options = {
    owner: { kind: 'StatefulSet', name: 'db' },
    labels: { app: 'db' },
    requests: { cpu: random.pick(['250m', '1']) },
    ...(random.chance(0.3) && { affinity: avoids('db') }),
  };
  for (let i = 0; i < replicas; i++) {
    const name = `data-db-r${i}`;
    const inZone = { key: 'topology.ebs.csi.aws.com/zone', operator: 'In', values: [random.pick(served)] };
    cluster.put('PersistentVolume', {
      metadata: { name },
      spec: {
        csi: { driver: 'ebs.csi.aws.com' },
        nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [inZone] }] } },
      },
    });
    cluster.put('PersistentVolumeClaim', {
      metadata: { name, namespace: 'default' },
      spec: { volumeName: name, accessModes: ['ReadWriteOnce'] },
    });
    const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: name } }];
    clock.at(NOW + random.int(0, STORM), () => cluster.submit(podOf(`db-r${i}`, { ...options, volumes })));
  }
}

/** Replicas that only use spare room. There may be more of them than ever fit. */
function addExpendable({ cluster, clock }, random, pools) {
  for (const app of random.times(random.int(1, 2), (i) => `spare${i}`)) {
    const options = replica(app, {
      priority: random.pick([-11, -1000]),
      requests: { cpu: random.pick(['500m', '1', '3']) },
      ...(random.chance(0.3) && { nodeSelector: { pool: random.pick(pools).name } }),
      ...(random.chance(0.15) && { tolerations: [{ operator: 'Exists' }] }),
    });
    const at = NOW + random.pick([0, random.int(0, STORM)]);
    for (let i = random.int(1, 6); i > 0; i--) clock.at(at, () => cluster.submit(podOf(`${app}-r${i}`, options)));
  }
}

function addServices(world, random, pools) {
  const { cluster } = world;
  const submit = (name, options) => cluster.submit(podOf(name, options));
  for (let i = 0; i < 2; i++) {
    submit(
      `dns-${i}`,
      replica('dns', { namespace: 'kube-system', requests: { cpu: '100m' }, volumes: [{ name: 'tmp', emptyDir: {} }] }),
    );
  }
  const budget = (app, namespace, minAvailable) =>
    cluster.put('PodDisruptionBudget', {
      metadata: { name: app, namespace },
      spec: { minAvailable, selector: { matchLabels: { app } } },
    });
  budget('dns', 'kube-system', 1);

  for (const app of random.times(random.int(0, 2), (i) => `web${i}`)) {
    const replicas = random.int(1, 3);
    const options = replica(app, {
      requests: { cpu: random.pick(['250m', '500m']) },
      ...(random.chance(0.3) && { affinity: avoids(app) }),
      ...(random.chance(0.2) && { tolerations: [{ operator: 'Exists' }] }),
    });
    // They come during the storm, and so are spread over its nodes.
    for (let i = 0; i < replicas; i++)
      world.clock.at(NOW + random.int(0, STORM), () => submit(`${app}-r${i}`, options));
    if (random.chance(0.7)) budget(app, 'default', random.int(1, replicas));
  }
  if (random.chance(0.3)) {
    const annotations = { 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'false' };
    const nodeSelector = { pool: random.pick(pools).name };
    submit('pinned-0', replica('pinned', { labels: PRECIOUS, annotations, nodeSelector, requests: { cpu: '200m' } }));
  }
}

function addJobs(world, random, pools) {
  let submitted = 0;
  for (let burst = random.int(2, 6); burst > 0; burst--) {
    const at = NOW + random.int(0, STORM);
    const options = {
      labels: PRECIOUS,
      requests: { cpu: random.pick(['500m', '1', '1500m', '3']), memory: '1Gi' },
      ...(random.chance(0.5) && { nodeSelector: { pool: random.pick(pools).name } }),
      ...(random.chance(0.5) && { owner: { kind: 'Job', name: `job${burst}` } }),
    };
    for (let i = random.int(1, 7); i > 0; i--) {
      const duration = random.int(20_000, 9 * MINUTE);
      world.clock.at(at + random.int(0, 30_000), () =>
        world.cluster.submit(podOf(`build-${++submitted}`, options), duration),
      );
    }
  }
}

/** A cluster, its config and its work, all drawn from the generators. */
export function drawWorld(random, variations, situations) {
  const world = new SimulatedWorld('demo', NOW);
  for (const daemonSet of standardDaemonSets()) world.cluster.put('DaemonSet', daemonSet);
  const pools = random.times(random.int(1, 3), (i) => ({
    name: `pool${i}`,
    type: random.pick(['m5.xlarge', 'm5.2xlarge', 'c5.2xlarge']),
    zones: random.pick([['us-east-1a'], ['us-east-1b'], ['us-east-1a', 'us-east-1b']]),
    min: Number(random.chance(0.2)),
    max: 12,
    desired: random.int(1, 3),
  }));
  const allowEmptyCluster = random.chance(0.3);
  const bystanders = allowEmptyCluster ? 0 : random.int(0, 1);
  const limits = pools.map(({ name, min }) => ({
    name,
    min: min + Number(random.chance(0.15)),
    max: random.int(4, 8),
  }));
  for (const [i, pool] of variations.weights ? pools.entries() : [])
    if (i === 0 || variations.random.chance(0.5)) weigh(pool, limits[i], variations.random);
  for (const pool of pools) situations.addPool(world, pool);
  world.addGroup({ name: 'bystander', desired: bystanders, discovered: false });
  const config = configOf({
    allowEmptyCluster,
    profile: random.pick(['balanced', 'optimize-utilization']),
    idleAfter: random.pick(['30s', '2m', '4m']),
    joinTimeout: '5m',
    ...situations.config,
    pools: limits.map((limit) => ({
      ...limit,
      priority: random.int(0, 1),
      ...(random.chance(0.15) && { headroom: { pods: random.int(1, 3), cpu: 1 } }),
    })),
  });
  addServices(world, random, pools);
  addJobs(world, random, pools);
  if (variations.volumes) addDatabase(world, variations.random, pools);
  if (variations.expendable) addExpendable(world, variations.random, pools);
  return { world, config };
}
