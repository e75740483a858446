import { podOf } from '../../infra/simulator/world/objects.ts';
import { joins, NOW, replica, spreads, ZONE } from '../support/builders.ts';
import { randomOf } from '../support/random.ts';
import { isReady, MINUTE } from './terms.ts';

/** Workloads with rules of their own, and checkers for what is promised to them. The checkers use no code of Lowtide's. */

export const softlySpreads = (app, topologyKey = ZONE) => ({
  topologySpreadConstraints: spreads(app, topologyKey, { whenUnsatisfiable: 'ScheduleAnyway' }),
});

export const awayFromZoneOf = (app, topologyKey = ZONE) => ({
  affinity: {
    podAntiAffinity: {
      preferredDuringSchedulingIgnoredDuringExecution: [
        { weight: 100, podAffinityTerm: { topologyKey, labelSelector: { matchLabels: { app } } } },
      ],
    },
  },
});

/** Deletes the pod after that long, whether or not it has run, as a deadline does. */
function submitFor({ cluster, clock }, lifetime, name, options) {
  const { metadata } = cluster.submit(podOf(name, options));
  clock.at(clock.now() + lifetime, () => {
    const pod = cluster.find('Pod', metadata);
    if (pod) cluster.end(pod, 'finished', 0);
  });
}

/** Consolidation must not evict the pod that holds a service's second zone, with no node left outside the first. */
function watchZones({ cluster, store }, watcher, app) {
  cluster.events.on('ended', (evicted, how) => {
    if (how !== 'evicted' || evicted.metadata.labels?.app !== app) return;
    const nodeOf = ({ spec }) => cluster.find('Node', { name: spec.nodeName ?? '' });
    const zoneOf = (node) => node?.metadata.labels[ZONE];
    const others = cluster
      .all('Pod')
      .filter(
        ({ metadata }) =>
          metadata.labels?.app === app && metadata.uid !== evicted.metadata.uid && !metadata.deletionTimestamp,
      );
    const zones = new Set(others.map((pod) => zoneOf(nodeOf(pod))));
    if (zones.size !== 1 || zones.has(undefined) || zones.has(zoneOf(nodeOf(evicted)))) return;

    const cause = [...store.decisions.values()].findLast(
      ({ type, subject }) => type === 'drain' && subject.includes(evicted.spec.nodeName),
    )?.reason.code;
    const refuge = cluster
      .all('Node')
      .some((node) => isReady(node) && !zones.has(zoneOf(node)) && node !== nodeOf(evicted));
    if (cause === 'Consolidating' && !refuge)
      watcher.violate('one zone', `${evicted.metadata.name} was evicted with no node left outside ${[...zones]}`);
  });
}

function addSpreadService({ world, random, watcher, storm }) {
  const rule = random.pick([softlySpreads, awayFromZoneOf]);
  const key = random.pick([ZONE, ZONE, 'failure-domain.beta.kubernetes.io/zone']);
  const options = replica('zonal', { requests: { cpu: random.pick(['250m', '500m']) }, ...rule('zonal', key) });
  for (let i = random.int(2, 4); i > 0; i--)
    world.clock.at(NOW + random.int(0, storm), () => world.cluster.submit(podOf(`zonal-r${i}`, options)));
  watchZones(world, watcher, 'zonal');
}

/**
 * A controller that recreates a pod which the scheduler refuses for a reason that Lowtide cannot see. It goes on after
 * the storm, and in the calm two launches and one probe an hour are all that it may cause.
 */
function addRecreatedPods({ world, random, watcher, storm }) {
  const { cluster, clock, store } = world;
  const { scheduler } = cluster;
  const schedule = scheduler.schedule.bind(scheduler);
  scheduler.schedule = (...given) =>
    new Map([...schedule(...given)].map(([pod, place]) => [pod, pod.metadata.labels?.refused ? undefined : place]));

  const [lifetime, gap] = [random.int(3, 6) * MINUTE, random.pick([1000, MINUTE, 4 * MINUTE])];
  const [calm, end] = [NOW + storm + 10 * MINUTE, NOW + storm + 50 * MINUTE];
  const endOf = new Map();
  for (let at = NOW + random.int(0, storm), run = 0; at < end; at += lifetime + gap, run++) {
    const name = `refused-${run}`;
    const options = { labels: { refused: name }, owner: { kind: 'Job', name }, requests: { cpu: '2700m' } };
    endOf.set(name, at + lifetime);
    clock.at(at, () => submitFor(world, lifetime, name, options));
  }
  // A launch whose pod is gone before the node has booted and been tried proves nothing.
  const wasTried = ({ at, reason }) => endOf.get(/\/(refused-\d+)/.exec(reason.message)?.[1]) - at >= 3 * MINUTE;
  let earlier;
  const launches = () => [...store.decisions.values()].filter((it) => it.type === 'resize' && wasTried(it)).length;
  clock.at(calm, () => {
    earlier = launches();
  });
  clock.at(end, () => {
    if (launches() - earlier > 3)
      watcher.violate('runaway', `${launches() - earlier} launches for pods that never bind`);
  });
}

/** Jobs that want each other, or a leader. The scheduler may strand some beside a full node, so they have a deadline. */
function addParties({ world, random, storm }) {
  for (const app of random.times(random.int(1, 2), (i) => `party${i}`)) {
    const requests = { cpu: random.pick(['400m', '900m']) };
    const ledBy = random.pick([app, `${app}-leader`]);
    const lifetime = random.int(4, 12) * MINUTE;
    const job = (label, more) => ({ labels: { app: label, precious: 'true' }, requests, ...more });
    world.clock.at(NOW + random.int(0, storm), () => {
      if (ledBy !== app) submitFor(world, lifetime, ledBy, job(ledBy));
      for (const i of [1, 2]) submitFor(world, lifetime, `${app}-${i}`, job(app, { affinity: joins(ledBy) }));
    });
  }
}

/** They have no deadline, so one that is left pending keeps the seed from settling. */
function addPoliteJobs({ world, random, storm }) {
  const options = {
    labels: { precious: 'true' },
    preemptionPolicy: 'Never',
    requests: { cpu: random.pick(['1', '3']) },
  };
  for (let i = random.int(1, 4); i > 0; i--) {
    const duration = random.int(20_000, 6 * MINUTE);
    world.clock.at(NOW + random.int(0, storm), () =>
      world.cluster.submit(podOf(`build-polite-${i}`, options), duration),
    );
  }
}

const AGENT = { 'cluster-autoscaler.kubernetes.io/daemonset-pod': 'true' };

function addCustomAgents({ world: { cluster } }) {
  const options = { owner: { kind: 'NodeAgentSet', name: 'probe' }, annotations: AGENT, requests: { cpu: '50m' } };
  const start = ({ metadata: { name } }) => cluster.submit(podOf(`probe-${name}`, { ...options, nodeName: name }));
  for (const node of cluster.all('Node')) start(node);
  cluster.events.on('node', start);
}

/** Adds some of these workloads to a seed's world. They have a generator of their own, so the rest is drawn as before. */
export function addRules(seed, world, watcher, storm) {
  const random = randomOf(seed + 77_000_000);
  for (const add of [addSpreadService, addRecreatedPods, addParties, addPoliteJobs, addCustomAgents])
    if (random.chance(0.15)) add({ world, random, watcher, storm });
}
