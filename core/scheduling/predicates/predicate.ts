import type { Host, PodClass } from '../host.ts';
import type { TopologyRules } from '../topology.ts';

/** One of kube-scheduler's hard rules. */
export interface Predicate {
  /** How many more such pods this rule lets the host take now. It may answer too few, but 0 only if none fits. */
  room(podClass: PodClass, host: Host, rules: TopologyRules): number;
  /** Why there is no room, with the numbers. */
  explain(podClass: PodClass, host: Host, rules: TopologyRules): string;
}

export const allowIf = (allowed: boolean): number => (allowed ? Infinity : 0);
