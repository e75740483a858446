import { once, sumBy } from 'es-toolkit';
import { isShedIn } from '../groups/arriving.ts';
import { halvesOfServices, isReplica, serviceKeyOf } from '../model/availability.ts';
import type { Demand, Demands, Gang } from '../model/demand.ts';
import type { Node, NodeShape } from '../model/node.ts';
import type { Pod, PodShape } from '../model/pod.ts';
import { isFiller, qualifiedName } from '../model/pod.ts';
import { reason } from '../model/reason.ts';
import type { Machine, World } from '../observe/world.ts';
import { holdsWork } from '../observe/world.ts';
import type { Host } from '../scheduling/host.ts';
import { Layout } from '../scheduling/layout.ts';
import { closedTaint } from '../stored/marks.ts';
import { groupBy, pickBy } from '../support/collections.ts';
import { linkDrivers } from './packing/drivers.ts';
import type { Need } from './packing/need.ts';
import { needOf } from './packing/need.ts';
import { wouldBeBrokenUp } from './standby.ts';
import { formPodGroups } from './together.ts';

/** The cluster as the scheduler will see it. `provision` builds and fills it, and hands it to `disrupt` for good. */
export interface Board {
  readonly layout: Layout;
  /** An empty booting node has none: the packer plans that like one not yet launched. */
  readonly hosts: ReadonlyMap<Node, Host>;
  readonly needs: readonly Need[];
  /** The pods that the scheduler is making room for. They have that room, and keep the node. */
  readonly nominees: readonly Need[];
}

/** What a booting node will be once it has started. */
export function settledShape({ node, pool, instance }: Machine): NodeShape {
  const expected = pool?.template?.byType.get(instance?.type ?? '');
  return {
    // Drivers and the cloud controller add their labels late.
    labels: { ...expected?.labels, ...node.labels },
    taints: node.taints.filter((taint) => !isShedIn(pool, taint)),
    allocatable: { ...expected?.allocatable, ...pickBy(node.allocatable, (amount) => amount > 0) },
    attachLimits: node.attachLimits ?? expected?.attachLimits,
  };
}

function addHosts(machines: readonly Machine[], layout: Layout): Map<Node, Host> {
  const hosts = new Map<Node, Host>();
  for (const machine of machines) {
    const { node, phase, pool, pods, fillers } = machine;
    if (phase === 'booting' && pool && !holdsWork(machine)) continue;
    const current = node.closure ? { ...node, taints: [...node.taints, closedTaint(node.closure.since)] } : node;
    const firm = fillers.length ? pods.filter((pod) => !isFiller(pod)) : pods;
    const classes = firm.map((pod) => layout.classOf(pod));
    const host = layout.createHost(
      node.name,
      phase === 'booting' ? settledShape(machine) : current,
      pool?.name,
      classes,
    );
    layout.add(host);
    hosts.set(node, host);
  }
  return hosts;
}

function seatNominees({ census, machines }: World, hosts: Board['hosts'], layout: Layout): Need[] {
  return census.pending.flatMap((pod) => {
    if (!pod.nominatedNodeName) return [];
    const machine = machines.find(({ node }) => node.name === pod.nominatedNodeName);
    const host = machine?.phase === 'open' && hosts.get(machine.node);
    if (!host) return [];
    const need = needOf({ source: `pod ${qualifiedName(pod)}`, shape: pod, count: 1 }, layout);
    layout.put(host, need.podClass, 1);
    return [{ ...need, remaining: 0, seats: [{ host, route: 'running' as const, count: 1 }] }];
  });
}

function byClass(pending: readonly Pod[], layout: Layout, gang?: Gang): Demand[] {
  const isUntried = (pods: readonly Pod[]) => pods.every((pod) => pod.unschedulable === undefined);
  return [...groupBy(pending, (pod) => layout.classOf(pod)).values()].map((pods) => {
    const first = pods[0] as Pod;
    // One refusal speaks for the whole class, so a burst is served before the scheduler has worked through it.
    const untried = isUntried(gang ? pending : pods);
    return { source: `pod ${qualifiedName(first)}`, shape: first, count: pods.length, pods, untried, gang };
  });
}

/** Half of each service's replicas, for the needs that are only of services. */
function limitShares(needs: readonly Need[], { snapshot }: World): void {
  const halfOf = once(() => halvesOfServices(snapshot.pods));
  for (const need of needs) {
    const { pods } = need.demand;
    if (!pods?.every(isReplica)) continue;
    const services = groupBy(pods, serviceKeyOf);
    need.mostOnOne = sumBy([...services], ([key, { length }]) => Math.min(length, halfOf().get(key) ?? length));
  }
}

export function setUpBoard(
  world: World,
  { pending, anticipated, gangs }: Demands,
  daemons: readonly PodShape[],
): Board {
  const layout = new Layout(world.snapshot, [...daemons, ...anticipated.map(({ shape }) => shape)], world.census);
  const hosts = addHosts(world.machines, layout);
  const nominees = seatNominees(world, hosts, layout);
  const real = [...groupBy(pending, (pod) => gangs?.get(pod))].flatMap(([gang, pods]) => byClass(pods, layout, gang));
  const needs = [...real, ...anticipated].map((demand) => needOf(demand, layout));
  for (const need of needs) {
    const { deviceClaims, unmodelled } = need.podClass.spec;
    if (deviceClaims && unmodelled)
      need.barred = reason('UnmodelledRule', `It ${unmodelled}, so no node is launched for it.`);
  }
  formPodGroups(needs, world, daemons, layout);
  linkDrivers(needs);
  if (world.wholePools.some(({ family }) => family)) limitShares(needs, world);
  for (const need of needs) if (need.demand.spare) need.standsBy = wouldBeBrokenUp(need, world, hosts, layout);
  return { layout, hosts, needs, nominees };
}
