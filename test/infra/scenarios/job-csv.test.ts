import { expect, it } from 'vitest';
import { GiB } from '../../../core/model/quantity.ts';
import { parseTime } from '../../../infra/simulator/scenarios/dates.ts';
import { parseHistory } from '../../../infra/simulator/scenarios/history.ts';

const HEADER = 'start,duration,cpu,memory,pool';
const read = (text, dates = undefined) => parseHistory([{ file: 'jobs.csv', text }], { bootTime: 0 }, { dates });

it.each([
  ['plain', `${HEADER}\n2026-06-13T09:00:05Z,90s,500m,1536Mi,ci\n`],
  ['semicolons and decimal commas', 'start;duration;cpu;memory;pool\r\n13.06.2026 09:00:05;1,5m;0,5;1,5Gi;ci\r\n'],
  ['exponents and a total', `${HEADER}\n2026-06-13 09:00:05,9.0e+01,5E-1,1.5Gi,ci\nTotal,90,,,`],
  ['tabs', `${HEADER}\n2026-06-13 09:00:05,90,0.5,1.5 GiB,ci`.replaceAll(',', '\t')],
  ['a title and empty rows', `Jobs, "June\n\n${HEADER}\n,,,,\n\n6/13/2026 9:00:05 AM,0:01:30,.5,1.5Gi,ci\n,,,,\n`],
  ['totals above the header', `Duration: 90, CPU: 0.5\n${HEADER}\n2026-06-13T09:00:05Z,90s,500m,1536Mi,ci`],
  ['another case and order', ' Pool , MEMORY ,Owner,Cpu,Duration,Start Time\nci,1.5Gi,me,"0,5",1m30s,13/06/26 9:00:05'],
  ['a first column headed #', `#,${HEADER}\n1,2026-06-13 09:00:05,90,0.5,1.5Gi,ci\n#2,2026-06-13 09:00:05,9,1,1Gi,ci`],
  ['builds named like #12', `build,${HEADER}\n# June, by me\n#12,2026-06-13 09:00:05,90,0.5,1.5Gi,ci`],
  ['a comment with a stray quote', `${HEADER}\n# by me,"June\n2026-06-13 09:00:05,90,0.5,1.5Gi,ci`],
  ['a # within a quoted cell', `${HEADER},note\n2026-06-13 09:00:05,90,0.5,1.5Gi,ci,"fixes\n# and more"`],
  ['an error in a column that is not read', `owner,${HEADER}\n#N/A,2026-06-13 09:00:05,90,0.5,1.5Gi,ci`],
  [
    'columns in a comment',
    `# start; duration\n${HEADER}\n2026-06-13 09:00:05,90,0.5,1.5Gi,ci\n#2026-06-13 09:00,9,1,1Gi,ci`,
  ],
  ['a zone in the header', `${HEADER.replace('start', 'start (Europe/Prague)')}\n2026-06-13 11:00:05,90,0.5,1.5Gi,ci`],
  ['an offset in the header', `${HEADER.replace('start', 'start [GMT-5]')}\n13-Jun-26 4:00:05,90,0.5,1.5Gi,ci`],
  [
    "a time's own offset before the header's",
    `${HEADER.replace('start', 'start (CET)')}\n2026-06-13T09:00:05Z,90,0.5,1.5Gi,ci`,
  ],
  ['a layout in the header', `${HEADER.replace('start', 'start (dd/mm/yy)')}\n13/06/26 9:00:05,90,0.5,1.5Gi,ci`],
  ['units in the header', 'start,duration (min),cpu_millicores,Memory [MiB],pool\n1781341205,1.5,500,1536,ci'],
])('reads %s', (_, text) => {
  expect(read(text)).toMatchObject({
    start: Date.parse('2026-06-13T09:00:00Z'),
    pools: [{ name: 'ci' }],
    jobs: [{ at: 5000, duration: 90_000, requests: { cpu: 500, memory: 1.5 * GiB }, pool: 'ci' }],
  });
});

