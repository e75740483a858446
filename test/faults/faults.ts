import { AwsError } from '../../infra/adapters/aws/api.ts';
import { awsCloud } from '../../infra/adapters/aws/cloud.ts';
import { KubeError } from '../../infra/adapters/kubernetes/api.ts';
import { KubernetesCluster } from '../../infra/adapters/kubernetes/cluster.ts';
import { MemoryApi } from '../../infra/adapters/kubernetes/memory-api.ts';
import { podOf } from '../../infra/simulator/world/objects.ts';
import { STOCK_OUT } from '../support/builders.ts';
import { heaviestOf, isLive, managedIn, unitsOf } from './terms.ts';
import { PRECIOUS, STORM } from './workload.ts';

const never = () => new Promise(() => undefined);

/** The highest rate of each fault: for each call, for each invocation, or for each minute. */
const RATES = {
  death: 0.01,
  lostReply: 0.15,
  throttle: 0.03,
  serverError: 0.02,
  stall: 0.004,
  staleRead: 0.6,
  cutList: 0.03,
  outsideResize: 0.15,
  lateBinding: 0.3,
  lateLaunch: 0.7,
  wrongCluster: 0.1,
  duplicate: 1,
  reclaim: 0.15,
  stockOut: 0.3,
  neverJoins: 0.3,
};

/** Everything that can go wrong. Each seed turns about half of the faults on, at rates of its own. */
export class Faults {
  active = true;
  history = [];

  constructor(world, random, watcher) {
    Object.assign(this, { world, random, watcher });
    this.rates = Object.fromEntries(
      Object.entries(RATES).map(([name, most]) => [name, random.chance(0.5) ? random.next() * most : 0]),
    );
    world.bootTime = ({ AutoScalingGroupName: name }) =>
      this.strikes('neverJoins', name) ? Infinity : random.int(40_000, 120_000);
    this.otherCluster = new MemoryApi();
    this.otherCluster.put('Namespace', { metadata: { name: 'kube-system', uid: 'another-cluster' } });
  }

  strikes(fault, where) {
    const struck = this.active && this.rates[fault] > 0 && this.random.chance(this.rates[fault]);
    if (struck && !/staleRead|duplicate/.test(fault)) this.watcher.tell(`fault: ${fault} at ${where}`);
    return struck;
  }

  /** Schedules the faults that come from outside any call. */
  unleash(wake) {
    const { world, random } = this;
    const { clock, account, store } = world;
    const managed = managedIn(account);
    const eachMinute = () => {
      const group = random.pick(managed);
      const name = group.AutoScalingGroupName;
      if (this.strikes('duplicate', name))
        for (let i = 0; i < 2; i++) clock.at(clock.now() + i * 1000, () => wake(random.chance(0.5)));
      if (this.strikes('stockOut', name)) {
        account.failures.set(name, STOCK_OUT);
        clock.at(clock.now() + random.int(5000, 400_000), () => account.failures.delete(name));
      }
      const instance = random.pick(group.Instances.filter(isLive));
      if (!instance || !this.strikes('reclaim', instance.InstanceId)) return;
      if (random.chance(0.7)) {
        store.post({
          kind: 'interruption',
          id: instance.InstanceId,
          createdAt: clock.now(),
          until: clock.now() + 3_600_000,
        });
        wake(false);
        if (group.CapacityRebalance) this.watcher.refilling.add(name);
        account.rebalance(group, instance, 120_000);
      }
      clock.at(clock.now() + 120_000, () => account.stop(group, instance, 'reclaimed'));
    };
    for (let at = 30_000; at < STORM; at += 60_000) clock.at(clock.now() + at + random.int(0, 20_000), eachMinute);
  }

  heal() {
    this.active = false;
    this.world.account.failures.clear();
  }

  /** One call of one invocation, with all that can happen before, during and after it. */
  async call(life, name, { writes, failure }, make) {
    if (!life.dead && this.strikes('death', name)) life.dead = true;
    if (life.dead) return never();
    const status = (this.strikes('throttle', name) && 429) || (this.strikes('serverError', name) && 500);
    if (status) {
      life.failedCalls.add(name);
      throw failure(status);
    }
    const answer = await make();
    // The longest stalls outlive the lease, as a frozen process would.
    if (this.strikes('stall', name)) {
      const length = this.random.int(10_000, 200_000);
      await this.world.clock.sleep(length);
      if (length <= 33_000) this.watcher.pausedBrieflyUntil = this.world.clock.now();
    }
    if (writes && this.strikes('lostReply', name)) throw failure(504);
    return life.dead ? never() : answer;
  }

  /** Answers as the group stood up to 20 seconds ago, but never from before someone else's change. */
  describeGroups(input) {
    const { clock, account } = this.world;
    const groups = account.handlers.DescribeAutoScalingGroups(input).AutoScalingGroups;
    this.history = this.history.filter(({ at }) => clock.now() - at < 20_000);
    this.history.push({ at: clock.now(), groups: account.records.AutoScalingGroups.map((group) => ({ ...group })) });
    const past = this.strikes('staleRead') ? this.random.pick(this.history) : this.history.at(-1);
    return {
      AutoScalingGroups: past.groups.filter((old) =>
        groups.some((it) => it.AutoScalingGroupName === old.AutoScalingGroupName),
      ),
    };
  }

