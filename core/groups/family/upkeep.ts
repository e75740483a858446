import { sumBy } from 'es-toolkit';
import type { Config } from '../../config/config.ts';
import type { Action } from '../../model/action.ts';
import { OWNER_TAG, poolNameOf } from '../../model/family-names.ts';
import type { Group } from '../../model/group.ts';
import type { Reason } from '../../model/reason.ts';
import { reason } from '../../model/reason.ts';
import { groupBy, pickBy } from '../../support/collections.ts';
import { listOf, plural } from '../../support/text.ts';
import { standingResize } from '../failures.ts';
import type { Launch } from '../launch.ts';
import { familyEntryOf } from '../managed.ts';
import type { Pool } from '../pool.ts';
import { memberLabels } from './labels.ts';

/** How many idle times an empty group is kept for, so that a pool in use does not keep making the same ones. */
const KEEP_FOR = 3;

/** Deletes a family's group some time after its last node. `size` is after all else that the pass does. */
export function deleteIfUnused({ pool, size, memory }: Launch, now: number): { action?: Action; dueAt?: number } {
  const { name, family, group, settings } = pool;
  if (!family || group.absent || group.deleting || group.instances.length || group.desired || size.target) return {};
  const { firstSeenAt = now, grewAt = 0, shrankAt = 0 } = memory;
  const dueAt = Math.max(firstSeenAt, grewAt, shrankAt) + KEEP_FOR * settings.idleAfter;
  if (now < dueAt || standingResize(memory, now)) return { dueAt };
  const why = reason('GroupUnused', `${pool.title} has no more use for this empty group.`);
  return { action: { type: 'delete-group', pool: name, reason: why } };
}

/** The groups of families that the config no longer has. Lowtide has no right to them, and leaves their nodes running. */
export function orphanedGroups(groups: readonly Group[], config: Config): Reason[] {
  const orphans = groups.filter((it) => it.tags[OWNER_TAG] === config.cluster && !familyEntryOf(it, config));
  return Array.from(
    groupBy(orphans, ({ name }) => poolNameOf(name)),
    ([pool, its]) => reason('LeftBehind', `${pool} no longer has choose. ${describeLeft(its)}`),
  );
}

export function describeLeft(groups: readonly Group[]): string {
  const nodes = plural(
    sumBy(groups, ({ instances }) => instances.length),
    'running node',
  );
  return `Lowtide made ${listOf(
    groups.map(({ name }) => name),
    20,
  )}, with ${nodes}, and leaves them as they are. Drain the nodes, then delete each group.`;
}

export const labelNodes = ({ name: pool, family, members }: Pool): Action[] =>
  (family ? members : []).flatMap(({ node, instance }) => {
    if (!node || !instance.type) return [];
    const labels = pickBy(memberLabels(pool, instance.type), (value, key) => node.labels[key] !== value);
    const why = reason('NodeLabelled', 'Pods may select it by its pool, market and type.');
    return Object.keys(labels).length
      ? { type: 'label', pool, node: node.name, uid: node.uid, labels, reason: why }
      : [];
  });
