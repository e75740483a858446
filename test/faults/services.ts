import { podOf } from '../../infra/simulator/world/objects.ts';
import { NOW, replica } from '../support/builders.ts';
import { randomOf } from '../support/random.ts';
import { isReady, MINUTE } from './terms.ts';
import { STORM } from './workload.ts';

/** Services that take time to start, and the gate's third promise, stated without Lowtide's code. */

const ownerOf = ({ metadata }) => `${metadata.namespace}/${metadata.ownerReferences?.[0].name}`;
const isControlled = ({ metadata }) => metadata.ownerReferences?.[0].controller === true;
const readySince = ({ status }) =>
  Date.parse(status.conditions.find(({ type }) => type === 'Ready').lastTransitionTime);

/** A Spot warning, a ceiling or an emptying cluster. */
function isForced(pod, how, { cluster, account }, watcher) {
  const node = cluster.find('Node', { name: pod.spec.nodeName });
  const isIt = ({ InstanceId }) => node?.metadata.uid.includes(InstanceId);
  const group = account.records.AutoScalingGroups.find(({ Instances }) => Instances.some(isIt));
  if (!group) return false;
  const emptying = how === 'deleted' && watcher.config.allowEmptyCluster && pod.metadata.namespace === 'kube-system';
  return emptying || watcher.isDoomed(group.Instances.find(isIt)) || watcher.wasAboveCeiling(group);
}

export function watchServices(world, watcher) {
  const { cluster, clock } = world;
  cluster.events.on('ended', (pod, how) => {
    const { namespace, name, labels, ownerReferences } = pod.metadata;
    const isService = /^(ReplicaSet|StatefulSet)$/.test(ownerReferences?.[0].kind) && !(pod.spec.priority < -10);
    if ((how !== 'evicted' && how !== 'deleted') || !isService || !isReady(pod)) return;
    const hasBudget = cluster
      .all('PodDisruptionBudget')
      .some(({ metadata, spec }) => metadata.namespace === namespace && spec.selector.matchLabels.app === labels.app);
    // No read can show what happens between it and the call.
    if (hasBudget || isForced(pod, how, world, watcher) || watcher.pausedBrieflyUntil === clock.now()) return;

    const replicas = cluster
      .all('Pod')
      .filter((it) => ownerOf(it) === ownerOf(pod) && isControlled(it) && !it.metadata.deletionTimestamp);
    const ref = { namespace, name: labels.app };
    const { spec } = cluster.find('Deployment', ref) ?? cluster.find('StatefulSet', ref) ?? { spec: {} };
    const wanted = spec.replicas ?? replicas.length;
    const left = replicas.filter(
      (it) =>
        it.metadata.name !== name && isReady(it) && readySince(it) + (spec.minReadySeconds ?? 0) * 1000 <= clock.now(),
    );
    if (wanted > 1 && left.length < wanted / 2)
      watcher.violate('service down', `${name} was ${how}, which leaves ${left.length} of ${wanted} available`);
  });
}

/** Deployments without a budget, whose pods start slowly and now and then never. It draws apart. */
export function addSlowServices(seed, { cluster, clock }) {
  const random = randomOf(seed + 68_000_000);
  if (!random.chance(0.4)) return;
  const slowest = random.pick([10_000, 45_000, 150_000]);
  const failing = random.pick([0, 0, 0.15]);
  cluster.readyAfter = () =>
    clock.now() < NOW + STORM && random.chance(failing) ? 40 * MINUTE : random.int(2000, slowest);
  for (const app of random.times(random.int(1, 3), (i) => `slow${i}`)) {
    const spec = { replicas: random.int(2, 5), minReadySeconds: random.pick([0, 0, 30, 120]) };
    const labels = { app, 'pod-template-hash': '7c9b' };
    const options = replica(`${app}-7c9b`, { labels, requests: { cpu: random.pick(['100m', '300m']) } });
    clock.at(NOW + random.int(0, STORM / 2), () => {
      const metadata = { name: app, namespace: 'default' };
      cluster.put('Deployment', { metadata, spec: { ...spec, selector: { matchLabels: { app } } } });
      for (let i = 0; i < spec.replicas; i++) cluster.submit(podOf(`${app}-r${i}`, options));
    });
  }
}
