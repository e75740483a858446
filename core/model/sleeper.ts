import type { Resources } from './resources.ts';
import type { Labels, Selector } from './selector.ts';

/** The objects that sleep stops and starts. */

export type SleeperKind = 'Deployment' | 'StatefulSet' | 'Rollout' | 'CronJob' | 'ScaledObject';

export type GitOps = 'argocd' | 'flux';

export interface Sleeper {
  readonly kind: SleeperKind;
  readonly namespace: string;
  readonly name: string;
  readonly uid?: string;
  readonly createdAt?: number;
  readonly resourceVersion?: string;
  readonly annotations: Labels;
  /** The kind and name of the object that controls it. */
  readonly controller?: string;
  readonly gitOps?: GitOps;
  /** It is at zero replicas, suspended, or paused at zero. */
  readonly stopped: boolean;
}

/** KEDA's. It sets its target's replicas, so it sleeps in the target's place. */
export interface ScaledObject extends Sleeper {
  readonly target: { readonly kind: string; readonly name: string };
  /** What KEDA gives the target when the pause ends, until its triggers call for more. */
  readonly minReplicas: number;
  /** It has a pause of any sort. */
  readonly paused: boolean;
  readonly pausedAt?: number;
}

/** A Service that the API server itself calls, and fails without. */
export interface Backend {
  readonly namespace: string;
  readonly service: string;
  /** The webhook or API that it serves, in words. */
  readonly serves: string;
}

export interface Service {
  readonly namespace: string;
  readonly name: string;
  readonly selector: Selector;
}

/** What Lowtide notes on an object that it has put to sleep. */
export interface SleepMark {
  /** When it was last stopped. */
  readonly since: number;
  /** The owner's count. A CronJob has none. */
  readonly replicas?: number;
  /** The workload's revision then. Another means that someone has deployed. */
  readonly revision?: string;
  /** What one of its pods really requested, injected sidecars included. */
  readonly requests?: Resources;
  /** When someone was found to want it running. `replicas` stays, in case they stop it again. */
  readonly rousedAt?: number;
  /** Since when a ScaledObject has been paused at the count that it wakes with, until a pod is back. */
  readonly wakingSince?: number;
}
