import type { Config, PoolConfig } from '../config/config.ts';
import { PROFILES } from '../config/profiles.ts';
import { MINUTE } from '../model/duration.ts';
import type { Group } from '../model/group.ts';
import { poolConfigOf } from './managed.ts';
import { readTemplateTags } from './tags.ts';

export const DEFAULT_JOIN_TIMEOUT = 15 * MINUTE;

export const replaceOf = (config: Config, pool: PoolConfig | undefined) => ({ ...config.replace, ...pool?.replace });

/** Whether the config switches this cause of replacement on for any pool. */
export const mayReplace = (config: Config, cause: 'cheaper' | 'outdated'): boolean =>
  [config, ...config.pools].some(({ replace }) => replace?.[cause]);

/** A pool's own config outranks its group's tags, which outrank the top of the config and then the profile. */
export function settingsOf(config: Config, group: Group) {
  const { options } = readTemplateTags(group);
  const pool = poolConfigOf(config, group);
  // Under a wait target, it is the spare room that decides how long an idle node stays.
  const usual = pool?.waitTarget === undefined ? PROFILES[config.profile].idleAfter : MINUTE;
  const idleAfter = pool?.idleAfter ?? options.idleAfter ?? config.idleAfter ?? usual;
  return {
    ...options,
    idleAfter,
    waitTarget: pool?.waitTarget,
    cooldown: pool?.cooldown ?? config.cooldown ?? idleAfter,
    joinTimeout: pool?.joinTimeout ?? options.joinTimeout ?? config.joinTimeout ?? DEFAULT_JOIN_TIMEOUT,
    unreadyAfter: pool?.unreadyAfter ?? options.unreadyAfter ?? config.unreadyAfter ?? 20 * MINUTE,
    evictLocalStorage: pool?.evictLocalStorage ?? config.evictLocalStorage ?? false,
    keepAzRebalance: pool?.keepAzRebalance ?? config.keepAzRebalance ?? false,
    replace: replaceOf(config, pool),
    startBeforeEvict: pool?.startBeforeEvict ?? config.startBeforeEvict ?? false,
    priority: pool?.priority ?? 0,
  };
}

export type PoolSettings = ReturnType<typeof settingsOf>;
