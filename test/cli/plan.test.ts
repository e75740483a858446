import { readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { piecesOf } from '../../infra/adapters/files/documents.ts';
import { Scene } from '../support/builders.ts';
import { lowtide, scratch } from '../support/cli.ts';

const scene = new Scene().withSystemNode().pool('agents').pool('idle', { nodes: 1 });
scene.pending('agent', { count: 7, requests: { cpu: '1' }, nodeSelector: { pool: 'agents' } });
const { 'cluster.json': list, 'aws.json': aws } = scene.files();
const yaml = stringify(list, { aliasDuplicateObjects: false, indentSeq: false });
const json = JSON.stringify(list, null, 4);

const run = (command, cluster, ...more) =>
  lowtide([...command, 'cluster', 'aws.json', '--now', '2026-06-10T12:00:00Z', ...more], {
    cwd: scratch({ cluster, 'aws.json': aws }),
  });
const plan = (cluster, ...more) => run(['plan'], cluster, ...more);

test('plan prints tables by default, and needs no config for a dump of one cluster', async () => {
  const { stdout, status } = await plan(json);
  expect(status).toBe(0);
  expect(stdout).toMatch(/^agents +m5\.xlarge +0\.192 \(estimate\) +0 +10 +0 +3$/m);
  expect(stdout).toMatch(/^default\/agent-1 and 6 more +launch/m);
});

describe('a dump reads the same', async () => {
  const clean = JSON.parse((await plan(json, '--json')).stdout);
  test.each([
    ['as YAML', yaml],
    [
      'as a stream with comments and empty documents',
      `# dump\n---\n${list.items.map((it) => stringify(it)).join('---\n---\n')}...\n`,
    ],
    ['as JSON documents in a row', list.items.map((it) => JSON.stringify(it, null, 4)).join('\n')],
    ['with a BOM and CRLF', `\ufeff${yaml.replaceAll('\n', '\r\n')}`],
    ['in UTF-16', Buffer.from(`\ufeff${json}`, 'utf16le')],
    [
      'with nulls for absent fields',
      {
        ...list,
        metadata: null,
        items: list.items.map((it) => ({ ...it, metadata: { ...it.metadata, deletionTimestamp: null }, extra: null })),
      },
    ],
    ['in another order', { ...list, items: list.items.toReversed() }],
  ])('%s', async (_, cluster) => {
    expect(clean.pools).toMatchObject([{ name: 'agents', desired: 0, target: 3 }, { name: 'idle' }]);
    expect(JSON.parse((await plan(cluster, '--json')).stdout)).toEqual(clean);
  });

  test.each([
    ['YAML', yaml],
    ['JSON', json],
  ])('item by item, as a large %s list is read', (_, text) => {
    const pieces = [...piecesOf(join(scratch({ dump: text }), 'dump'), 2000)];
    expect(pieces.filter(({ isItem }) => isItem).map(({ value }) => value)).toEqual(JSON.parse(json).items);
    expect(pieces.at(-1).value.kind).toBe('List');
    expect(() => [...piecesOf(join(scratch({ dump: text.slice(0, 5000) }), 'dump'), 2000)]).toThrow('cut short');
  });
});

const bomb = Array.from({ length: 12 }, (_, i) => `a${i + 1}: &a${i + 1} [${Array(9).fill(`*a${i}`)}]`).join('\n');

test.each([
  ['truncated JSON', json.slice(0, 3000), /^cluster:\d+: .*cut short/],
  ['YAML cut at the end of a line', yaml.slice(0, yaml.indexOf('\n- ', 2000)), /^cluster:1: .*cut short/],
  [
    'a bad quantity',
    json.replace('"cpu": "1"', '"cpu": "1 core"'),
    /^cluster:1: Pod default\/agent-1: spec\.containers\[0\]\.resources\.requests\.cpu: "1 core" is not a quantity/,
  ],
  [
    'a wrong type',
    { kind: 'Pod', metadata: { name: 'p' }, spec: { containers: 'x' } },
    /Pod p: spec\.containers: must be a list/,
  ],
  ['an unrecognised file', 'NAME READY STATUS\nweb 1/1 Running\n', /^cluster:1: is not kubectl output/],
  ['a mistyped kind', { kind: 'pod', metadata: { name: 'p' } }, /did you mean "Pod"/],
  ['an empty file', '', /^cluster: is empty/],
  ['a binary file', Buffer.from([0x1f, 0x8b, 0, 0]), /^cluster: is not a text file/],
  ['deep nesting', `${'['.repeat(50_000)}${']'.repeat(50_000)}`, /limit of 100 levels/],
  ['aliases that multiply', `a0: &a0 x\n${bomb}`, /limit of 5000000 values/],
  ['a Markdown fence', `\`\`\`json\n${json}\n\`\`\`\n`, /^cluster:1: this line is a Markdown fence/],
  ['a comment in JSON', json.replace('\n', '\n// ours\n'), /^cluster:2: JSON and YAML have no \/\/ comments/],
  ['a record', '{"version":1,"at":1,"cluster":"demo"}\n'.repeat(2), /^cluster: is a record of passes/],
  ['a version in quotes', { kind: 'LowtideSnapshot', version: '1' }, /version: must be a number/],
  ['a newer snapshot', { kind: 'LowtideSnapshot', version: 2 }, /from a newer Lowtide/],
])('%s is refused with exit 2 and no stack trace', async (_, cluster, message) => {
  const { status, stdout, stderr } = await plan(cluster);
  expect([status, stdout]).toEqual([2, '']);
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/^\s+at /m);
});

