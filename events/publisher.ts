import { setTimeout as sleep } from 'node:timers/promises';
import { EventBridgeClient, PutEventsCommand } from '@aws-sdk/client-eventbridge';
import { backoffAfter } from '../core/support/backoff.ts';
import { CLIENT_SETTINGS } from '../infra/adapters/aws/client-settings.ts';
import { type Cause, SOURCE, WAKE, type WakeDetail } from './contract.ts';

const ATTEMPTS = 3;

let client: EventBridgeClient | undefined;

/** Puts one wake-up on the default bus, which unlike a named one cannot be missing. */
export async function publishWake(cluster: string, causes: readonly Cause[]): Promise<void> {
  client ??= new EventBridgeClient(CLIENT_SETTINGS);
  const detail: WakeDetail = { version: 1, cluster, causes };
  const Entries = [{ Source: SOURCE, DetailType: WAKE, Detail: JSON.stringify(detail) }];
  for (let attempt = 1; ; attempt++) {
    // A 200 can hide a failed entry, and the SDK does not retry those.
    const reply = await client.send(new PutEventsCommand({ Entries }));
    if (!reply.FailedEntryCount) return;
    const { ErrorCode = '', ErrorMessage } = reply.Entries?.[0] ?? {};
    if (attempt === ATTEMPTS || !/Internal|Throttling/.test(ErrorCode))
      throw new Error(`AWS PutEvents: ${ErrorCode}: ${ErrorMessage}`);
    await sleep(backoffAfter(attempt + 1, { first: 50, longest: 1000 }));
  }
}
