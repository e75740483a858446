import type { Reason } from '../model/reason.ts';

/** Part of the state: nodes whose successors have been asked for. It is saved before the request is made. */
export interface Replacement {
  /** The name of one of the causes of leaving. */
  readonly cause: string;
  readonly reason: Reason;
  /** Their UIDs. */
  readonly nodes: readonly string[];
  /** By pool: how many nodes were asked for. */
  readonly launch: Readonly<Record<string, number>>;
  readonly savesPerHour: number;
  readonly at: number;
  /** The new nodes have come and the proof has held, so the old ones are leaving. */
  readonly proven?: boolean;
}

/** A search for cheaper nodes that has found none so far. It takes one turn a pass, and is not repeated. */
export interface VainSearch {
  /** A fingerprint of the cluster. */
  readonly situation: string;
  readonly at: number;
  readonly turn: number;
  readonly turnsLeft: number;
  /** By node: what a cheaper set would save an hour, which is not worth its restarts yet. */
  readonly declined?: Readonly<Record<string, number>>;
}