test('a file past the size limit is refused unread', async () => {
  const cwd = scratch({ huge: '' });
  truncateSync(join(cwd, 'huge'), 5 * 2 ** 30);
  expect(await lowtide(['plan', 'huge'], { cwd })).toMatchObject({
    status: 2,
    stderr: 'huge: is larger than the limit of 4 GiB\n',
  });
});

test.each([
  [['plan', 'missing.json'], 'missing.json: there is no such file'],
  [['plan', '--now', 'noon', 'x'], '--now: "noon" is not a time'],
  [['plan', '--now', '2026-02-30T12:00Z', 'x'], 'is not a time'],
  [['plan', '--jsno'], "unknown option '--jsno'"],
  [['plan'], 'There is no lowtide.yaml here'],
  [['run', '--table', 't', '--interval', 'often'], '--interval: "often" is not a duration'],
  [['scale', 'agents', 'many', '--table', 't'], 'scale: size: must be a number'],
])('%j is a usage error', async (args, message) => {
  expect(await lowtide(args)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});

test('--version and --help', async () => {
  expect((await lowtide(['--version'])).stdout).toBe(`${JSON.parse(readFileSync('package.json', 'utf8')).version}\n`);
  expect(await lowtide(['plan', '--help'])).toMatchObject({ status: 0, stdout: expect.stringContaining('--config') });
});

test('explain answers for a pod, a node and a pool, and suggests a name', async () => {
  const explain = async (name) => Object.values(await run(['explain', name], json)).join('');
  expect(await explain('agent-3')).toContain('pod default/agent-3: pending: launch');
  expect(await explain('node/idle-1')).toContain('can go, in pool idle\nEmpty:');
  expect(await explain('agents')).toContain('desired 0, target 3');
  expect(await explain('agnets')).toContain('Did you mean "agents"?');
});

test('text from a cluster cannot send escape sequences to the terminal', async () => {
  const { stdout } = await run(['explain', 'agent-1'], json.replace('no node fits', '\\u001b[2Jgone'));
  expect(stdout).toContain('The scheduler says:  [2Jgone');
});

test('schedule shows the coming week in local time', async () => {
  const schedules = [
    {
      name: 'office',
      timeZone: 'Europe/Prague',
      days: 'mon-fri',
      from: '6:30',
      to: '22:10',
      pools: { agents: { min: 3 } },
    },
  ];
  const { stdout } = await lowtide(['schedule', '--now', '2026-06-13T12:00:00Z'], {
    cwd: scratch({ 'lowtide.yaml': { cluster: 'demo', schedules } }),
  });
  const rows = stdout.trim().split('\n').slice(1);
  expect(rows).toHaveLength(5);
  expect(rows[0]).toMatch(/^office +Mon 2026-06-15 06:30 +Mon 2026-06-15 22:10 +Europe\/Prague +5m +agents min 3$/);
});

test('plan says when it passes over lowtide.yaml, and when the files hold no nodes', async () => {
  const cwd = scratch({ 'aws.json': aws, 'lowtide.yaml': 'cluster: Demo' });
  expect(await lowtide(['plan', 'aws.json'], { cwd })).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('The files hold no nodes'),
    stderr: 'lowtide.yaml is for the cluster Demo and the files are of demo, so the defaults are used.\n',
  });
});

test("a snapshot's time may have an offset, as PowerShell writes it back", async () => {
  const snapshot = { kind: 'LowtideSnapshot', version: 1, cluster: 'demo', takenAt: '2026-06-10T14:00:00+02:00', aws };
  expect(await lowtide(['plan', 'snapshot'], { cwd: scratch({ snapshot }) })).toMatchObject({ status: 0, stderr: '' });
});
