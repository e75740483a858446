import type { Cause } from './cause.ts';

/** A cheaper set of nodes can hold its pods. That is a matter of several nodes, so `replacement/savings.ts` finds them. */
export const cheaper: Cause = {
  name: 'cheaper',
  reopens: 'at-once',
  waits: 'settle',
  pods: 'evicted',
  handsOver: true,
};
