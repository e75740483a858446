import { isPlainObject } from 'es-toolkit';
import { InputError } from '../../../core/support/errors.ts';
import { truncate } from '../../../core/support/text.ts';
import { parse } from '../../adapters/files/parse.ts';
import { Header, type JobTable, splitHeading } from './job-columns.ts';

/** The jobs in what the APIs of GitHub, GitLab, Buildkite and Jenkins return, as a table. */

type Fields = Record<string, unknown>;

/** GitHub's pages and Buildkite's builds have `jobs`. So do Jenkins's folders, whose jobs have the other two. */
const LISTS = ['jobs', 'allBuilds', 'builds'];
const START_KEY = /"(started_at|startedAt|run_started_at|timestamp|start|_class)"\s*:/;
/** A dump or a scenario may hold such a key too. */
const OTHER_KEY = /"(apiVersion|AutoScalingGroups|pools)"\s*:/;

export const isJobJson = (text: string): boolean =>
  /^\s*[{[]/.test(text) && START_KEY.test(text) && !OTHER_KEY.test(text);

/** Paginating clients and `jq` write one document after another, with or without a line between them. */
function documentsIn(text: string, file: string): unknown[] {
  const documents: unknown[] = [];
  let [from, line, depth] = [0, 1, 0];
  const takeUpTo = (end: number) => {
    const piece = text.slice(from, end);
    documents.push(...parse(piece, file, line));
    line += piece.split('\n').length - 1;
    from = end;
  };
  for (const { 0: token, index } of text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{}]/g)) {
    if (token === '[' || token === '{') depth++;
    else if (token.length === 1 && --depth === 0) takeUpTo(index + 1);
  }
  takeUpTo(text.length);
  return documents;
}

/** What stands in for missing jobs must not pass for one that never ran. */
function checkIsJob(value: Fields, file: string): void {
  if (Object.keys(value).some((key) => splitHeading(key).column)) return;
  const error = value.message ?? value.error;
  if (typeof error === 'string')
    throw new InputError(`${file}: holds the API's error "${truncate(error, 80)}" in place of a page. Export it again`);
  if (typeof value._class !== 'string') return;
  const builds = 'allBuilds[number,result,building,timestamp,duration]';
  throw new InputError(
    `${file}: holds a ${truncate(value._class, 100)} without its builds' times. Ask Jenkins for one more level for each level of folders, like tree=jobs[${builds},jobs[${builds}]]`,
  );
}

function jobsIn(value: unknown, file: string): Fields[] {
  if (Array.isArray(value)) return value.flatMap((item) => jobsIn(item, file));
  if (!isPlainObject(value)) throw new InputError(`${file}: holds a ${typeof value} where a job should be`);
  if ('workflow_runs' in value)
    throw new InputError(`${file}: lists workflow runs. Export their jobs, from each run's jobs_url`);
  const list = LISTS.find((key) => Array.isArray(value[key]));
  if (list) return jobsIn(value[list], file);
  checkIsJob(value, file);
  return [value];
}

export function readJobJson(text: string, file: string): JobTable {
  const jobs = jobsIn(documentsIn(text, file), file);
  const isCell = (value: unknown) => [value].flat().every((it) => typeof it !== 'object');
  const keys = [...new Set(jobs.flatMap((job) => Object.keys(job).filter((key) => isCell(job[key]))))];
  const rows = jobs.map((job, i) => ({
    place: `${file}: job ${i + 1}${job.id ? ` (id ${job.id})` : ''}`,
    cells: keys.map((key) => String(job[key] ?? '').trim()),
  }));
  return { header: new Header({ place: file, cells: keys }), rows };
}
