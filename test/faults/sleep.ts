import { Services } from '../../infra/simulator/scenarios/services.ts';
import { podOf } from '../../infra/simulator/world/objects.ts';
import { configOf, NOW } from '../support/builders.ts';
import { randomOf } from '../support/random.ts';
import { MINUTE } from './terms.ts';
import { STORM } from './workload.ts';

/** Puts a namespace to sleep in some seeds, while its owners deploy and the config changes. The checkers use no code of Lowtide's. */

const REVISION = 'deployment.kubernetes.io/revision';
const PAUSE = 'autoscaling.keda.sh/paused-replicas';
const at = (minute) => new Date(NOW + minute * MINUTE).toISOString().slice(0, 16).replace('T', ' ');

function addWorkloads({ cluster }, random) {
  return random.times(random.int(2, 4), (i) => {
    const kind = random.pick(['Deployment', 'Deployment', 'StatefulSet', 'CronJob', 'ScaledObject']);
    const name = `preview${i}`;
    const exempt = random.chance(0.15);
    const annotations = {
      [REVISION]: '0',
      ...(exempt && { 'downscaler/exclude': 'true' }),
      ...(random.chance(0.2) && { 'argocd.argoproj.io/tracking-id': name }),
    };
    const [labels, { spec }] = [{ app: name }, podOf(name, { requests: { cpu: '200m' } })];
    const value = random.int(0, 2);
    const specs = {
      CronJob: { suspend: value === 0 },
      ScaledObject: { scaleTargetRef: { kind: 'Rollout', name } },
    };
    const usual = { replicas: value, selector: { matchLabels: labels }, template: { metadata: { labels }, spec } };
    if (kind === 'ScaledObject' && value === 0) annotations[PAUSE] = '0';
    cluster.put(kind, { metadata: { name, namespace: 'preview', annotations }, spec: specs[kind] ?? usual });
    const ref = { name, namespace: 'preview' };
    const read = () => {
      const { metadata, spec } = cluster.find(kind, ref);
      return spec.replicas ?? Number(!spec.suspend && !metadata.annotations[PAUSE]);
    };
    return { kind, ref, exempt, read, owners: read() };
  });
}

/** An owner sets another count, or rolls out a new revision with none. */
function deployTo(workload, { cluster }, random, watcher) {
  const { kind, ref } = workload;
  const replicas = random.int(1, 3);
  const scales = kind === 'CronJob' || kind === 'ScaledObject' || random.chance(0.6);
  const patches = {
    CronJob: { spec: { suspend: false } },
    ScaledObject: { metadata: { annotations: { [PAUSE]: null } } },
  };
  const patch = scales
    ? (patches[kind] ?? { spec: { replicas } })
    : { metadata: { annotations: { [REVISION]: String(cluster.version) } } };
  if (scales) workload.owners = patches[kind] ? 1 : replicas;
  watcher.tell(`the owner of ${ref.name} writes ${JSON.stringify(patch)}`);
  return cluster.patch(kind, ref, patch);
}

export function addSleep(seed, world, config, watcher, reconfigure) {
  const random = randomOf(seed + 67_000_000);
  if (!random.chance(0.3)) return;
  const { clock, cluster, store } = world;
  const workloads = addWorkloads(world, random);
  const services = new Services(world);
  services.createPods(({ metadata }) => metadata.namespace === 'preview');
  const night = () => {
    const from = random.int(0, 15);
    const schedule = { name: 'night', from: at(from), to: at(from + random.int(2, 40)), lead: `${random.int(0, 6)}m` };
    return configOf({ schedules: [{ ...schedule, sleep: { namespaces: random.pick(['preview', 'pre*', 'other']) } }] })
      .schedules;
  };
  config.schedules = night();
  const sometimes = (most, act) => random.times(random.int(0, most), () => clock.at(NOW + random.int(0, STORM), act));
  sometimes(4, () => deployTo(random.pick(workloads), world, random, watcher));
  sometimes(2, () => reconfigure({ schedules: random.chance(0.5) ? [] : night() }));
  sometimes(1, () => {
    const times = { createdAt: clock.now(), until: clock.now() + random.int(1, 20) * MINUTE };
    return store.post({ kind: 'sleep', id: 'preview', asleep: random.chance(0.5), ...times });
  });

  cluster.events.on('patched', () => {
    for (const { ref, exempt, read, owners } of workloads) {
      if (read() !== owners && (exempt || read() !== 0))
        watcher.violate('value lost', `${ref.name} is at ${read()}, and its owner wants ${owners}`);
    }
  });
  const isMarked = ({ kind, ref }) => 'lowtide/asleep' in cluster.find(kind, ref).metadata.annotations;
  const stillAsleep = () => workloads.filter((it) => it.read() !== it.owners || isMarked(it));
  // Every window and request has ended by minute 55, and the faults long before.
  const morning = NOW + 57 * MINUTE;
  clock.at(morning, () => {
    for (const { ref } of stillAsleep()) watcher.violate('overslept', ref.name);
  });
  watcher.atRest.push(() => (clock.now() > morning ? [] : ['the night is not over']));
  watcher.mayWake = () => workloads.some((it) => it.owners > it.read());
}
