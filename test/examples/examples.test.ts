import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { parseConfig } from '../../core/config/config.ts';
import { MINUTE } from '../../core/model/duration.ts';
import { timestamp } from '../../core/support/text.ts';
import { RESERVATION, SOURCE } from '../../events/contract.ts';
import { takeEvent } from '../../events/intake.ts';
import { parseHistory } from '../../infra/simulator/scenarios/history.ts';
import { parseScenario } from '../../infra/simulator/scenarios/scenario-file.ts';
import { simulate } from '../../infra/simulator/scenarios/simulate.ts';
import { MemoryStore } from '../../infra/simulator/world/memory-store.ts';

async function run(name, changes = {}) {
  const read = (file, parse) => parse(readFileSync(`examples/${name}/${file}`, 'utf8'), `examples/${name}/${file}`);
  const scenario = { ...read('scenario.yaml', parseScenario), ...changes };
  const result = await simulate(scenario, read('lowtide.yaml', parseConfig));
  expect(result).toMatchObject({ jobsLost: 0, neverStarted: 0, warnings: [] });
  return {
    ...result,
    pool: Object.fromEntries(result.pools.map((pool) => [pool.name, pool])),
    did: (type) =>
      result.decisions.filter((it) => it.type === type).map((it) => `${timestamp(it.at).slice(11, 16)} ${it.subject}`),
  };
}

describe('Jenkins', () => {
  it('starts every build at once, leaves the controller alone, and ends with no agents', async () => {
    const { pool, decisions } = await run('jenkins');
    // Forty shards of the LimitRange's 1 CPU take six nodes, and the headroom a seventh.
    expect(pool.agents).toMatchObject({ wait: { pods: 140, longest: 0 }, peakNodes: 7, finalNodes: 0 });
    expect(pool.controllers).toMatchObject({ nodeMinutes: 240, podsMoved: 0 });
    expect(decisions.filter((it) => it.pool === 'controllers')).toEqual([]);
  });

  it('owes that to the reservations', async () => {
    expect((await run('jenkins', { reservations: [] })).wait.p95).toBeGreaterThan(100);
  });

  it('has a Jenkinsfile whose event reserves', async () => {
    const text = readFileSync('examples/jenkins/Jenkinsfile', 'utf8');
    const fields = [.../def detail = \[(.*)\]/.exec(text)[1].matchAll(/(\w+): (?:'([^']*)'|([\w.]+))/g)];
    const variables = { 'env.BUILD_TAG': 'jenkins-app-41', pods: 40 };
    const detail = Object.fromEntries(
      fields.map(([, key, literal, variable]) => [key, literal ?? variables[variable]]),
    );
    const store = new MemoryStore();
    await takeEvent({ 'detail-type': RESERVATION, detail }, 'demo', { store, clock: { now: () => 0 } });
    expect(text).toContain(`Source: '${SOURCE}', DetailType: '${RESERVATION}'`);
    expect(await store.inbox()).toMatchObject([
      { pool: 'agents', pods: 40, namespace: 'jenkins-agents', until: 10 * MINUTE },
    ]);
  });
});

it("Spark boots the executors' nodes with the driver's, and returns both pools to zero", async () => {
  const { pool, did, decisions } = await run('spark');
  expect(did('resize').slice(0, 2)).toEqual(['01:10 drivers 0 → 1', '01:10 workers 0 → 12']);
  expect(decisions[0].at).toBe(decisions[1].at);
  expect(pool.drivers).toMatchObject({ wait: { pods: 3 }, finalNodes: 0 });
  expect(pool.workers).toMatchObject({ wait: { pods: 72 }, peakNodes: 24, finalNodes: 0 });
  expect(pool.system).toMatchObject({ launches: 0, finalNodes: 2 });
  // Only the third application's executors wait, because its driver finds a node at once.
  expect(pool.workers.wait.mean).toBeLessThanOrEqual(pool.workers.wait.longest / 3 + 1);
});

it('the web service has its nodes before the office opens, and keeps its floor through a deploy', async () => {
  const { pool, did, times, start } = await run('web');
  expect(did('resize')[0]).toBe('05:55 web 1 → 3');
  expect(did('set-hpa-minimum')).toEqual([
    '06:00 production/web 2 → 8',
    '08:30 production/web 2 → 8',
    '16:00 production/web 8 → 2',
  ]);
  const between = (values, from, to) =>
    values.filter((_, i) => times[i] > start + from * MINUTE && times[i] < start + to * MINUTE);
  // Eight replicas of 1 CPU fill 2.11 nodes.
  expect(Math.min(...between(pool.web.series.demand, 61, 660))).toBe(2.11);
  expect(Math.max(...between(pool.web.series.waiting, 0, 300))).toBe(0);
  expect(pool.web).toMatchObject({ peakNodes: 5, finalNodes: 1 });
});

it('the scenario and the CSV in the manual run', async () => {
  const page = readFileSync('docs/simulating.md', 'utf8');
  const block = (language) => new RegExp(`\`\`\`${language}\n([^\`]*)`).exec(page)[1];
  const scenarios = [
    parseScenario(block('yaml'), 'docs'),
    parseHistory([{ file: 'docs', text: block('csv') }], { bootTime: MINUTE }),
  ];
  const results = await Promise.all(scenarios.map((it) => simulate(it, parseConfig('cluster: demo', 'docs'))));
  expect(results.map(({ wait }) => wait.pods)).toEqual([24 + 9, 2]);
});

describe('previews', () => {
  it('sleep through the first night, after the tests have finished, and wake on ready nodes', async () => {
    const { did } = await run('previews', { duration: 24 * 60 * MINUTE });
    // Staging's two services wait for its tests.
    expect(did('sleep').map((it) => it.slice(0, 4))).toEqual(['18:0', '18:0', '18:0', '19:0', '19:0']);
    expect(did('terminate').at(-1)).toMatch(/^19:0/);
    expect(did('resize').at(-1)).toMatch(/^04:55 apps 0 → /);
    expect(did('wake').map((it) => it.slice(0, 5))).toEqual(Array(5).fill('05:00'));
  });
});