  /** What slips in between Lowtide's last read of a group and its write. */
  interfere({ AutoScalingGroupName: name, DesiredCapacity }) {
    const { account } = this.world;
    const group = account.group(name);
    const short = unitsOf(group.Instances.filter(isLive)) < group.DesiredCapacity;
    if (DesiredCapacity < group.DesiredCapacity && short && this.strikes('lateLaunch', name)) account.launch(group);
    if (!this.strikes('outsideResize', name)) return;
    this.history = [];
    this.watcher.outsideResize(group);
    const heaviest = heaviestOf(group);
    account.resize(
      name,
      Math.min(
        group.MaxSize,
        Math.max(group.MinSize, group.DesiredCapacity + this.random.int(-2 * heaviest, 3 * heaviest)),
      ),
    );
  }

  awsFor(life) {
    return {
      call: (operation, input) => {
        // The price list fails by draws of its own, which leaves the other faults where they are.
        if (operation === 'GetProducts') return life.dead ? never() : this.world.aws.call(operation, input);
        const writes = !/^(Describe|Get)/.test(operation);
        const failure = (status) =>
          new AwsError(operation, status === 429 ? 'Throttling' : 'InternalFailure', 'injected');
        return this.call(life, operation, { writes, failure }, () => {
          if (operation === 'DescribeAutoScalingGroups') return this.describeGroups(input);
          if (operation === 'SetDesiredCapacity') this.interfere(input);
          if (writes) this.watcher.awsWrite(operation, input, life);
          return this.world.aws.call(operation, input);
        });
      },
    };
  }

  /** A build lands on a closed node after the decision, and before the node is read for the last time. */
  bindLate(nodeName) {
    const { cluster } = this.world;
    const node = cluster.find('Node', { name: nodeName });
    const usable = node?.status.conditions[0].status === 'True' && node.spec.taints?.length;
    if (usable && this.strikes('lateBinding', nodeName))
      cluster.submit(podOf(`late-${cluster.version}`, { labels: PRECIOUS, nodeName }), 90_000);
  }

  kubeFor(life) {
    const api = life.wrongCluster ? this.otherCluster : this.world.cluster;
    const failure = (status) => new KubeError(status, 'injected');
    const write =
      (method) =>
      (...args) =>
        this.call(life, method, { writes: true, failure }, () => {
          this.watcher.kubeWrite(method, args, life);
          return api[method](...args);
        });
    return {
      get: (kind, ref) => this.call(life, `get ${kind}`, { failure }, () => api.get(kind, ref)),
      list: (kind, options, onPage) =>
        this.call(life, `list ${kind}`, { failure }, () => {
          const node = options.fields?.['spec.nodeName'];
          if (!/^(Pod|Node|PodDisruptionBudget)$/.test(kind) || !this.strikes('cutList', kind))
            return api.list(kind, options, onPage);
          return api.list(kind, options, (items) => {
            onPage(items.slice(0, this.random.int(0, items.length)));
            // A whole-cluster list of pods may even pass for complete. The gate's last reads are what must be right.
            if (node || options.namespace || kind !== 'Pod' || this.random.chance(0.5))
              throw failure(this.random.pick([410, 500]));
            life.missedPods = true;
          });
        }),
      ...Object.fromEntries(['patch', 'create', 'evict', 'deletePod'].map((method) => [method, write(method)])),
    };
  }

  storeFor(life) {
    const failure = () => new Error('DynamoDB: injected');
    const wrap = (target, methods) =>
      Object.fromEntries(
        methods.map((method) => [
          method,
          (...args) => this.call(life, method, { writes: true, failure }, () => target[method](...args)),
        ]),
      );
    const store = wrap(this.world.store, ['acquire', 'readState', 'record', 'inbox']);
    return {
      ...store,
      record: (decisions) => {
        const removals = decisions.filter(
          ({ type, outcome }) => outcome === 'intended' && /drain|terminate/.test(type),
        );
        for (const { subject } of removals) this.bindLate(subject.split(' ')[0]);
        return store.record(decisions);
      },
      acquire: async (...args) => {
        const lease = await store.acquire(...args);
        return lease && { ...lease, ...wrap(lease, ['save', 'release', 'abandon']) };
      },
    };
  }

  /** `bound` says whether the table has learned its cluster yet. */
  portsFor(owner, bound) {
    const { clock } = this.world;
    const life = { failedCalls: new Set(), wrongCluster: bound && this.strikes('wrongCluster', owner) };
    return {
      cluster: new KubernetesCluster(this.kubeFor(life), clock),
      cloud: awsCloud(this.awsFor(life)),
      store: this.storeFor(life),
      clock,
    };
  }
}
