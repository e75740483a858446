import { expect, test } from 'vitest';
import { parseConfig } from '../../../../core/config/config.ts';
import { windowsOf } from '../../../../core/observe/windows.ts';
import { importDownscaler } from '../../../../core/tools/import/downscaler.ts';
import { draftConfig } from '../../../../core/tools/import/import.ts';
import { renderDraft } from '../../../../core/tools/import/render.ts';

const MONDAY = Date.parse('2026-06-08T12:00:00Z');
const prefixed = (annotations) =>
  Object.fromEntries(Object.entries(annotations).map(([key, value]) => [`downscaler/${key}`, value]));
const namespace = (name, annotations = {}) => ({
  kind: 'Namespace',
  namespace: name,
  name,
  annotations: prefixed(annotations),
});
const workload = (name, annotations = {}) => ({ ...namespace('staging', annotations), kind: 'Deployment', name });

function imported(...objects) {
  const sleep = importDownscaler(objects);
  const { schedules } = parseConfig(renderDraft({ ...draftConfig('demo', []), sleep }), 'draft');
  const short = (time) => new Date(time).toUTCString().replace(/,.* (\d\d:\d\d):.*/, ' $1');
  const windows = schedules
    .flatMap((it) => windowsOf(it, MONDAY, MONDAY + 6.5 * 86_400_000))
    .sort((a, b) => a.start - b.start)
    .map(({ start, end }) => `${short(start)} to ${short(end)}`);
  return {
    windows,
    namespaces: schedules.map((it) => it.sleep.namespaces),
    leftOut: sleep.leftOut.map((it) => it.why),
  };
}

test('an uptime becomes the nights and the weekend between, in its own zone', () => {
  const uptime = 'Mon-Fri 07:30-20:30 Europe/Berlin';
  expect(imported(namespace('a', { uptime }), namespace('b', { uptime }), namespace('c'))).toEqual({
    windows: [
      'Mon 18:30 to Tue 05:30',
      'Tue 18:30 to Wed 05:30',
      'Wed 18:30 to Thu 05:30',
      'Thu 18:30 to Fri 05:30',
      'Fri 18:30 to Mon 05:30',
    ],
    namespaces: [['a', 'b']],
    leftOut: [],
  });
});

test('a downtime that is split at midnight is one window again', () => {
  const downtime = 'Sat-Sun 00:00-24:00 UTC, FRI-FRI 20:00-24:00 UTC,Wed-Wed 01:00-02:00 UTC';
  expect(imported(namespace('a', { downtime, uptime: 'always' })).windows).toEqual([
    'Wed 01:00 to Wed 02:00',
    'Fri 20:00 to Mon 00:00',
  ]);
});

test('workloads carry their namespace over only if they agree, the excluded ones aside', () => {
  const downtime = 'Sat-Sun 00:00-24:00 UTC';
  const agreeing = [namespace('staging'), workload('a', { downtime }), workload('b', { exclude: 'true' })];
  expect(imported(...agreeing).namespaces).toEqual([['staging']]);
  expect(imported(...agreeing, workload('c'))).toMatchObject({
    namespaces: [],
    leftOut: [expect.stringContaining('differ')],
  });
});

test.each([
  [{ uptime: '2026-11-01T08:00:00+00:00-2026-11-02T08:00:00+00:00' }, 'not a weekly span'],
  [{ downtime: 'Mon-Fri 20:00-07:00 UTC' }, 'crosses midnight'],
  [{ downtime: 'Mon-Mon 01:00-02:00 UTC,Tue-Tue 01:00-02:00 Asia/Tokyo' }, 'several time zones'],
  [{ downtime: 'Mon-Sun 00:00-24:00 UTC' }, 'never up'],
  [{ downtime: 'Sat-Sun 00:00-24:00 UTC', 'downtime-replicas': '1' }, 'no such setting'],
])('%j is left out, with the cause', (annotations, cause) => {
  expect(imported(namespace('a', annotations))).toMatchObject({
    windows: [],
    leftOut: [expect.stringContaining(cause)],
  });
});

test('excluded workloads, in any case, and CronJobs without times have no say', () => {
  const downtime = 'Sat-Sun 00:00-24:00 UTC';
  const others = [workload('b', { exclude: 'True' }), { ...workload('c'), kind: 'CronJob' }];
  expect(imported(workload('a', { downtime }), ...others).namespaces).toEqual([['staging']]);
  expect(imported(namespace('staging'), workload('a', { downtime, exclude: 'true' }))).toMatchObject({
    namespaces: [],
    leftOut: [],
  });
});
