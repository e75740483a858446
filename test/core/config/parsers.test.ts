import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseConfig } from '../../../core/config/config.ts';
import { formatDuration, parseDuration } from '../../../core/model/duration.ts';
import { parseAmount, parseQuantity } from '../../../core/model/quantity.ts';
import { matches, parseLabels, selectorOf } from '../../../core/model/selector.ts';
import { SelectorIndex } from '../../../core/model/selector-index.ts';
import { parseTaint } from '../../../core/model/taint.ts';
import { InputError } from '../../../core/support/errors.ts';

const holds = (...args) => fc.assert(fc.property(...args), { seed: 1, numRuns: 500 });
const textOf = (...pieces) =>
  fc.oneof(fc.string({ unit: 'binary' }), fc.string({ unit: fc.constantFrom(...pieces), maxLength: 8 }));

function valueOrClearError(parse, isValid) {
  return (text) => {
    try {
      return isValid(parse(text));
    } catch (error) {
      return error instanceof InputError && error.message.length > 10;
    }
  };
}

test.each([
  ['100m', 0.1],
  ['.5', 0.5],
  ['5.', 5],
  ['+1k', 1000],
  ['1E', 1e18],
  ['1E3', 1000],
  ['1e-3', 0.001],
  ['1.5Gi', 1.5 * 2 ** 30],
  ['250u', 0.00025],
])('the quantity %s is %d', (text, value) => {
  expect(parseQuantity(text)).toBe(value);
});

test.each(['1K', '', 'Gi', '1 Gi', '1GB', '1e999', '0x10'])('"%s" is not a quantity', (text) => {
  expect(() => parseQuantity(text)).toThrow('is not a quantity');
});

describe('any text gives a value or a clear error', () => {
  test('as a quantity', () =>
    holds(
      textOf(...'019.-+eEmKiG'),
      valueOrClearError((text) => parseAmount('cpu', text), Number.isInteger),
    ));
  test('as a duration', () =>
    holds(
      textOf(...'019.- hmsd'),
      valueOrClearError(parseDuration, (value) => value >= 0),
    ));
  test('as a selector', () =>
    holds(
      textOf(...'ab=, /', '__proto__'),
      valueOrClearError(parseLabels, (labels) => matches(selectorOf(labels), labels)),
    ));
  test('as a taint', () =>
    holds(
      textOf(...'a=:', ':NoSchedule'),
      valueOrClearError(parseTaint, ({ key }) => key.length > 0),
    ));

  const readsAsConfig = valueOrClearError(
    (text) => parseConfig(text, 'f.yaml'),
    ({ cluster }) => cluster.length > 0,
  );
  test('as a config', () =>
    holds(
      textOf('cluster: a\n', 'pools:\n', '- ', 'name: b\n', '  ', '[', '&x ', '*x', '---\n', ': ', '<<', '!!set '),
      readsAsConfig,
    ));
  test('as the value of any key of a config', () => {
    const keys = [
      'name',
      'min',
      'max',
      'headroom',
      'idleAfter',
      'template',
      'days',
      'from',
      'to',
      'start',
      'end',
      'dates',
      'timeZone',
      'pools',
      'hpas',
    ];
    const entry = fc.oneof(
      fc.jsonValue(),
      fc.dictionary(
        fc.constantFrom(...keys),
        fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom('6:30', 'mon', '* * * * *')),
      ),
    );
    holds(fc.constantFrom('pools', 'schedules', 'quotas'), fc.array(entry, { maxLength: 2 }), (key, value) =>
      readsAsConfig(JSON.stringify({ cluster: 'a', [key]: value })),
    );
  });
});

test('millicores and durations survive a round trip', () => {
  holds(
    fc.nat(1e7),
    (amount) =>
      parseAmount('cpu', (amount / 1000).toFixed(3)) === amount &&
      parseDuration(formatDuration(amount * 1000)) === amount * 1000,
  );
});

test('the selector index finds exactly the selectors that match', () => {
  const [key, value] = [fc.constantFrom('a', 'b', 'constructor'), fc.constantFrom('1', '2')];
  const operator = fc.constantFrom('In', 'NotIn', 'Exists', 'DoesNotExist');
  const selector = fc.array(fc.record({ key, operator, values: fc.array(value, { maxLength: 3 }) }), { maxLength: 3 });
  holds(fc.array(selector), fc.dictionary(key, value), (selectors, labels) => {
    const index = new SelectorIndex();
    for (const [i, each] of selectors.entries()) index.add(each, i);
    expect(index.matching(labels).sort((a, b) => a - b)).toEqual(
      selectors.flatMap((each, i) => (matches(each, labels) ? [i] : [])),
    );
  });
});

