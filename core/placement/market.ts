import type { NodeShape } from '../model/node.ts';
import type { PodShape } from '../model/pod.ts';
import type { Market, Offer } from '../packing/offer.ts';
import type { Launch } from '../pools/launch.ts';
import { agentsOn, newNodes } from '../pools/new-node.ts';
import { unitOf } from '../pools/pool.ts';
import { highestTarget, unlaunched } from '../pools/size.ts';
import { inZone } from '../pools/template.ts';
import { upsert } from '../support/collections.ts';
import type { World } from '../world.ts';
import type { Board } from './board.ts';
import { settledShape } from './board.ts';
import type { Supply } from './supply.ts';

/** A node that AWS is taking back does not count against the config's ceiling, so that it can be replaced. */
function roomToGrow({ pool, size }: Launch, interrupted: number): number {
  const ceiling = Math.min(pool.ceiling.size + interrupted, pool.group.max, highestTarget(pool, size));
  return Math.max(0, Math.floor((ceiling - Math.max(size.target, size.capacity)) / unitOf(pool)));
}

export function marketOf(world: World, supply: Supply, { layout, hosts }: Board, daemons: readonly PodShape[]): Market {
  const { snapshot, impaired, now } = world;
  const machines = new Map(world.machines.map((machine) => [machine.instance, machine]));
  const upcoming: Offer[] = [];
  const extra: Offer[] = [];

  for (const launch of supply.launches) {
    const { pool, size, phase } = launch;
    const offer = (route: Offer['route'], left: number, nodes: { zone: string; shape: NodeShape }[]) => {
      const siblings: Offer[] = [];
      const stock = { left };
      for (const { zone, shape } of nodes) {
        const agents = agentsOn(shape, daemons).map((daemon) => layout.classOf(daemon));
        const population = pool.members.filter(({ instance }) => instance.zone === zone).length;
        const sample = layout.createHost('(new)', shape, pool.name, agents);
        siblings.push({ pool, route, sample, stock, siblings, population });
      }
      return siblings;
    };

    const booting = new Map<string, Offer[]>();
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
      for (const arriving of upsert(booting, key, () => offer('arriving', 0, nodes))) {
        arriving.stock.left++;
        // The packer counts it when it fills it, and so meets the zones in the order in which it chose them.
        arriving.population--;
      }
    }

    const nodes = newNodes(pool, snapshot).filter(({ zone }) => impaired.get(zone)?.kind !== 'shift');
    const asked = phase.hindrance ? 0 : unlaunched(pool, size, Math.min(pool.desired, size.target));
    const forFloor = phase.hindrance ? 0 : unlaunched(pool, size) - asked;
    upcoming.push(...[...booting.values()].flat());
    if (asked) upcoming.push(...offer('arriving', asked, nodes));
    if (forFloor) upcoming.push(...offer('launch', forFloor, nodes));
    const stopped = phase.hindrance && phase.name !== 'standing-back';
    extra.push(...offer('launch', stopped ? 0 : roomToGrow(launch, supply.interrupted.get(pool) ?? 0), nodes));
  }
  return { upcoming, extra, overall: { left: supply.nodesLeft } };
}
