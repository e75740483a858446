import { EFFECT_SHOWS_WITHIN, READ_LAG } from '../model/lags.ts';
import type { Reason } from '../model/reason.ts';
import { reason } from '../model/reason.ts';
import type { Pool } from '../pools/pool.ts';
import type { State } from '../stored/state.ts';
import { own } from '../support/collections.ts';

/** Terraform and CloudFormation reset a declared desired capacity, and then AWS picks the victims. */
export function outsideShrink({ name, group, desired, memory }: Pool, state: State, now: number): Reason[] {
  const expected = own(state.pools, name)?.expected ?? 0;
  const ours = group.instances.some(({ id }) => now - (own(state.terminating, id)?.at ?? 0) < READ_LAG);
  // An update ends by lowering the size that it raised.
  const updating = now - (memory.updatingAt ?? -Infinity) < EFFECT_SHOWS_WITHIN;
  if (desired >= expected || ours || updating) return [];
  const message = `Something else lowered ${name} from ${expected} to ${desired}, so AWS chose which nodes went. If it was Terraform, add desired_capacity to ignore_changes.`;
  return [reason('ShrunkFromOutside', message)];
}