test('all the problems of a config are reported at once, each with its line', () => {
  const text = `cluster: demo
obsreveOnly: true
pools:
  - name: agents
    min: 5
    max: 2
    idleAfter: 10 minutes
    headroom: { pods: 1, memory: 2GB }
  - name: agents
schedules:
  - name: office
    timeZone: Mars/Olympus
    days: mon-fry
`;
  const lines = () => parseConfig(text, 'lowtide.yaml');
  for (const line of [
    'lowtide.yaml:2: obsreveOnly: unknown key "obsreveOnly"; did you mean "observeOnly"?',
    'lowtide.yaml:5: pools[0].min: min (5) is above max (2)',
    'lowtide.yaml:7: pools[0].idleAfter: "10 minutes" is not a duration',
    'lowtide.yaml:8: pools[0].headroom.memory: "2GB" is not a quantity',
    'lowtide.yaml:9: pools[1].name: "agents" is listed twice',
    'lowtide.yaml:12: schedules[0].timeZone: "Mars/Olympus" is not an IANA time zone',
    'lowtide.yaml:13: schedules[0].days: "fry" is not a day',
  ]) {
    expect(lines).toThrow(line);
  }
});

test('a config with every kind of value is plain data, so the build can put it into a bundle', () => {
  const config = parseConfig(
    `cluster: demo
pools:
  - { name: a, idleAfter: 5m, headroom: { pods: 1, cpu: 1 }, template: { taints: ['k=v:NoSchedule'], allocatable: { pods: 9 } } }
schedules:
  - { name: b, days: mon-fri, from: 6:30, to: 22:10, except: [2026-12-24..2026-12-26], pools: { a: { min: 1 } } }
  - { name: c, timeZone: Europe/Prague, start: 0 6 * * 1, end: 0 7 * * 1, hpas: { a/b: { minReplicas: 2 } } }
quotas:
  - { name: a/b, pool: a }`,
    'f',
  );
  expect(JSON.parse(JSON.stringify(config))).toStrictEqual(config);
});

test('comments, empty documents, empty keys and unquoted times are fine in a config', () => {
  const config = parseConfig(
    '---\n# nothing\n---\ncluster: demo\npools:\nschedules:\n  - {name: a, from: 6:30, to: 22:10}\n---\n',
    'f',
  );
  expect(config).toMatchObject({ pools: [], schedules: [{ to: { time: (22 * 60 + 10) * 60_000 } }] });
});

test('a tab that indents a line is named as the cause', () => {
  expect(() => parseConfig('cluster: demo\npools:\n\t- name: a\n\t  max: 2\n', 'f.yaml')).toThrow(
    /^f.yaml:3: a tab indents this line, which YAML does not allow; use spaces$/,
  );
  expect(parseConfig('{\n\t"cluster": "demo"\n}', 'f.json').cluster).toBe('demo');
});

test.each([
  ['schedules: [{ name: a, days: sat,sun }]', '"sun" has no value. Inside { } a comma ends a value'],
  ['schedules: [{ name: a, start: 0 20 * * 1,3, end: 0 7 * * 1,3 }]', '"3" has no value'],
  ['pools: [{ name: a, price: 0,192 }]', '"192" has no value'],
  ['pools: [{ name: a, max:5 }]', '"max:5" needs a space after its colon'],
  ['pools: [{ name: “a” }]', '“a” is in curly quotes'],
  ['pools: [{ name: *-spot }]', 'YAML takes "*-spot" for an alias'],
  ['pools: [{ name: * }]', 'YAML takes "*" for an alias'],
  ['pools: [{ name: "" }]', 'pools[0].name: is empty'],
  ['maxNodes:\u00a05\nprofile: balanced', 'this line has a no-break space'],
  ['```', 'this line is a Markdown fence'],
  ['// ours\nmaxNodes: 5', 'JSON and YAML have no // comments'],
])('the slip in %j is named with its line', (line, cause) => {
  expect(() => parseConfig(`cluster: demo\n${line}\n`, 'f')).toThrow(`f:2: ${cause}`);
});

test('aliases, quoted commas and empty values inside braces are no slips', () => {
  const text = 'cluster: &c demo\nschedules: [{ name: *c, days: "sat,sun", lead: , pools: { labels: { min: 1 } } }]';
  expect(parseConfig(text, 'f').schedules).toMatchObject([
    { name: 'demo', days: [6, 0], pools: { labels: { min: 1 } } },
  ]);
});

test('labels stay as they were typed', () => {
  const text =
    'cluster: demo\nschedules: [{ name: a, days: sat, sleep: { labels: { v: 1.10, id: 007, e: , t: true } } }]';
  expect(parseConfig(text, 'f').schedules[0].sleep.labels).toEqual({ v: '1.10', id: '007', e: '', t: 'true' });
});
