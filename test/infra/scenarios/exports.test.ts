import { expect, it } from 'vitest';
import { GiB } from '../../../core/model/quantity.ts';
import { parseHistory } from '../../../infra/simulator/scenarios/history.ts';

const SIZE = { cpu: 2000, memory: 4 * GiB };
const read = (text, options = SIZE) => parseHistory([{ file: 'jobs', text }], { bootTime: 0 }, options);
const at = (clock) => `2026-06-10T${clock}Z`;
const json = (...documents) => documents.map((it) => JSON.stringify(it)).join('');
const csv = (rows) =>
  [Object.keys(rows[0]), ...rows.map((row) => Object.keys(rows[0]).map((key) => row[key]))].join('\n');

// In each, one job asks for a machine at 09:00:05 and runs for 90 s. The others never ran, or have not finished.
const ran = { created_at: at('09:00:05'), started_at: at('09:00:45') };
const early = { created_at: at('08:30:00.120'), started_at: at('09:00:45.300'), finished_at: at('09:02:15.300') };
const GITHUB = [
  { id: 1, name: 'build }]', conclusion: 'success', runner_name: 'a', ...ran, completed_at: at('09:02:15') },
  { id: 2, conclusion: 'skipped', runner_name: null, ...ran, completed_at: at('09:00:44') },
  { id: 3, conclusion: 'cancelled', runner_name: '', ...ran, completed_at: at('11:00:00') },
  { id: 4, conclusion: null, runner_name: 'b', ...ran, completed_at: null },
];
const GITLAB = [
  { id: 1, status: 'success', ...early, duration: 90.02, queued_duration: 40.1 },
  { id: 2, status: 'manual', created_at: at('08:30:00'), started_at: null, finished_at: null, duration: null },
];
const BUILDKITE = [
  { id: 'a', type: 'script', scheduled_at: at('08:30:00'), runnable_at: at('09:00:05'), ...early },
  { id: 'b', type: 'waiter' },
  { id: 'c', type: 'trigger', ...early },
];
const JENKINS = [
  { number: 1, result: 'SUCCESS', timestamp: Date.parse(at('09:00:05')), duration: 90_000 },
  { number: 2, result: null, timestamp: Date.parse(at('09:01:00')), duration: 0 },
];

it.each([
  ['GitHub as CSV', csv(GITHUB), 3],
  ['GitHub in pages that overlap', json({ total_count: 4, jobs: GITHUB.slice(0, 2) }, { jobs: GITHUB }), 3],
  ['GitHub with null written out', csv(GITHUB.map((job) => ({ ...job, runner_name: job.runner_name || 'null' }))), 3],
  ['GitHub as JSON Lines', GITHUB.map((job) => json(job)).join('\r\n'), 3],
  ['GitLab as CSV', csv(GITLAB), 1],
  ['GitLab in pages', json([GITLAB[0]], [GITLAB[1]], []), 1],
  ['Buildkite as CSV', csv(BUILDKITE), 2],
  ["Buildkite's builds", JSON.stringify([{ ...early, pipeline: { id: 'p' }, jobs: BUILDKITE }], null, 2), 2],
  ['Jenkins as CSV', csv(JENKINS), 1],
  ['Jenkins with its dates written out', csv([{ ...JENKINS[0], timestamp: at('09:00:05') }]), 0],
  ['a Jenkins folder', json({ jobs: [{ name: 'app', allBuilds: JENKINS, builds: JENKINS }] }), 1],
  ['durations beside starts in milliseconds', `start,duration\n${JENKINS[0].timestamp},90000`, 0],
  ['the same with a unit', `start,duration (s)\n${JENKINS[0].timestamp},90`, 0],
  ['a creation time and no start', `created_at,duration\n${at('09:00:05')},90`, 0],
  ['our own columns beside others', `start,duration,created,end\n${at('09:00:05')},90,by me,no`, 0],
])('reads %s', (_, text, leftOut) => {
  expect(read(text)).toMatchObject({
    start: Date.parse(at('09:00:00')),
    leftOut,
    jobs: [{ at: 5000, duration: 90_000, requests: SIZE }],
  });
});

it('sizes only the jobs that have no size', () => {
  const { jobs } = read(`start,duration,cpu\n${at('09:00:05')},90,1\n${at('09:00:05')},90,`);
  expect(jobs.map(({ requests }) => requests.cpu)).toEqual([1000, 2000]);
});

it('says how to give the sizes', () => {
  expect(() => read(csv(JENKINS), {})).toThrow(/^jobs:1: .* no cpu or memory column.*--cpu 2 --memory 4Gi$/);
  expect(() => read(json(GITLAB), { cpu: 1 })).toThrow(/no memory column.* like --memory 4Gi$/);
});

it.each([
  [
    `start,duration\n${JENKINS[0].timestamp},90`,
    'jobs:1: the starts are in milliseconds, but durations like 90 may be',
  ],
  [csv([{ ...ran, completed_at: at('08:00:00') }]), 'jobs:2: completed_at is before started_at'],
  [json([{ ...GITLAB[0], started_at: 'soon' }]), 'jobs: job 1 (id 1): started_at: "soon" is not a date'],
  [json({ jobs: GITHUB }, { message: 'API rate limit exceeded' }), 'holds the API\'s error "API rate limit exceeded"'],
  [json(GITLAB, { error: 'invalid_token' }), 'holds the API\'s error "invalid_token"'],
  [json({ jobs: [{ _class: 'Folder' }, { allBuilds: JENKINS }] }), "holds a Folder without its builds' times"],
  [json({ jobs: [{ _class: 'Folder' }] }), 'like tree=jobs['],
  [`timestamp,duration\n${at('09:00:05')},90000`, "jobs:1: durations like 90000 may be Jenkins's milliseconds"],
  [csv([{ number: '', result: '', timestamp: '', duration: 'ms' }, ...JENKINS]), 'jobs:2: is a row of units'],
  [`created_at,duration\n,(min)\n${at('09:00:05')},90`, 'like "duration (min)"'],
  ['start (BST),duration\n2026-06-10 09:00,90', 'the zone BST is ambiguous'],
  [csv(GITHUB.slice(1)), 'none of its jobs has both started and finished'],
  [json({ workflow_runs: [{ run_started_at: at('09:00:00') }] }), 'lists workflow runs'],
  [`${json(GITLAB)}\n${json(GITLAB).slice(0, -9)}`, /^jobs:2: .*cut short/],
])('refuses %s', (text, message) => {
  expect(() => read(text)).toThrow(message);
});
