import * as z from 'zod';
import { count, labels, lasting, name, podSize, requestsOf } from '../../config/fields.ts';
import { DAY } from '../../model/duration.ts';
import { inboxLine } from '../../pass/status.ts';
import type { InboxItem, Reservation } from '../../stored/inbox.ts';
import { InputError } from '../../support/errors.ts';
import { logRequest, type Requester } from './requester.ts';

export const reservationFields = {
  id: z.string().regex(/^[\x20-\x7e]{1,200}$/, 'must be 1 to 200 printable characters'),
  pool: name.optional(),
  pods: count.min(1).max(10_000),
  ...podSize,
  within: lasting(DAY, '24h').prefault('5m'),
  namespace: name.optional(),
  labels: labels.optional(),
};

export type ReservationRequest = z.infer<z.ZodObject<typeof reservationFields>>;

function reservationOf(request: ReservationRequest, now: number): Reservation {
  const { id, pool, pods, namespace, labels, within } = request;
  const requests = requestsOf(request);
  if (!Object.keys(requests).length && !namespace) {
    throw new InputError('Give cpu or memory, or a namespace whose LimitRange has defaults.');
  }
  return { kind: 'reservation', id, pool, pods, requests, namespace, labels, createdAt: now, until: now + within };
}

/** Undefined if a reservation with that id is still current, so that a repeated event counts once. */
export async function reserve(request: ReservationRequest, requester: Requester): Promise<InboxItem | undefined> {
  const item = reservationOf(request, requester.clock.now());
  if (!(await requester.store.post(item, { keepCurrent: true }))) return undefined;
  await logRequest(requester, 'prewarm', item.id, inboxLine(item), item.pool);
  return item;
}
