import { expect, test, vi } from 'vitest';
import { runSeed } from '../faults/run-seed.ts';

const { freezing, calls } = vi.hoisted(() => {
  const refuse = () => {
    throw new TypeError('A stage wrote into a collection that it was given.');
  };
  function freeze(value) {
    if (typeof value !== 'object' || value === null || Object.isFrozen(value)) return;
    const isCollection = value instanceof Map || value instanceof Set;
    if (isCollection)
      for (const method of ['set', 'add', 'delete', 'clear']) Object.defineProperty(value, method, { value: refuse });
    Object.freeze(value);
    for (const part of isCollection ? [...value.keys(), ...value.values()] : Object.values(value)) freeze(part);
  }
  const calls = {};
  /** The stage's module, with its first `count` arguments frozen through and through. */
  const freezing = (stage, count) => async (original) => {
    const module = await original();
    const frozen = (...args) => {
      calls[stage] = (calls[stage] ?? 0) + 1;
      args.slice(0, count).forEach(freeze);
      return module[stage](...args);
    };
    return { ...module, [stage]: frozen };
  };
  return { freezing, calls };
});

vi.mock('../../core/observe/observe.ts', (original) => freezing('observe', 4)(original));
vi.mock('../../core/demand/demand.ts', (original) => freezing('demand', 1)(original));
vi.mock('../../core/provisioning/provision.ts', (original) => freezing('provision', 2)(original));
// Its last argument is the board, which is its to keep.
vi.mock('../../core/disruption/disrupt.ts', (original) => freezing('disrupt', 3)(original));
vi.mock('../../core/settle.ts', (original) => freezing('settle', 4)(original));

test('no stage changes its arguments', { timeout: 120_000 }, async () => {
  for (let seed = 1; seed <= 12; seed++) expect((await runSeed(seed))?.detail).toBeUndefined();
  expect(Object.keys(calls)).toEqual(['observe', 'demand', 'provision', 'disrupt', 'settle']);
});
