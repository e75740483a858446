/** Why and since when Lowtide keeps new pods off a node. */
export interface Closure {
  readonly since: number;
  /** The name of one of the causes of leaving. */
  readonly cause: string;
  readonly drainingSince?: number;
  /** Set only if the load balancer label is ours to remove. */
  readonly excludedSince?: number;
  /** The namespaces in which its drain waits for a pod to become ready. The forwarder watches those. */
  readonly awaits?: readonly string[];
}

export const hasBegunDrain = ({ closure }: { readonly closure?: Closure }): boolean =>
  closure?.drainingSince !== undefined;
