import { inboxLine } from '../../pass/status.ts';
import type { InboxItem } from '../../stored/inbox.ts';
import { logRequest, type Requester } from './requester.ts';
import type { RequestOf } from './requests.ts';
import { reserve } from './reserve.ts';

/** The requests that write to the inbox. Each function says what it did. */

async function post(item: InboxItem, { store }: Requester): Promise<string> {
  await store.post(item);
  return inboxLine(item);
}

async function scale({ pool: id, size, for: length }: RequestOf<'scale'>, requester: Requester) {
  if (!length) {
    await requester.store.retract({ kind: 'hold', id });
    return `${id} is no longer held.`;
  }
  const createdAt = requester.clock.now();
  const done = await post({ kind: 'hold', id, size, createdAt, until: createdAt + length }, requester);
  return `${done} The group's own MinSize and MaxSize still apply.`;
}

function pause({ scope: id, for: length }: RequestOf<'pause'>, requester: Requester) {
  const createdAt = requester.clock.now();
  return post({ kind: 'pause', id, createdAt, until: length && createdAt + length }, requester);
}

async function resume({ scope }: RequestOf<'resume'>, { store }: Requester) {
  const scopes = scope === 'all' ? (['all', 'scale-down'] as const) : [scope];
  for (const id of scopes) await store.retract({ kind: 'pause', id });
  return `Resumed (${scope}).`;
}

async function overrideCalendar(
  { action, namespace: id, for: length }: RequestOf<'wake' | 'sleep'>,
  requester: Requester,
) {
  if (!length) {
    await requester.store.retract({ kind: 'sleep', id });
    return `${id} follows the calendar again.`;
  }
  const createdAt = requester.clock.now();
  return post({ kind: 'sleep', id, asleep: action === 'sleep', createdAt, until: createdAt + length }, requester);
}

/** Writes to the inbox and the log, and says what was done. */
export async function change(
  request: RequestOf<'scale' | 'prewarm' | 'pause' | 'resume' | 'wake' | 'sleep'>,
  requester: Requester,
): Promise<string> {
  const logged = async (subject: string, done: string, pool?: string) => {
    await logRequest(requester, request.action, subject, done, pool);
    return done;
  };
  switch (request.action) {
    case 'prewarm': {
      const item = await reserve(request, requester);
      return item ? inboxLine(item) : `Reservation ${request.id} exists already, and counts once.`;
    }
    case 'scale':
      return logged(request.pool, await scale(request, requester), request.pool);
    case 'pause':
      return logged(request.scope, await pause(request, requester));
    case 'resume':
      return logged(request.scope, await resume(request, requester));
    case 'wake':
    case 'sleep':
      return logged(request.namespace, await overrideCalendar(request, requester));
  }
}
