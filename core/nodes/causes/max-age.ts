import { formatDuration } from '../../model/duration.ts';
import { reason } from '../../model/reason.ts';
import { fingerprint, timestamp } from '../../support/text.ts';
import type { Cause } from './cause.ts';

/** Each node's limit is up to this share earlier, so that nodes born together do not go together. */
const SPREAD = 0.1;

export const maxAge: Cause = {
  name: 'max-age',
  reopens: 'last-resort',
  waits: 'settle',
  pods: 'evicted',
  handsOver: true,
  expires({ node, pool, instance }, { now }) {
    const limit = pool.settings.replace.maxAge;
    if (!limit) return undefined;
    const share = (Number.parseInt(fingerprint(instance.id).slice(-4), 36) % 1000) / 1000;
    if (now - node.createdAt < limit * (1 - SPREAD * share)) return undefined;
    return reason('TooOld', `It joined at ${timestamp(node.createdAt)}, and maxAge is ${formatDuration(limit)}.`);
  },
};
