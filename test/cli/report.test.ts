import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { lowtide, scratch } from '../support/cli.ts';
import { percentOff } from '../support/record.ts';

const V1 = readFileSync('test/formats/v1/record.jsonl', 'utf8');

let cwd;
beforeAll(async () => {
  cwd = scratch({ 'idle.yaml': 'cluster: demo\nidleAfter: 1h\n' });
  expect(await lowtide(['simulate', '--record', 'morning.record', '--json'], { cwd })).toMatchObject({ status: 0 });
});

const json = async (...args) => JSON.parse((await lowtide([...args, '--json'], { cwd })).stdout);

test('the JSON has both sides with the fields of simulate, in all and by pool', async () => {
  const [{ runs }, report] = await Promise.all([json('simulate'), json('report', 'morning.record')]);
  for (const side of ['actual', 'simulated']) {
    expect(Object.keys(runs[0])).toEqual(expect.arrayContaining(Object.keys(report[side])));
    expect(percentOff(report[side].nodeMinutes, runs[0].nodeMinutes)).toBeLessThan(5);
    expect(report.pools).toMatchObject([{ name: 'agents', [side]: { cost: report[side].cost, wait: { pods: 54 } } }]);
  }
  expect((await json('report', 'morning.record', '--since', '30m')).coveredSeconds).toBe(1800);
});

test('the text and the page say when another config would have been worse', async () => {
  const { stdout } = await lowtide(['report', 'morning.record', '--config', 'idle.yaml'], { cwd });
  for (const text of [stdout, readFileSync(join(cwd, 'lowtide-report.html'), 'utf8')]) {
    expect(text).toMatch(/Lowtide would have cost \d+% more/);
    expect(text).toContain('Where Lowtide would have been worse');
    expect(text).toContain('came and went between passes');
  }
});

test('a reservation is replayed with the size that its namespace gives it', async () => {
  const example = (file) => resolve('examples/jenkins', file);
  await lowtide(['simulate', example('scenario.yaml'), '--record', 'jenkins.record', '--json'], { cwd });
  const { actual, simulated, warnings } = await json('report', 'jenkins.record', '-c', example('lowtide.yaml'));
  expect(percentOff(simulated.cost, actual.cost)).toBeLessThan(5);
  expect(simulated.wait.mean).toBeLessThan(5);
  expect(warnings).toEqual([]);
});

test('a generated group name reaches neither the pages nor the YAML, and tune marks what happened', async () => {
  const record = readFileSync(join(cwd, 'morning.record'), 'utf8')
    .replaceAll('"agents"', '"eks-ci-3ec9a1b2"')
    .replace(/\["eks-ci-3ec9a1b2",\{/g, '$&"nodeGroup":"ci",');
  const folder = scratch({ 'eks.record': record });
  const pageOf = async (command) => {
    const { stdout } = await lowtide([command, 'eks.record'], { cwd: folder });
    return stdout + readFileSync(join(folder, 'lowtide-report.html'), 'utf8');
  };
  const [report, tuned] = [await pageOf('report'), await pageOf('tune')];
  expect(report).toMatch(/<h2>At this rate, \$\d+ a month[\s\S]*id="cluster"/);
  expect(tuned).toMatch(/- name: ci\n[\s\S]*>actual<\/text>[\s\S]*>chosen<\/text>/);
  // Nodes that the replay launches are named after their group.
  expect(report + tuned).not.toMatch(/3ec9a1b2(?!-new)/);
}, 120_000);

test('groups sizes for the busiest moment of the record, and prices its mean size', async () => {
  const [{ pools }, report] = await Promise.all([json('groups', 'morning.record'), json('report', 'morning.record')]);
  const monthly = (report.actual.cost * 730 * 3600) / report.coveredSeconds;
  expect(percentOff(pools[0].today, monthly)).toBeLessThan(2);
  expect(pools[0].suggested).toBeLessThan(pools[0].today);
  expect((await lowtide(['groups', 'morning.record'], { cwd })).stdout).toContain('subnet_ids      = var.subnet_ids');
});

test('names from a cluster stay text', async () => {
  const folder = scratch({
    'odd.record': V1.replaceAll('build-1', '<img src=x>\\u001b[2J').replaceAll('"ci"', '"<b>"'),
  });
  const { stdout } = await lowtide(['report', 'odd.record'], { cwd: folder });
  const page = readFileSync(join(folder, 'lowtide-report.html'), 'utf8');
  expect(stdout).toContain('<img src=x> [2J');
  expect(page).toContain('&#60;img src=x&#62;');
  expect(page).not.toMatch(/<img src=x|<b>/);
});

test('tune takes the record, and today is what report simulates', async () => {
  const [{ runs }, report] = await Promise.all([json('tune', 'morning.record'), json('report', 'morning.record')]);
  expect(runs[0]).toMatchObject({ name: 'today', ...report.simulated });
  const roomy = runs.find(({ name }) => name === 'headroom 16 pods');
  expect(roomy.wait.mean).toBeLessThan(runs[0].wait.mean);
  expect(roomy.cost).toBeGreaterThan(runs[0].cost);
  expect(runs.find(({ name }) => name === 'today, 40s boot').wait.longest).toBeLessThan(50);
});

const [first, second] = V1.split('\n');
test.each([
  [['report'], '', '--table <name> or LOWTIDE_TABLE. Or give a record file.'],
  [['report', 'missing'], '', 'missing: there is no such file'],
  [['report', 'f'], 'cluster: demo\n', 'f: is not a record.'],
  [['report', 'f'], `${first}\n{oops\n`, 'f:2: is not JSON'],
  [['report', 'f'], `${first}\n${second.replace(/"every":\d+/, '"every":"1m"')}\n`, 'f:2: every: must be a number'],
  [['report', 'f'], V1.replace('"version":1', '"version":2'), 'f:1: is of format version 2'],
  [['report', 'f'], `${first}\n`, 'f has recorded no two full passes in a row'],
  [['report', 'f', '--since', '90d'], V1, '--since: must be'],
  [['report', 'f', '-c', 'prod.yaml'], V1, 'The record is of the cluster demo, and the config is for prod.'],
  [['tune', 'f', '--cpu', '1'], V1, '--cpu: is for a job history'],
  [['simulate', 'f'], V1, 'f: is a record of passes.'],
  [['run', '-c', 'prod.yaml'], '', 'To only observe, give --record <file>.'],
])('%j is refused: %#', async (args, content, message) => {
  const folder = scratch({ f: content, 'prod.yaml': 'cluster: prod\n' });
  const { status, stderr } = await lowtide(args, { cwd: folder });
  expect([status, stderr]).toEqual([2, expect.stringContaining(message)]);
  expect(stderr).not.toMatch(/\n\s+at /);
  expect(readdirSync(folder)).toEqual(['f', 'prod.yaml']);
});
