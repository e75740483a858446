import { AwsError } from '../../infra/adapters/aws/api.ts';
import { podOf } from '../../infra/simulator/world/objects.ts';
import { NOW, replica } from '../support/builders.ts';
import { publishImage, publishVersion } from '../support/launch-templates.ts';
import { listPrices } from '../support/price-list.ts';
import { randomOf } from '../support/random.ts';
import { isReady, MINUTE, managedIn } from './terms.ts';
import { STORM } from './workload.ts';

/** Switches the causes of replacement on in some seeds, with checkers that use no code of Lowtide's. */

/** A Deployment of one replica, which no eviction that Lowtide chooses may leave without a ready pod. */
function addOnlyReplica({ cluster, clock, store }, random, watcher) {
  const [metadata, selector] = [{ name: 'solo', namespace: 'default' }, { matchLabels: { app: 'solo' } }];
  const minReadySeconds = random.pick([0, 45]);
  cluster.put('Deployment', { metadata, spec: { replicas: 1, selector, minReadySeconds } });
  if (random.chance(0.5)) cluster.put('PodDisruptionBudget', { metadata, spec: { minAvailable: 1, selector } });
  const options = replica('solo-5d4f', {
    labels: { app: 'solo', 'pod-template-hash': '5d4f' },
    requests: { cpu: '300m' },
  });
  clock.at(NOW + random.int(0, STORM / 2), () => cluster.submit(podOf('solo-0', options)));
  const pods = () =>
    cluster.all('Pod').filter((it) => it.metadata.labels?.app === 'solo' && !it.metadata.deletionTimestamp);
  let replicas = 1;
  // Its owner may scale it to zero in the middle of a hand-over.
  const scaleToZero = () => {
    replicas = 0;
    cluster.update('Deployment', metadata, { spec: { replicas } });
    for (const pod of pods().filter((it) => it.metadata.ownerReferences[0].controller)) cluster.end(pod, 'scaled-down');
  };
  if (random.chance(0.3))
    cluster.events.on(
      'patched',
      (_, { name }) => name.startsWith('solo-') && clock.at(clock.now() + 1000, scaleToZero),
    );
  let lostAt = -Infinity;
  cluster.events.on('ended', (pod, how) => {
    if (pod.metadata.labels?.app !== 'solo') return;
    if (how !== 'evicted') lostAt = clock.now();
    const drain = [...store.decisions.values()].findLast(
      (it) => it.type === 'drain' && it.subject === pod.spec.nodeName,
    );
    const chosen = how === 'evicted' && !/^(SpotInterruption|AboveCeiling)$/.test(drain?.reason.code);
    // A pass may have read just before the successor was lost, or this pod became ready.
    const settled =
      clock.now() - Math.max(lostAt, Date.parse(pod.status.conditions?.[0]?.lastTransitionTime)) > 3 * MINUTE;
    const isAvailable = (it) =>
      isReady(it) && Date.parse(it.status.conditions[0].lastTransitionTime) + minReadySeconds * 1000 <= clock.now();
    const others = pods().filter((it) => it.metadata.uid !== pod.metadata.uid && isAvailable(it));
    if (replicas && chosen && settled && isReady(pod) && !others.length)
      watcher.violate('gap in service', `${pod.metadata.name} was evicted with no successor ready`);
  });
  watcher.atRest.push(() =>
    pods().length > replicas || pods().some((it) => !it.metadata.ownerReferences[0].controller)
      ? ['solo is not as its owner had it']
      : [],
  );
}

/** Until one request's nodes have had time to come or fail, no second is made for the same old node. */
function watchLaunches({ account, store, clock }, watcher) {
  const asked = new Map();
  account.on('launch', ({ AutoScalingGroupName: pool }) => {
    const request = [...store.decisions.values()].findLast((it) => it.type === 'resize' && it.pool === pool);
    const [, old] = /^\d+ nodes? to replace (\S+?)[.,] /.exec(request?.reason.message ?? '') ?? [];
    if (!old || clock.now() - request.at > 5000) return;
    const before = asked.get(`${old} ${pool}`);
    if (before !== undefined && before !== request.at && request.at - before < MINUTE)
      watcher.violate('second launch', `for ${old}`);
    asked.set(`${old} ${pool}`, request.at);
  });
}

