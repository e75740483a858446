import { describe, expect, test } from 'vitest';
import { parseDays, parseMoment } from '../../../core/config/calendar.ts';
import { windowsOf } from '../../../core/observe/windows.ts';
import { configOf, NOW, Scene } from '../../support/builders.ts';
import { randomOf } from '../../support/random.ts';

const MINUTE = 60_000;
const office = {
  name: 'office',
  timeZone: 'Europe/Prague',
  days: 'mon-fri',
  from: '06:30',
  to: '22:10',
  lead: '0s',
  pools: { agents: { min: 3 } },
};
const planAt = (time, schedules, pool = {}, inbox = []) =>
  new Scene()
    .pool('agents')
    .plan({ schedules, pools: [{ name: 'agents', ...pool }] }, { now: Date.parse(time), inbox });

test.each([
  ['hours after it opened', '2026-06-10T12:00:00Z', {}, 3],
  ['on Saturday', '2026-06-13T10:00:00Z', {}, 0],
  ['at the minute it closes', '2026-06-10T20:10:00Z', {}, 0],
  ['in its lead time', '2026-06-10T04:26:00Z', { lead: '5m' }, 3],
  ['past midnight, by the day it opened', '2026-06-13T01:00:00Z', { from: '22:00', to: '6:00' }, 3],
  ['on a holiday', '2026-06-10T12:00:00Z', { except: ['2026-06-09..2026-06-10'] }, 0],
  ['on one of its dates', '2026-06-10T12:00:00Z', { days: undefined, dates: '2026-06-10' }, 3],
  [
    'within a one-off range',
    '2026-06-13T23:00:00Z',
    { days: undefined, from: '2026-06-12 18:00', to: '2026-06-15T06:00' },
    3,
  ],
  [
    'after the hour it opens in was skipped',
    '2026-03-08T10:30:00Z',
    { timeZone: 'America/Los_Angeles', days: 'sun', from: '02:00', to: '06:00' },
    3,
  ],
  ['in the repeat of the hour it closed in', '2026-10-25T01:10:00Z', { days: 'sun', from: '1:00', to: '2:30' }, 0],
  [
    'by a yearly cron pair',
    '2026-06-10T12:00:00Z',
    { days: undefined, from: undefined, to: undefined, start: '0 0 1 1 *', end: '0 0 1 12 *' },
    3,
  ],
])('a floor of 3 %s', async (_, time, changes, target) => {
  expect((await planAt(time, [{ ...office, ...changes }])).targets.agents).toBe(target);
});

describe('overlaps', () => {
  const window = (name, agents) => ({ name, days: 'daily', pools: { agents } });
  test.each([
    ["a window replaces the pool's own values", [{ max: 0 }], { min: 2, max: 5 }, [0, 0]],
    [
      'the highest floor and the lowest ceiling hold',
      [
        { min: 1, max: 8 },
        { min: 3, max: 6 },
      ],
      {},
      [3, 6],
    ],
    ["a floor beats another window's ceiling", [{ min: 4 }, { max: 0 }], {}, [4, 4]],
    ["but not the pool's own max", [{ min: 7 }], { max: 5 }, [5, 5]],
    ["nothing passes the group's bounds", [{ min: 20, max: 30 }], {}, [10, 10]],
  ])('%s', async (_, windows, pool, bounds) => {
    const [{ min, max }] = (
      await planAt(
        '2026-06-10T12:00:00Z',
        windows.map((it, i) => window(`w${i}`, it)),
        pool,
      )
    ).pools;
    expect([min, max]).toEqual(bounds);
  });

  test('a hold beats every window until it expires', async () => {
    const inbox = [{ kind: 'hold', id: 'agents', size: 1, createdAt: 0, until: NOW + 1 }];
    expect((await planAt('2026-06-10T12:00:00Z', [office], {}, inbox)).targets.agents).toBe(1);
    expect((await planAt('2026-06-10T12:01:00Z', [office], {}, inbox)).targets.agents).toBe(3);
  });
});

