import { condition } from '../../infra/simulator/world/objects.ts';
import { NOW, ZONE } from '../support/builders.ts';
import { publishVersion } from '../support/launch-templates.ts';
import { randomOf } from '../support/random.ts';
import { addDeclaredPool, USER_DATA_FORMS } from './declared-pools.ts';
import { isLive, isReady, MINUTE, managedIn } from './terms.ts';
import { STORM } from './workload.ts';

/** What happens in real accounts besides faults of single calls. Each seed has a few of these, or none. */

const nameOf = (group) => group.AutoScalingGroupName;

/** The node controller marks a silent node's pods unready too. */
function setReady({ cluster, clock }, { metadata }, ready) {
  const status = { conditions: [condition('Ready', ready, clock.now())] };
  if (cluster.find('Node', metadata)) cluster.update('Node', metadata, { status });
  for (const pod of cluster.all('Pod'))
    if (pod.spec.nodeName === metadata.name) cluster.update('Pod', pod.metadata, { status });
}

/** Puts a taint and a cordon on the nodes that `selects` takes, later ones too. Returns what lifts them. */
function cordon({ cluster }, selects, key) {
  let active = true;
  const set = (on) => (node) => {
    const current = cluster.find('Node', node.metadata);
    if (!active || !selects(current)) return;
    const taints = [
      ...current.spec.taints.filter((it) => it.key !== key),
      ...(on ? [{ key, effect: 'NoSchedule' }] : []),
    ];
    cluster.update('Node', node.metadata, { spec: { taints, unschedulable: on } });
  };
  cluster.all('Node').forEach(set(true));
  cluster.events.on('node', set(true));
  return () => {
    cluster.all('Node').forEach(set(false));
    active = false;
  };
}

/** A kubelet registers again under another name, perhaps without a providerID at first. Its old Node falls silent. */
function twin({ world, random, watcher, after, groups }) {
  const { cluster, account } = world;
  const instance = random.pick(random.pick(groups).Instances.filter(isLive));
  const old = instance && watcher.nodesOf(instance).find(isReady);
  if (!old) return;
  const name = `${old.metadata.name}-again`;
  const { providerID } = old.spec;
  const nameless = random.chance(0.5);
  watcher.tell(`${old.metadata.name} registers again as ${name}${nameless ? ', without a providerID' : ''}`);
  setReady(world, old, false);
  const labels = { ...old.metadata.labels, 'kubernetes.io/hostname': name };
  cluster.addNode({
    ...old,
    metadata: {
      name,
      uid: `${old.metadata.uid}-again`,
      labels,
      creationTimestamp: new Date(world.clock.now()).toISOString(),
    },
    spec: { taints: [], ...(!nameless && { providerID }) },
  });
  const replicas = cluster
    .all('Pod')
    .filter((it) => it.spec.nodeName === old.metadata.name && /Set$/.test(it.metadata.ownerReferences?.[0].kind));
  for (const pod of replicas) cluster.end(pod, 'node-lost', 0);
  account.on('stop', (_, { InstanceId }) => InstanceId === instance.InstanceId && cluster.loseNode(name, 40_000));
  after(
    random.int(MINUTE, 12 * MINUTE),
    () => cluster.find('Node', { name }) && cluster.update('Node', { name }, { spec: { providerID } }),
  );
  // Back from a warm pool, the instance has its old name again, and that Node is no longer one to tidy away.
  let isBack = false;
  account.on('launch', (_, { InstanceId }) => {
    isBack ||= InstanceId === instance.InstanceId;
  });
  after(
    20 * MINUTE,
    () =>
      !isBack &&
      cluster.find('Node', old.metadata)?.metadata.uid === old.metadata.uid &&
      !isReady(cluster.find('Node', old.metadata)) &&
      cluster.loseNode(old.metadata.name, 0),
  );
}

function zonalShift({ world, random, watcher, during }) {
  const zone = random.pick(['us-east-1a', 'us-east-1b']);
  const inZone = (node) => node.metadata.labels[ZONE] === zone;
  const lift = cordon(world, inZone, 'eks-arc-zonal-shift/impaired-zone');
  during(
    `a shift away from ${zone}`,
    lift,
    ({ instance }) => instance?.AvailabilityZone === zone && watcher.nodesOf(instance).length > 0,
  );
}

