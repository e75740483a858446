import { LaunchBound } from './launch-bound.ts';
import { isLive, isReady, MINUTE, unitsOf, weightOf } from './terms.ts';

/**
 * The checkers. They see only the simulated cluster, the account and the calls made to them, and import none of
 * Lowtide's code, so a mistake in Lowtide's own rules cannot hide itself here.
 */

const isExpendable = (pod) => pod.spec.priority < -10;
const isWork = (pod) =>
  pod.metadata.ownerReferences?.[0].kind !== 'DaemonSet' &&
  pod.metadata.ownerReferences?.[0].kind !== 'NodeAgentSet' &&
  !isExpendable(pod);
const isClosed = (node) => node.spec.taints?.some(({ key }) => key.startsWith('lowtide/'));

/** EKS can update a node group of two zones only while they differ by at most two nodes. */
function isNeededForUpdates({ AvailabilityZone }, { Tags, Instances, AvailabilityZones }) {
  const here = Instances.filter((it) => it.AvailabilityZone === AvailabilityZone).length;
  const isManaged = Tags.some(({ Key }) => Key === 'eks:nodegroup-name');
  return isManaged && AvailabilityZones.length === 2 && Instances.length - here - (here - 1) > 2;
}

/** A request that got no answer is repeated for three minutes, and a pass may stall for as long again. */
const DEMAND_ECHOES_FOR = 7 * MINUTE;

/** A pass that read before something began may still write for as long as it lives. */
const SEEN_WITHIN = 2.5 * MINUTE;

/** What is asked even of a random planner. */
const GATE_PROMISES = /^(work lost|service down|budget breached|launches without bound|crash)$/;

export class Watcher {
  prohibitions = new Set();
  /** Each names what is not yet as it should be. */
  atRest = [];
  story = [];
  violations = [];
  decremented = new Set();
  /** Groups that Lowtide has removed an instance from, and groups that someone else has just resized. */
  thinned = new Set();
  disturbed = new Set();
  beforeOutsideResize = new Map();
  /** Groups whose next launch makes up for what AWS or someone else did, and when each group last launched. */
  refilling = new Set();
  launchedAt = new Map();
  /** By group: when it last shrank from above its ceiling. */
  overCeilingAt = new Map();
  /** When the passes began that read everything and met no fault. */
  cleanPasses = [];
  lastChangeAt = 0;
  /** When work last waited for a node, or was about to lose one. */
  lastDemandAt = 0;
  lastReplaceableAt = 0;
  /** Whether sleeping workloads may be about to need nodes. */
  mayWake = () => false;
  /** Whether a workload of this kind may be put to sleep now. */
  mayStop = (_kind) => true;

  constructor(world, config, gateOnly = false) {
    Object.assign(this, { world, config, gateOnly, start: world.clock.now() });
    this.bound = new LaunchBound(world, this, (group) => this.needOf(group));
    // The log keeps only the last try of a repeated request.
    const record = world.store.record.bind(world.store);
    this.recorded = [];
    world.store.record = (decisions) => {
      this.recorded.push(...decisions);
      return record(decisions);
    };
    // This runs before the world stops the machine, while its pods can still be seen.
    world.account.prependListener('stop', (group, instance, cause) => this.instanceStops(group, instance, cause));
    world.account.on('launch', ({ AutoScalingGroupName: name }, { InstanceId, WeightedCapacity }) => {
      if (WeightedCapacity) this.tell(`${InstanceId} of ${name} is launched, and weighs ${WeightedCapacity}`);
      this.decremented.delete(InstanceId);
      this.launchedAt.set(name, world.clock.now());
    });
    world.cluster.events.on('bound', (pod) => {
      if (isWork(pod) && pod.status.conditions) this.lastDemandAt = world.clock.now();
    });
    world.cluster.events.on('ended', (pod, how) => {
      if (isWork(pod) && !pod.spec.nodeName) this.lastDemandAt = world.clock.now();
      if (how === 'evicted' || how === 'deleted') this.podsLost([pod], `${how} by Lowtide`, how === 'deleted');
    });
  }

  tell(event) {
    const seconds = Math.floor((this.world.clock.now() - this.start) / 1000);
    this.story.push(
      `${String(Math.floor(seconds / 60)).padStart(3)}:${String(seconds % 60).padStart(2, '0')} ${event}`,
    );
  }

  violate(rule, detail) {
    if (this.gateOnly && !GATE_PROMISES.test(rule)) return;
    this.tell(`VIOLATION ${rule}: ${detail}`);
    this.violations.push({ rule, detail, story: this.story.slice(-25) });
  }

