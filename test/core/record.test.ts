import { expect, test } from 'vitest';
import { RecordWriter } from '../../core/pass/record/writer.ts';
import { recordOf } from '../support/record.ts';
import { Simulation } from '../support/simulation.ts';

const BUILD = { requests: { cpu: '1' }, minutes: 5 };

async function story(append = undefined) {
  const simulation = new Simulation([{ name: 'ci' }], { idleAfter: '1m' });
  const errors = [];
  simulation.options.recordWriter =
    append && new RecordWriter({ writer: 'a', append, onError: (error) => errors.push(error) });
  simulation.submit('build', 7, BUILD);
  await simulation.run(15);
  return { decisions: simulation.decisions(), errors };
}

test('a record that fails or hangs changes no decision, nor its time', async () => {
  const { decisions } = await story();
  expect(decisions.filter(({ type }) => type === 'terminate')).toHaveLength(3);
  const failing = await story(() => Promise.reject(new Error('throttled')));
  expect(failing.decisions).toEqual(decisions);
  expect(failing.errors.length).toBeGreaterThan(15);
  expect((await story(() => new Promise(() => undefined))).decisions).toEqual(decisions);
});

test('after a failed write, the next entry has the whole picture', async () => {
  const entries = [];
  let calls = 0;
  await story(async (entry) => {
    if (++calls === 6) throw new Error('throttled');
    entries.push(entry);
  });
  expect(entries.slice(0, 7).map(({ index }) => index)).toEqual([0, 1, 2, 3, 4, 0, 1]);
  expect(entries[5].chain).not.toBe(entries[4].chain);
  expect(entries[5].changes.nodes).toHaveLength(3);
});

test('a pass that sees nothing new writes no rows, and each hour begins a chain', async () => {
  const simulation = new Simulation([{ name: 'ci', desired: 2 }], { observeOnly: true });
  const entries = recordOf(simulation);
  simulation.submit('server', 3, { requests: { cpu: '1' } });
  await simulation.run(125);
  const withRows = entries.filter(({ changes }) => Object.keys(changes).length);
  expect(entries).toHaveLength(126);
  expect(withRows.map(({ index, changes }) => [index, changes.pods.length, changes.shapes.length])).toEqual(
    Array(3).fill([0, 3, 1]),
  );
});

test('it holds no environment, command, image, or label or annotation that nothing reads', async () => {
  const simulation = new Simulation([{ name: 'ci', desired: 1, tags: { token: 'hush' } }], { observeOnly: true });
  const entries = recordOf(simulation);
  simulation.cluster.put('PodDisruptionBudget', {
    metadata: { name: 'web', namespace: 'default' },
    spec: { minAvailable: 1, selector: { matchLabels: { app: 'web' } } },
  });
  simulation.submit('hush', 1, {
    owner: { kind: 'ReplicaSet', name: 'web' },
    labels: { app: 'web', customer: 'hush' },
    annotations: { note: 'hush', 'lowtide/note': 'hush' },
    containers: [{ name: 'hush', image: 'hush', command: ['hush'], env: [{ name: 'KEY', value: 'hush' }] }],
  });
  await simulation.run(2);
  expect(JSON.stringify(entries)).toContain('"labels":{"app":"web"}');
  expect(JSON.stringify(entries)).not.toContain('hush');
});
