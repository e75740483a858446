import type { Config } from '../../config/config.ts';
import type { Plan } from '../../model/plan.ts';
import type { Snapshot } from '../../snapshot.ts';
import type { State } from '../../stored/state.ts';

/** What a pass hands over for the record, once it has acted. */
export interface Sighting {
  readonly snapshot: Snapshot;
  readonly config: Config;
  readonly state: State;
  readonly plan: Plan;
  readonly now: number;
  /** The instances that it terminated. */
  readonly terminated: readonly string[];
}