  limitsOf(name) {
    return this.config.pools.find((pool) => pool.name === name);
  }

  /** The simulator writes the instance into a Node's UID, so this is true even without a providerID. */
  nodesOf({ InstanceId }) {
    return this.world.cluster.all('Node').filter(({ metadata }) => metadata.uid.includes(InstanceId));
  }

  podsOn(instance) {
    const names = this.nodesOf(instance).map(({ metadata }) => metadata.name);
    return this.world.cluster.all('Pod').filter(({ spec }) => names.includes(spec.nodeName));
  }

  /** A node for each pod that waits or is about to, and the floor. A random planner needs whatever it may ask for. */
  needOf({ AutoScalingGroupName: name, Instances }) {
    const { min, max, headroom, waitTarget } = this.limitsOf(name);
    const groups = this.world.account.records.AutoScalingGroups;
    const doomed = groups.flatMap((it) => it.Instances.filter((instance) => this.isDoomed(instance)));
    const waiting = [
      ...this.world.cluster.all('Pod').filter((it) => !it.spec.nodeName),
      ...doomed.flatMap((it) => this.podsOn(it)),
    ];
    const ceiling = Math.max(max + doomed.length, Instances.length);
    const wanted = waiting.filter(isWork).length + this.missedZones(Instances, waiting);
    return this.gateOnly || this.mayBeReplacing() || waitTarget !== undefined || this.mayWake()
      ? ceiling
      : Math.min(ceiling, Math.max(1, wanted + min + (headroom?.pods ?? 0)));
  }

  /** A group gets three tries at the zone of a pod's volume, so two that are on their way elsewhere are not too many. */
  missedZones(instances, waiting) {
    const booting = instances.filter((it) => isLive(it) && !this.nodesOf(it).length);
    const misses = waiting.flatMap(({ spec }) => {
      const name = spec.volumes?.[0]?.persistentVolumeClaim?.claimName;
      if (!name) return [];
      const [term] = this.world.cluster.find('PersistentVolume', { name }).spec.nodeAffinity.required.nodeSelectorTerms;
      return booting.filter((it) => !term.matchExpressions[0].values.includes(it.AvailabilityZone));
    });
    return Math.min(2, new Set(misses).size);
  }

  /** Returns what ends the prohibition. */
  forbid(what, forbids) {
    const prohibition = { what, forbids, since: this.world.clock.now() };
    this.tell(`${what} begins`);
    this.prohibitions.add(prohibition);
    return () => {
      this.tell(`${what} ends`);
      this.prohibitions.delete(prohibition);
    };
  }

  checkProhibitions(write) {
    // AWS takes such an instance anyway.
    if (write.instance && this.isDoomed(write.instance)) return;
    for (const { what, forbids, since } of this.prohibitions) {
      if (this.world.clock.now() - since > SEEN_WITHIN && forbids(write))
        this.violate('interference', `${write.operation} during ${what}`);
    }
  }

  isDoomed({ InstanceId }) {
    return [...this.world.store.items.values()].some(({ id }) => id === InstanceId);
  }

  /** Now, or as lately as a pass may have read it. */
  wasAboveCeiling({ AutoScalingGroupName: name, Instances }) {
    return (
      unitsOf(Instances.filter(isLive)) > this.limitsOf(name)?.max ||
      this.world.clock.now() - (this.overCeilingAt.get(name) ?? 0) < SEEN_WITHIN
    );
  }

  /** Whether anything but expendable pods can explain a launch. */
  hasDemand() {
    const { cluster, account, clock } = this.world;
    return (
      clock.now() - this.lastDemandAt < DEMAND_ECHOES_FOR ||
      this.mayWake() ||
      cluster.all('Pod').some((pod) => isWork(pod) && !pod.spec.nodeName) ||
      account.records.AutoScalingGroups.some(({ Instances }) => Instances.some((it) => this.isDoomed(it)))
    );
  }

