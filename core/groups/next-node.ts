import type { PoolConfig } from '../config/config.ts';
import type { Catalog } from '../model/catalog.ts';
import type { Census } from '../model/census.ts';
import type { Group } from '../model/group.ts';
import type { Resources } from '../model/resources.ts';
import { addResources } from '../model/resources.ts';
import type { Snapshot } from '../snapshot.ts';
import { isFullRead } from '../snapshot.ts';
import type { PoolMemory } from '../stored/state.ts';
import { pickBy } from '../support/collections.ts';
import { fingerprint } from '../support/text.ts';
import { declaredLaunches } from './declared-launches.ts';
import { learnShapes } from './learn.ts';
import type { Member } from './pool.ts';
import type { Surroundings } from './sources/surroundings.ts';
import { readTemplateTags } from './tags.ts';
import { templateOf } from './template.ts';

interface Sources {
  readonly group: Group;
  readonly config?: PoolConfig;
  readonly members: readonly Member[];
  readonly memory: PoolMemory;
  readonly snapshot: Snapshot;
  readonly census: Census;
  readonly surroundings: Surroundings;
  readonly now: number;
  /** What the nodes of the rest of its family, and of their source, have shown. */
  readonly borrowed?: PoolMemory;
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

function declaredFor(group: Group, config: PoolConfig | undefined, catalog: Catalog) {
  const { labels, taints, resources } = readTemplateTags(group);
  const launches = declaredLaunches(group, config, catalog);
  const declarations = launches.filter((it) => typeof it !== 'string').map(({ declaration }) => declaration);
  return {
    launches,
    declared: fingerprint(JSON.stringify([labels, taints, resources])),
    current: new Map(declarations.map((it) => [it.template.id, it])),
  };
}

/** A pool's template, or why it has none, and what to remember of its nodes for when it has none of those. */
export function describeNextNode(sources: Sources) {
  const { group, config, members, memory, snapshot, census, surroundings, now } = sources;
  const { catalog } = snapshot;
  const { launches, declared, current: versions } = declaredFor(group, config, catalog);
  const known = memory.learned ?? {};
  const learned = learnShapes({ group, members, known, declared, current: versions, catalog, census, now });
  const staticPods = staticPodsOf(sources) ?? sources.borrowed?.staticPods;
  const template = templateOf({
    config,
    launches,
    learned: { ...sources.borrowed?.learned, ...learned },
    staticPods,
    surroundings,
  });
  const current = pickBy(learned, (_, key) => typeof template !== 'string' && template.shapeKeys.includes(key));
  // What an older template's nodes showed is kept until the new one has had a settled node of its own.
  const superseded = Object.values(current).some(({ young }) => !young);
  return { template, memory: { staticPods, learned: superseded ? current : learned } };
}
