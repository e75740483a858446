import { readFileSync } from 'node:fs';
import { memoize } from 'es-toolkit';
import { DAY, HOUR, MINUTE } from '../../core/model/duration.ts';
import { GiB } from '../../core/model/quantity.ts';
import { parseHistory } from '../../infra/simulator/scenarios/history.ts';
import { simulate } from '../../infra/simulator/scenarios/simulate.ts';
import { usualSize } from '../../infra/simulator/scenarios/tuning.ts';
import { configOf, NOW } from '../support/builders.ts';
import { randomOf } from '../support/random.ts';
import { result } from './results.ts';

/** Wait targets on job histories, in the simulator. The limits are for the two public traces that the manual names. */

const POOL = { type: 'm5.2xlarge', bootTime: 2 * MINUTE };
const FOUR_WEEKS = 28 * DAY;

/** Without a trace: three days of pushes of 4 to 20 jobs, half of them soon after the last. */
function drawn() {
  const random = randomOf(0);
  const requests = { cpu: 3500, memory: 12 * GiB };
  const jobs = [];
  for (let at = 0; at < 3 * DAY; at += Math.round(-Math.log(1 - random.next()) * random.pick([HOUR / 6, 2 * HOUR])))
    jobs.push(...random.times(random.int(4, 20), () => ({ at, duration: random.int(5, 30) * MINUTE, requests })));
  return { name: 'drawn', start: NOW, pools: [{ ...POOL, name: 'default', max: 1000 }], jobs };
}

function scenarioOf(trace) {
  if (!trace) return drawn();
  const history = parseHistory([{ file: trace, text: readFileSync(trace, 'utf8') }], POOL);
  // Some jobs last for weeks after the last has come.
  const outlasts = history.jobs.some(({ at, duration }) => at + duration > FOUR_WEEKS + DAY);
  return { ...history, duration: outlasts ? FOUR_WEEKS : undefined };
}

async function run(scenario, fields) {
  const before = process.cpuUsage();
  const totals = await simulate(scenario, configOf({ pools: [{ name: '*', ...fields }] }));
  const { user, system } = process.cpuUsage(before);
  console.error(`  ${JSON.stringify(fields)}: ${totals.nodeMinutes} node-minutes, ${totals.wait.mean} s`);
  return { ...totals, cpu: (user + system) / 1e6 };
}

const harm = ({ jobsLost }) => result('  jobs lost', jobsLost, 'jobs', 0);

/** For bitcoin-ci. */
export async function burstyTarget({ trace }) {
  const scenario = scenarioOf(trace);
  const [plain, aimed] = [await run(scenario, {}), await run(scenario, { waitTarget: '30s' })];
  return [
    result('simulating the defaults', plain.cpu, 'CPU-s'),
    result('waitTarget 30s: cost', aimed.nodeMinutes, 'node-minutes', trace && 280_000),
    result('  mean wait', aimed.wait.mean, 's', 35),
    harm(aimed),
  ];
}

const HEADROOMS = [0, 4, 8, 16, 32, 64, 128, 256, 512, 1024];

/**
 * What fixed headroom costs at this mean wait, between the nearest two sizes. Each pod of headroom takes about the same
 * share off the wait. The search begins at the step `from`, and says at which it ended.
 */
async function fixedCost(scenario, wait, idleAfter, from) {
  const at = memoize((step) =>
    run(scenario, { idleAfter, headroom: { pods: HEADROOMS[step], ...usualSize(scenario, 'default') } }),
  );
  const meets = async (step) => (await at(step)).wait.mean <= wait;
  let step = from;
  while (!(await meets(step))) if (++step === HEADROOMS.length) return { cost: Infinity, step: from };
  while (step > 0 && (await meets(step - 1))) step--;
  const [longer, shorter] = [await at(Math.max(0, step - 1)), await at(step)];
  const share = step ? Math.log(longer.wait.mean / wait) / Math.log(longer.wait.mean / shorter.wait.mean) : 1;
  return { cost: share * shorter.nodeMinutes + (1 - share) * longer.nodeMinutes, step };
}

/** For philly. Finding the best fixed setting takes about eight runs. */
export async function steadyTarget({ trace }) {
  const scenario = scenarioOf(trace);
  const [plain, aimed] = [await run(scenario, {}), await run(scenario, { waitTarget: '5s' })];
  const tried = [];
  for (const idleAfter of ['2m', '10m', '30m'])
    tried.push(await fixedCost(scenario, aimed.wait.mean, idleAfter, tried.at(-1)?.step ?? 4));
  const fixed = Math.round(Math.min(...tried.map(({ cost }) => cost)));
  return [
    result('simulating the defaults', plain.cpu, 'CPU-s'),
    result('the best fixed setting that waits as long', fixed, 'node-minutes'),
    result('waitTarget 5s: cost', aimed.nodeMinutes, 'node-minutes', fixed),
    result('  mean wait', aimed.wait.mean, 's', 6.25),
    harm(aimed),
  ];
}