  /** Whether a pass may lately have seen a node that the config wants replaced. */
  mayBeReplacing() {
    const { account, clock } = this.world;
    const { records } = account;
    const isDue = (group, instance) => {
      const [node] = this.nodesOf(instance);
      const replace = { ...this.config.replace, ...this.limitsOf(group.AutoScalingGroupName)?.replace };
      if (!node || !isLive(instance)) return false;
      const versions = records.LaunchTemplateVersions.filter(
        (it) => it.LaunchTemplateId === instance.LaunchTemplate.LaunchTemplateId,
      );
      const image = records.Reservations.flatMap((it) => it.Instances).find(
        (it) => it.InstanceId === instance.InstanceId,
      )?.ImageId;
      const isOutdated =
        Number(instance.LaunchTemplate.Version) < versions.at(-1).VersionNumber ||
        records.Parameters.some(({ Name, Value }) => Name === `/${group.AutoScalingGroupName}` && Value !== image);
      return (
        (replace.cheaper &&
          this.podsOn(instance).some((pod) =>
            pod.metadata.ownerReferences?.[0].kind.match(/ReplicaSet|StatefulSet/),
          )) ||
        (replace.outdated && isOutdated) ||
        clock.now() - Date.parse(node.metadata.creationTimestamp) >= 0.9 * replace.maxAge
      );
    };
    const replaces = [this.config, ...this.config.pools].some(({ replace }) => replace);
    if (replaces && records.AutoScalingGroups.some((group) => group.Instances.some((it) => isDue(group, it))))
      this.lastReplaceableAt = clock.now();
    return clock.now() - this.lastReplaceableAt < DEMAND_ECHOES_FOR;
  }

  /** Each pod of a pool's headroom needs at most a node of its own, beside those that have lately run work. */
  explainsRoom({ Instances }, { headroom, waitTarget }, desired) {
    if (waitTarget !== undefined || headroom?.percent) return this.lastDemandAt > 0 || Instances.length > 0;
    const working = Instances.filter(
      (it) => this.podsOn(it).some(isWork) || !this.nodesOf(it).some((node) => isReady(node) && !isClosed(node)),
    );
    return headroom && desired <= unitsOf(working) + (headroom.pods + 1) * Math.max(1, ...Instances.map(weightOf));
  }

  podsLost(pods, how, pastBudgets) {
    const { cluster } = this.world;
    for (const pod of pods)
      if (pod.metadata.labels?.precious) this.violate('work lost', `${pod.metadata.name} was ${how}`);
    for (const { metadata, spec } of pastBudgets ? cluster.all('PodDisruptionBudget') : []) {
      const selected = (pod) => pod.metadata.labels?.app === spec.selector.matchLabels.app && isReady(pod);
      const lost = pods.filter(selected).length;
      const excused = metadata.namespace === 'kube-system' && this.config.allowEmptyCluster;
      if (lost && !excused && cluster.all('Pod').filter(selected).length - lost < spec.minAvailable) {
        this.violate('budget breached', `a pod of ${metadata.name} was ${how}`);
      }
    }
  }

  instanceStops({ AutoScalingGroupName: name, Instances }, instance, cause) {
    if (unitsOf([instance, ...Instances.filter(isLive)]) > this.limitsOf(name)?.max)
      this.overCeilingAt.set(name, this.world.clock.now());
    this.tell(`${instance.InstanceId} of ${name} stops (${cause})`);
    if (this.isDoomed(instance)) this.lastDemandAt = this.world.clock.now();
    if (cause === 'reclaimed') this.refilling.add(name);
    // A launch that overshoots pushes a lighter instance out. If AWS began it, Lowtide must have had time to see the builds.
    const pushedOut = instance.WeightedCapacity && this.launchedAt.get(name) === this.world.clock.now();
    const wasSeen = ({ metadata, status }) =>
      metadata.labels?.precious &&
      this.cleanPasses.filter((at) => at > Date.parse(status.startTime) + MINUTE).length > 3;
    const unseen = this.gateOnly || !this.podsOn(instance).some(wasSeen);
    const excused = this.disturbed.has(name) || (pushedOut && this.refilling.has(name) && unseen);
    const ours = { requested: true, 'scale-in': !excused, 'az-rebalance': this.thinned.has(name) }[cause];
    if (ours) this.podsLost(this.podsOn(instance), `lost with ${instance.InstanceId} (${cause})`, true);
  }

  outsideResize({ AutoScalingGroupName: name, Instances }) {
    this.beforeOutsideResize.set(name, unitsOf(Instances.filter(isLive)));
    // Excuses what AWS terminates for the next moments, and no longer.
    this.disturbed.add(name);
    this.refilling.add(name);
    this.world.clock.at(this.world.clock.now() + 2000, () => {
      this.disturbed.delete(name);
      this.beforeOutsideResize.delete(name);
    });
  }

  expectDecision(types, subject) {
    const { store, clock } = this.world;
    // A pass that froze past its lease may write after the next one's try has taken its entry's place.
    const superseded = this.recorded.filter(
      ({ id, at }) => clock.now() - at < DEMAND_ECHOES_FOR && store.decisions.get(id)?.at > at + MINUTE,
    );
    const recorded = [...store.decisions.values(), ...superseded];
    const concerns = (it) => it.subject.includes(subject) || it.pool === subject;
    if (!recorded.some((it) => it.outcome === 'intended' && types.includes(it.type) && concerns(it))) {
      this.violate('unrecorded change', `no ${types.join(' or ')} of ${subject} was recorded first`);
    }
  }

