import type { Config } from '../config/config.ts';
import { rangeQueries } from '../groups/family/blueprint.ts';
import { markedGroups } from '../groups/former.ts';
import { withWeights } from '../groups/launch-types.ts';
import { groupQuery, managedGroups, poolConfigOf } from '../groups/managed.ts';
import { mayReplace } from '../groups/settings.ts';
import type { Catalog } from '../model/catalog.ts';
import { CATALOG_FORMAT, EMPTY_CATALOG } from '../model/catalog.ts';
import { MINUTE, SECOND } from '../model/duration.ts';
import { OWNER_TAG } from '../model/family-names.ts';
import { capacityOf, type Group } from '../model/group.ts';
import { isPending } from '../model/pod.ts';
import { entryFor, namesOf } from '../model/pool-names.ts';
import { strayNodes } from '../observe/warm-pools.ts';
import type { Clock, Cloud, Cluster, RangeQuery } from '../ports.ts';
import { EMPTY_SNAPSHOT, isFullRead, type Snapshot } from '../snapshot.ts';
import type { InboxItem } from '../stored/inbox.ts';
import type { State } from '../stored/state.ts';
import { fingerprint } from '../support/text.ts';
import { askEach } from './ask-each.ts';
import { readFully, readLightly } from './read-cluster.ts';
import { keptUpToDate, withParameterImages } from './read-images.ts';
import { mayHaveSleepers, readSleep, wakesSoon } from './read-sleep.ts';

/** The schedule's interval. However steady the events, scale-down gets a full read this often. */
const FULL_READ_EVERY = MINUTE;
const CATALOG_FRESH_FOR = 30 * SECOND;

const REPLACEMENTS_LOOK_EVERY = MINUTE;

export const isFullReadDue = ({ lastFullReadAt = 0 }: State, now: number): boolean =>
  now - lastFullReadAt >= FULL_READ_EVERY;

const replaces = (config: Config) => mayReplace(config, 'cheaper') || mayReplace(config, 'outdated');

export interface Sources {
  readonly cluster: Cluster;
  readonly cloud: Cloud;
  readonly clock: Pick<Clock, 'now'>;
  /** What the sources are known to lack, when they are files. */
  readonly gaps?: readonly string[];
  /** The objects in them that could not be understood. */
  readonly problems?: readonly string[];
}

export interface ReadOptions {
  readonly light?: boolean;

  readonly inbox?: Promise<readonly InboxItem[]>;
}

const coverageOf = (groups: readonly Group[], ranges: readonly RangeQuery[]) =>
  fingerprint(
    JSON.stringify([
      CATALOG_FORMAT,
      groups.map(({ name, options, zones, spot }) => [name, options, zones, spot]),
      ...ranges.map(({ source, ...query }) => [query, source.subnets]),
    ]),
  );

/** `$Latest`, node groups and prices can change unseen, but that matters only when something may be launched. */
async function catalogFor(
  cloud: Cloud,
  groups: readonly Group[],
  ranges: readonly RangeQuery[],
  known: Catalog,
  wanted: boolean,
  now: number,
) {
  // A family's range covers whatever groups it makes.
  const own = groups.filter(({ tags }) => !(OWNER_TAG in tags));
  const covers = coverageOf([...own, ...ranges.map(({ source }) => source)], ranges);
  const stale = now - known.readAt >= CATALOG_FRESH_FOR && (wanted || known.problems.length > 0);
  return known.covers === covers && !stale ? known : { ...(await cloud.catalog(groups, known, now, ranges)), covers };
}

export async function readSnapshot(sources: Sources, config: Config, state: State, options: ReadOptions = {}) {
  const { cluster, cloud } = sources;
  const now = sources.clock.now();
  const query = groupQuery(config);
  const allGroups = cloud.groups({ ...query, names: [...new Set([...query.names, ...markedGroups(state)])] });
  const hasHeadroom = (group: Group) =>
    poolConfigOf(config, group)?.headroom ||
    poolConfigOf(config, group)?.waitTarget !== undefined ||
    config.schedules.some(({ pools }) => entryFor(namesOf(group), Object.entries(pools))?.headroom);
  const readCluster = async () => {
    if (!options.light || isFullReadDue(state, now)) return readFully(cluster, config);
    const inputs = { config, state, now, groups: allGroups, hasHeadroom };
    // A light read is only a shortcut. If the cluster cannot be read at all, the full read says so.
    return (await readLightly(cluster, inputs).catch(() => undefined)) ?? readFully(cluster, config);
  };
  const [objects, groups, inbox = []] = await Promise.all([readCluster(), allGroups, options.inbox]);
  const snapshot: Snapshot = { ...EMPTY_SNAPSHOT, ...objects, groups, inbox };

  const managed = managedGroups(groups, config);
  const known = state.catalog ?? EMPTY_CATALOG;
  const wanted =
    snapshot.pods.some(isPending) ||
    wakesSoon(state, config, now) ||
    inbox.some(({ kind, until = 0 }) => kind === 'reservation' && until > now);
  // With no memory of earlier passes, any pool may have failed a moment ago.
  const mayHaveFailed = (group: Group) =>
    group.desired > capacityOf(withWeights(group, known).instances) || (wanted && !state.lastPassAt);
  const withWarmPool = strayNodes(snapshot).length ? groups.filter(({ warmPoolSize }) => warmPoolSize) : [];
  const sleeps = isFullRead(snapshot) && mayHaveSleepers(snapshot, config, state);
  const [fromAws, failures, warm, forSleep] = await Promise.all([
    catalogFor(
      cloud,
      managed,
      rangeQueries(groups, config),
      known,
      wanted || (replaces(config) && now - known.readAt >= REPLACEMENTS_LOOK_EVERY),
      now,
    ),
    askEach(managed.filter(mayHaveFailed), ({ name }) => cloud.lastLaunchFailure(name)),
    askEach(withWarmPool, ({ name }) => cloud.warmInstances(name)),
    sleeps ? readSleep(cluster, state) : {},
  ]);
  // A light read replaces nothing.
  const catalog = isFullRead(snapshot)
    ? await withParameterImages(sources, keptUpToDate(managed, config), fromAws)
    : fromAws;
  const problems = [
    ...snapshot.problems,
    ...(sources.problems ?? []),
    ...Object.values(failures.errors),
    ...Object.values(warm.errors),
    ...(catalog.parameterImages?.problems ?? []),
  ];
  return {
    ...snapshot,
    catalog,
    launchFailures: failures.answers,
    warmInstances: [...new Set(Object.values(warm.answers).flat())].sort(),
    problems,
    gaps: [...snapshot.gaps, ...(sources.gaps ?? [])],
    readTook: sources.clock.now() - now,
    ...forSleep,
  };
}
