import { median } from 'es-toolkit';
import { HOUR, SECOND } from '../../../core/model/duration.ts';
import { upsert } from '../../../core/support/collections.ts';
import { InputError, messageOf } from '../../../core/support/errors.ts';
import { truncate } from '../../../core/support/text.ts';
import { readCpu, readDuration, readMemory } from './cells.ts';
import { type DateOrder, isUnixMilliseconds, orderShownBy, parseTimeIn } from './dates.ts';
import type { Column, Header, JobTable, Row } from './job-columns.ts';
import type { Runner } from './runners.ts';
import { runnerOf } from './runners.ts';
import type { Job } from './scenario.ts';

/** What the rows of a history mean, whichever system wrote them. */

export interface HistoryOptions {
  readonly dates?: DateOrder;
  /** For the jobs that have no size of their own. */
  readonly cpu?: number;
  readonly memory?: number;
  /** For those that name none. */
  readonly pool?: string;
  /** Labels, groups or queues. Only their jobs count. */
  readonly runners?: readonly string[];
  /** How far back from the end of the last job. */
  readonly since?: number;
}

export const DEFAULT_POOL = 'default';

const MOST_PROBLEMS = 10;
const TIMES: readonly Column[] = ['start', 'created', 'runnable', 'end'];
/** How exports write a time that has not come. `gh` gives Go's zero time. */
const NO_TIME = /^(null|none|nil|nan|nat|n\/a|-|0001-01-01.*)?$/i;
/** Buildkite's steps that take no agent. */
const NOT_WORK = ['waiter', 'manual', 'trigger'];
/** A history whose typical job would be shorter than this is more likely in seconds than in milliseconds. */
const SHORTEST_TYPICAL = 5 * SECOND;
/** And one under Jenkins's heading `timestamp` whose typical job would be longer than this may be in milliseconds. */
const LONGEST_TYPICAL = 3 * HOUR;

function checkColumns(header: Header, options: HistoryOptions): void {
  const refuse = (cause: string) => new InputError(`${header.row.place}: ${cause}`);
  if (!header.has('start') && !(header.has('created') && header.has('duration')))
    throw refuse('the header has no start or started_at column');
  if (!header.has('duration') && !header.has('end'))
    throw refuse('the header has no duration, completed_at or finished_at column');
  const unsized = (['cpu', 'memory'] as const).filter((it) => !header.has(it) && options[it] === undefined);
  const flags = unsized.map((it) => (it === 'cpu' ? '--cpu 2' : '--memory 4Gi')).join(' ');
  if (flags) throw refuse(`the header has no ${unsized.join(' or ')} column. Give the jobs' size, like ${flags}`);
}

/** Such a row could pass for a job that never ran, and the others would then be read in the wrong unit. */
function checkNoRowOfUnits({ header, rows: [row] }: JobTable): void {
  if (!row || row.cells.some((cell) => /\d/.test(cell))) return;
  const column = (['duration', 'cpu', 'memory'] as const).find((it) => !NO_TIME.test(header.cellOf(row, it)));
  if (!column) return;
  const heading = `${column} (${truncate(header.cellOf(row, column).replace(/[()[\]]/g, ''), 20)})`;
  throw new InputError(`${row.place}: is a row of units. Remove it, and give them in the header, like "${heading}"`);
}

const isJenkins = (header: Header) => ['timestamp', 'number', 'result'].every((word) => header.names(word));

/** The unit of durations that name none: Jenkins counts milliseconds, and so does whatever counts its starts in them. */
function durationUnit({ header, rows }: JobTable): string | undefined {
  const { unit } = header.formatOf('duration');
  if (unit || isJenkins(header)) return unit ?? 'ms';
  const inMilliseconds = (row: Row) => TIMES.some((column) => isUnixMilliseconds(header.cellOf(row, column)));
  const amounts = rows.map((row) => Number(header.cellOf(row, 'duration').replace(',', '.')));
  const typical = median(amounts.filter((amount) => amount > 0));
  const refuse = (doubt: string): never => {
    throw new InputError(`${header.row.place}: ${doubt}. Head the column "duration (s)" or "duration (ms)"`);
  };
  // A spreadsheet keeps times and durations in days, and exports those that have no format as they are kept.
  if (typical < 1 && amounts.filter((amount) => amount > 0).length * 2 > rows.length) {
    const inDays = (row: Row) => TIMES.some((column) => /^\d{5}([.,]\d+)?$/.test(header.cellOf(row, column)));
    if (rows.some(inDays)) return 'd';
    throw new InputError(
      `${header.row.place}: durations like ${typical} may be fractions of a day. Head the column "duration (d)", "duration (h)" or "duration (s)"`,
    );
  }
  if (!rows.some(inMilliseconds)) {
    const doubtful = header.names('timestamp') && typical * SECOND > LONGEST_TYPICAL;
    return doubtful ? refuse(`durations like ${typical} may be Jenkins's milliseconds`) : undefined;
  }
  if (header.names('timestamp') || !(typical < SHORTEST_TYPICAL)) return 'ms';
  return refuse(`the starts are in milliseconds, but durations like ${typical} may be seconds`);
}

