import { formatDuration, HOUR, MINUTE } from '../model/duration.ts';
import type { Backoff, BackoffCause, PoolMemory } from '../stored/state.ts';
import { backoffAfter } from '../support/backoff.ts';
import { timestamp, truncate } from '../support/text.ts';

/** Capacity comes back by itself within minutes. Quotas, subnets and templates wait for a person. */
const CAUSES: Record<BackoffCause, { first: number; longest: number; advice: string }> = {
  capacity: { first: 3 * MINUTE, longest: 15 * MINUTE, advice: 'More instance types or zones would help.' },
  quota: { first: 15 * MINUTE, longest: HOUR, advice: 'Ask for a higher EC2 quota.' },
  addresses: { first: 10 * MINUTE, longest: HOUR, advice: 'Free addresses in the subnet, or add one.' },
  template: { first: 15 * MINUTE, longest: HOUR, advice: 'Check the launch template.' },
  refused: { first: 5 * MINUTE, longest: 30 * MINUTE, advice: "Check Lowtide's role and the group's bounds." },
  timeout: { first: 5 * MINUTE, longest: 30 * MINUTE, advice: "Check the group's activity history." },
  // It may be a stock-out in new words, so it starts as mildly as one.
  unknown: { first: 3 * MINUTE, longest: HOUR, advice: "Check the group's activity history." },
  'no-join': { first: 15 * MINUTE, longest: 2 * HOUR, advice: "Check the image, user data and the nodes' role." },
};

const FORGET_AFTER = HOUR;

export function causeOf(message: string): BackoffCause {
  if (/InsufficientFreeAddresses|enough free addresses/i.test(message)) return 'addresses';
  if (
    /LimitExceeded|CountExceeded|vCPU limit|instance limit|quota|Max spot instance count|instance\(s\) are already running/i.test(
      message,
    )
  ) {
    return 'quota';
  }
  const capacity =
    /Insufficient[\w ]*Capacity|do not have sufficient|no Spot capacity|Unfulfillable|SpotMaxPriceTooLow|price .* is lower than/i;
  if (capacity.test(message)) return 'capacity';
  const template =
    /launch (template|configuration)|\bimage\b|\bAMI\b|security group|key pair|instance ?profile|KMS|not authorized|invalid|does not exist|not (currently )?supported|unsupported/i;
  return template.test(message) ? 'template' : 'unknown';
}

/** Failures during a back-off are the same failure, so only one after it doubles the time. */
export function nextBackoff(
  previous: Backoff | undefined,
  cause: BackoffCause,
  message: string,
  failedAt: number,
): Backoff {
  if (previous && failedAt < previous.until) return previous;
  const failures = previous && failedAt < previous.until + FORGET_AFTER ? previous.failures + 1 : 1;
  const until = failedAt + backoffAfter(failures, CAUSES[cause]);
  return { cause, message: truncate(message, 300), failedAt, until, failures };
}

export const activeBackoff = ({ backoff }: PoolMemory, now: number): Backoff | undefined =>
  backoff && now < backoff.until ? backoff : undefined;

export const describeBackoff = ({ cause, message, failedAt, until }: Backoff): string =>
  `backed off for ${formatDuration(until - failedAt)}, until ${timestamp(until)} (${cause}: ${message.replace(/\.$/, '')}). ${CAUSES[cause].advice}`;
