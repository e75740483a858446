import { uniq } from 'es-toolkit';
import { admit, mayRunOn } from '../model/admission.ts';
import { parseMemberName } from '../model/family-names.ts';
import type { NodeShape } from '../model/node.ts';
import type { PodShape } from '../model/pod.ts';
import { qualifiedName } from '../model/pod.ts';
import { formatAmount } from '../model/quantity.ts';
import type { Reason } from '../model/reason.ts';
import { reason } from '../model/reason.ts';
import type { Resources } from '../model/resources.ts';
import { shareOf } from '../model/resources.ts';
import type { Snapshot } from '../snapshot.ts';
import { cached, groupBy, sortBy } from '../support/collections.ts';
import { listOf } from '../support/text.ts';
import type { Pool } from './pool.ts';
import { inZone } from './template.ts';

export const daemonShapes = cached((snapshot: Snapshot): readonly PodShape[] =>
  snapshot.daemonSets.map(({ template }) => admit(template, snapshot)),
);

/** The pool's next node in each of its zones. */
export function newNodes({ template, group }: Pool, { catalog }: Snapshot): { zone: string; shape: NodeShape }[] {
  return template ? group.zones.map((zone) => ({ zone, shape: inZone(template.shape, zone, catalog.zoneIds) })) : [];
}

/**
 * Parts the DaemonSets that match a node into those that run there and those that it has no room for. Where only some
 * fit, the higher priority wins, as it does by preemption, and then the smaller pod.
 */
function fitAgents(shape: NodeShape, daemons: readonly PodShape[]) {
  const free = { ...shape.allocatable };
  const tooLarge = new Map<PodShape, string>();
  const matching = daemons.filter(({ spec }) => mayRunOn(spec, shape));
  for (const daemon of sortBy(matching, ({ spec }) => [-spec.priority, shareOf(spec.requests, shape.allocatable)])) {
    const requests = Object.entries({ ...daemon.spec.requests, pods: 1 });
    // Every node has a disk, though its size is not always known.
    const [short] = requests.find(([name, it]) => it > (free[name] ?? (name === 'ephemeral-storage' ? it : 0))) ?? [];
    if (short) tooLarge.set(daemon, short);
    else for (const [name, amount] of requests) if (free[name]) free[name] -= amount;
  }
  return { agents: matching.filter((daemon) => !tooLarge.has(daemon)), tooLarge, free };
}

/** Such as "c6a.large", or with several "c6a.large or like". */
export function typeOf({ template }: Pool): string {
  const [first = 'a node', second] = template?.byType.keys() ?? [];
  return second ? `${first} or like` : first;
}

/** Why a family launches this. */
export function describeChoice(pool: Pool): string {
  const { name, template } = pool;
  const { market, zone } = parseMemberName(name) ?? {};
  const price = `${template?.priceSource === 'estimate' ? 'about ' : ''}$${template?.price} an hour`;
  return `It chose ${typeOf(pool)} (${market}, ${zone}, ${price}), as part of the cheapest set of nodes that holds all the waiting pods.`;
}

/** The DaemonSets that will run on such a node. */
export const agentsOn = (shape: NodeShape, daemons: readonly PodShape[]): PodShape[] =>
  fitAgents(shape, daemons).agents;

/** What such a node has left for pods once its DaemonSets run. */
export const usableOf = (shape: NodeShape, daemons: readonly PodShape[]): Resources => fitAgents(shape, daemons).free;

export function oversizedDaemonSets(pools: readonly Pool[], snapshot: Snapshot): Reason[] {
  const daemons = daemonShapes(snapshot);
  const misfits = pools.flatMap((pool) => {
    const [node] = newNodes(pool, snapshot);
    return node
      ? Array.from(fitAgents(node.shape, daemons).tooLarge, ([daemon, short]) => ({ pool, daemon, short }))
      : [];
  });
  const byDaemon = groupBy(misfits, ({ daemon }) => daemon);
  return snapshot.daemonSets.flatMap((daemonSet, i) => {
    const found = byDaemon.get(daemons[i] as PodShape) ?? [];
    if (!found[0]) return [];
    const { daemon, short } = found[0];
    const where = listOf(uniq(found.map(({ pool }) => pool.title)));
    const message = `DaemonSet ${qualifiedName(daemonSet)} asks for ${formatAmount(short, daemon.spec.requests[short] ?? 1)} ${short}, more than a node of ${where} has for it. Its pod would not run there, so it is given no room.`;
    return reason('DaemonSetTooLarge', message);
  });
}
