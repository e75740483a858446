import { withWeights } from '../../groups/launch-types.ts';
import type { Pool } from '../../groups/pool.ts';
import { poolNameOf } from '../../model/family-names.ts';
import { type Group, isMember } from '../../model/group.ts';
import { TEMPLATE_TAG } from '../../model/names.ts';
import type { Node } from '../../model/node.ts';
import { observe } from '../../observe/observe.ts';
import type { Snapshot } from '../../snapshot.ts';
import type { Picture, RecordedPool, RecordedType, Remover } from '../../stored/record.ts';
import { own, pickBy } from '../../support/collections.ts';
import type { Sighting } from './sighting.ts';

/** The record's rows for pools and their instances. */

const AUTOSCALER_TAINT = /^(ToBeDeletedByClusterAutoscaler|karpenter\.sh\/disrupt(ed|ion))$/;

function managedIn({ snapshot, plan }: Sighting): Group[] {
  const names = new Set(plan.pools.map(({ name }) => name));
  return snapshot.groups.filter(({ name }) => names.has(poolNameOf(name)));
}

function typesOf({ template, group }: Pool, { catalog }: Snapshot): RecordedType[] {
  return Array.from(template?.byType ?? [], ([name, { labels, taints, allocatable }]) => {
    const { cpu = 0, memory = 0 } = allocatable;
    const { vcpus = Math.ceil(cpu / 1000), memoryMiB = Math.ceil(memory / 2 ** 20) } =
      own(catalog.instanceTypes, name) ?? {};
    const weight = group.options.find(({ type }) => type === name)?.weight;
    return { name, weight, vcpus, memoryMiB, labels, taints, allocatable };
  });
}

/** Changes whenever `poolRows` may, and costs far less to work out. */
export const poolsKey = (sighting: Sighting): string =>
  JSON.stringify([
    managedIn(sighting).map(({ instances, desired, ...group }) => group),
    sighting.plan.pools.map(({ name, price, instanceTypes }) => {
      const learned = Object.entries(own(sighting.state.pools, name)?.learned ?? {});
      return [price, instanceTypes, learned.map(([key, it]) => [key, it.labels, it.taints, it.allocatable])];
    }),
  ]);

export function poolRows({ snapshot, state, config, now }: Sighting): Picture['pools'] {
  const rowOf = (pool: Pool): RecordedPool => ({
    nodeGroup: pool.nodeGroup,
    min: pool.group.min,
    max: pool.group.max,
    zones: pool.group.zones,
    spot: pool.group.spot || pool.template?.priceSource === 'spot',
    tags: pickBy(pool.group.tags, (_, key) => key.startsWith(`${TEMPLATE_TAG}autoscaling-options/`)),
    price: pool.template?.price,
    priceSource: pool.template?.priceSource,
    types: typesOf(pool, snapshot),
  });
  return new Map(observe(snapshot, state, config, now).pools.map((pool) => [pool.name, rowOf(pool)]));
}

function removerOf(id: string, node: Node | undefined, { inbox }: Snapshot): Remover | undefined {
  if (inbox.some((item) => item.kind === 'interruption' && item.id === id)) return 'spot';
  if (node?.closure) return 'lowtide';
  return node?.taints.some(({ key }) => AUTOSCALER_TAINT.test(key)) ? 'autoscaler' : undefined;
}

export function nodeRows(sighting: Sighting): Picture['nodes'] {
  const { snapshot, terminated } = sighting;
  const nodes = new Map(snapshot.nodes.map((node) => [node.instanceId, node]));
  const rows: Picture['nodes'] = new Map();
  for (const group of managedIn(sighting)) {
    for (const { id, zone, type, weight } of withWeights(group, snapshot.catalog).instances.filter(isMember)) {
      const node = nodes.get(id);
      rows.set(id, {
        pool: group.name,
        zone,
        type,
        weight,
        name: node?.name,
        readyAt: node?.ready ? node.readySince : undefined,
        remover: removerOf(id, node, snapshot),
        terminated: terminated.includes(id) || undefined,
      });
    }
  }
  return rows;
}
