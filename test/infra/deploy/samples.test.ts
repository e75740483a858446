import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { EXAMPLES, parseRequest } from '../../../core/tools/operations/requests.ts';

const actions = ['help', ...Object.keys(EXAMPLES)];

test('there is one console sample for each action', () => {
  const files = readdirSync('events/samples').filter((name) => name.startsWith('console-'));
  expect(files.sort()).toEqual(actions.map((action) => `console-${action}.json`).sort());
});

test.each(actions)('the sample for %s is a valid request', (action) => {
  const sample = JSON.parse(readFileSync(`events/samples/console-${action}.json`, 'utf8'));
  expect(parseRequest(sample).action).toBe(action);
});
