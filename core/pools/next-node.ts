import type { PoolConfig } from '../config/config.ts';
import type { Census } from '../model/census.ts';
import type { Group } from '../model/group.ts';
import type { Resources } from '../model/resources.ts';
import { addResources } from '../model/resources.ts';
import type { Snapshot } from '../snapshot.ts';
import { isFullRead } from '../snapshot.ts';
import type { PoolMemory } from '../stored/state.ts';
import { pickBy } from '../support/collections.ts';
import { fingerprint } from '../support/text.ts';
import { learnShapes } from './learn.ts';
import type { Member } from './pool.ts';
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
  const { tags, members, memory, now } = sources;
  const declared = fingerprint(JSON.stringify([tags.labels, tags.taints, tags.resources]));
  const learned = learnShapes(members, memory.learned ?? {}, declared, now);
  const staticPods = staticPodsOf(sources);
  const template = templateOf({ ...sources, learned, staticPods });
  const current = pickBy(learned, (_, key) => typeof template !== 'string' && template.shapeKeys.includes(key));
  // What an older template's nodes showed is kept until the new one has had a node of its own.
  return { template, memory: { staticPods, learned: Object.keys(current).length ? current : learned } };
}
