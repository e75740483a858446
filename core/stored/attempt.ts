/** Part of the state: how launching for one kind of pending pods has gone. */
export interface Attempt {
  /** When the newest pod was created as it began, and how many were pending. Fewer of those may mean progress. */
  at: number;
  pending: number;
  /** The pools of a launch that has not been judged yet. */
  awaiting?: string[];
  launchedAt?: number;
  /** That launch left the zone to a multi-zone group. */
  gambles?: boolean;
  /** Since when the pods have seemed to fit a running node. */
  fitsSince?: number;
  /** For how long pods of the kind did before, until they were deleted or others took the room. */
  fittedFor?: number;
  /** Since when no such pod has been pending. */
  absentSince?: number;
  /** Nodes that were there by this time have had their chance. */
  refusedBefore?: number;
  strikes: number;
  stoppedUntil?: number;
}
