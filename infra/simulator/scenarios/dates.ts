import { DateTime } from 'luxon';
import { DAY, SECOND } from '../../../core/model/duration.ts';
import { InputError } from '../../../core/support/errors.ts';
import { truncate } from '../../../core/support/text.ts';

/** Times as CI systems, databases and spreadsheets write them. Without an offset they are UTC. */

export type DateOrder = 'dmy' | 'mdy';

const OPTIONS = { zone: 'utc', locale: 'en-US' };

/** Reads text by the first of Luxon's formats that fits. */
function readerOf(formats: readonly string[]) {
  const parsers = formats.map((format) => DateTime.buildFormatParser(format, OPTIONS));
  return (text: string): DateTime | undefined => {
    for (const parser of parsers) {
      const time = DateTime.fromFormatParser(text, parser, OPTIONS);
      if (time.isValid) return time;
    }
    return undefined;
  };
}

/** `yy` takes four digits too. */
const readDay = {
  dmy: readerOf(['d M yy']),
  mdy: readerOf(['M d yy']),
  plain: readerOf([
    'yyyy M d',
    'yyyyMMdd',
    ...['MMM', 'MMMM'].flatMap((month) => [`yyyy ${month} d`, `d ${month} yy`, `${month} d yy`]),
  ]),
};
const readDayAndClock = readerOf(
  ['', 'ZZ', 'ZZZ'].flatMap((offset) =>
    ['H:mm:ss', 'H:mm', 'h:mm:ssa', 'h:mma'].map((clock) => `yyyy-MM-dd ${clock}${offset}`),
  ),
);

const ISO = /^\d{4}-?\d\d-?\d\dT\d\d:?\d\d/i;
const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? /;
/** The `date` command puts the year after the clock. */
const DAY_AND_CLOCK = /^(.*?)(?:t|,? (?:at )?)(\d\d?:\d\d.*?)( \d{4})?$/;
const YEAR_LAST = /^(\d{1,2})([/.-]) ?(\d{1,2})\2 ?(\d{4}|\d\d)(?!\d)/;
/** Luxon would take 13:00 AM for the afternoon. */
const PAST_TWELVE = /^(1[3-9]|2\d):.*m/;
/** Spreadsheets count days from 30 December 1899. */
const SERIAL_OF_1970 = 25_569;

/** The order that a date such as 13/06/2026 proves. Dates with dots are always day first. */
export function orderShownBy(text: string): DateOrder | undefined {
  const [, first, , second] = YEAR_LAST.exec(text) ?? [];
  if (Number(first) > 12) return 'dmy';
  return Number(second) > 12 ? 'mdy' : undefined;
}

/** Undefined if the day and the month could be either way round. */
function layoutOf(date: string, order: DateOrder | undefined): keyof typeof readDay | undefined {
  const [whole, first, mark, second] = YEAR_LAST.exec(date) ?? [];
  if (whole !== date) return 'plain';
  return order ?? orderShownBy(date) ?? (mark === '.' || Number(first) === Number(second) ? 'dmy' : undefined);
}

/** Numbers and words with one space between them, so that one format serves every separator. */
const bareDay = (date: string) =>
  date
    .replace(/(?<=\d)(st|nd|rd|th)/, '')
    .replace(/[ ,./-]+|(?<=\d)(?=[a-z])|(?<=[a-z])(?=\d)/g, ' ')
    .replace(/\bsept\b/, 'sep')
    .trim();

const bareClock = (clock: string) => clock.replace(/(?<=:\d\d:\d\d)[.,]\d+|z|utc|gmt|(?<=[apm])\.| /g, '');

export const isUnixMilliseconds = (text: string): boolean => /^\d{13}([.,]0+)?$/.test(text);

function fromNumber(text: string): number | undefined {
  const value = Number(text.replace(',', '.'));
  if (isUnixMilliseconds(text)) return value;
  if (/^\d{10}([.,]\d+)?$/.test(text)) return value * SECOND;
  return /^[3-6]\d{4}([.,]\d+)?$/.test(text) ? (value - SERIAL_OF_1970) * DAY : undefined;
}

/** To the second. */
export function parseTime(written: string, order?: DateOrder): number {
  const refuse = (cause: string): never => {
    throw new InputError(`"${truncate(written, 40)}" ${cause}`);
  };
  const iso = ISO.test(written) ? DateTime.fromISO(written, OPTIONS) : undefined;
  if (iso?.isValid) return iso.toMillis() - iso.millisecond;
  const text = written.toLowerCase().replace(/\s+/g, ' ').replace(WEEKDAY, '');
  if (/^\d[.,]\d{1,6}e\+\d+$/.test(text))
    refuse('was rounded by a spreadsheet. Format the column as a number with no decimals, or use the export itself');
  const counted = fromNumber(text);
  if (counted !== undefined) return Math.round(counted / SECOND) * SECOND;

  const [, date = text, clock, year = ''] = DAY_AND_CLOCK.exec(text) ?? [];
  const layout =
    layoutOf(date, order) ??
    refuse(
      'is ambiguous: the day or the month may come first. Write it like 2026-06-10 09:00, or for a CSV pass --dates dmy or --dates mdy',
    );
  const day = readDay[layout](bareDay(date + year));
  if (day && !clock) return refuse('has no time of day; write it like 2026-06-10T09:00:00Z');
  const bare = bareClock(clock ?? '');
  const time = day && !PAST_TWELVE.test(bare) ? readDayAndClock(`${day.toISODate()} ${bare}`) : undefined;
  return time?.toMillis() ?? refuse('is not a date and time; write it like 2026-06-10T09:00:00Z');
}

const ZONE = /^(?:[A-Z][a-z]{3,}\/[\w/-]+|(?:UTC|GMT) ?[+-]\d\d?(?::\d\d)?)$/;
/** Several places share each, and people write them in summer too. */
const ZONE_LETTERS = /^(?!GMT)[A-Z]{1,4}T$/;
const IS_ABSOLUTE = /^\d{10}|\d(?::\d\d|t\d{4}).*(?:z|utc|gmt|[+-]\d)/i;

/** The same for a column whose heading has a note in brackets, which may be a zone: `start (Europe/Prague)`. */
export function parseTimeIn(note: string | undefined, written: string, order?: DateOrder): number {
  const time = parseTime(written, order);
  if (!note || IS_ABSOLUTE.test(written)) return time;
  if (ZONE_LETTERS.test(note))
    throw new InputError(`the zone ${note} is ambiguous; head the column with one like (Europe/Prague) or (UTC+2)`);
  if (!ZONE.test(note)) return time;
  const local = DateTime.fromMillis(time, OPTIONS).setZone(note.replace(/^(UTC|GMT) ?/, 'UTC'), {
    keepLocalTime: true,
  });
  return local.isValid ? local.toMillis() : time;
}
