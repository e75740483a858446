import { sumBy } from 'es-toolkit';
import { SECOND } from '../../../core/model/duration.ts';
import type { Ports } from '../../../core/ports.ts';
import type { AwsApi } from '../../adapters/aws/api.ts';
import { awsCloud } from '../../adapters/aws/cloud.ts';
import { apiOf } from '../../adapters/aws/recorded-api.ts';
import type { GroupRecord, InstanceRecord } from '../../adapters/aws/records.ts';
import { type AwsRecords, noRecords } from '../../adapters/aws/records.ts';
import { KubernetesCluster } from '../../adapters/kubernetes/cluster.ts';
import { loadCel } from '../../adapters/kubernetes/convert/devices.ts';
import type { Raw } from '../../adapters/kubernetes/schema/index.ts';
import { SimulatedAccount, weightOf } from './account.ts';
import { SimulatedCluster } from './cluster.ts';
import { publishDevices } from './devices.ts';
import { addGroup, type GroupSpec } from './groups.ts';
import { MemoryStore } from './memory-store.ts';
import { nodeOf } from './objects.ts';
import { VirtualClock } from './virtual-clock.ts';

/** How long a Node outlives its instance. */
const NODE_LINGERS_FOR = 40 * SECOND;

/** An account, a cluster and a table on one virtual clock. The production adapters sit on top of them. */
export class SimulatedWorld {
  readonly clock: VirtualClock;
  readonly account: SimulatedAccount;
  readonly cluster: SimulatedCluster;
  readonly store = new MemoryStore();
  readonly aws: AwsApi;
  readonly ports: Ports;
  readonly name: string;
  /** From launch to a ready Node. Infinity for an instance that never joins. */
  bootTime: (group: GroupRecord) => number = () => 60 * SECOND;
  /** By group: the same for an instance of its warm pool. */
  readonly warmBootTimes = new Map<GroupRecord, number>();
  nodeOf: (group: GroupRecord, instance: InstanceRecord) => Raw<'Node'>;

  constructor(name: string, start: number, records: AwsRecords = noRecords()) {
    this.name = name;
    this.clock = new VirtualClock(start);
    this.account = new SimulatedAccount(records, this.clock);
    this.cluster = new SimulatedCluster(this.clock);
    this.aws = apiOf(this.account.handlers);
    const { clock, store, account, cluster } = this;
    this.ports = { cluster: new KubernetesCluster(cluster, clock), cloud: awsCloud(this.aws), store, clock };
    this.nodeOf = (group, instance) => nodeOf(records, group, instance, clock.now());
    cluster.put('Namespace', { metadata: { name: 'kube-system', uid: `uid-of-${name}` } });

    const launches = new Map<string, InstanceRecord>();
    account.on('launch', (group, instance, from) => {
      launches.set(instance.InstanceId, instance);
      const join = () => {
        const current = group.Instances?.find(({ InstanceId }) => InstanceId === instance.InstanceId);
        if (launches.get(instance.InstanceId) !== instance) return;
        launches.delete(instance.InstanceId);
        if (!current || current.LifecycleState === 'Terminating') return;
        const node = this.nodeOf(group, instance);
        publishDevices(cluster, records, node);
        cluster.addNode(node);
      };
      const cold = () => this.bootTime(group);
      if (instance.LifecycleState === 'InService') join();
      else clock.at(clock.now() + (from === 'warm' ? (this.warmBootTimes.get(group) ?? cold()) : cold()), join);
    });
    account.on('stop', (_, { InstanceId }, __, parked) => {
      for (const { metadata, spec } of cluster.all('Node'))
        if (spec?.providerID?.endsWith(`/${InstanceId}`))
          cluster.loseNode(metadata.name, parked ? Infinity : NODE_LINGERS_FOR);
    });
  }

  /** Its desired capacity is running from the start. Add the DaemonSets first. */
  addGroup(spec: GroupSpec): GroupRecord {
    const group = addGroup(this.account.records, this.name, spec);
    const weights: number[] = [];
    const units = () => sumBy(weights, (weight) => weight);
    while (units() < group.DesiredCapacity) weights.push(weightOf(this.account.launch(group, 'InService')));
    // A group at rest has no instance that it could do without.
    group.DesiredCapacity = Math.max(group.DesiredCapacity, units() - Math.min(...weights) + 1);
    if (spec.warmPool) {
      this.account.addWarmPool(group);
      this.warmBootTimes.set(group, spec.warmPool.bootTime);
    }
    return group;
  }

  async runUntil(end: number, afterEach?: () => void): Promise<void> {
    // Virtual time would run on while a pass waits for the import.
    if (this.cluster.all('DeviceClass').length) await loadCel();
    return this.clock.runUntil(end, () => {
      this.cluster.settle();
      afterEach?.();
    });
  }

  runFor(duration: number): Promise<void> {
    return this.runUntil(this.clock.now() + duration);
  }
}
