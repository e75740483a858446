import { POLICIES } from '../../model/disruption.ts';
import { reason } from '../../model/reason.ts';
import type { Cause } from './cause.ts';
import { leaving } from './cause.ts';

export const interruption: Cause = (candidate) => {
  if (candidate.machine.notice !== 'interruption') return undefined;
  const message = 'AWS is taking it back, so it is closed for good and its movable pods are evicted.';
  return leaving(candidate, POLICIES.interruption, reason('SpotInterruption', message));
};
