/** How a node leaves. The life cycle and the last checks read this, and never a cause's name. */
export interface DisruptionPolicy {
  /** As it is stored on the node. */
  readonly name: string;
  /** When pods that need room may have the node back. */
  readonly reopens: 'at-once' | 'last-resort' | 'never';
  /** How long it stays closed first: the pool's `idleAfter` and `cooldown`, until bindings have landed, or not at all. */
  readonly waits: 'idle' | 'settle' | 'none';
  /** What becomes of its movable pods. Deleting does not ask their budgets. */
  readonly pods: 'evicted' | 'deleted' | 'left';
  /** The machine goes whatever Lowtide does, so neither a cap, a job nor an opt-out holds its drain back. */
  readonly compulsory?: boolean;
  /** Why its pods go even if that leaves their workloads too few. Without it the disruption is voluntary. */
  readonly forcedBy?: 'warning' | 'ceiling' | 'emptying';
  /** There is room and time to start a pod's successor first, if the pool has `startBeforeEvict`. */
  readonly handsOver?: boolean;
  /** The new nodes were sized for the pods in their order of eviction, so none may pass one that has to wait. */
  readonly keepsOrder?: boolean;
  /** A pool at its floor gets another in its place. */
  readonly replacesAtFloor?: boolean;
}

const VOLUNTARY = { waits: 'settle', pods: 'evicted', handsOver: true } as const;

const TABLE = {
  interruption: {
    name: 'interruption',
    reopens: 'never',
    waits: 'none',
    pods: 'evicted',
    compulsory: true,
    forcedBy: 'warning',
    replacesAtFloor: true,
  },
  unready: { name: 'unready', reopens: 'never', waits: 'none', pods: 'left', replacesAtFloor: true },
  // With nowhere to go, a system pod's budget would refuse an eviction for ever.
  emptyCluster: { name: 'empty-cluster', reopens: 'at-once', waits: 'idle', pods: 'deleted', forcedBy: 'emptying' },
  ceiling: { name: 'ceiling', reopens: 'at-once', waits: 'settle', pods: 'evicted', forcedBy: 'ceiling' },
  rebalance: { name: 'rebalance', reopens: 'last-resort', waits: 'idle', pods: 'evicted' },
  surplus: { ...VOLUNTARY, name: 'surplus', reopens: 'at-once', waits: 'idle' },
  cheaper: { ...VOLUNTARY, name: 'cheaper', reopens: 'at-once', keepsOrder: true },
  // A node that took new builds whenever one was pending would never be done with them.
  outdated: { ...VOLUNTARY, name: 'outdated', reopens: 'last-resort' },
  unhealthy: { ...VOLUNTARY, name: 'unhealthy', reopens: 'never' },
  maintenance: { ...VOLUNTARY, name: 'maintenance', reopens: 'last-resort' },
  maxAge: { ...VOLUNTARY, name: 'max-age', reopens: 'last-resort' },
} satisfies Record<string, DisruptionPolicy>;

export const POLICIES: Record<keyof typeof TABLE, DisruptionPolicy> = TABLE;

const BY_NAME = new Map<string | undefined, DisruptionPolicy>(Object.values(TABLE).map((it) => [it.name, it]));

/** A name that this release does not know gets the most careful policy. */
export const policyOf = (name: string | undefined): DisruptionPolicy => BY_NAME.get(name) ?? POLICIES.surplus;
