import type { Config } from '../../../core/config/config.ts';
import { choosingPools } from '../../../core/config/config.ts';
import { poolNameOf } from '../../../core/model/family-names.ts';
import { HOSTNAME } from '../../../core/model/names.ts';
import { timestamp } from '../../../core/support/text.ts';
import type { RecordKind } from '../../adapters/aws/records.ts';
import { RESOURCES } from '../../adapters/kubernetes/api.ts';
import type { MemoryApi } from '../../adapters/kubernetes/memory-api.ts';
import type { Kind } from '../../adapters/kubernetes/schema/index.ts';
import { addTypesToChoose } from '../world/instance-types.ts';
import { condition, standardDaemonSets } from '../world/objects.ts';
import { SimulatedWorld } from '../world/world.ts';
import type { Scenario } from './scenario.ts';

export function copyObjects(from: MemoryApi, to: MemoryApi): void {
  for (const kind of Object.keys(RESOURCES) as Kind[]) for (const object of from.all(kind)) to.put(kind, object);
}

export function addSystemNode({ cluster, clock }: SimulatedWorld): void {
  const name = 'system-node';
  cluster.addNode({
    metadata: { name, uid: name, creationTimestamp: timestamp(clock.now()), labels: { [HOSTNAME]: name } },
    spec: { taints: [{ key: 'CriticalAddonsOnly', effect: 'NoSchedule' }] },
    status: { allocatable: { cpu: 2, memory: '7Gi', pods: 29 }, conditions: [condition('Ready', true, clock.now())] },
  });
}

/** Every look at a launch sorts them all. Where none fails, the older ones say nothing. */
export function forgetOldLaunches({ account }: SimulatedWorld): void {
  account.on('launch', () => account.records.Activities.splice(0, account.records.Activities.length - 1));
}

/** The world as a scenario describes it at its start. */
export function stage(scenario: Scenario, config: Config): SimulatedWorld {
  const world = new SimulatedWorld(config.cluster, scenario.start);
  for (const daemonSet of standardDaemonSets()) world.cluster.put('DaemonSet', daemonSet);
  if (scenario.objects) copyObjects(scenario.objects, world.cluster);
  const bootTimes = new Map(scenario.pools.map(({ name, bootTime }) => [name, bootTime]));
  for (const { name, choose } of choosingPools(config)) bootTimes.set(name, bootTimes.get(choose.like) ?? Infinity);
  world.bootTime = (group) => bootTimes.get(poolNameOf(group.AutoScalingGroupName)) ?? Infinity;
  const { records } = world.account;
  if (scenario.catalogue)
    for (const [kind, its] of Object.entries(scenario.catalogue))
      (records[kind as RecordKind] as unknown[]).push(...its);
  else addTypesToChoose(records, config);
  forgetOldLaunches(world);
  for (const pool of scenario.pools) world.addGroup(pool);
  if (scenario.systemNode !== false) addSystemNode(world);
  return world;
}
