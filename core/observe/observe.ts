import { once } from 'es-toolkit';
import type { Config } from '../config/config.ts';
import { choosingPools } from '../config/config.ts';
import { orphanedGroups } from '../groups/family/upkeep.ts';
import { withWeights } from '../groups/launch-types.ts';
import { belongsTo, familyEntryOf, managedGroups, otherClusters, unknownPools } from '../groups/managed.ts';
import { oversizedDaemonSets } from '../groups/new-node.ts';
import type { Pool } from '../groups/pool.ts';
import { prepaidOf } from '../groups/prepaid.ts';
import { surroundingsOf } from '../groups/sources/surroundings.ts';
import { auditPools } from '../groups/watched.ts';
import { unevenZones } from '../groups/zone-balance.ts';
import { isOpenRequest } from '../model/batch.ts';
import type { Census } from '../model/census.ts';
import { censusOf } from '../model/census.ts';
import type { Group } from '../model/group.ts';
import { EFFECT_SHOWS_WITHIN, READ_LAG } from '../model/lags.ts';
import { HOSTNAME, ZONE, ZONE_ID } from '../model/names.ts';
import type { Reason } from '../model/reason.ts';
import { reason } from '../model/reason.ts';
import type { Snapshot } from '../snapshot.ts';
import { isFullRead } from '../snapshot.ts';
import { isCurrent } from '../stored/inbox.ts';
import type { State } from '../stored/state.ts';
import { groupBy, own } from '../support/collections.ts';
import { withDevices } from './devices.ts';
import { observeFamily } from './families.ts';
import { rivalAutoscaler, rivalGroupsOf, whyOnlyWatching } from './guards.ts';
import { identify } from './identity.ts';
import { trackInstances } from './instances.ts';
import { observeMachines } from './machines.ts';
import { judgeNodeless } from './nodeless.ts';
import { overridesAt } from './overrides.ts';
import { observePool } from './pools.ts';
import { subjectsOf } from './sleepers.ts';
import { twinHolds } from './twins.ts';
import type { Machine, World } from './world.ts';
import { hasFallenSilent, isWitness } from './world.ts';
import { impairedZones, zoneHolds } from './zones.ts';

/** Cluster Autoscaler's share. */
const MOST_UNREADY = 0.45;

/** Terraform and CloudFormation reset a declared desired capacity, and then AWS picks the victims. */
function outsideShrink({ name, title, group, desired, memory }: Pool, state: State, now: number): Reason[] {
  const expected = own(state.pools, name)?.expected ?? 0;
  const ours = group.instances.some(({ id }) => now - (own(state.terminating, id)?.at ?? 0) < READ_LAG);
  // An update ends by lowering the size that it raised.
  const updating = now - (memory.updatingAt ?? -Infinity) < EFFECT_SHOWS_WITHIN;
  if (desired >= expected || ours || updating || group.absent) return [];
  const message = `Something else lowered ${title} from ${expected} to ${desired}, so AWS chose which nodes went. If it was Terraform, add desired_capacity to ignore_changes.`;
  return [reason('ShrunkFromOutside', message)];
}

/** Why no node may take a step towards removal in this pass. */
function clusterBrake(snapshot: Snapshot, machines: readonly Machine[]): Reason | undefined {
  if (!isFullRead(snapshot)) return reason('LightRead', 'Only a full read may remove a node.');
  if (snapshot.gaps.length)
    return reason('IncompleteSnapshot', `Nothing is removed while a read fails: ${snapshot.gaps[0]}`);
  const witnesses = machines.filter(isWitness);
  const unready = witnesses.filter(hasFallenSilent).length;
  if (unready < 2 || unready <= witnesses.length * MOST_UNREADY) return undefined;
  const message = `${unready} of ${witnesses.length} nodes are unready, which suggests a wider fault, so nothing is removed.`;
  return reason('ClusterUnready', message);
}

/** Joins what several lists say of one thing, and drops the inbox's expired items. */
function joined(read: Snapshot, now: number): Snapshot {
  const limits = new Map(read.attachLimits.map(({ node, limits }) => [node, limits]));
  const zoneIds = Object.fromEntries(
    read.nodes.filter(({ labels }) => labels[ZONE_ID]).map(({ labels }) => [labels[ZONE], labels[ZONE_ID]]),
  );
  return {
    ...read,
    catalog: { ...read.catalog, zoneIds: { ...zoneIds, ...read.catalog.zoneIds } },
    nodes: read.nodes.map((node) => (limits.has(node.name) ? { ...node, attachLimits: limits.get(node.name) } : node)),
    inbox: read.inbox.filter((item) => isCurrent(item, now)),
  };
}