/** A price list that lacks some types and may fail, in place of most of the config's prices. It has draws of its own. */
function addPriceList(seed, { account, clock }, config, watcher) {
  const random = randomOf(seed + 65_000_000);
  if (!random.chance(0.5)) return;
  for (const { InstanceType, VCpuInfo } of account.records.InstanceTypes)
    if (random.chance(0.85))
      listPrices(account.records, { [InstanceType]: VCpuInfo.DefaultVCpus * random.pick([0.02, 0.045, 0.05, 0.1]) });
  for (const pool of config.pools) if (random.chance(0.8)) pool.price = undefined;
  const [answer, failureRate] = [account.handlers.GetProducts, random.pick([0, 0, 0.5, 1])];
  const asked = [];
  account.handlers.GetProducts = (input) => {
    asked.push(clock.now());
    // A pass that dies forgets that it asked, so a few calls in a row are no fault.
    if (asked.filter((at) => clock.now() - at < 20 * MINUTE).length > 8)
      watcher.violate('prices not cached', 'the Price List API is asked pass after pass');
    if (random.chance(failureRate)) throw new AwsError('GetProducts', 'AccessDeniedException', 'injected');
    return answer(input);
  };
}

/** Has a group name its image by a parameter that changes, and may change back. It has draws of its own. */
function addParameterImage(random, { account, clock, store }, group, watcher) {
  const { AutoScalingGroupName: name, LaunchTemplate, MixedInstancesPolicy } = group;
  const { LaunchTemplateId } = LaunchTemplate ?? MixedInstancesPolicy.LaunchTemplate.LaunchTemplateSpecification;
  const { records } = account;
  const published = [{ at: NOW, image: 'ami-0' }];
  for (const version of records.LaunchTemplateVersions.filter((it) => it.LaunchTemplateId === LaunchTemplateId))
    version.LaunchTemplateData.ImageId = publishImage(account, `/${name}`, 'ami-0');
  records.Reservations.push({ Instances: group.Instances.map(({ InstanceId }) => ({ InstanceId, ImageId: 'ami-0' })) });
  for (const image of random.pick([['ami-1'], ['ami-1', 'ami-2'], ['ami-1', 'ami-0']])) {
    clock.at(NOW + random.int(0, STORM), () => {
      publishImage(account, `/${name}`, image);
      published.push({ at: clock.now(), image });
      watcher.bound.startAfresh(name);
    });
  }
  // A stalled pass may act on what it read some minutes ago.
  const recently = (at) => published.filter((it, i) => it.at <= at && (published[i + 1]?.at ?? at) > at - 5 * MINUTE);
  watcher.atRest.push(() =>
    [...store.decisions.values()].flatMap(({ type, pool, at, reason, subject }) => {
      const [, image] = /It runs (ami-\d)/.exec(reason.message) ?? [];
      const begins = type === 'resize' && pool === name && reason.message.includes(`to replace ${name}-`);
      return begins && image && recently(at).every((it) => it.image === image) ? `${subject} for a current image` : [];
    }),
  );
}

export function addReplacements(seed, world, config, watcher, reconfigure) {
  const random = randomOf(seed + 63_000_000);
  if (!random.chance(0.35)) return;
  const { clock, account } = world;
  const [cheaper, outdated, aged, startBeforeEvict] = random.times(4, () => random.chance(0.5));
  config.replace = { cheaper, outdated, maxAge: aged ? random.int(8, 20) * MINUTE : undefined };
  config.replaceAtOnce = random.pick([undefined, 2, 4]);
  config.startBeforeEvict = startBeforeEvict;
  for (const pool of cheaper ? config.pools : []) pool.price = random.pick([0.07, 0.2, 0.4]);
  addPriceList(seed, world, config, watcher);
  const groups = managedIn(account);
  for (const group of outdated ? groups : []) {
    clock.at(NOW + random.int(0, STORM), () => {
      publishVersion(account, group);
      watcher.bound.startAfresh(group.AutoScalingGroupName);
    });
  }
  const images = randomOf(seed + 66_000_000);
  for (const group of outdated ? groups : []) if (images.chance(0.4)) addParameterImage(images, world, group, watcher);
  // A cluster whose nodes keep ageing would never come to rest.
  clock.at(NOW + STORM, () => reconfigure({ replace: { cheaper, outdated } }));
  if (startBeforeEvict) addOnlyReplica(world, random, watcher);
  watchLaunches(world, watcher);
}