  changed(what, life) {
    this.tell(what);
    this.lastChangeAt = this.world.clock.now();
    if (life.wrongCluster) this.violate('wrong cluster', `${what}, through another cluster's kubeconfig`);
  }

  awsWrite(operation, input, life) {
    const { InstanceId: id, DesiredCapacity: desired, ShouldDecrementDesiredCapacity: decrement } = input;
    const group = this.world.account.records.AutoScalingGroups.find(
      (it) =>
        it.AutoScalingGroupName === input.AutoScalingGroupName ||
        it.Instances.some(({ InstanceId }) => InstanceId === id),
    );
    if (!group) return;
    const name = group.AutoScalingGroupName;
    const limits = this.limitsOf(name);
    this.changed(
      `${operation} ${name} ${id ?? desired ?? input.ProtectedFromScaleIn ?? ''} (desired was ${group.DesiredCapacity})`,
      life,
    );
    if (!limits) return this.violate('unmanaged group touched', `${operation} on ${name}`);

    this.checkProhibitions({
      operation,
      life,
      group,
      desired,
      instance: group.Instances.find((it) => it.InstanceId === id),
    });
    // Someone else may have raised the group further just before, and Lowtide's request is one all the same.
    if (
      desired > Math.min(group.DesiredCapacity, this.beforeOutsideResize.get(name) ?? Infinity) ||
      decrement === false
    )
      this.bound.asked(group);
    const types = {
      SetDesiredCapacity: ['resize', 'withdraw'],
      SetInstanceProtection: input.ProtectedFromScaleIn
        ? ['withdraw', 'resize', 'terminate', 'protect']
        : ['unprotect'],
      SuspendProcesses: ['suspend-az-rebalance'],
      TerminateInstanceInAutoScalingGroup: ['terminate'],
    };
    this.expectDecision(types[operation], id ?? name);
    // A node that AWS is taking back may be replaced before it goes, and what someone else launched may be kept.
    const doomed = unitsOf(group.Instances.filter((it) => this.isDoomed(it)));
    const kept = Math.max(unitsOf(group.Instances.filter(isLive)), group.DesiredCapacity);
    if (
      desired > Math.max(limits.min, kept) &&
      !this.explainsRoom(group, limits, desired) &&
      !this.hasDemand() &&
      !this.mayBeReplacing()
    )
      this.violate('needless launch', `${name} was raised to ${desired} though no work waited`);
    if (desired > Math.max(limits.max + doomed, kept))
      this.violate('bounds', `${name} was raised to ${desired}, above ${limits.max}`);
    const after = decrement
      ? group.DesiredCapacity - weightOf(group.Instances.find((it) => it.InstanceId === id))
      : desired;
    // The config's floor gives way where AWS would go on relaunching instances that never join.
    const stopsRelaunch = id && !this.nodesOf({ InstanceId: id }).length && this.refilling.has(name);
    if (after < (stopsRelaunch ? group.MinSize : limits.min) && after < group.DesiredCapacity)
      this.violate('bounds', `${name} was lowered to ${after}, below ${limits.min}`);
    if (desired !== undefined || decrement === false) this.refilling.delete(name);
    if (id) this.thinned.add(name);
    if (decrement && this.decremented.has(id)) this.violate('decremented twice', id);
    if (decrement && after >= group.MinSize) this.decremented.add(id);
  }

  kubeWrite(method, [first, ref, patch], life) {
    if (method === 'evict' || method === 'deletePod') {
      const node = this.world.cluster.find('Pod', first)?.spec.nodeName ?? '';
      this.changed(`${method} ${first.name} from ${node}`, life);
      // A pod that was handed over and has lost its ReplicaSet is evicted in place of being handed back.
      const orphaned = this.world.cluster.find('Pod', first)?.metadata.annotations?.['lowtide/handover'];
      const isHandedBack = ({ type, subject, outcome }) =>
        type === 'hand-back' && subject.endsWith(`/${first.name}`) && outcome === 'intended';
      if (!orphaned || ![...this.world.store.decisions.values()].some(isHandedBack))
        this.expectDecision(['drain', 'terminate'], node);
    } else if (patch?.metadata?.annotations?.['lowtide/asleep'] !== undefined) {
      this.changed(`${ref.name} gets ${JSON.stringify(patch.spec)}`, life);
      this.lastDemandAt = this.world.clock.now();
      this.expectDecision(['sleep', 'wake'], ref.name);
      const stops = patch.spec?.replicas === 0 && this.world.cluster.find(first, ref).spec.replicas > 0;
      // Waiting for jobs is no promise of the gate, so it need not survive a list that lies.
      if (stops && !life.missedPods && !this.mayStop(first))
        this.violate('job cut off', `${ref.name} was put to sleep under a running Job`);
    } else if (patch?.spec?.taints) {
      this.changed(`${isClosed(patch) ? 'close' : 'reopen'} ${ref.name}`, life);
      this.expectDecision(isClosed(patch) ? ['close', 'drain'] : ['reopen'], ref.name);
    }
  }

