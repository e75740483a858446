import { memoize } from 'es-toolkit';
import type { PoolConfig } from '../config/config.ts';
import type { LaunchTemplate } from '../model/catalog.ts';
import type { Census } from '../model/census.ts';
import type { Group } from '../model/group.ts';
import type { Resources } from '../model/resources.ts';
import { addResources } from '../model/resources.ts';
import type { Snapshot } from '../snapshot.ts';
import { isFullRead } from '../snapshot.ts';
import type { PoolMemory } from '../stored/state.ts';
import { pickBy } from '../support/collections.ts';
import { fingerprint } from '../support/text.ts';
import { launchTypesOf } from './launch-types.ts';
import { learnShapes } from './learn.ts';
import type { Member } from './pool.ts';
import { declarationOf } from './sources/declaration.ts';
import { surroundingsOf } from './sources/surroundings.ts';
import type { TemplateTags } from './tags.ts';
import { templateOf } from './template.ts';

interface Sources {
  readonly group: Group;
  readonly config?: PoolConfig;
  readonly tags: TemplateTags;
  readonly members: readonly Member[];
  readonly memory: PoolMemory;
  readonly snapshot: Snapshot;
  readonly census: Census;
  readonly now: number;
}

/** What the static pods of one of the pool's ready nodes request. */
function staticPodsOf({ members, memory, snapshot, census }: Sources) {
  const witness = members.find(({ node }) => node?.ready)?.node;
  if (!witness || !isFullRead(snapshot)) return memory.staticPods;
  const mirrors = census.mirrors.filter(({ nodeName }) => nodeName === witness.name);
  return mirrors.length
    ? mirrors.map(({ spec }): Resources => ({ ...spec.requests, pods: 1 })).reduce(addResources)
    : undefined;
}

/** A pool's template, or why it has none, and what to remember of its nodes for when it has none of those. */
export function describeNextNode(sources: Sources) {
  const { group, tags, memory, snapshot, census } = sources;
  const { catalog } = snapshot;
  const declare = memoize((template: LaunchTemplate) => declarationOf(sources, template, catalog));
  const launches = launchTypesOf(group, catalog).map((launch) =>
    typeof launch === 'string' ? launch : { ...launch, declaration: declare(launch.template) },
  );
  const learned = learnShapes({
    ...sources,
    catalog,
    known: memory.learned ?? {},
    declared: fingerprint(JSON.stringify([tags.labels, tags.taints, tags.resources])),
    current: new Map(launches.flatMap((it) => (typeof it === 'string' ? [] : [[it.template.id, it.declaration]]))),
  });
  const staticPods = staticPodsOf(sources);
  const surroundings = surroundingsOf(snapshot, census);
  const template = templateOf({ ...sources, launches, learned, staticPods, catalog, surroundings });
  const current = pickBy(learned, (_, key) => typeof template !== 'string' && template.shapeKeys.includes(key));
  // What an older template's nodes showed is kept until the new one has had a settled node of its own.
  const superseded = Object.values(current).some(({ young }) => !young);
  return { template, memory: { staticPods, learned: superseded ? current : learned } };
}
