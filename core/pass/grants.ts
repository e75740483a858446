import { compact, differenceBy, isEqual, uniq } from 'es-toolkit';
import type { ChoosingPool, Config } from '../config/config.ts';
import { choosingPools } from '../config/config.ts';
import { managedGroups } from '../groups/managed.ts';
import { mayReplace } from '../groups/settings.ts';
import { formatDuration } from '../model/duration.ts';
import { OWNER_TAG } from '../model/family-names.ts';
import type { Group } from '../model/group.ts';
import { namesOf, titleOf } from '../model/pool-names.ts';
import { listOf } from '../support/text.ts';

/** The deployed config is the grants, from which the roles were made. A live config, the policy, must stay within them. */

/** What the policy has that only a deploy can give it. `groups` are all that either may mean. */
export function beyondGrants(policy: Config, grants: Config, groups: readonly Group[]): { key: string; why: string }[] {
  const fixed = (['cluster', 'params', 'configMap'] as const).filter((key) => !isEqual(policy[key], grants[key]));
  const granted = new Set(managedGroups(groups, grants));
  const foreign = managedGroups(groups, policy).filter((it) => !granted.has(it) && !(OWNER_TAG in it.tags));
  const originOf = ({ name, choose }: ChoosingPool) => JSON.stringify([name, choose.like, choose.launchTemplate]);
  const families = differenceBy(choosingPools(policy), choosingPools(grants), originOf);
  const readsImages = (it: Config) => mayReplace(it, 'outdated') || choosingPools(it).length > 0;
  return compact([
    ...fixed.map((key) => ({ key, why: 'it differs from what was deployed' })),
    grants.observeOnly &&
      !policy.observeOnly && { key: 'observeOnly', why: 'the stack was deployed to observe, and has no right to act' },
    foreign.length > 0 && {
      key: 'pools',
      why: `the role may not touch ${listOf(foreign.map((it) => titleOf(namesOf(it))))}`,
    },
    ...families.map(({ name }) => ({ key: 'pools', why: `the role may not make such groups for ${name}` })),
    !families.length &&
      readsImages(policy) &&
      !readsImages(grants) && { key: 'replace', why: 'outdated needs the right to read images' },
  ]);
}

const flatten = (value: unknown, path: string): [string, string][] => {
  if (typeof value !== 'object' || value === null) return value === undefined ? [] : [[path, JSON.stringify(value)]];
  const isNamed = (item: { name?: unknown }) => Array.isArray(value) && typeof item?.name === 'string';
  return Object.entries(value).flatMap(([key, item]) =>
    flatten(item, compact([path, isNamed(item) ? item.name : key]).join('.')),
  );
};

const DURATION = /(After|cooldown|Timeout|maxAge|waitTarget)$/;

/** Each setting that differs, as in `pools.agents.max: 10 → 20`. */
export function changesBetween(before: Config, after: Config): string[] {
  const [from, to] = [new Map(flatten(before, '')), new Map(flatten(after, ''))];
  const shown = (key: string, value = 'unset') =>
    DURATION.test(key) && /^\d+$/.test(value) ? formatDuration(Number(value)) : value;
  return uniq([...from.keys(), ...to.keys()])
    .filter((key) => from.get(key) !== to.get(key))
    .map((key) => `${key}: ${shown(key, from.get(key))} → ${shown(key, to.get(key))}`);
}
