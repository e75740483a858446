import { countBy, memoize } from 'es-toolkit';
import { roomToGrow } from '../groups/launch.ts';
import { agentsOn, newNodes } from '../groups/new-node.ts';
import type { WholePool } from '../groups/pool.ts';
import { wholeOf } from '../groups/pool.ts';
import { unlaunched } from '../groups/size.ts';
import { inZone } from '../groups/template.ts';
import type { NodeShape } from '../model/node.ts';
import type { PodShape } from '../model/pod.ts';
import type { World } from '../observe/world.ts';
import { own, upsert } from '../support/collections.ts';
import type { Board } from './board.ts';
import { settledShape } from './board.ts';
import { Budgets } from './budgets.ts';
import type { Market, Offering } from './packing/offering.ts';
import type { Supply } from './supply.ts';

export function marketOf(world: World, supply: Supply, { layout, hosts }: Board, daemons: readonly PodShape[]): Market {
  const { snapshot, impaired, now } = world;
  const machines = new Map(world.machines.map((machine) => [machine.instance, machine]));
  const upcoming: Offering[] = [];
  const extra: Offering[] = [];

  const budgets = new Budgets(world, supply.launches, supply.interrupted);
  // A family's zones are kept even as a whole, and not size by size.
  const zonesOf = memoize((whole: WholePool) =>
    countBy(
      world.pools.flatMap((it) => (wholeOf(it) === whole ? it.members : [])),
      ({ instance }) => instance.zone,
    ),
  );
  const nodesByZone = new Map<string, { nodes: number }>();
  for (const launch of [...supply.launches, ...supply.unmade()]) {
    const { pool, size, phase, setback } = launch;
    const offering = (route: Offering['route'], left: number, nodes: { zone: string; shape: NodeShape }[]) => {
      const siblings: Offering[] = [];
      const stock = { left };
      for (const { zone, shape } of nodes) {
        const agents = agentsOn(shape, daemons).map((daemon) => layout.classOf(daemon));
        const inZone = () => ({ nodes: own(zonesOf(wholeOf(pool)), zone) ?? 0 });
        const population = pool.family ? upsert(nodesByZone, `${pool.family.name} ${zone}`, inZone) : inZone();
        const sample = layout.createHost('(new)', shape, pool.name, agents);
        siblings.push({ pool, route, sample, stock, draws: [], siblings, population });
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
        if (!pool.family) arriving.population.nodes--;
      }
    }

    const nodes = newNodes(pool, snapshot).filter(({ zone }) => impaired.get(zone)?.kind !== 'shift');
    const asked = phase.hindrance ? 0 : unlaunched(pool, size, Math.min(pool.desired, size.target));
    const forFloor = phase.hindrance ? 0 : unlaunched(pool, size) - asked;
    upcoming.push(...[...booting.values()].flat());
    if (asked) upcoming.push(...offering('arriving', asked, nodes));
    if (forFloor) upcoming.push(...offering('launch', forFloor, nodes));
    const room = roomToGrow(launch, supply.interrupted.get(pool) ?? 0);
    for (const each of offering('launch', room, nodes)) {
      const usual = pool.family ? { ...each, draws: budgets.of(pool), doubtful: setback !== undefined } : each;
      extra.push(
        ...budgets.prepaidFor(pool).map((it) => ({ ...usual, draws: [...usual.draws, it], prepaid: true })),
        usual,
      );
    }
  }
  return { upcoming, extra, overall: { left: supply.nodesLeft } };
}