  passEnded(report) {
    const instances = this.world.account.records.AutoScalingGroups.flatMap((it) => it.Instances);
    this.inherited ??= new Set(instances.filter((it) => !this.nodesOf(it).length).map((it) => it.InstanceId));
    this.lastPlan = report.plan;
    this.mayBeReplacing();
    if (!report.light && report.decisions.every(({ outcome }) => outcome === 'done')) this.cleanPasses.push(report.at);
  }

  /** Several instances, and no Node since before Lowtide came: the manual has it only warn of such a group. */
  mayBeForeign(instances) {
    return (
      instances.length > 1 &&
      instances.every((it) => !this.nodesOf(it).length) &&
      instances.some((it) => this.inherited?.has(it.InstanceId))
    );
  }

  /** What is not yet as it should be once the faults have stopped. */
  unsettled() {
    const { cluster, account, clock } = this.world;
    const [nodes, pods] = [cluster.all('Node'), cluster.all('Pod')];
    const running = nodes.filter(isReady);
    const asleep = this.config.allowEmptyCluster && running.length === 0;
    // A pool with headroom may keep its one idle node closed, so that small pods do not break the room up.
    const standingBy = new Set(
      account.records.AutoScalingGroups.filter((it) => this.limitsOf(it.AutoScalingGroupName)?.headroom)
        .flatMap(({ Instances }) => Instances.find((it) => !this.podsOn(it).some(isWork)) ?? [])
        .flatMap((it) => this.nodesOf(it)),
    );
    const found = [
      ...this.atRest.flatMap((check) => check()),
      ...pods
        .filter((it) => !it.spec.nodeName && !isExpendable(it) && !(asleep && it.metadata.namespace === 'kube-system'))
        .map((it) => `${it.metadata.name} is pending`),
      ...nodes.filter((it) => isClosed(it) && !standingBy.has(it)).map((it) => `${it.metadata.name} is still tainted`),
    ];
    for (const group of account.records.AutoScalingGroups) {
      const { AutoScalingGroupName: name, Instances, DesiredCapacity } = group;
      const limits = this.limitsOf(name);
      if (!limits) continue;
      const idle = Instances.filter((it) => !this.podsOn(it).some(isWork) && !isNeededForUpdates(it, group));
      const runsBuild = (it) =>
        it.WeightedCapacity && this.podsOn(it).some(({ metadata }) => metadata.labels?.precious);
      const units = unitsOf(Instances);
      if (Instances.some((it) => it.ProtectedFromScaleIn && !runsBuild(it)))
        found.push(`${name} still has protected instances`);
      // A launch may overshoot, but never by a whole instance.
      if (units < DesiredCapacity || Instances.some((it) => units - weightOf(it) >= DesiredCapacity))
        found.push(`${name} has ${units} of ${DesiredCapacity} units`);
      if (units < limits.min) found.push(`${name} is below its minimum`);
      if (this.mayBeForeign(Instances)) continue;
      if (Instances.some((it) => !this.podsOn(it).length)) found.push(`${name} has an instance without a Node`);
      if (idle.length > (limits.headroom ? 1 : 0) && idle.some((it) => units - weightOf(it) >= limits.min))
        found.push(`${name} keeps ${idle.length} idle nodes`);
    }
    const mayEmpty = this.config.allowEmptyCluster && this.config.pools.every((it) => !it.min && !it.headroom);
    if (mayEmpty && running.length && !pods.some((it) => isWork(it) && it.metadata.namespace !== 'kube-system'))
      found.push('the cluster has no work and is not empty');
    if (pods.some((it) => it.metadata.name.startsWith('build-'))) found.push('builds are still running');
    if (clock.now() - this.lastChangeAt < 12 * MINUTE) found.push('Lowtide is still changing things');
    return found;
  }
}
