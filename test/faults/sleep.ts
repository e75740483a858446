import { Services } from '../../infra/simulator/scenarios/services.ts';
import { podOf } from '../../infra/simulator/world/objects.ts';
import { configOf, NOW } from '../support/builders.ts';
import { randomOf } from '../support/random.ts';
import { MINUTE } from './terms.ts';
import { PRECIOUS, STORM } from './workload.ts';

/** Puts a namespace to sleep in some seeds, while its owners deploy and the config changes. The checkers use no code of Lowtide's. */

const REVISION = 'deployment.kubernetes.io/revision';
const PAUSE = 'autoscaling.keda.sh/paused-replicas';
const at = (minute) => new Date(NOW + minute * MINUTE).toISOString().slice(0, 16).replace('T', ' ');

function addWorkloads({ cluster }, random) {
  return random.times(random.int(2, 4), (i) => {
    const kind = random.pick(['Deployment', 'Deployment', 'StatefulSet', 'Rollout', 'CronJob', 'ScaledObject']);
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
      ScaledObject: { scaleTargetRef: { name }, minReplicaCount: 1 },
    };
    const usual = { replicas: value, selector: { matchLabels: labels }, template: { metadata: { labels }, spec } };
    if (kind === 'ScaledObject' && value === 0) annotations[PAUSE] = '0';
    cluster.put(kind, { metadata: { name, namespace: 'preview', annotations }, spec: specs[kind] ?? usual });
    const ref = { name, namespace: 'preview' };
    // KEDA's triggers all fail here, so only a pause at one brings the target back from zero.
    if (kind === 'ScaledObject')
      cluster.put('Deployment', { metadata: ref, spec: { ...usual, replicas: Math.min(1, value) } });
    const read = () => {
      const { metadata, spec } = cluster.find(kind, ref);
      return spec.replicas ?? Number(!spec.suspend && metadata.annotations[PAUSE] !== '0');
    };
    const isBack = () => kind !== 'ScaledObject' || cluster.find('Deployment', ref).spec.replicas === read();
    return { kind, ref, exempt, read, isBack, owners: read() };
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
  if (scales && kind === 'ScaledObject') cluster.update('Deployment', ref, { spec: { replicas: 1 } });
  return cluster.patch(kind, ref, patch);
}

const isMarked = ({ kind, ref }, cluster) => 'lowtide/asleep' in cluster.find(kind, ref).metadata.annotations;

/** Someone starts one pod of a sleeping workload, and stops it a little later. If the night ends first, that is its count. */
async function lookAt(workload, { cluster, clock }, random, watcher) {
  const { kind, ref, owners } = workload;
  const { spec, metadata } = cluster.find(kind, ref);
  const sleepsOn = /"since":(\d+)/.exec(metadata.annotations['lowtide/asleep'] ?? '')?.[1];
  if (spec.replicas !== 0 || !sleepsOn || 'argocd.argoproj.io/tracking-id' in metadata.annotations) return;
  watcher.tell(`someone has a look at ${ref.name}`);
  workload.owners = 1;
  await cluster.patch(kind, ref, { spec: { replicas: 1 } });
  await clock.sleep(random.int(10_000, 4 * MINUTE));
  if (!isMarked(workload, cluster) || workload.owners !== 1 || workload.read() !== 1) return;
  workload.owners = owners;
  await cluster.patch(kind, ref, { spec: { replicas: 0 } });
}

/** A Job of the namespace, whose services must not be stopped once a pass has had time to see it. */
function addJob({ cluster, clock }, random, watcher) {
  const options = { namespace: 'preview', owner: { kind: 'Job', name: 'migrate' }, labels: PRECIOUS };
  const at = NOW + random.int(0, 10) * MINUTE;
  clock.at(at, () => cluster.submit(podOf('migrate-1', options), random.int(1, 15) * MINUTE));
  watcher.mayStop = (kind) =>
    kind === 'CronJob' ||
    clock.now() - at < 3 * MINUTE ||
    !cluster.find('Pod', { namespace: 'preview', name: 'migrate-1' });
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
  sometimes(2, () => lookAt(random.pick(workloads), world, random, watcher));
  if (random.chance(0.3)) addJob(world, random, watcher);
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
  const stillAsleep = () => workloads.filter((it) => it.read() !== it.owners || !it.isBack());
  // Every window and request has ended by minute 55, and the faults long before.
  const morning = NOW + 57 * MINUTE;
  clock.at(morning, () => {
    for (const { ref } of stillAsleep()) watcher.violate('overslept', ref.name);
  });
  watcher.atRest.push(() => (clock.now() > morning ? [] : ['the night is not over']));
  watcher.atRest.push(() => workloads.flatMap((it) => (isMarked(it, cluster) ? `${it.ref.name} is still marked` : [])));
  watcher.mayWake = () => workloads.some((it) => it.owners > it.read());
}
