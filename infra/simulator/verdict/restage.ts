import { median, sumBy } from 'es-toolkit';
import { inZone } from '../../../core/groups/template.ts';
import { MINUTE } from '../../../core/model/duration.ts';
import { HOSTNAME } from '../../../core/model/names.ts';
import type { RecordedPool } from '../../../core/stored/record.ts';
import { timestamp } from '../../../core/support/text.ts';
import type { GroupRecord, InstanceRecord } from '../../adapters/aws/records.ts';
import { noRecords } from '../../adapters/aws/records.ts';
import { addSystemNode, forgetOldLaunches } from '../scenarios/stage.ts';
import { weightOf } from '../world/account.ts';
import { condition, daemonSetOf, toQuantities } from '../world/objects.ts';
import { SimulatedWorld } from '../world/world.ts';
import { addRecordedGroup, shapeIn } from './groups.ts';
import { podOptionsOf, rawSelector } from './raw-pods.ts';
import type { NodeLife, Stretch } from './stretch.ts';

/** The account and the nodes as they were when a stretch began. */

const nameOf = (key: string) => key.slice(key.indexOf('/') + 1);

function instanceOf(life: NodeLife, group: GroupRecord, number: number): InstanceRecord {
  const template = group.MixedInstancesPolicy?.LaunchTemplate?.LaunchTemplateSpecification ?? group.LaunchTemplate;
  return {
    InstanceId: `i-${number.toString(16).padStart(17, '0')}`,
    InstanceType: life.type,
    WeightedCapacity: life.weight > 1 ? String(life.weight) : undefined,
    AvailabilityZone: life.zone,
    LifecycleState: 'InService',
    ProtectedFromScaleIn: false,
    LaunchTemplate: template,
  };
}

function nodeOf(pool: RecordedPool, instance: InstanceRecord, name: string, readyAt: number) {
  const { InstanceId: id, InstanceType: type, AvailabilityZone: zone = '' } = instance;
  const { labels, taints, allocatable } = inZone(shapeIn(pool, type), zone, {});
  return {
    metadata: { name, uid: id, creationTimestamp: timestamp(readyAt), labels: { ...labels, [HOSTNAME]: name } },
    spec: { providerID: `aws:///${zone}/${id}`, taints: [...taints] },
    status: { allocatable: toQuantities(allocatable), conditions: [condition('Ready', true, readyAt)] },
  };
}

function addPolicies({ cluster }: SimulatedWorld, { daemonSets, budgets, limitRanges }: Stretch): void {
  for (const [key, shape] of daemonSets) cluster.put('DaemonSet', daemonSetOf(nameOf(key), podOptionsOf(shape)));
  for (const [key, { namespace, defaultRequest }] of limitRanges) {
    const limits = [{ type: 'Container', defaultRequest: toQuantities(defaultRequest) }];
    cluster.put('LimitRange', { metadata: { namespace, name: nameOf(key) }, spec: { limits } });
  }
  for (const [key, { namespace, selector, ...limits }] of budgets) {
    const spec = { ...limits, selector: rawSelector(selector) };
    cluster.put('PodDisruptionBudget', { metadata: { namespace, name: nameOf(key) }, spec });
  }
}

/** Also returns the name of each node that is ready at the start. */
export function restage(stretch: Stretch, cluster: string, bootTimes: ReadonlyMap<string, number>) {
  const { start, pools } = stretch;
  const records = noRecords();
  const initial = stretch.nodes.filter((life) => life.initial && life.until !== start);
  let count = 0;
  const placed = [...pools].flatMap(([name, pool]) => {
    const group = addRecordedGroup(records, cluster, name, pool);
    const lives = initial.filter((life) => life.pool === name);
    const members = lives.map((life) => ({ life, pool, group, instance: instanceOf(life, group, ++count) }));
    group.Instances = members.map(({ instance }) => instance);
    group.DesiredCapacity = Math.max(pool.min, sumBy(group.Instances, weightOf));
    group.MaxSize = Math.max(pool.max, group.DesiredCapacity);
    return members;
  });

  const world = new SimulatedWorld(cluster, start, records);
  const { account, clock } = world;
  // A group that the record lacks is one that a family has made in the replay.
  const { nodeOf: ofFamily } = world;
  const usualBootTime = median([...bootTimes.values()]);
  world.bootTime = ({ AutoScalingGroupName: name }) => {
    const pool = pools.get(name);
    return pool ? (pool.types.length ? (bootTimes.get(name) ?? 0) : Infinity) : usualBootTime;
  };
  world.nodeOf = (group, instance) => {
    const pool = pools.get(group.AutoScalingGroupName);
    const name = `${group.AutoScalingGroupName.toLowerCase()}-new-${Number.parseInt(instance.InstanceId.slice(2), 16)}`;
    return pool ? nodeOf(pool, instance, name, clock.now()) : ofFamily(group, instance);
  };
  forgetOldLaunches(world);
  addPolicies(world, stretch);
  if (stretch.otherWorkers) addSystemNode(world);

  const names = new Map<NodeLife, string>();
  for (const { life, pool, group, instance } of placed) {
    const name = life.name ?? instance.InstanceId;
    // One that never was ready is broken rather than booting, and its pods must still have somewhere to start.
    const { readyAt = life.name ? start - MINUTE : start + world.bootTime(group) } = life;
    const join = () => world.cluster.addNode(nodeOf(pool, instance, name, readyAt));
    const isThere = () =>
      group.Instances?.some((it) => it.InstanceId === instance.InstanceId && it.LifecycleState === 'InService');
    if (readyAt <= start) {
      join();
      names.set(life, name);
    } else if (readyAt < Infinity) clock.at(readyAt, () => isThere() && join());
  }
  for (const group of records.AutoScalingGroups) account.react(group);
  return { world, names };
}
