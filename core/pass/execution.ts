import type { Config } from '../config/config.ts';
import type { Gate } from '../gate/gate.ts';
import type { Cloud, Cluster, Ports } from '../ports.ts';
import type { Snapshot } from '../snapshot.ts';
import { StaleDecision } from '../support/errors.ts';

export const WRITES_AT_ONCE = 8;

/** What carrying out a plan needs. */
export interface Execution extends Pick<Ports, 'clock'> {
  /** Only the gate has the calls that end pods, and end or launch instances. */
  readonly cluster: Omit<Cluster, 'evict' | 'deletePod'>;
  readonly cloud: Omit<Cloud, 'terminate' | 'setDesiredCapacity' | 'createGroup' | 'deleteGroup'>;
  readonly gate: Gate;
  readonly config: Config;
  readonly snapshot: Snapshot;
  /** By pool: the instances to protect before it launches. They are in the saved state, to be released later. */
  readonly guarded?: ReadonlyMap<string, readonly string[]>;
  /** No write starts after this, so that none can land once the lease has passed to someone else. */
  readonly stopAt: number;
}

export function checkTime({ clock, stopAt }: Execution): void {
  if (clock.now() >= stopAt) throw new StaleDecision('The pass ran out of time.');
}