/** What a full read sees and the light ones after it cannot. */
const notedByFullRead = (census: Census, groups: readonly Group[], now: number): Partial<State> => ({
  lastFullReadAt: now,
  rivalGroups: rivalGroupsOf(census, groups),
  wideAntiAffinity: [...census.specs].some(({ antiAffinity }) =>
    antiAffinity.some((it) => it.topologyKey !== HOSTNAME),
  ),
});

/** The first stage: what is there, and what that forbids. It decides nothing. */
export function observe(read: Snapshot, previous: State, config: Config, now: number): World {
  const snapshot = withDevices(joined(read, now), previous, config);
  const census = censusOf(snapshot.pods);
  const groups = managedGroups(snapshot.groups, config).map((group) => withWeights(group, snapshot.catalog));
  const nodesByInstance = new Map(snapshot.nodes.map((node) => [node.instanceId ?? '', node]));
  const hasNodeHere = (group: Group) =>
    belongsTo(group, config.cluster) && group.instances.some(({ id }) => nodesByInstance.has(id));
  const identity = identify(snapshot, previous, config);
  const state: State = {
    ...previous,
    clusterUid: identity.uid,
    catalog: snapshot.catalog,
    unjoined: auditPools(previous, snapshot, config, now),
    recognized: previous.recognized || snapshot.groups.some(hasNodeHere),
    ...trackInstances(previous, groups, nodesByInstance, now),
    ...(isFullRead(snapshot) && notedByFullRead(census, groups, now)),
    ...(isFullRead(snapshot) && {
      hasDevices: snapshot.deviceClasses.length > 0 || undefined,
      hasRequests: snapshot.provisioningRequests.some(isOpenRequest) || undefined,
    }),
  };

  const { overrides, limitsFor } = overridesAt(now, config, snapshot, state);
  const terminating = new Map(Object.entries(state.terminating));
  const wereBooting = new Map(Object.entries(previous.booting));
  const surroundings = surroundingsOf(snapshot, census);
  const sources = { snapshot, census, surroundings, config, state, nodesByInstance, terminating, wereBooting, now };
  const byFamily = groupBy(groups, (group) => familyEntryOf(group, config));
  const observed = (byFamily.get(undefined) ?? []).map((group) => observePool(group, limitsFor(group), sources));
  const families = choosingPools(config).map((it) => observeFamily(it, byFamily.get(it) ?? [], limitsFor, sources));
  const single = observed.map(({ pool }) => pool);
  const pools = [...single, ...families.flatMap((it) => it.pools)];
  const machines = observeMachines(pools, sources);
  const brake = clusterBrake(snapshot, machines);
  const impaired = impairedZones(machines, now);
  const nodeless = brake || overrides.pause ? undefined : judgeNodeless({ pools, snapshot, config, state, now });
  const rival = rivalAutoscaler({ snapshot, pools, state, now });

  const warnings = [
    ...otherClusters(snapshot.groups, groups, config),
    ...unknownPools(snapshot.groups, config, groups),
    ...[...observed, ...families].flatMap((it) => it.warnings),
    ...orphanedGroups(snapshot.groups, config),
    ...(rival && config.observeOnly ? [rival] : []),
    ...[...snapshot.gaps, ...snapshot.problems, ...snapshot.catalog.problems].map((it) => reason('Unreadable', it)),
    ...pools.flatMap((pool) => outsideShrink(pool, state, now)),
    ...pools.flatMap(unevenZones),
    ...oversizedDaemonSets(pools, snapshot),
    ...(nodeless?.warnings ?? []),
  ];
  const withheld = identity.mismatch ?? whyOnlyWatching(config, rival, overrides);
  const neverJoined = new Set(nodeless?.neverJoined.filter(({ instance }) => !impaired.has(instance.zone)));
  const holds = new Map(brake ? [] : [...zoneHolds(machines, impaired), ...twinHolds(machines)]);
  return {
    snapshot,
    census,
    config,
    now,
    state,
    overrides,
    pools,
    wholePools: [...single, ...families.flatMap(({ whole }) => whole ?? [])],
    unmade: once(() => families.flatMap((it) => it.unmade())),
    prepaid: prepaidOf(pools, config, snapshot.catalog),
    machines,
    sleepers: subjectsOf(snapshot, state.sleep, overrides.nightOf),
    neverJoined,
    impaired,
    brake,
    holds,
    withheld,
    warnings,
  };
}
