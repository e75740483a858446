import type { SleepMark } from '../model/sleeper.ts';

/** Part of the state. The owners' values are on the objects, so a lost table loses none. */
export interface SleepMemory {
  /** Some object has, or is about to get, a mark. It is looked for until none has, whatever the config says. */
  marked: boolean;
  /** Since when passes have seen some namespace sleep. */
  since: number;
  /** By workload: its mark once more. `kubectl rollout undo` replaces annotations, and a ScaledObject may be deleted. */
  copies: Record<string, SleepMark & { uid?: string }>;
  /** For `status`. */
  namespaces: SleepingNamespace[];
  /** By object: when it was last put to sleep again after a revert. */
  reverts: Record<string, number[]>;
  /** By object: when a write to it was last refused. */
  refused: Record<string, number>;
  /** Why the last one was. */
  refusal?: string;
  /** By node: when it last held a pod of a sleeping namespace. */
  vacated: Record<string, number>;
}

export interface SleepingNamespace {
  readonly name: string;
  readonly until: number;
  readonly source: string;
  readonly asleep: number;
  readonly awake: number;
  /** Someone is using one of its workloads. */
  readonly roused?: boolean;
}

/** A mark as the state keeps it. Requests only size the morning's nodes, and would make the state large. */
export const copyOf = (mark: SleepMark, uid: string | undefined): SleepMemory['copies'][string] => ({
  ...mark,
  requests: undefined,
  uid,
});
