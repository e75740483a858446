import { wouldPassFloor } from '../../groups/size.ts';
import { POLICIES } from '../../model/disruption.ts';
import { formatDuration } from '../../model/duration.ts';
import { reason } from '../../model/reason.ts';
import type { Allowance } from '../allowance.ts';
import { optOut } from '../drain/opt-out.ts';
import type { Cause } from './cause.ts';
import { leaving, untouched } from './cause.ts';

/** An unready node cannot drain, since nothing there can confirm that a pod has stopped. */
export const unready: Cause<Allowance> = (candidate, allowance) => {
  const { now } = allowance.world;
  const { machine, node, pool, instance, pin, wait } = candidate;
  if (machine.phase !== 'unready') return undefined;
  const limit = formatDuration(pool.settings.unreadyAfter);
  if (now - node.readySince < pool.settings.unreadyAfter)
    return untouched(reason('Unready', `It is unready, and is replaced if that lasts ${limit}.`));
  const protection = optOut(node) ?? pin ?? wait;
  if (protection)
    return untouched(reason('Unready', `It is unready, but may still be running its pods. ${protection.message}`));
  const outcome = wouldPassFloor(pool, allowance.sizeOf(pool), instance) ? 'replaced' : 'removed';
  return leaving(
    candidate,
    POLICIES.unready,
    reason('LongUnready', `It has been unready for over ${limit}, so it is ${outcome}.`),
  );
};