it.each([
  '2026-06-10T15:00:00+02:00',
  '2026-06-10 13:00:00.250',
  '2026/6/10 13:00',
  '20260610T130000Z',
  '10.6.2026 13:00',
  '10-Jun-26 1:00 pm',
  'June 10th, 2026 at 1:00 PM',
  'Wed, 10 Jun 2026 13:00:00 GMT',
  'Wed Jun 10 13:00:00 UTC 2026',
  'Wednesday, June 10, 2026 at 3:00:00.000 PM GMT+02:00',
  '2026-06-10 08:00:00-05',
  '10JUN2026 1:00 p.m.',
  '10. 6. 2026 18:30 +0530',
  '2026-06-10T13:00:00.999Z',
  '1781096400000',
  '46183.5416667',
])('reads the time %s', (text) => {
  expect(parseTime(text)).toBe(Date.parse('2026-06-10T13:00:00Z'));
});

it('reads the whole of a long date, and shortens it only in a message', () => {
  const row = (start) => `${HEADER}\n"${start}",1,1,1Gi,ci`;
  expect(read(row('Wednesday, September 16, 2026 10:00:00 PM')).start).toBe(Date.parse('2026-09-16T22:00:00Z'));
  expect(() => read(row('Wednesday, September 31, 2026 10:00:00 PM'))).toThrow(
    '"Wednesday, September 31, 2026 10:00:00 …" is not a date',
  );
});

it('settles the order of day and month by another row, or by the option', () => {
  const first = `${HEADER}\n06/07/2026 00:00,1,1,1Gi,ci\n`;
  expect(read(`${first}13/07/2026 00:00,1,1,1Gi,ci`).start).toBe(Date.parse('2026-07-06'));
  expect(read(`${first}06/13/2026 00:00,1,1,1Gi,ci`).start).toBe(Date.parse('2026-06-07'));
  expect(read(first, 'mdy').start).toBe(Date.parse('2026-06-07'));
});

it('puts jobs without a pool in one', () => {
  expect(read('start,duration,cpu,memory\n2026-06-10 09:00,1,1,1Gi').pools).toMatchObject([{ name: 'default' }]);
});

it.each([
  ['06/07/2026 09:00,1,1,1Gi,ci', 'jobs.csv:2: start: "06/07/2026 09:00" is ambiguous'],
  ['2026-02-30 09:00,1,1,1Gi,ci', 'jobs.csv:2: start: "2026-02-30 09:00" is not a date'],
  ['2026-06-10 09:00 CET,1,1,1Gi,ci', 'is not a date'],
  ['2026-06-10 13:00 AM,1,1,1Gi,ci', 'is not a date'],
  ['#VALUE!,1,1,1Gi,ci', 'jobs.csv:2: start: "#VALUE!" is not a date'],
  ['1.78134E+12,1,1,1Gi,ci', 'was rounded by a spreadsheet'],
  ['09:00,1,1,1Gi,ci', 'is not a date'],
  ['2026-06-10,1,1,1Gi,ci', 'has no time of day'],
  ['2026-06-10 09:00,"1,218",1,1Gi,ci', 'duration: "1,218" is ambiguous; write it as 1218 or 1.2180'],
  ['2026-06-10 09:00,5:30,1,1Gi,ci', 'write it as 5h30m or 5m30s'],
  ['2026-06-10 09:00,-5,1,1Gi,ci', 'is not a duration'],
  ['2026-06-10 09:00,1,1,2048,ci', 'memory: "2048" would be 2048 bytes'],
  ['2026-06-10 09:00,1,,1Gi,ci', 'jobs.csv:2: cpu: is empty'],
  ['2026-06-10 09:00,1,0,5,1Gi,ci', 'more cells than the header'],
  ['"2026-06-10 09:00,1,1,1Gi,ci', 'jobs.csv:2: a quote is never closed'],
  ['2026-06-10 09:00,1,1,1Gi,ci\n2062-06-10 09:00,1,1,1Gi,ci', 'longer than the limit of 92 days'],
  ['2026-06-10 09:00,1,1,1Gi,ci\n2026-06-10 09:00,1,1,1Gi,CI', 'jobs.csv:3: pool: "CI" is "ci" in an earlier row'],
  ['', 'has a header and no jobs'],
])('refuses %j', (row, message) => {
  expect(() => read(`${HEADER}\n${row}`)).toThrow(message);
});

it('names the columns that are missing', () => {
  expect(() => read('title\nstart,duration\n')).toThrow('jobs.csv:2: the header has no cpu or memory column');
  expect(() => read('2026-06-10 09:00,1,1,1Gi,ci')).toThrow('has no header row');
});
