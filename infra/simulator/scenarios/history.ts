import { basename } from 'node:path';
import { DAY, MINUTE } from '../../../core/model/duration.ts';
import { largest } from '../../../core/support/collections.ts';
import { InputError } from '../../../core/support/errors.ts';
import { timestamp } from '../../../core/support/text.ts';
import { isJobJson, readJobJson } from './job-json.ts';
import { type HistoryOptions, readJobs } from './job-rows.ts';
import { readJobTable } from './job-table.ts';
import { type PoolSpec, SCENARIO_LIMITS, type Scenario } from './scenario.ts';

/** Large enough that only the config's own `max` limits a pool. */
const GROUP_MAX = 1000;

/** A history in CSV or JSON as a scenario. Every pool that it names starts empty, with nodes as `pool` describes them. */
export function parseHistory(
  text: string,
  file: string,
  pool: Pick<PoolSpec, 'type' | 'bootTime'>,
  options: HistoryOptions = {},
): Scenario {
  const table = isJobJson(text) ? readJobJson(text, file) : readJobTable(text, file);
  const jobs = readJobs(table, options);
  const leftOut = table.rows.length - jobs.length;
  if (!jobs.length && leftOut) throw new InputError(`${file}: none of its jobs has both started and finished`);
  if (!jobs.length) throw new InputError(`${file}: has a header and no jobs`);
  if (jobs.length > SCENARIO_LIMITS.jobs) {
    throw new InputError(`${file}: has more than the limit of ${SCENARIO_LIMITS.jobs} jobs`);
  }
  const first = -largest(jobs, ({ at }) => -at);
  const last = largest(jobs, ({ at, duration }) => at + duration);
  if (last - first > SCENARIO_LIMITS.days * DAY) {
    throw new InputError(
      `${file}: its jobs run from ${timestamp(first)} to ${timestamp(last)}, which is longer than the limit of ${SCENARIO_LIMITS.days} days`,
    );
  }
  const start = Math.floor(first / MINUTE) * MINUTE;
  const names = [...new Set(jobs.flatMap((job) => job.pool ?? []))].sort();
  return {
    name: basename(file),
    start,
    leftOut,
    pools: names.map((name) => ({ ...pool, name, max: GROUP_MAX })),
    jobs: jobs.map((job) => ({ ...job, at: job.at - start })),
  };
}