/** The zone's nodes fall silent with their pods still running, and nothing can be launched there. */
function zoneOutage({ world, random, watcher, during, groups }) {
  const { cluster, account } = world;
  const zone = random.pick(['us-east-1a', 'us-east-1b']);
  const instances = groups.flatMap(({ Instances }) =>
    Instances.filter((it) => isLive(it) && it.AvailabilityZone === zone),
  );
  const nodes = instances.flatMap((it) =>
    watcher
      .nodesOf(it)
      .filter(isReady)
      .map((node) => [it, node]),
  );
  for (const [, node] of nodes) setReady(world, node, false);
  account.zoneFailures.set(
    zone,
    `We do not have sufficient capacity in the Availability Zone you requested (${zone}).`,
  );
  const recover = () => {
    account.zoneFailures.delete(zone);
    const running = groups.flatMap(({ Instances }) => Instances.filter(isLive).map((it) => it.InstanceId));
    for (const [{ InstanceId }, node] of nodes) if (running.includes(InstanceId)) setReady(world, node, true);
  };
  // A node that falls silent in its first minute cannot be told from one that was never ready.
  const began = world.clock.now();
  const wasSettled = ({ metadata, spec }) =>
    !spec.taints.length && began - Date.parse(metadata.creationTimestamp) > MINUTE;
  const isDown = () => {
    const there = cluster.all('Node').filter((it) => it.metadata.labels[ZONE] === zone);
    const silent = nodes.filter(
      ([{ InstanceId }, node]) =>
        wasSettled(node) &&
        groups.some(({ Instances }) =>
          Instances.some((it) => it.InstanceId === InstanceId && isLive(it) && !watcher.isDoomed(it)),
        ),
    );
    return silent.length > 1 && !there.some(isReady);
  };
  during(`an outage of ${zone}`, recover, ({ instance }) => instance?.AvailabilityZone === zone && isDown());
}

/** For up to three hours no new instance of one pool joins. It ends with a new template version, or unannounced. */
function badImage({ world, random, watcher, after, groups }) {
  const group = random.pick(groups);
  const { bootTime, warmBootTimes, account } = world;
  const warm = warmBootTimes.get(group);
  watcher.tell(`the image of ${nameOf(group)} breaks`);
  world.bootTime = (it) => (it === group ? Infinity : bootTime(it));
  warmBootTimes.delete(group);
  after(random.pick([20, 50, 180]) * MINUTE, () => {
    watcher.tell(`the image of ${nameOf(group)} is mended`);
    world.bootTime = bootTime;
    if (warm) warmBootTimes.set(group, warm);
    if (random.chance(0.5)) return;
    publishVersion(account, group);
    watcher.bound.startAfresh(nameOf(group));
  });
}

/** EKS adds a node and cordons the old ones. The update then fails, and leaves it to Lowtide to tidy up. */
function nodeGroupUpdate({ world, random, watcher, during, groups, faults }) {
  const { account, cluster, clock } = world;
  const group = random.pick(groups);
  const record = account.records.nodegroup.find((it) => it.nodegroupName === `ng-${nameOf(group)}`);
  record.status = 'UPDATING';
  faults.history = [];
  watcher.outsideResize(group);
  account.resize(nameOf(group), Math.min(group.MaxSize, group.DesiredCapacity + 1));
  const old = group.Instances.flatMap((it) => watcher.nodesOf(it)).map(({ metadata }) => metadata.uid);
  const lift = cordon(world, ({ metadata }) => old.includes(metadata.uid), 'eks.amazonaws.com/nodegroup');
  let waitedAt = -Infinity;
  const hasWaited = (pod) => clock.now() - Date.parse(pod.metadata.creationTimestamp) >= 10 * MINUTE;
  cluster.events.on('bound', (pod) => {
    if (hasWaited(pod)) waitedAt = clock.now();
  });
  const mayGrow = () =>
    clock.now() - waitedAt < 7 * MINUTE || cluster.all('Pod').some((it) => !it.spec.nodeName && hasWaited(it));
  // No read can show a resize by someone else that comes just before the write.
  const isGrowth = ({ operation, desired }) =>
    desired >= group.DesiredCapacity || (operation === 'SetDesiredCapacity' && watcher.disturbed.has(nameOf(group)));
  const end = () => {
    record.status = 'ACTIVE';
    lift();
  };
  during(
    `an update of ${nameOf(group)}`,
    end,
    (write) =>
      write.group === group &&
      write.operation !== 'SetInstanceProtection' &&
      !(isGrowth(write) && (mayGrow() || write.life.failedCalls.has('DescribeNodegroup'))),
  );
}

