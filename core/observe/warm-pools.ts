import { partition, sumBy } from 'es-toolkit';
import type { Group } from '../model/group.ts';
import { isInService, isMember, isWarm } from '../model/group.ts';
import type { Node } from '../model/node.ts';
import type { Snapshot } from '../snapshot.ts';
import type { State } from '../stored/state.ts';
import { own, sortBy } from '../support/collections.ts';

/** A stopped instance keeps its Node, unready and with whatever was on it, and may come back under the same id. */

/** The Nodes whose instance no group lists. One may be ready, if its instance is still being prepared. */
export function strayNodes({ groups, nodes }: Pick<Snapshot, 'groups' | 'nodes'>): Node[] {
  if (groups.every(({ warmPoolSize }) => warmPoolSize === undefined)) return [];
  const listed = new Set(groups.flatMap(({ instances }) => instances.flatMap((it) => (isWarm(it) ? [] : it.id))));
  return nodes.filter(({ instanceId }) => instanceId !== undefined && !listed.has(instanceId));
}

/** Where the warm pools' instances are not listed, as many unready strays are taken for them as those pools hold. */
export function parkedNodes(snapshot: Snapshot): Set<Node> {
  const strays = strayNodes(snapshot);
  if (!strays.length) return new Set();
  const warm = new Set([
    ...snapshot.warmInstances,
    ...snapshot.groups.flatMap((it) => it.instances.filter(isWarm).map(({ id }) => id)),
  ]);
  const [listed, others] = partition(strays, ({ instanceId = '' }) => warm.has(instanceId));
  const unlisted = sumBy(snapshot.groups, ({ warmPoolSize = 0 }) => warmPoolSize) - warm.size;
  return new Set([
    ...listed,
    ...sortBy(
      others.filter(({ ready }) => !ready),
      ({ readySince }) => [readySince],
    ).slice(0, Math.max(0, unlisted)),
  ]);
}

/** By instance: since when it has been on its way back, with a Node that is still unready or closed from its last life. */
export function trackReturning(
  { returning = {}, joined, lastPassAt }: State,
  groups: readonly Group[],
  nodes: ReadonlyMap<string, Node>,
  now: number,
): Record<string, number> {
  const members = groups.flatMap((it) => (it.warmPoolSize === undefined ? [] : it.instances.filter(isMember)));
  const known = new Set(members.length ? joined : []);
  const entries = members.flatMap((instance) => {
    const node = nodes.get(instance.id);
    if (!node || (node.ready && !node.closure)) return [];
    // With no memory, a ready Node's closure may well be of this life.
    const isNew = !known.has(instance.id) && (lastPassAt !== undefined || !node.ready);
    const since = own(returning, instance.id) ?? (isNew || !isInService(instance) ? now : undefined);
    // A closure that is newer than its return is of this life.
    return since === undefined || (node.closure?.since ?? 0) > since ? [] : [[instance.id, since] as const];
  });
  return Object.fromEntries(entries);
}
