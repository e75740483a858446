import { reason } from '../../model/reason.ts';
import { decisionOf } from '../../pass/decisions.ts';
import type { Clock, Store } from '../../ports.ts';

/** Whoever writes to the inbox: the console function, the CLI or an event. */
export interface Requester {
  readonly store: Store;
  readonly clock: Clock;
  /** Who is asking, for the log. */
  readonly author: string;
}

export async function logRequest(
  { store, clock, author }: Requester,
  type: string,
  subject: string,
  message: string,
  pool?: string,
) {
  const entry = { at: clock.now(), type, subject, pool, outcome: 'done', detail: `By ${author}.` } as const;
  await store.record([decisionOf({ ...entry, reason: reason('Requested', message) }, `${author} ${type} ${subject}`)]);
}