/** Every instance of a pool is warned in the same seconds. */
function spotStorm({ world, random, watcher, after, groups, wake }) {
  const { account, store, clock } = world;
  const group = random.pick(groups);
  watcher.tell(`a Spot storm hits ${nameOf(group)}`);
  for (const instance of group.Instances.filter(isLive)) {
    after(random.int(0, 3000), () => {
      store.post({
        kind: 'interruption',
        id: instance.InstanceId,
        createdAt: clock.now(),
        until: clock.now() + 60 * MINUTE,
      });
      wake(false);
      watcher.refilling.add(nameOf(group));
      account.rebalance(group, instance, 120_000);
      after(120_000, () => account.stop(group, instance, 'reclaimed'));
    });
  }
}

const EVENTS = { twin, zonalShift, zoneOutage, badImage, nodeGroupUpdate, spotStorm };

/** Drawn from a generator of its own, so a seed with none of them keeps its story. */
export function situationsOf(seed) {
  const random = randomOf(seed + 91_000_000);
  const names = random.chance(0.4)
    ? []
    : [...Object.keys(EVENTS), 'warmPool', 'capacityRebalance'].filter(() => random.chance(0.25));
  const declared = seed % 7 === 3 && USER_DATA_FORMS[Math.floor(seed / 7) % USER_DATA_FORMS.length];
  const has = (name) => names.includes(name);
  return {
    names,
    config: has('twin') || has('zoneOutage') ? { unreadyAfter: '3m' } : {},

    /** Adds a pool with what the situations need of it. */
    addPool(world, pool) {
      const { name, weights } = pool;
      const warm = has('warmPool') && !weights && !has('spotStorm') && random.chance(0.7);
      const spec = {
        ...pool,
        ...(warm && {
          warmPool: { size: random.int(1, 3), bootTime: random.int(15_000, 40_000), reuse: random.chance(0.7) },
        }),
        ...(has('capacityRebalance') && !warm && { capacityRebalance: true }),
        ...(has('nodeGroupUpdate') && { tags: { 'eks:nodegroup-name': `ng-${name}`, 'eks:cluster-name': 'demo' } }),
      };
      if (declared) addDeclaredPool(world, { ...spec, form: declared });
      else world.addGroup(spec);
    },

    /** Schedules the events. Returns whether any is still going on. */
    unleash({ world, watcher, ...rest }) {
      const { clock, account } = world;
      const groups = managedIn(account);
      for (const group of has('nodeGroupUpdate') ? groups : [])
        account.records.nodegroup.push({ nodegroupName: `ng-${nameOf(group)}`, status: 'ACTIVE' });
      let ahead = 0;
      const after = (delay, run) => {
        ahead++;
        clock.at(clock.now() + delay, () => {
          ahead--;
          run();
        });
      };
      /** Until it ends, Lowtide must make no write that `forbids` takes. */
      const during = (what, end, forbids) => {
        const lift = watcher.forbid(what, forbids);
        after(random.int(2 * MINUTE, 20 * MINUTE), () => {
          lift();
          end();
        });
      };
      for (const name of names.filter((it) => it in EVENTS))
        after(random.int(0, STORM) + NOW - clock.now(), () =>
          EVENTS[name]({ world, watcher, random, groups, after, during, ...rest }),
        );
      return () => ahead > 0;
    },
  };
}