/** Exports also list the jobs that were skipped, were cancelled in the queue, or are still under way. */
function ranToItsEnd(header: Header, row: Row): boolean {
  const field = (word: string) => header.fieldOf(row, word);
  const lacks = (column: Column) => header.has(column) && NO_TIME.test(header.cellOf(row, column));
  if (header.names('timestamp')) return field('building') !== 'true' && header.cellOf(row, 'duration') !== '0';
  if (!header.has('end') && !header.has('created')) return true;
  // GitHub gives a start and an end even to a job that never had a runner.
  const neverPickedUp =
    field('conclusion') === 'cancelled' && header.names('runnername') && NO_TIME.test(field('runnername'));
  if (field('conclusion') === 'skipped' || neverPickedUp || NOT_WORK.includes(field('type'))) return false;
  return !lacks('start') && !lacks(header.has('end') ? 'end' : 'duration');
}

function rowReader(table: JobTable, options: HistoryOptions): (row: Row) => Job {
  const { header, rows } = table;
  const order =
    options.dates ?? rows.flatMap((row) => TIMES.map((it) => orderShownBy(header.cellOf(row, it)))).find(Boolean);
  const hasBothEnds = header.has('start') && header.has('end');
  const unit = hasBothEnds ? undefined : durationUnit(table);
  const spellings = new Map<string, string>();
  // Two spellings of one pool would be simulated as two pools, and cost more.
  const poolOf = (row: Row) => {
    const name = header.cellOf(row, 'pool') || options.pool || DEFAULT_POOL;
    const earlier = upsert(spellings, name.toLowerCase().replace(/\.$/, ''), () => name);
    if (earlier !== name) throw new InputError(`pool: "${name}" is "${earlier}" in an earlier row; spell it one way`);
    return name;
  };

  return (row) => {
    const read = (column: Column, reader: typeof readCpu, fallback?: number) => {
      const cell = header.cellOf(row, column);
      try {
        if (cell) return reader(cell, header.formatOf(column));
        if (fallback === undefined) throw new InputError('is empty');
        return fallback;
      } catch (error) {
        throw new InputError(`${header.nameOf(column)}: ${messageOf(error)}`);
      }
    };
    const time = (column: Column) => read(column, (cell, { unit: zone }) => parseTimeIn(zone, cell, order));
    const gives = (column: Column) => !NO_TIME.test(header.cellOf(row, column));
    const started = time(header.has('start') ? 'start' : 'created');
    // Buildkite and GitLab create all of a pipeline's jobs at once, long before the later stages ask for a machine.
    const submitted = () => {
      if (gives('runnable')) return time('runnable');
      if (gives('queued') && header.has('start'))
        return started - Math.round(read('queued', readDuration) / SECOND) * SECOND;
      return gives('created') ? time('created') : started;
    };
    const duration = hasBothEnds
      ? time('end') - started
      : read('duration', (cell, format) => readDuration(cell, { ...format, unit }));
    if (duration < 0) throw new InputError(`${header.nameOf('end')} is before ${header.nameOf('start')}`);
    return {
      // GitHub copies a job that passed into a re-run, with a new creation time and its old start.
      at: Math.min(submitted(), started),
      duration,
      requests: { cpu: read('cpu', readCpu, options.cpu), memory: read('memory', readMemory, options.memory) },
      pool: poolOf(row),
    };
  };
}

/** The jobs that ran, each with its submission as a time and not yet as an offset. */
export function readJobs(table: JobTable, options: HistoryOptions): { job: Job; runner: Runner }[] {
  const { header, rows } = table;
  checkColumns(header, options);
  checkNoRowOfUnits(table);
  const readRow = rowReader(table, options);
  const jobs: { job: Job; runner: Runner }[] = [];
  const problems: string[] = [];
  for (const row of rows) {
    try {
      if (row.cells.slice(header.row.cells.length).some(Boolean))
        throw new InputError('has more cells than the header. Put values that hold the delimiter in quotes');
      if (ranToItsEnd(header, row)) jobs.push({ job: readRow(row), runner: runnerOf(header, row) });
    } catch (error) {
      problems.push(`${row.place}: ${messageOf(error)}`);
      // Every other date would draw the same message.
      if (problems.length === MOST_PROBLEMS || messageOf(error).includes('--dates')) break;
    }
  }
  if (problems.length) throw new InputError(problems.join('\n'));
  return jobs;
}
