import { reason } from '../../model/reason.ts';
import type { Cause } from './cause.ts';
import { leaving } from './cause.ts';

export const emptyCluster: Cause = {
  name: 'empty-cluster',
  reopens: 'at-once',
  waits: 'idle',
  // With nowhere to go, a system pod's budget would refuse for ever.
  pods: 'deleted',
  forcedBy: 'emptying',
  chooses(candidate, { emptying }) {
    if (!emptying.underWay) return undefined;
    const message = 'Only system and expendable pods remain, and allowEmptyCluster is set.';
    return leaving(candidate, emptyCluster, reason('EmptyingCluster', message));
  },
};
