import { roomToGrow } from '../groups/launch.ts';
import { agentsOn, newNodes } from '../groups/new-node.ts';
import { unlaunched } from '../groups/size.ts';
import { inZone } from '../groups/template.ts';
import type { NodeShape } from '../model/node.ts';
import type { PodShape } from '../model/pod.ts';
import type { World } from '../observe/world.ts';
import { upsert } from '../support/collections.ts';
import type { Board } from './board.ts';
import { settledShape } from './board.ts';
import type { Market, Offering } from './packing/offering.ts';
import type { Supply } from './supply.ts';

export function marketOf(world: World, supply: Supply, { layout, hosts }: Board, daemons: readonly PodShape[]): Market {
  const { snapshot, impaired, now } = world;
  const machines = new Map(world.machines.map((machine) => [machine.instance, machine]));
  const upcoming: Offering[] = [];
  const extra: Offering[] = [];

  for (const launch of supply.launches) {
    const { pool, size, phase } = launch;
    const offering = (route: Offering['route'], left: number, nodes: { zone: string; shape: NodeShape }[]) => {
      const siblings: Offering[] = [];
      const stock = { left };
      for (const { zone, shape } of nodes) {
        const agents = agentsOn(shape, daemons).map((daemon) => layout.classOf(daemon));
        const population = pool.members.filter(({ instance }) => instance.zone === zone).length;
        const sample = layout.createHost('(new)', shape, pool.name, agents);
        siblings.push({ pool, route, sample, stock, siblings, population });
      }
      return siblings;
    };

    const booting = new Map<string, Offering[]>();
    for (const { instance, bootingSince = -Infinity } of pool.members) {
      const machine = machines.get(instance);
      const registered = machine?.phase === 'booting' && !hosts.has(machine.node) && !machine.notice;
      const overdue = now - bootingSince >= pool.settings.joinTimeout;
      if (machine ? !registered : overdue) continue;
      const expected = pool.template?.byType.get(instance.type ?? '') ?? pool.template?.shape;
      const shape = machine ? settledShape(machine) : expected;
      if (!shape) continue;
      const nodes = [{ zone: instance.zone, shape: inZone(shape, instance.zone, snapshot.catalog.zoneIds) }];
      const key = `${instance.zone} ${instance.type} ${instance.template} ${registered}`;
      for (const arriving of upsert(booting, key, () => offering('arriving', 0, nodes))) {
        arriving.stock.left++;
        // The packer counts it when it fills it, and so meets the zones in the order in which it chose them.
        arriving.population--;
      }
    }

    const nodes = newNodes(pool, snapshot).filter(({ zone }) => impaired.get(zone)?.kind !== 'shift');
    const asked = phase.hindrance ? 0 : unlaunched(pool, size, Math.min(pool.desired, size.target));
    const forFloor = phase.hindrance ? 0 : unlaunched(pool, size) - asked;
    upcoming.push(...[...booting.values()].flat());
    if (asked) upcoming.push(...offering('arriving', asked, nodes));
    if (forFloor) upcoming.push(...offering('launch', forFloor, nodes));
    const stopped = phase.hindrance && phase.name !== 'standing-back';
    extra.push(...offering('launch', stopped ? 0 : roomToGrow(launch, supply.interrupted.get(pool) ?? 0), nodes));
  }
  return { upcoming, extra, overall: { left: supply.nodesLeft } };
}
