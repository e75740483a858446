import type { Cron } from 'croner';
import { cronOf } from '../config/calendar.ts';
import type { Schedule } from '../config/schedule.ts';
import { instantOf } from '../config/time-zone.ts';
import { DAY, SECOND } from '../model/duration.ts';

/** An unbroken span of time that includes its start and not its end. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

const midnightOf = (wallTime: number) => Math.floor(wallTime / DAY) * DAY;

function opensOn({ days, dates, except }: Schedule, date: number): boolean {
  const covers = ({ first, last }: { first: number; last: number }) => first <= date && date <= last;
  return (days?.includes(new Date(date).getUTCDay()) ?? true) && (dates?.some(covers) ?? true) && !except?.some(covers);
}

function* dailySpans(schedule: Schedule, range: Span): Generator<Span> {
  const from = schedule.from?.time ?? 0;
  const to = schedule.to?.time ?? DAY;
  for (let date = midnightOf(range.start) - DAY; date <= range.end; date += DAY) {
    if (opensOn(schedule, date)) yield { start: date + from, end: date + to + (to <= from ? DAY : 0) };
  }
}

function* cronSpans(schedule: Schedule, opens: Cron, closes: Cron, range: Span): Generator<Span> {
  const after = (cron: Cron, time: number) => cron.nextRun(new Date(time))?.getTime() ?? Infinity;
  // Look back, further each time, for a closing: whatever is open now was opened at or after it.
  let back = DAY;
  while (after(closes, range.start - back) > range.start && back < 3000 * DAY) back *= 4;
  let start = after(opens, after(closes, range.start - back) - SECOND);
  while (start <= range.end) {
    const date = midnightOf(start);
    const allowed = opensOn(schedule, date);
    const end = allowed ? after(closes, start) : date + DAY;
    if (allowed) yield { start, end };
    start = after(opens, end - SECOND);
  }
}

function wallSpans(schedule: Schedule, range: Span): Iterable<Span> {
  const { from, to, start, end } = schedule;
  if (start && end) return cronSpans(schedule, cronOf(start), cronOf(end), range);
  if (from?.date === undefined || to?.date === undefined) return dailySpans(schedule, range);
  return [{ start: from.date + from.time, end: to.date + to.time }];
}

/** The schedule's windows that touch the time from `from` to `to`, in order. Windows that meet are one. */
export function windowsOf(schedule: Schedule, from: number, to: number): Span[] {
  const windows: Span[] = [];
  // A day to either side covers every UTC offset.
  for (const wall of wallSpans(schedule, { start: from - DAY, end: to + DAY })) {
    const start = instantOf(schedule.timeZone, wall.start);
    const end = instantOf(schedule.timeZone, wall.end);
    if (end <= start) continue;
    const last = windows.at(-1);
    if (last && start <= last.end) windows[windows.length - 1] = { start: last.start, end: Math.max(end, last.end) };
    else windows.push({ start, end });
  }
  return windows.filter(({ start, end }) => end > from && start <= to);
}

export interface ActiveSchedule {
  readonly schedule: Schedule;
  /** False during the lead time. */
  readonly open: boolean;
  /** Its workloads are about to wake, or some are in use, so it no longer holds their nodes back. */
  readonly waking?: boolean;
  readonly changesAt: number;
}

/** The schedules that are open at `now`, or will be within their lead time. */
export function activeSchedules(schedules: readonly Schedule[], now: number): ActiveSchedule[] {
  return schedules.flatMap((schedule) => {
    const [window] = windowsOf(schedule, now, now + schedule.lead);
    if (!window) return [];
    const open = window.start <= now;
    const waking = schedule.sleep && now >= window.end - schedule.lead;
    return [{ schedule, open, waking, changesAt: open ? window.end : window.start }];
  });
}

/** When the schedule next asks for nodes ahead of a window, or when to look again for that. */
export function nextLeadTime(schedule: Schedule, now: number): number {
  const from = now + schedule.lead;
  return (windowsOf(schedule, from, from + DAY).find(({ start }) => start > from)?.start ?? from + DAY) - schedule.lead;
}
