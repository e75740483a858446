import { readFileSync } from 'node:fs';
import { parseHistory } from '../../infra/simulator/scenarios/history.ts';
import { waitsOf } from '../../infra/simulator/scenarios/results.ts';
import { simulate } from '../../infra/simulator/scenarios/simulate.ts';
import { podOf, toQuantities } from '../../infra/simulator/world/objects.ts';
import { sample } from '../e2e/support/stack.ts';
import { configOf, NOW } from '../support/builders.ts';
import { randomOf } from '../support/random.ts';
import { sleep, until } from '../support/wait.ts';
import { result } from './results.ts';
import { addSystemNode, withStack } from './stack.ts';

const MINUTE = 60_000;
const POOL = { name: 'ci', type: 'm5.2xlarge', max: 100, bootTime: 2 * MINUTE };
const AGENT = { cpu: 1000, memory: 2 * 2 ** 30 };
const AGENTS_A_NODE = 7;
const CONFIG = { profile: 'optimize-utilization' };
const BURSTS = [10, 50, 90].map((minute) => minute * MINUTE);
const RESERVE_AHEAD = 150_000;
const DRAWS = 10;
/** Two hours are too few to learn from, so a little fixed headroom serves the steady jobs. */
const SPARE_ROOM = { waitTarget: '60s', idleAfter: '15s', headroom: { pods: 14, cpu: 1, memory: '2Gi' } };

/** Two hours of agents: one every 45 seconds on average, and three bursts of 80 over two minutes. */
function draw(seed) {
  const random = randomOf(seed);
  const starts = BURSTS.flatMap((at) => random.times(80, () => at + random.next() * 2 * MINUTE));
  for (let at = 0; at < 120 * MINUTE; at += 45_000 * Math.log(1 / (1 - random.next()))) starts.push(at);
  return starts.map((at) => ({
    at: Math.round(at),
    duration: Math.round(120_000 + 780_000 * random.next() ** 2),
    requests: AGENT,
    pool: POOL.name,
  }));
}

const resultsOf = ({ nodeMinutes, mean, p95, lost }, reserved) => [
  result(
    `${reserved ? 'with reservations' : 'optimize-utilization'}: cost`,
    nodeMinutes,
    'node-minutes',
    reserved ? 950 : 830,
  ),
  result('  mean wait', mean, 's', reserved ? 5 : undefined),
  result('  p95 wait', p95, 's', reserved ? undefined : 130),
  result('  jobs lost', lost, 'jobs', 0),
];

/** The limits are the tuned Cluster Autoscaler's figures. */
const besideTuned = ({ nodeMinutes, mean, lost }) => [
  result('with a wait target and headroom: cost', nodeMinutes, 'node-minutes', 1081),
  result('  mean wait', mean, 's', 49),
  result('  jobs lost', lost, 'jobs', 0),
];

/** Counts the pool's instances from launch to termination. Returns a way to read their total time so far. */
function meter(account) {
  const lives = new Map();
  account.on('launch', (_, { InstanceId }) => lives.set(InstanceId, { from: Date.now() }));
  account.on('stop', (_, { InstanceId }) => Object.assign(lives.get(InstanceId), { to: Date.now() }));
  return () => [...lives.values()].reduce((total, { from, to = Date.now() }) => total + to - from, 0);
}

/** One day on the real control plane, with every timer `speed` times faster: the trace's, or else the first drawn one. */
export function ciDay(driver, { trace, speed, reserved, keepsRoom }) {
  const jobs = trace ? parseHistory([{ file: trace, text: readFileSync(trace, 'utf8') }], POOL).jobs : draw(0);
  const config = keepsRoom ? { ...CONFIG, pools: [{ name: POOL.name, ...SPARE_ROOM }] } : CONFIG;
  return withStack({ config, speed }, async (stack, start) => {
    const { kube, kubelets, account } = stack;
    await addSystemNode(stack);
    await stack.addPool(POOL);
    kubelets.bootTime = POOL.bootTime / speed;
    account.delays.react = 1000 / speed;
    const spent = meter(account);
    const onStart = new Map();
    kubelets.beforeStart = ({ metadata }) => onStart.get(metadata.name)?.();
    await start(driver, { speed });

    const waits = [];
    let lost = 0;
    async function runJob({ at, duration, requests }, i) {
      const name = `agent-${i}`;
      await sleep(at / speed);
      const createdAt = Date.now();
      const started = new Promise((resolve) => onStart.set(name, resolve));
      await kube.create('Pod', podOf(name, { requests: toQuantities(requests) }));
      await started;
      waits.push(((Date.now() - createdAt) * speed) / 1000);
      await sleep(duration / speed);
      if (await kube.get('Pod', name)) await kube.delete('Pod', name);
      else lost++;
    }
    async function reserve(at) {
      await sleep((at - RESERVE_AHEAD) / speed);
      const detail = { cluster: 'demo', id: `burst-${at}`, pool: POOL.name, pods: 80, cpu: 1, memory: '2Gi' };
      await stack.deliver({ ...sample('reservation'), detail });
    }
    await Promise.all([...jobs.map(runJob), ...(reserved ? BURSTS.map(reserve) : [])]);
    const standing = keepsRoom ? SPARE_ROOM.headroom.pods / AGENTS_A_NODE : 0;
    await until('only fixed headroom is left', () => stack.desired(POOL.name) <= standing, {
      limit: (60 * MINUTE) / speed,
    });
    const totals = { nodeMinutes: (spent() * speed) / MINUTE, ...waitsOf(waits), lost };
    return keepsRoom ? besideTuned(totals) : resultsOf(totals, reserved);
  });
}

/** The mean of ten drawn days on the simulator's virtual clock, which shows how much one day's figures owe to luck. */
export async function ciDraws() {
  const reservation = (at) => ({
    at: at - RESERVE_AHEAD,
    id: `burst-${at}`,
    pool: POOL.name,
    pods: 80,
    ...AGENT,
    within: 5 * MINUTE,
  });
  async function run(reserved) {
    const totals = { nodeMinutes: 0, mean: 0, p95: 0, lost: 0 };
    for (let seed = 0; seed < DRAWS; seed++) {
      const reservations = reserved ? BURSTS.map(reservation) : [];
      const day = { name: 'ci-day', start: NOW, pools: [POOL], jobs: draw(seed), reservations };
      const { nodeMinutes, wait, jobsLost } = await simulate(day, configOf(CONFIG));
      totals.nodeMinutes += nodeMinutes / DRAWS;
      totals.mean += wait.mean / DRAWS;
      totals.p95 += wait.p95 / DRAWS;
      totals.lost += jobsLost;
    }
    return resultsOf(totals, reserved);
  }
  return [...(await run(false)), ...(await run(true))];
}
