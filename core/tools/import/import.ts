import type { Group } from '../../model/group.ts';
import type { Autoscaler, Draft } from './draft.ts';
import { importFlags } from './flags.ts';
import { importGroups } from './groups.ts';
import { importExpanders } from './priorities.ts';

/** The config that does what Cluster Autoscaler does now, as far as one can. */
export function draftConfig(cluster: string, groups: readonly Group[], autoscaler: Autoscaler = { flags: [] }): Draft {
  const draft: Draft = {
    cluster,
    settings: new Map(),
    pools: new Map(),
    discovered: new Map(),
    needless: [],
    leftOut: [],
  };
  importGroups(draft, autoscaler.flags, groups);
  importExpanders(draft, autoscaler);
  importFlags(draft, autoscaler.flags);
  return draft;
}
