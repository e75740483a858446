import { expect, it, vi } from 'vitest';
import { isSameData, lastAnswer } from '../../core/support/last-answer.ts';

const sample = () => ({
  labels: { constructor: 'x' },
  list: [1, { a: undefined }],
  map: new Map([['a', new Set([1])]]),
});

it('finds the same data in separate objects', () => {
  expect(isSameData(sample(), sample())).toBe(true);
});

it.each([
  ['a nested value', { a: [{ b: 1 }] }, { a: [{ b: 2 }] }],
  ['a key', { a: 1 }, { b: 1 }],
  ['one key more', { a: 1 }, { a: 1, b: undefined }],
  ['the order of keys', { a: 1, b: 1 }, { b: 1, a: 1 }],
  ['one item more', [1], [1, undefined]],
  ['a list and a record', [], {}],
  ['null and a record', null, {}],
  ["a map's value", new Map([['a', 1]]), new Map([['a', 2]])],
  ["a set's member", new Set(['a']), new Set(['b'])],
  ['a map and a set', new Map(), new Set()],
  ['objects whose keys do not show what they hold', new Date(0), new Date(1)],
])('tells apart %s', (_, a, b) => {
  expect([isSameData(a, b), isSameData(b, a)]).toEqual([false, false]);
});

it('works an answer out again only for another subject or other data', () => {
  const answer = vi.fn(({ price }, { count }) => price * count);
  const total = lastAnswer(answer);
  const [small, large] = [Object.freeze({ price: 2 }), Object.freeze({ price: 5 })];
  expect([total(small, { count: 1 }), total(large, { count: 1 }), total(small, { count: 1 })]).toEqual([2, 5, 2]);
  expect(answer).toHaveBeenCalledTimes(2);
  expect([total(small, { count: 3 }), total(small, { count: 1 })]).toEqual([6, 2]);
});

it('remembers nothing of a subject that may be altered', () => {
  const total = lastAnswer(({ price }, count) => price * count);
  const subject = { price: 2 };
  expect(total(subject, 1)).toBe(2);
  subject.price = 3;
  expect(total(subject, 1)).toBe(3);
});
