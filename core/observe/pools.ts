import { sumBy } from 'es-toolkit';
import type { Config } from '../config/config.ts';
import { launchRoom } from '../gate/money.ts';
import { standingResize } from '../groups/failures.ts';
import { poolConfigOf } from '../groups/managed.ts';
import { describeNextNode } from '../groups/next-node.ts';
import type { Limits, Member, Pool } from '../groups/pool.ts';
import { outweighed } from '../groups/protection.ts';
import { settingsOf } from '../groups/settings.ts';
import type { Surroundings } from '../groups/sources/surroundings.ts';
import { readTemplateTags } from '../groups/tags.ts';
import { recordKeyOf, watched } from '../groups/watched.ts';
import type { Census } from '../model/census.ts';
import type { Group } from '../model/group.ts';
import { capacityOf, isInService, isMember } from '../model/group.ts';
import { READ_LAG } from '../model/lags.ts';
import type { Node } from '../model/node.ts';
import { namesOf, titleOf } from '../model/pool-names.ts';
import type { Reason } from '../model/reason.ts';
import { reason } from '../model/reason.ts';
import type { Snapshot } from '../snapshot.ts';
import type { PoolMemory, State } from '../stored/state.ts';
import { own } from '../support/collections.ts';
import { beingReplaced } from './capacity-rebalancing.ts';

export interface PoolSources {
  /** See `describeNextNode`. */
  readonly borrowed?: PoolMemory;
  /** The next node, if an equal group has been described already. */
  readonly alike?: ReturnType<typeof describeNextNode>;
  readonly snapshot: Snapshot;
  readonly census: Census;
  readonly surroundings: Surroundings;
  readonly config: Config;
  readonly state: State;
  readonly nodesByInstance: ReadonlyMap<string, Node>;
  readonly terminating: ReadonlyMap<string, State['terminating'][string]>;
  readonly wereBooting: ReadonlyMap<string, number>;
  readonly now: number;
}

function assumedDesired(group: Group, memory: PoolMemory, { terminating, snapshot, now }: PoolSources): number {
  const notShownYet = sumBy(group.instances.filter(isMember), ({ id, weight }) => {
    const told = terminating.get(id);
    return told?.decrement && now - told.at < READ_LAG ? weight : 0;
  });
  const resize = standingResize(memory, now);
  // A request that may have been made without knowing of an update is decided afresh, and not repeated.
  const asked = resize && (resize.confirmed || !own(snapshot.updates, group.name)) ? resize.to : 0;
  return Math.max(group.desired - notShownYet, Math.min(asked, group.max), group.min);
}

/** A moving mean over the nodes that have joined since the last pass. */
function bootTimeOf(members: readonly Member[], { bootTime, firstSeenAt }: PoolMemory, { wereBooting }: PoolSources) {
  return members.reduce((mean, { instance, node }) => {
    const since = node && wereBooting.get(instance.id);
    if (!node || since === undefined || since === firstSeenAt) return mean;
    const took = Math.max(0, node.readySince - since);
    return Math.round(mean === undefined ? took : 0.7 * mean + 0.3 * took);
  }, bootTime);
}

export function observePool(group: Group, limits: Limits, sources: PoolSources): { pool: Pool; warnings: Reason[] } {
  const { snapshot, census, config, state, nodesByInstance, terminating, now } = sources;
  const { name } = group;
  const poolConfig = poolConfigOf(config, group);
  const before = own(state.pools, name) ?? {};
  const tags = readTemplateTags(group);
  const members = group.instances
    .filter((instance) => isMember(instance) && !terminating.has(instance.id))
    .map((instance) => {
      const node = nodesByInstance.get(instance.id);
      return { instance, node, bootingSince: node ? undefined : own(state.booting, instance.id) };
    });
  const desired = assumedDesired(group, before, sources);

  const { template, memory } =
    sources.alike ??
    describeNextNode({
      borrowed: sources.borrowed,
      group,
      config: poolConfig,
      members,
      memory: before,
      snapshot,
      census,
      surroundings: sources.surroundings,
      now,
    });
  const replaced = beingReplaced(group, members, { desired, memory: before, inbox: snapshot.inbox, now });
  const update = own(snapshot.updates, name);
  const unjoined = own(state.unjoined ?? {}, recordKeyOf(name));
  const bounded = unjoined && watched(name, snapshot, config);
  const known = typeof template !== 'string';

  const pool: Pool = {
    group,
    zones: group.zones,
    settings: settingsOf(config, group),
    memory: {
      ...before,
      firstSeenAt: before.firstSeenAt ?? now,
      unmanagedSince: undefined,
      expected: desired,
      bootTime: bootTimeOf(members, before, sources),
      ...(update && { updatingAt: now }),
      ...memory,
    },
    members,
    desired,
    capacity: capacityOf(members.map(({ instance }) => instance)) - replaced,
    beingReplaced: replaced,
    replacesInterrupted: group.capacityRebalance === true,
    reusesInstances: group.reusesInstances === true,
    outweighed: outweighed(group, snapshot.catalog),
    terminationInDoubt: group.instances.some((it) => isInService(it) && terminating.has(it.id)),
    launchRoom: bounded && launchRoom(unjoined, bounded, now),
    launchFailure: own(snapshot.launchFailures, name),
    update: update?.what,
    updatedByEks: update?.byEks === true,
    ...limits,
    ...namesOf(group),
    title: titleOf(namesOf(group)),
    ...(known ? { template } : { whyNoTemplate: template }),
  };
  const warnings = tags.problems.map((problem) => reason('Unreadable', problem));
  if (!known) warnings.push(reason('UnknownShape', `${pool.title} is not grown for pods, because ${template}.`));
  return { pool, warnings };
}
