import { upsert } from '../../support/collections.ts';

/** A config in the making. Each value is YAML already, and knows where it came from. */

export interface Setting {
  readonly value: string | number | boolean;
  readonly from: string;
}

export interface LeftOut {
  readonly flag: string;
  readonly why: string;
}

export interface SleepSchedule {
  readonly timeZone: string;
  readonly start: string;
  readonly end: string;
  readonly namespaces: readonly string[];
  readonly from: string;
}

export interface Draft {
  readonly cluster: string;
  readonly settings: Map<string, Setting>;
  /** By group. One without settings is managed by being named. */
  readonly pools: Map<string, Map<string, Setting>>;
  /** The groups that discovery finds, each with a few words about it. */
  readonly discovered: Map<string, string>;
  /** Flags that ask for what Lowtide does anyway, or that concern only Cluster Autoscaler's own process. */
  readonly needless: string[];
  readonly leftOut: LeftOut[];
  /** From kube-downscaler. */
  readonly sleep?: { readonly schedules: readonly SleepSchedule[]; readonly leftOut: readonly LeftOut[] };
}

/** Cluster Autoscaler as it is deployed. */
export interface Autoscaler {
  /** Each as `--name=value`. */
  readonly flags: readonly string[];
  /** The `priorities` of the priority expander's ConfigMap. */
  readonly priorities?: string;
}

export const flagValues = (flags: readonly string[], name: string): string[] =>
  flags.filter((flag) => flag.startsWith(`--${name}=`)).map((flag) => flag.slice(name.length + 3));

export const settingsOfPool = (draft: Draft, name: string): Map<string, Setting> =>
  upsert(draft.pools, name, () => new Map());

export function managedPools({ pools, discovered }: Draft): string[] {
  const named = [...pools].filter(([, settings]) => !settings.has('manage')).map(([name]) => name);
  return [...new Set([...named, ...discovered.keys()])];
}
