import { sumBy } from 'es-toolkit';
import { recordItems } from '../../infra/adapters/dynamodb/record.ts';
import { parseScenario } from '../../infra/simulator/scenarios/scenario-file.ts';
import { simulate } from '../../infra/simulator/scenarios/simulate.ts';
import { configOf } from '../support/builders.ts';
import { actedFor, percentOff, verdictOf } from '../support/record.ts';
import { result, timed } from './results.ts';

/** The test of the method: on a week in which Lowtide acted, the replay must give what happened. */
export async function recordedWeek() {
  const { truth, verdict } = await actedFor(7 * 24);
  const { actual, simulated } = verdict;
  return [
    result('a week under Lowtide', truth.nodeMinutes, 'node-minutes'),
    result('  recorded against true', percentOff(actual.nodeMinutes, truth.nodeMinutes), '% off', 5),
    result('  simulated against recorded', percentOff(simulated.nodeMinutes, actual.nodeMinutes), '% off', 5),
    result('  the same for cost', percentOff(simulated.cost, actual.cost), '% off', 5),
    result('  the same for the mean wait', percentOff(simulated.wait.mean, actual.wait.mean), '% off', 5),
  ];
}

/** The cluster of docs/benchmarks.md: 100 nodes and 3,000 pods, of 300 services and of 500 builds an hour. */
const BUSY_HOUR = {
  duration: '59m',
  pools: [
    { name: 'apps', type: 'm5.2xlarge', nodes: 90 },
    { name: 'agents', type: 'm5.2xlarge', nodes: 10 },
  ],
  services: Array.from({ length: 300 }, (_, i) => ({
    name: `service-${i}`,
    replicas: 10,
    cpu: `${150 + (i % 100)}m`,
    memory: `${256 + i}Mi`,
    pool: 'apps',
  })),
  jobs: [{ count: 500, over: '59m', duration: '2m..15m', cpu: 1, memory: '2Gi', pool: 'agents' }],
};

const MONTH = { hours: 720, passes: 94_200, chainsAnHour: 3 };
const PRICES = { write: 0.625e-6, gigabyte: 0.25 };

/** DynamoDB counts the attributes' names too, and adds 100 bytes to each stored item. */
const bytesOf = (entry) => sumBy(recordItems(entry), ({ sk, body }) => sk.length + body.length + 50);
const writesOf = (entry) => Math.ceil(bytesOf(entry) / 1024);

export async function recordCost() {
  const entries = [];
  const onEntry = (entry) => entries.push(entry);
  await simulate({ ...parseScenario(JSON.stringify(BUSY_HOUR), 'busy.json'), onEntry }, configOf({}));
  const [whole, ...rest] = entries;
  // The first pass comes before the pods are bound, so the second has them all again.
  const [first, later] = [[whole, ...rest].reduce((a, b) => (bytesOf(b) > bytesOf(a) ? b : a)), rest.slice(1)];
  const monthly = (of) => {
    const changes = (MONTH.passes * sumBy(later, of)) / later.length;
    // Each of the chains has every change.
    return MONTH.chainsAnHour * (MONTH.hours * of(first) + changes);
  };
  const dollars = monthly(writesOf) * PRICES.write + (monthly((it) => bytesOf(it) + 100) / 2 ** 30) * PRICES.gigabyte;
  return [
    result('100 nodes and 3,000 pods: the first entry of a chain', bytesOf(first) / 1024, 'KB'),
    result('  the mean of the others', sumBy(later, bytesOf) / later.length / 1024, 'KB'),
    result('  a month, with three functions taking turns', dollars, 'dollars', 1),
    result('  the report on one hour', (await timed(() => verdictOf(entries))) / 1000, 's'),
  ];
}
