import { sumBy } from 'es-toolkit';
import { usableOf } from '../../../core/groups/new-node.ts';
import { admit } from '../../../core/model/admission.ts';
import { MINUTE } from '../../../core/model/duration.ts';
import type { NodeShape } from '../../../core/model/node.ts';
import type { Pod } from '../../../core/model/pod.ts';
import type { Resources } from '../../../core/model/resources.ts';
import { largest } from '../../../core/support/collections.ts';
import type { GroupRecord } from '../../adapters/aws/records.ts';
import { toNode } from '../../adapters/kubernetes/convert/node.ts';
import { toDaemonSet } from '../../adapters/kubernetes/convert/objects.ts';
import type { SimulatedWorld } from '../world/world.ts';
import type { Price } from './prices.ts';
import { type PoolResult, rounded, type Series, waitsOf } from './results.ts';

type Counted = Pick<Pod, 'spec' | 'nodeName'>;

/** What one pool ran, and how its pods fared. */
export class Ledger {
  /** When each running instance began to count. */
  readonly running = new Map<string, number>();
  readonly waits: number[] = [];
  readonly counts = { peakNodes: 0, launches: 0, jobsLost: 0, podsMoved: 0 };
  readonly name: string;
  readonly shape: NodeShape;
  private readonly usable: Resources;
  private readonly series: Series = { nodes: [], demand: [], waiting: [] };
  /** The time of the instances that have stopped. */
  private spent = 0;
  /** For a family, whose instances each have a price of their own. */
  private readonly prices = new Map<string, number>();
  private paid = 0;

  constructor(name: string, shape: NodeShape, usable: Resources) {
    this.name = name;
    this.shape = shape;
    this.usable = usable;
  }

  start(instanceId: string, now: number, price?: number): void {
    if (price !== undefined) this.prices.set(instanceId, price);
    this.running.set(instanceId, now);
    this.counts.peakNodes = Math.max(this.counts.peakNodes, this.running.size);
  }

  stop(instanceId: string, now: number): void {
    const ran = now - (this.running.get(instanceId) ?? now);
    this.spent += ran;
    this.paid += ran * (this.prices.get(instanceId) ?? 0);
    this.running.delete(instanceId);
  }

  /** Adds a point to each series. `pods` are the pool's own, running or waiting. */
  sample(pods: readonly Counted[]): void {
    this.series.nodes.push(this.running.size);
    this.series.demand.push(rounded(this.nodesFilledBy(pods), 2));
    this.series.waiting.push(pods.filter(({ nodeName }) => !nodeName).length);
  }

  result({ price: stated, priceSource }: Price, neverStarted: number, now: number): PoolResult {
    const { name, running, spent, counts, waits, series } = this;
    const nodeMinutes = (spent + sumBy([...running.values()], (since) => now - since)) / MINUTE;
    const paid = this.paid + sumBy([...running], ([id, since]) => (now - since) * (this.prices.get(id) ?? 0));
    const price = paid ? paid / (nodeMinutes * MINUTE) : stated;
    return {
      name,
      nodeMinutes: rounded(nodeMinutes, 1),
      cost: rounded((nodeMinutes / 60) * price, 4),
      price: paid ? rounded(price, 4) : price,
      priceSource,
      ...counts,
      finalNodes: running.size,
      wait: waitsOf(waits),
      neverStarted,
      series,
    };
  }

  private nodesFilledBy(pods: readonly Counted[]): number {
    const offered = Object.entries(this.usable).filter(([, amount]) => amount > 0);
    const needed = (name: string) =>
      name === 'pods' ? pods.length : sumBy(pods, (pod) => pod.spec.requests[name] ?? 0);
    const filled = largest(offered, ([name, amount]) => needed(name) / amount);
    return Math.max(0, filled);
  }
}

/** An empty ledger that counts demand in nodes like the next one that the group would launch. */
export function openLedger(
  group: GroupRecord,
  { cluster, nodeOf, account }: SimulatedWorld,
  name = group.AutoScalingGroupName,
): Ledger {
  const { LaunchTemplate, AvailabilityZones } = group;
  const template = account.records.LaunchTemplateVersions.find(
    (it) => it.LaunchTemplateId === LaunchTemplate?.LaunchTemplateId,
  );
  const specimen = {
    InstanceId: 'i-0',
    InstanceType: template?.LaunchTemplateData?.InstanceType,
    AvailabilityZone: AvailabilityZones[0],
    LifecycleState: 'InService',
  };
  const shape = toNode(nodeOf(group, specimen));
  const policies = { limitRanges: [], namespaces: [] };
  const daemons = cluster.all('DaemonSet').map((raw) => admit(toDaemonSet(raw).template, policies));
  return new Ledger(name, shape, usableOf(shape, daemons));
}
