import { reason } from '../../model/reason.ts';
import type { Cause } from './cause.ts';
import { kept, leaving } from './cause.ts';

/** A pool above its ceiling shrinks even if its pods then have nowhere to go. */
export const ceiling: Cause = {
  name: 'ceiling',
  reopens: 'at-once',
  waits: 'settle',
  pods: 'evicted',
  forcedBy: 'ceiling',
  chooses(candidate, selection) {
    const { pool, instance, wait } = candidate;
    const { size, source } = pool.ceiling;
    const after = selection.capacityWithout(candidate);
    // A weighted group may overshoot a ceiling that it has not asked to pass.
    if (after < size && (after + instance.weight <= size || pool.desired <= size)) return undefined;
    const hold = selection.holdOnEvictions(candidate, ceiling) ?? selection.holdOnLastNode();
    if (hold) return kept(hold);
    selection.vacate(candidate, { limitFill: false, force: () => true });
    const message = `${pool.name} is above its ceiling of ${size} (${source}). ${wait?.message ?? ''}`;
    return leaving(candidate, ceiling, reason('AboveCeiling', message.trim()));
  },
};
