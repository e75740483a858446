import { RecordWriter } from '../../core/pass/record/writer.ts';
import { parseScenario } from '../../infra/simulator/scenarios/scenario-file.ts';
import { simulate } from '../../infra/simulator/scenarios/simulate.ts';
import { readPeriod } from '../../infra/simulator/verdict/period.ts';
import { verdictOn } from '../../infra/simulator/verdict/verdict.ts';
import { configOf } from './builders.ts';

/** Has a `Simulation`'s passes keep the record. Returns its entries, as they come. */
export function recordOf(simulation) {
  const entries = [];
  simulation.options.recordWriter = new RecordWriter({
    writer: 'test',
    append: async (entry) => void entries.push(JSON.parse(JSON.stringify(entry))),
    onError: (error) => simulation.errors.push(error),
  });
  return entries;
}

export const periodOf = (entries, start = entries[0].at) =>
  readPeriod(
    { name: 'The test', entries: () => entries.map((value, i) => ({ value, place: `entry ${i}` })) },
    { start, end: entries.at(-1).at },
  );

export const verdictOf = async (entries, config = {}, options = {}) =>
  verdictOn(await periodOf(entries), configOf(config), options);

/** Working days of builds in bursts, beside a service that follows its load. */
function workingDays(days, seed) {
  const each = (make) => Array.from({ length: days }, (_, day) => make((hour) => `${day * 24 + hour}h`)).flat();
  const build = { duration: '2m..15m', cpu: 1, memory: '2Gi', pool: 'agents' };
  return {
    seed,
    pools: [
      { name: 'agents', type: 'm5.2xlarge', max: 40, bootTime: '90s', zones: ['us-east-1a', 'us-east-1b'] },
      { name: 'apps', type: 'm5.xlarge', nodes: 3, bootTime: '2m' },
    ],
    jobs: each((at) => [
      { ...build, at: at(0), count: 240, over: '10h' },
      ...[1, 3, 8].map((hour) => ({ ...build, at: at(hour), count: 40, over: '2m' })),
    ]),
    services: [{ name: 'api', cpu: '700m', memory: '1Gi', pool: 'apps', hpa: { min: 3, max: 40 } }],
    loads: each((at) => [25, 9, 32, 3].map((replicas, i) => ({ at: at(1 + 2 * i), hpa: 'default/api', replicas }))),
  };
}

/** Lowtide acts for that many hours. `truth` is measured from outside, and the verdict knows only the record. */
export async function actedFor(hours, config = {}, seed = 1) {
  const text = JSON.stringify({ ...workingDays(Math.ceil(hours / 24), seed), duration: `${hours}h` });
  const entries = [];
  const onEntry = (entry) => entries.push(JSON.parse(JSON.stringify(entry)));
  const truth = await simulate({ ...parseScenario(text, 'days.json'), onEntry }, configOf(config));
  return { truth, entries, verdict: await verdictOf(entries, config) };
}

export const percentOff = (value, truth) => Math.abs(value / truth - 1) * 100;
