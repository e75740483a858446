import type { Config } from '../config/config.ts';
import type { Census } from '../model/census.ts';
import { MINUTE } from '../model/duration.ts';
import type { Group } from '../model/group.ts';
import { isLive } from '../model/pod.ts';
import { type Reason, reason } from '../model/reason.ts';
import { listOf } from '../support/text.ts';
import type { Overrides, World } from './world.ts';

/** Cluster Autoscaler rewrites its status every ten seconds. */
const STATUS_FRESH_FOR = 3 * MINUTE;

/** Whether Cluster Autoscaler with these flags manages the group. With flags that name no groups, it might. */
export function autoscalerManages(flags: readonly string[], { name, tags }: Group): boolean {
  const named = flags.flatMap((flag) => /^--nodes=\d+:\d+:(.+)$/.exec(flag)?.[1] ?? []);
  const discovered = flags.flatMap((flag) => /^--node-group-auto-discovery=asg:tag=(.+)$/.exec(flag)?.[1] ?? []);
  const hasTag = (pair: string) => {
    const [key = '', value] = pair.split('=');
    return key.includes('$') || (key in tags && (!value || tags[key] === value));
  };
  if (!named.length && !discovered.length) return true;
  return named.includes(name) || discovered.some((pairs) => pairs.split(',').every(hasTag));
}

export function rivalGroupsOf({ autoscalers }: Census, groups: readonly Group[]): string[] | undefined {
  const running = autoscalers.flatMap((pod) =>
    pod.autoscalerFlags && pod.phase === 'Running' && isLive(pod) ? [pod.autoscalerFlags] : [],
  );
  const shared = groups.filter((group) => running.some((flags) => autoscalerManages(flags, group)));
  return shared.length ? shared.map(({ name }) => name) : undefined;
}

/** Two autoscalers on one group undo each other's work, so Lowtide stands back. */
export function rivalAutoscaler({
  snapshot,
  pools,
  state,
  now,
}: Pick<World, 'snapshot' | 'pools' | 'state' | 'now'>): Reason | undefined {
  const reported = snapshot.autoscalerStatus.filter(({ updatedAt }) => now - updatedAt < STATUS_FRESH_FOR);
  const contested = pools
    .map(({ name }) => name)
    .filter((name) => state.rivalGroups?.includes(name) || reported.some(({ groups }) => groups.includes(name)));
  if (!contested.length) return undefined;
  const message = `Cluster Autoscaler is active on ${listOf(contested)}, so Lowtide changes nothing. Scale it to zero, or set manage: false on those pools.`;
  return reason('ClusterAutoscalerActive', message);
}

export function whyOnlyWatching(config: Config, rival: Reason | undefined, { pause }: Overrides): Reason | undefined {
  if (config.observeOnly) return reason('ObserveOnly', 'observeOnly is set, so nothing is changed.');
  return rival ?? (pause === 'all' ? reason('Paused', 'Lowtide is paused. Resume to go on.') : undefined);
}
