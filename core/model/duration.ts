import { InputError } from '../support/errors.ts';
import { truncate } from '../support/text.ts';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
/** As AWS's price lists count it. */
export const HOURS_A_MONTH = 730;

const UNITS: Record<string, number> = { ms: 1, s: SECOND, m: MINUTE, h: HOUR, d: DAY };
const PART = /(\d+(?:\.\d+)?) ?(ms|s|m|h|d) ?/gy;
const LONGEST = 3650 * DAY;

/** Go's syntax (`10m0s`) plus days, in milliseconds. */
export function parseDuration(text: string): number {
  if (text === '0') return 0;
  let total = 0;
  let read = 0;
  for (const [part, amount, unit = ''] of text.matchAll(PART)) {
    total += Number(amount) * (UNITS[unit] ?? 0);
    read += part.length;
  }
  if (read === 0 || read < text.length || total > LONGEST) {
    throw new InputError(`"${truncate(text, 40)}" is not a duration; write it like 90s, 10m or 1h30m`);
  }
  return Math.round(total);
}

export function formatDuration(duration: number): string {
  const seconds = Math.max(0, Math.round(duration / SECOND));
  const parts = [
    [Math.floor(seconds / 3600), 'h'],
    [Math.floor(seconds / 60) % 60, 'm'],
    [seconds % 60, 's'],
  ] as const;
  return parts.map(([amount, unit]) => (amount ? amount + unit : '')).join('') || '0s';
}
