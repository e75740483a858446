import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { memoryFor } from '../../core/config/function-size.ts';
import { timestamp } from '../../core/support/text.ts';
import { dynamoStore } from '../../infra/adapters/dynamodb/store.ts';
import { openTable } from '../../infra/adapters/dynamodb/table.ts';
import { RESOURCES } from '../../infra/adapters/kubernetes/api.ts';
import { heapLimits } from '../e2e/support/lambda.ts';
import { NOW } from '../support/builders.ts';
import { BIN, execute, scratch } from '../support/cli.ts';
import { until } from '../support/wait.ts';
import { snapshotOf, timeDecide } from './decide.ts';
import { ordinaryCluster } from './ordinary-cluster.ts';
import { pagesOf, withReplay } from './replay.ts';
import { cpuOf, median, memoryOf, result, timed, timedOnCpu } from './results.ts';

const QUIET = { nodes: 5000, pending: 6, shapes: 2 };
const BUSY = { nodes: 5000, pending: 3000, shapes: 1000 };

/** The time of `decide` on one draw, under each of the configs. */
async function timesOf(draw, configs = [{}]) {
  const snapshot = await snapshotOf(ordinaryCluster(draw));
  const times = [];
  for (const config of configs) times.push((await timeDecide(snapshot, config, timedOnCpu)).time);
  return times;
}

export async function ordinaryDecisions() {
  const [quiet, replacing] = await timesOf(QUIET, [{}, { replace: { cheaper: true, outdated: true } }]);
  const [busy] = await timesOf(BUSY);
  const [builds] = await timesOf({ ...QUIET, builds: 5000 });
  return [
    result('decide: 5,000 ordinary nodes on a quiet day', quiet, 'ms', 2000),
    result('with replacement on', replacing, 'ms', 4000),
    result('with 3,000 pending pods in 1,000 shapes', busy, 'ms', 3000),
    result('with 5,000 pending pods that each have a label', builds, 'ms', 3000),
  ];
}

function filesOf(scene) {
  const folder = scratch({ 'aws.json': scene.aws });
  for (const kind of Object.keys(RESOURCES)) {
    let number = 0;
    for (const page of pagesOf(scene, kind)) writeFileSync(join(folder, `${kind}-${++number}.json`), page);
  }
  return readdirSync(folder).map((name) => join(folder, name));
}

const BARE_PARSE = 'for (const file of process.argv.slice(1)) JSON.parse(fs.readFileSync(file, "utf8"))';

async function timeNode(...args) {
  return timed(async () => {
    const { status, stderr } = await execute(process.execPath, args);
    if (status !== 0) throw new Error(stderr);
  });
}

/** The two take turns, three times, so that a change in the machine's load meets both. */
export async function ordinaryPlan() {
  const files = filesOf(ordinaryCluster(BUSY));
  const [bare, plans] = [[], []];
  for (let i = 0; i < 3; i++) {
    bare.push(await timeNode('--eval', BARE_PARSE, ...files));
    plans.push(await timeNode(BIN, 'plan', ...files, '--now', timestamp(NOW)));
  }
  return [
    result('lowtide plan on the files of 5,000 ordinary nodes', median(plans) / 1000, 's'),
    result('  against a bare JSON.parse of them', median(plans) / median(bare), 'times', 3),
  ];
}

export function ordinaryPass() {
  const flags = heapLimits(memoryFor(BUSY.nodes));
  return withReplay(ordinaryCluster(BUSY), { name: 'reconcile', flags }, async (lambda) => {
    // The invocation goes on to look after its launches, which is no part of the pass.
    const logged = () => until('a pass has ended', () => lambda.logs.includes('"message":"Pass"'), { limit: 120_000 });
    const time = await timed(() => Promise.race([lambda.invoke({}, 120_000), logged()]));
    const { pools } = await dynamoStore(openTable('lowtide')).readState();
    if (!Object.values(pools).some(({ resize }) => resize?.confirmed)) throw new Error('The pass launched nothing');
    const [child] = lambda.all;
    return [
      result('a whole pass over 5,000 ordinary nodes, 3,000 pending', time / 1000, 's', 30),
      result("  the function's CPU time", cpuOf(child), 's'),
      result('  peak memory', memoryOf(child), 'MiB'),
    ];
  });
}
