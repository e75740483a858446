import { expect, test } from 'vitest';
import { selectsNode } from '../../../core/model/node.ts';
import { NODE_NAME_FIELD, selectorOf } from '../../../core/model/selector.ts';
import { LabelRange } from '../../../core/scheduling/label-range.ts';
import { randomOf } from '../../support/random.ts';

const KEYS = ['team', 'zone', 'constructor'];
const VALUES = ['1', '2', '3'];

test("a pool is ruled out for another team's pods, and for another zone's volumes", () => {
  const range = new LabelRange([
    { name: 'a', labels: { team: 'data', zone: 'east' } },
    { name: 'b', labels: { team: 'data', zone: 'west' } },
  ]);
  const wants = (...all) => all.map((labels) => [selectorOf(labels)]);
  expect(range.mayMatch(wants({ team: 'web' }))).toBe(false);
  expect(range.mayMatch(wants({ team: 'data' }, { zone: 'north' }))).toBe(false);
  expect(range.mayMatch(wants({ team: 'data' }, { zone: 'west' }))).toBe(true);
  expect(range.mayMatch([])).toBe(true);
});

test('hosts are never ruled out if one of them matches', () => {
  const random = randomOf(1);
  const labels = () =>
    Object.fromEntries(KEYS.filter(() => random.chance(0.6)).map((key) => [key, random.pick(VALUES)]));
  const requirement = () => ({
    key: random.pick([...KEYS, NODE_NAME_FIELD]),
    operator: random.pick(['In', 'NotIn', 'Exists', 'DoesNotExist', 'Gt', 'Lt']),
    values: [random.pick(VALUES)],
  });
  const some = (make) => random.times(random.int(1, 2), make);
  let matched = 0;
  for (let round = 0; round < 2000; round++) {
    const hosts = some((i) => ({
      name: VALUES[i],
      labels: labels(),
      ...(random.chance(0.3) && { variants: some(labels) }),
    }));
    const selectors = some(() => some(() => some(requirement)));
    if (!hosts.some((host) => selectors.every((terms) => selectsNode(terms, host, host.name, 'some')))) continue;
    matched++;
    expect(new LabelRange(hosts).mayMatch(selectors), JSON.stringify({ hosts, selectors })).toBe(true);
  }
  expect(matched).toBeGreaterThan(200);
});
