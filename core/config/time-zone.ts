import { tzOffset } from '@date-fns/tz';
import { DAY, MINUTE } from '../model/duration.ts';
import { InputError } from '../support/errors.ts';

export function checkTimeZone(timeZone: string): string {
  try {
    new Intl.DateTimeFormat('en-US', { timeZone });
    return timeZone;
  } catch {
    throw new InputError(`"${timeZone}" is not an IANA time zone; write it like Europe/Prague or UTC`);
  }
}

const offsetAt = (timeZone: string, instant: number) => Math.round(tzOffset(timeZone, new Date(instant)) * MINUTE);

export const wallTimeAt = (timeZone: string, instant: number): number => instant + offsetAt(timeZone, instant);

/** The first instant at which the clock shows `wallTime`, or at which it jumps past it. */
export function instantOf(timeZone: string, wallTime: number): number {
  const before = wallTime - offsetAt(timeZone, wallTime - DAY);
  const after = wallTime - offsetAt(timeZone, wallTime + DAY);
  if (before === after) return before;
  let early = Math.min(before, after);
  let late = Math.max(before, after);
  if (wallTimeAt(timeZone, early) === wallTime) return early;
  while (late - early > 1) {
    const middle = Math.floor((early + late) / 2);
    if (wallTimeAt(timeZone, middle) >= wallTime) late = middle;
    else early = middle;
  }
  return late;
}
