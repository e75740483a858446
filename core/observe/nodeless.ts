import { difference } from 'es-toolkit';
import { belongsTo, isDiscovered } from '../groups/managed.ts';
import type { Pool } from '../groups/pool.ts';
import { isRelaunched } from '../groups/pool.ts';
import { MINUTE } from '../model/duration.ts';
import { isForeign, isNameless } from '../model/node.ts';
import type { Reason } from '../model/reason.ts';
import { reason } from '../model/reason.ts';
import { isSpotNotice } from '../stored/inbox.ts';
import { groupBy } from '../support/collections.ts';
import { listOf } from '../support/text.ts';
import type { World } from './world.ts';

/** An instance shows up within this long of the request that launched it. */
const SHOWS_WITHIN = 5 * MINUTE;

/** A group that is only named in the config may be anything, such as a database's. */
function isThisClusters({ group, members, memory }: Pool, cluster: string): boolean {
  const hadNode = members.some(({ node, bootingSince }) => node || bootingSince === undefined);
  const tagged = belongsTo(group, cluster) || isDiscovered(group, cluster);
  return tagged || hadNode || memory.bootTime !== undefined || Object.keys(memory.learned ?? {}).length > 0;
}

const wasAskedFor = ({ memory }: Pool, since: number): boolean =>
  since !== memory.firstSeenAt &&
  [memory.grewAt, memory.replacedAt].some((at = Infinity) => at <= since && since - at < SHOWS_WITHIN);

/** Finds the instances that never became Nodes. One that was a Node may still be running pods, so it is only reported. */
export function judgeNodeless({
  pools,
  snapshot,
  config,
  state,
  now,
}: Pick<World, 'pools' | 'snapshot' | 'config' | 'state' | 'now'>) {
  const warnings: Reason[] = [];
  const nodeless = pools.flatMap((pool) =>
    pool.members.flatMap((member) => (member.node ? [] : [{ pool, member, since: member.bootingSince }])),
  );
  const idsOf = (list: typeof nodeless) => listOf(list.map(({ member }) => member.instance.id));
  const lost = nodeless.filter(({ since }) => since === undefined);
  if (lost.length) {
    const message = `${idsOf(lost)} had a Node and no longer ${lost.length > 1 ? 'do' : 'does'}. Terminate by hand if that lasts.`;
    warnings.push(reason('NodesMissing', message));
  }
  const overdue = nodeless.filter(
    ({ pool, member, since = now }) => now - since >= pool.settings.joinTimeout || isRelaunched(pool, member),
  );
  const nameless = snapshot.nodes.filter(isNameless);
  if (overdue.length && nameless.length) {
    const message = `${idsOf(overdue)} may be the Node ${listOf(nameless.map(({ name }) => name))}, which has no providerID, so nothing is replaced. Check the cloud controller.`;
    return { neverJoined: [], warnings: [...warnings, reason('NodesMissing', message)] };
  }
  const mostMissing =
    overdue.length + lost.length > Math.max(1, snapshot.nodes.filter((node) => !isForeign(node)).length);
  const isDoubtful = ({ pool, since = now }: (typeof nodeless)[number]) => {
    const nodes = pool.members.flatMap(({ node }) => node ?? []);
    // A later node of the same pool shows that this is the cluster which the instance should have joined.
    if (nodes.some(({ createdAt }) => createdAt > since)) return false;
    // A group that has had instances and no Node since before we came may be another cluster's.
    const inherited = pool.members.some(({ bootingSince }) => bootingSince === pool.memory.firstSeenAt);
    // What a group of this very cluster has launched under our eyes has no other cluster to join.
    const ours = state.recognized && belongsTo(pool.group, config.cluster) && since !== pool.memory.firstSeenAt;
    return (mostMissing && !ours) || (inherited && !nodes.length && pool.members.length > 1);
  };
  const strangers = overdue.filter(
    ({ pool, since = now }) => !isThisClusters(pool, config.cluster) && !wasAskedFor(pool, since),
  );
  for (const [{ name }, its] of groupBy(strangers, ({ pool }) => pool)) {
    const message = `${name} has no tag of this cluster and has never had a Node here, so ${idsOf(its)} will not be replaced. Check that the config means this group.`;
    warnings.push(reason('NodesMissing', message));
  }
  const spared = difference(overdue, strangers).filter(isDoubtful);
  if (spared.length) {
    const message = `Too many instances have no Node (${idsOf(spared)}), so none is replaced. Check that their groups belong to this cluster and that nodes can reach it.`;
    warnings.push(reason('NodesMissing', message));
  }
  const noticed = new Set(snapshot.inbox.filter(isSpotNotice).map(({ id }) => id));
  // One that Capacity Rebalancing replaces no longer counts, so a decrement for it would have AWS pick another victim.
  const isLeftToAws = ({ pool, member }: (typeof nodeless)[number]) =>
    pool.beingReplaced > 0 || (pool.group.capacityRebalance && noticed.has(member.instance.id));
  const neverJoined = difference(overdue, [...strangers, ...spared]).filter((it) => !isLeftToAws(it));
  return { neverJoined: neverJoined.map(({ member }) => member), warnings };
}
