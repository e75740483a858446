import type { Config } from '../../../core/config/config.ts';
import { COMMON_TYPES } from '../../../core/groups/family/common-types.ts';
import { inZone } from '../../../core/groups/template.ts';
import { poolNameOf } from '../../../core/model/family-names.ts';
import { HOSTNAME } from '../../../core/model/names.ts';
import { observe } from '../../../core/observe/observe.ts';
import { readSnapshot } from '../../../core/pass/read.ts';
import { initialState } from '../../../core/stored/state.ts';
import { timestamp } from '../../../core/support/text.ts';
import type { GroupRecord } from '../../adapters/aws/records.ts';
import { isAutoscaler } from '../../adapters/kubernetes/convert/command-lines.ts';
import { AUTOSCALER_STATUS } from '../../adapters/kubernetes/listers.ts';
import { addTypesToChoose } from '../world/instance-types.ts';
import { condition, nodeNameOf, toQuantities } from '../world/objects.ts';
import { SimulatedWorld } from '../world/world.ts';
import type { Scenario } from './scenario.ts';
import { copyObjects } from './stage.ts';

/** Nothing in the simulator would finish a deletion that is under way, and Lowtide stands back for its rival. */
function removeLeftovers({ cluster }: SimulatedWorld): void {
  cluster.remove('ConfigMap', { namespace: 'kube-system', name: AUTOSCALER_STATUS });
  for (const { metadata, spec } of cluster.all('Pod')) {
    if (metadata.deletionTimestamp || spec.containers?.some(isAutoscaler)) cluster.remove('Pod', metadata);
  }
}

/** The world as a dump shows it, with Lowtide in Cluster Autoscaler's place. New nodes are what Lowtide expects. */
export async function replay({ dump, bootTime }: NonNullable<Scenario['replay']>, start: number, config: Config) {
  const world = new SimulatedWorld(config.cluster, start, structuredClone(dump.aws));
  const { account, clock, cluster } = world;
  copyObjects(dump.kube, cluster);
  removeLeftovers(world);
  // A dump that was taken without `choose` has only the types of its groups.
  if (account.records.InstanceTypes.length < Object.keys(COMMON_TYPES).length)
    addTypesToChoose(account.records, config);

  const state = initialState();
  const { pools, unmade, snapshot } = observe(await readSnapshot(world.ports, config, state), state, config, start);
  const templates = new Map(pools.map(({ name, template }) => [name, template]));
  const ofFamilies = unmade().flatMap(({ name, template }) => (template ? { name, template } : []));
  const templateOf = ({ AutoScalingGroupName: name }: GroupRecord, type = '') =>
    templates.get(name) ??
    ofFamilies.find((it) => poolNameOf(it.name) === poolNameOf(name) && (!type || it.template.byType.has(type)))
      ?.template;
  world.bootTime = (group) => (templateOf(group) ? bootTime : Infinity);
  world.nodeOf = (group, instance) => {
    const { InstanceId: id, InstanceType: type = '', AvailabilityZone: zone = '' } = instance;
    const template = templateOf(group, type);
    const shape = template?.byType.get(type) ?? template?.shape ?? { labels: {}, taints: [], allocatable: {} };
    const name = nodeNameOf(group, instance);
    const labels = { ...inZone(shape, zone, snapshot.catalog.zoneIds).labels, [HOSTNAME]: name };
    return {
      metadata: { name, uid: `node-${id}`, creationTimestamp: timestamp(clock.now()), labels },
      spec: { providerID: `aws:///${zone}/${id}`, taints: [...shape.taints] },
      status: { allocatable: toQuantities(shape.allocatable), conditions: [condition('Ready', true, clock.now())] },
    };
  };

  for (const { name, members } of pools) {
    const group = account.group(name);
    const booting = new Set(members.filter(({ node }) => !node).map(({ instance }) => instance.id));
    group.Instances = group.Instances?.map((it) =>
      it.LifecycleState.startsWith('Pending') ? { ...it, LifecycleState: 'InService' } : it,
    );
    for (const instance of group.Instances?.filter(({ InstanceId }) => booting.has(InstanceId)) ?? []) {
      account.emit('launch', group, { ...instance, LifecycleState: 'Pending' }, 'cold');
    }
    account.react(group);
  }
  return { world, pools: pools.flatMap(({ name, family }) => (family ? [] : name)) };
}
