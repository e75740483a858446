import { basename } from 'node:path';
import { compact, sumBy } from 'es-toolkit';
import { DAY, MINUTE } from '../../../core/model/duration.ts';
import { largest } from '../../../core/support/collections.ts';
import { InputError } from '../../../core/support/errors.ts';
import { listOf, plural, timestamp } from '../../../core/support/text.ts';
import type { JobTable, Row } from './job-columns.ts';
import { isJobJson, readJobJson } from './job-json.ts';
import type { HistoryOptions } from './job-rows.ts';
import { readJobs } from './job-rows.ts';
import { readJobTable } from './job-table.ts';
import { chooseRunners } from './runners.ts';
import type { Job, PoolSpec, Scenario } from './scenario.ts';
import { SCENARIO_LIMITS } from './scenario.ts';

/** Large enough that only the config's own `max` limits a pool. */
const GROUP_MAX = 1000;

/** After a gap this long, the latest jobs are more likely to have a mistyped year. */
const MISTYPED_AFTER = 5 * 365 * DAY;

export interface HistoryFile {
  readonly file: string;
  readonly text: string;
}

/** Pages overlap when a job is created between two requests, and so do exports of overlapping periods. */
function tablesOf(files: readonly HistoryFile[]): JobTable[] {
  const seen = new Set<string>();
  return files.map(({ file, text }) => {
    const { header, rows } = isJobJson(text) ? readJobJson(text, file) : readJobTable(text, file);
    const isNew = (row: Row) => {
      const [id, start] = [header.fieldOf(row, 'id'), header.fieldOf(row, 'startedat')];
      return !id || !start || seen.size < seen.add(`${id} ${start}`).size;
    };
    return { header, rows: rows.filter(isNew) };
  });
}

/** The jobs that were submitted within `since` of the last one's end, or else within the simulator's limit. */
function latest(jobs: readonly Job[], since: number | undefined, source: string) {
  const from = largest(jobs, ({ at, duration }) => at + duration) - (since ?? SCENARIO_LIMITS.days * DAY);
  const recent = jobs.filter(({ at }) => at >= from);
  if (since !== undefined || recent.length === jobs.length) return { recent };
  const dropped = largest(jobs, ({ at }) => (at < from ? at : -Infinity));
  if (from - dropped > MISTYPED_AFTER) {
    const gap = `no job ran between ${timestamp(dropped)} and ${timestamp(from)}`;
    throw new InputError(
      `${source}: ${gap}, so it is longer than the limit of ${SCENARIO_LIMITS.days} days. Correct the date, or give --since`,
    );
  }
  const note = `only the latest ${SCENARIO_LIMITS.days} days are simulated, which leaves out ${plural(jobs.length - recent.length, 'job')} from before ${timestamp(from)}. --since takes less.`;
  return { recent, note };
}

/** Histories in CSV or JSON as one scenario. Every pool that they name starts empty, with nodes as `pool` describes them. */
export function parseHistory(
  files: readonly HistoryFile[],
  pool: Pick<PoolSpec, 'type' | 'bootTime'>,
  options: HistoryOptions = {},
): Scenario & { leftOut: number; notes: string[] } {
  const source = listOf(files.map(({ file }) => file));
  const tables = tablesOf(files);
  const ran = tables.flatMap((table) => readJobs(table, options));
  const leftOut = sumBy(tables, ({ rows }) => rows.length) - ran.length;
  if (!ran.length && leftOut) throw new InputError(`${source}: none of its jobs has both started and finished`);
  if (!ran.length) throw new InputError(`${source}: has a header and no jobs`);

  const { chosen, note: ofRunners } = chooseRunners(ran, options.runners);
  const { recent: jobs, note: ofAge } = latest(
    chosen.map(({ job }) => job),
    options.since,
    source,
  );
  if (!jobs.length) {
    const span = options.since === undefined ? `the limit of ${SCENARIO_LIMITS.days} days` : '--since';
    throw new InputError(`${source}: its last job runs for longer than ${span}`);
  }
  if (jobs.length > SCENARIO_LIMITS.jobs)
    throw new InputError(
      `${source}: has more than the limit of ${SCENARIO_LIMITS.jobs} jobs. --since takes the latest`,
    );

  const start = Math.floor(-largest(jobs, ({ at }) => -at) / MINUTE) * MINUTE;
  const names = [...new Set(jobs.flatMap((job) => job.pool ?? []))].sort();
  const unfinished = leftOut > 0 && `left out ${plural(leftOut, 'job')} that never ran or had not finished.`;
  return {
    name: listOf(files.map(({ file }) => basename(file))),
    start,
    leftOut,
    notes: compact([unfinished, ofRunners, ofAge]).map((note) => `${source}: ${note}`),
    pools: names.map((name) => ({ ...pool, name, max: GROUP_MAX })),
    jobs: jobs.map((job) => ({ ...job, at: job.at - start })),
  };
}
