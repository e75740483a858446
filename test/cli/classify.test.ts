import { join } from 'node:path';
import { expect, it } from 'vitest';
import { classify } from '../../cli/classify.ts';
import { scratch } from '../support/cli.ts';

const sortOf = (text) => classify([join(scratch({ input: text }), 'input')]).sort;
const oneLine = JSON.stringify({
  pools: [{ name: 'ci' }],
  jobs: [{ name: 'build', cpu: 1, memory: '1Gi', duration: '5m' }],
});
const TABLE = 'start,duration,cpu,memory\n2026-06-10 09:00,60,1,1Gi\n';

it.each([
  ['JSON on one line', oneLine.replace('"5m"', '300').replace('"1Gi"', '2e9'), 'scenario'],
  ['JSON that is cut short', '{"jobs":[{"name":"a","cpu":1,"duration":300,"count":2', 'scenario'],
  ['YAML with flow mappings', 'jobs:\n  - { cpu: 1, duration: 300 }\n', 'scenario'],
  ['YAML with columns in a comment', '# Taken from start, duration, cpu, memory\npools: []\n', 'scenario'],
  ['YAML with a label called kind', 'jobs:\n  - labels:\n      kind: build\n', 'scenario'],
  ['a dump on one line', '{"metadata":{},"kind":"List","items":[{"a":1,"cpu":1,"memory":2,"b":1}]}', 'dump'],
  ['a dump that holds a table', `kind: ConfigMap\ndata:\n  jobs: |\n${TABLE.replace(/^/gm, '    ')}`, 'dump'],
  ['JSON documents in a row', '{\n  "kind": "Pod"\n}\n{\n  "kind": "Pod"\n}\n', 'dump'],
  ['a table', TABLE, 'history'],
  ['a table under a title like a key', `Report: June\n${TABLE}`, 'history'],
])('knows %s', (_, text, sort) => {
  expect(sortOf(text)).toBe(sort);
});

it('knows a config in JSON', () => {
  expect(() => sortOf('{"profile":"ci","cluster":"demo"}')).toThrow('is a config, not a scenario');
});

it.each([
  ['\n', 'input: is empty'],
  ['```json\n[{"started_at":"2026-06-10T09:00:00Z"}]\n```', 'input:1: this line is a Markdown fence'],
  ['// June\n[{"started_at":"2026-06-10T09:00:00Z"}]', 'input:1: JSON and YAML have no // comments'],
])('does not take %j for a scenario', (text, message) => {
  expect(() => sortOf(text)).toThrow(message);
});
