import { optOut } from '../../../disruption/drain/opt-out.ts';
import { poolConfigOf } from '../../../groups/managed.ts';
import { DAY } from '../../../model/duration.ts';
import {
  DO_NOT_DISRUPT,
  SAFE_LOCAL_VOLUMES,
  SAFE_TO_EVICT,
  SCALE_DOWN_DISABLED,
  TO_BE_DELETED_TAINT,
} from '../../../model/names.ts';
import type { ObjectRef } from '../../../model/pod.ts';
import { objectKey } from '../../../model/pod.ts';
import { entryFor, namesOf } from '../../../model/pool-names.ts';
import { pickBy } from '../../../support/collections.ts';
import { sh } from '../../../support/quoting.ts';
import { plural } from '../../../support/text.ts';
import type { Check, Resident } from '../examination.ts';
import { keptFrom, shrinks } from '../examination.ts';
import { annotatePods, kubectl, onGroup, poolEntry } from '../fixes.ts';
import { ownerOf } from '../object-ref.ts';

export const groupMinimum: Check = ({ pools, config }) =>
  pools.flatMap(({ name, group }) => {
    const entries = [
      poolConfigOf(config, group),
      ...config.schedules.map((it) => entryFor(namesOf(group), Object.entries(it.pools))),
    ];
    const wanted = Math.min(...entries.flatMap((it) => [it?.min ?? Infinity, it?.max ?? Infinity]));
    if (wanted >= group.min) return [];
    return {
      code: 'GroupMinimum',
      object: `Pool ${name}`,
      consequence: `The config lets it shrink to ${wanted}, but Lowtide stays within the group's MinSize of ${group.min}.`,
      advice: "Lower the group's own minimum",
      fix: onGroup('update-auto-scaling-group', name) + sh` --min-size ${wanted}`,
    };
  });

export const nodeOptedOut: Check = ({ machines, pools }) =>
  machines.flatMap(({ node, pool }) => {
    const why = optOut(node);
    const range = pools.find((it) => it.name === pool?.name);
    if (!why || !range || !shrinks(range)) return [];
    const key = node.annotations[SCALE_DOWN_DISABLED] === 'true' ? SCALE_DOWN_DISABLED : DO_NOT_DISRUPT;
    return {
      code: 'NodeOptedOut',
      object: `Node ${node.name}`,
      consequence: `It keeps ${keptFrom(range)}. ${why.message}`,
      advice: 'If it may go',
      fix:
        why.code === 'OtherAutoscaler'
          ? sh`kubectl taint node ${node.name} ${`${TO_BE_DELETED_TAINT}-`}`
          : sh`kubectl annotate node ${node.name} ${`${key}-`}`,
    };
  });

/** Budgets and singletons pin pods too, and have findings of their own. */
function unpin(code: string, { pod, pool }: Resident, owner: ObjectRef): { advice: string; fix: string } | undefined {
  if (code === 'LocalStorage') {
    const volumes = pod.localVolumes.map(({ name }) => name).join(',');
    return { advice: 'If its local data may be lost', fix: annotatePods(owner, { [SAFE_LOCAL_VOLUMES]: volumes }) };
  }
  if (code === 'NeverFinishes')
    return { advice: 'If it may be evicted', fix: annotatePods({ ...pod, kind: 'Pod' }, { [SAFE_TO_EVICT]: 'true' }) };
  if (code === 'UnmodelledRule') {
    return {
      advice: 'Move it to a fixed pool, or keep a node for it in lowtide.yaml',
      fix: poolEntry(pool.name, 'min: 1'),
    };
  }
  if (code !== 'PodNotEvictable') return undefined;
  const set = pickBy({ [SAFE_TO_EVICT]: null, [DO_NOT_DISRUPT]: null }, (_, key) => key in pod.annotations);
  return { advice: 'If it may move, take the annotation off', fix: annotatePods(owner, set) };
}

export const podPinsNode: Check = (examination) =>
  examination.residents.flatMap((resident) => {
    const { pod, pool, verdict, endsByItself } = resident;
    // A pinned build holds its node only until it ends, which is as it should be.
    if (verdict.kind !== 'pinned' || !shrinks(pool) || endsByItself) return [];
    const owner = ownerOf(pod, examination);
    const remedy = unpin(verdict.reason.code, resident, owner);
    if (!remedy) return [];
    return {
      code: 'PodPinsNode',
      object: objectKey(owner),
      consequence: `It keeps ${keptFrom(pool)}. ${verdict.reason.message}`,
      ...remedy,
    };
  });

export const endlessJob: Check = ({ residents, now }) =>
  residents.flatMap(({ pod, pool, endsByItself }) => {
    const days = Math.floor((now - (pod.startedAt ?? (pod.createdAt || now))) / DAY);
    if (days < 1 || !shrinks(pool) || !endsByItself) return [];
    return {
      code: 'EndlessJob',
      object: objectKey({ ...pod, kind: 'Pod' }),
      consequence: `Lowtide waits for it to finish, but it has run for ${plural(days, 'day')}, and keeps ${keptFrom(pool)}.`,
      advice: 'If it was forgotten',
      fix: kubectl('delete', { ...pod, kind: 'Pod' }),
    };
  });
