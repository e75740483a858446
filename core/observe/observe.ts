import type { Config } from '../config/config.ts';
import type { Census } from '../model/census.ts';
import { censusOf } from '../model/census.ts';
import type { Group } from '../model/group.ts';
import { HOSTNAME, ZONE, ZONE_ID } from '../model/names.ts';
import { reason } from '../model/reason.ts';
import { overridesAt } from '../overrides/overrides.ts';
import { subjectsOf } from '../overrides/sleep/subjects.ts';
import { withWeights } from '../pools/launch-types.ts';
import { belongsTo, managedGroups, otherClusters, unknownPools } from '../pools/managed.ts';
import { oversizedDaemonSets } from '../pools/new-node.ts';
import { surroundingsOf } from '../pools/sources/surroundings.ts';
import { auditPools } from '../pools/watched.ts';
import { unevenZones } from '../pools/zone-balance.ts';
import type { Snapshot } from '../snapshot.ts';
import { isFullRead } from '../snapshot.ts';
import { isCurrent } from '../stored/inbox.ts';
import type { State } from '../stored/state.ts';
import type { World } from '../world.ts';
import { clusterBrake } from './brakes.ts';
import { rivalAutoscaler, rivalGroupsOf, whyOnlyWatching } from './guards.ts';
import { identify } from './identity.ts';
import { trackInstances } from './instances.ts';
import { observeMachines } from './machines.ts';
import { judgeNodeless } from './nodeless.ts';
import { outsideShrink } from './outside-shrink.ts';
import { observePool } from './pools.ts';
import { twinHolds } from './twins.ts';
import { impairedZones, zoneHolds } from './zones.ts';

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
  const snapshot = joined(read, now);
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
  };

  const { overrides, limitsFor } = overridesAt(now, config, snapshot, state);
  const terminating = new Map(Object.entries(state.terminating));
  const wereBooting = new Map(Object.entries(previous.booting));
  const surroundings = surroundingsOf(snapshot, census);
  const sources = { snapshot, census, surroundings, config, state, nodesByInstance, terminating, wereBooting, now };
  const observed = groups.map((group) => observePool(group, limitsFor(group), sources));
  const pools = observed.map(({ pool }) => pool);
  const machines = observeMachines(pools, sources);
  const brake = clusterBrake(snapshot, machines);
  const impaired = impairedZones(machines, now);
  const nodeless = brake || overrides.pause ? undefined : judgeNodeless({ pools, snapshot, config, state, now });
  const rival = rivalAutoscaler({ snapshot, pools, state, now });

  const warnings = [
    ...otherClusters(snapshot.groups, groups, config),
    ...unknownPools(snapshot.groups, config, groups),
    ...observed.flatMap((it) => it.warnings),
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