test('days and times are taken as people type them', () => {
  expect(['Mon-Fri', 'fri-mon', 'Sat, Sun', 'tues - thursday', 'weekends'].map(parseDays)).toEqual([
    [1, 2, 3, 4, 5],
    [5, 6, 0, 1],
    [6, 0],
    [2, 3, 4],
    [6, 0],
  ]);
  expect(['6:30', '22:10', '24:00', '12am', '6:30 PM'].map((text) => parseMoment(text).time / MINUTE)).toEqual([
    390, 1330, 1440, 0, 1110,
  ]);
  for (const text of ['24:01', '6:60', '630', '13pm', '2026-02-30 6:00'])
    expect(() => parseMoment(text)).toThrow(/is not a/);
});

const YEAR = { start: Date.parse('2026-01-01T00:00:00Z'), minutes: 365 * 1440 };
const WARM_UP = 9 * 1440;

/** What a wall clock in the zone shows at each minute, as minutes since 1970. Offsets change only on the quarter hour. */
function wallClock(timeZone) {
  const format = new Intl.DateTimeFormat('sv-SE', { timeZone, dateStyle: 'short', timeStyle: 'short' });
  const shown = new Int32Array(WARM_UP + YEAR.minutes);
  for (let i = 0; i < shown.length; i++) {
    shown[i] =
      i % 15
        ? shown[i - 1] + 1
        : Date.parse(`${format.format(YEAR.start + (i - WARM_UP) * MINUTE).replace(' ', 'T')}Z`) / MINUTE;
  }
  return shown;
}

/** Watches the clock, and acts on each time of day the first time that the clock reaches or passes it. */
function reference(shown, { days, from, to }) {
  let [open, reached] = [0, shown[0]];
  return Uint8Array.from(shown, (now) => {
    for (; reached < now; reached++) {
      const [day, minute] = [(Math.floor((reached + 1) / 1440) + 4) % 7, (reached + 1) % 1440];
      if (minute === to) open = 0;
      if (minute === from && days.includes(day)) open = 1;
    }
    return open;
  }).subarray(WARM_UP);
}

test.each(['UTC', 'Europe/Prague', 'America/Los_Angeles', 'Australia/Lord_Howe', 'America/Santiago', 'Asia/Kathmandu'])(
  'windows in %s agree with a minute-by-minute reference over a year',
  (timeZone) => {
    const shown = wallClock(timeZone);
    const random = randomOf(timeZone.length);
    for (let i = 0; i < 6; i++) {
      // Mostly around the hours at which clocks change, and always on Sundays, when they do.
      const [from, to] = random.times(2, () => random.pick([0, 1, 2, 2, 3, 14, 23]) * 60 + random.pick([0, 15, 30]));
      const days = [0, random.int(1, 6), random.int(1, 6)];
      const clock = (minute) => `${Math.floor(minute / 60)}:${String(minute % 60).padStart(2, '0')}`;
      const cron = (minute, on) => `${minute % 60} ${Math.floor(minute / 60)} * * ${on}`;
      const named = days.map((day) => ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat'][day]);
      const forms = [
        { days: named, from: clock(from), to: clock(to) },
        { start: cron(from, days.join()), end: cron(to, '*') },
      ];
      const wanted = reference(shown, { days, from, to });

      for (const form of forms) {
        const [schedule] = configOf({ schedules: [{ name: 'it', timeZone, ...form }] }).schedules;
        const got = new Uint8Array(YEAR.minutes);
        const indexOf = (time) => Math.max(0, (time - YEAR.start) / MINUTE);
        for (const { start, end } of windowsOf(schedule, YEAR.start, YEAR.start + YEAR.minutes * MINUTE))
          got.fill(1, indexOf(start), indexOf(end));
        expect(
          got.findIndex((open, minute) => open !== wanted[minute]),
          JSON.stringify(form),
        ).toBe(-1);
        // A pass asks about one moment, which must give the same answer.
        for (const minute of random.times(25, () => random.int(0, YEAR.minutes - 1))) {
          const now = YEAR.start + minute * MINUTE;
          expect(windowsOf(schedule, now, now).length, JSON.stringify([form, now])).toBe(wanted[minute]);
        }
      }
    }
  },
);
