import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { lowtide, scratch } from '../support/cli.ts';

const POOL = '<b>ci';
const pushes = [0, 1, 2, 3].flatMap((i) => Array(4).fill(`2026-06-10T09:${i}0:20Z,240,${POOL}`));
const FILES = {
  'a&<i>.csv': ['start,duration,pool', ...pushes].join('\n'),
  'now.yaml': 'cluster: demo\npools:\n  - { name: "*", idleAfter: 1m, price: 6 }\n',
  'export.csv': 'start,duration,cpu,memory\n2026-06-10T09:00:20Z,60,1,1Gi\n',
  'one.yaml': 'cluster: demo\npools:\n  - { name: agents, min: 3 }\n',
  'two.yaml': 'cluster: demo\npools:\n  - { name: agents, min: 3 }\n  - { name: web }\n',
  'empty.yaml': 'pools: [{ name: ci }]\n',
};
const HISTORY = ['a&<i>.csv', '--cpu', '3', '--memory', '4Gi'];

it('gives YAML that simulates as it said, and draws the curve', { timeout: 120_000 }, async () => {
  const cwd = scratch(FILES);
  const args = ['tune', ...HISTORY, '-c', 'now.yaml', '--wait', '40s', '--json', '-o', 'curve.html'];
  const { runs, recommended } = JSON.parse((await lowtide(args, { cwd })).stdout);
  const named = (name) => runs.find((run) => run.name === name);
  expect(named('today').wait.mean).toBeGreaterThan(120);
  expect(named('today, 40s boot').wait.mean).toBeLessThan(45);
  const chosen = named(recommended.name);
  expect(chosen).toMatchObject({ best: true, jobsLost: 0 });
  expect(chosen.wait.mean).toBeLessThanOrEqual(44);

  writeFileSync(join(cwd, 'new.yaml'), `cluster: demo\n${recommended.yaml}  - { name: "*", price: 6 }\n`);
  const again = JSON.parse((await lowtide(['simulate', ...HISTORY, '-c', 'new.yaml', '--json'], { cwd })).stdout);
  expect(again.runs).toMatchObject([{ cost: chosen.cost, wait: chosen.wait }]);

  const page = readFileSync(join(cwd, 'curve.html'), 'utf8');
  expect(page.match(/<circle /g)).toHaveLength(runs.length);
  expect(page).toContain('>today</text>');
  expect(page).not.toMatch(/<i>\.csv|<b>ci/);
});

it.each([
  ["the config's only pool", ['-c', 'one.yaml'], 'agents', 3, ''],
  ['the pool that is asked for', ['-c', 'two.yaml', '--pool', 'agents'], 'agents', 3, ''],
  [
    'none of two, with a warning',
    ['-c', 'two.yaml'],
    'default',
    1,
    expect.stringMatching(/no entry for default.*--pool/),
  ],
])('runs jobs that name no pool in %s', { timeout: 120_000 }, async (_, args, name, peakNodes, warning) => {
  const { stdout, stderr } = await lowtide(['tune', 'export.csv', ...args, '--json'], { cwd: scratch(FILES) });
  const [today, other] = JSON.parse(stdout).runs;
  expect([today.peakNodes, other.pools[0].name, stderr]).toEqual([peakNodes, name, warning]);
});

it.each([
  [['empty.yaml'], 'empty.yaml: has no jobs to tune for'],
  [['a&<i>.csv'], '--cpu 2 --memory 4Gi'],
  [[...HISTORY, '--wait', 'soon'], '--wait: "soon" is not a duration'],
  [['empty.yaml', '--cpu', '1'], '--cpu and --memory size the jobs of a history'],
  [['empty.yaml', '--pool', 'ci'], '--pool places the jobs of a history'],
])('refuses tune %j', async (args, message) => {
  const { stderr, status } = await lowtide(['tune', ...args], { cwd: scratch(FILES) });
  expect([status, stderr.trimEnd().split('\n')]).toEqual([2, [expect.stringContaining(message)]]);
});
