import { expect, test } from 'vitest';
import { statusView } from '../../../core/pass/status.ts';
import { replica } from '../../support/builders.ts';
import { Simulation } from '../../support/simulation.ts';

const REF = { namespace: 'kube-system', name: 'lowtide' };
const BASE = 'cluster: demo\nconfigMap: kube-system/lowtide\n';
const withFloor = (min) => `${BASE}pools:\n  - { name: agents, min: ${min} }\n`;

function following(grants = {}, pools = [{ name: 'agents' }]) {
  const sim = new Simulation(pools, { configMap: 'kube-system/lowtide', ...grants });
  sim.options.live = true;
  return Object.assign(sim, {
    write: (text) => sim.cluster.put('ConfigMap', { metadata: REF, data: { 'lowtide.yaml': text } }),
    events: (kind) => sim.cluster.all('Event').filter(({ involvedObject }) => involvedObject.kind === kind),
    status: () => JSON.parse(sim.cluster.find('ConfigMap', { ...REF, name: 'lowtide-status' }).data['status.json']),
  });
}

test('a change takes effect with no deploy, and the log says what changed', async () => {
  const sim = following();
  sim.write(`${withFloor(2)}idleAfter: 3m\n`);
  await sim.run(3);
  expect(sim.desired('agents')).toBe(2);
  expect(sim.decisions('config').map(({ reason }) => reason.message)).toEqual([
    expect.stringMatching(/idleAfter: unset → 3m.*pools.agents.min: unset → 2/),
  ]);
  const state = await sim.store.readState();
  expect(sim.status().pools).toEqual(statusView(state, [], state.lastPassAt).pools);
});

test.each([
  ['a mistyped key', `${withFloor(0)}idleAftr: 1m\n`, 'kube-system/lowtide:5: idleAftr: unknown key'],
  ['another cluster', withFloor(0).replace('demo', 'prod'), 'lowtide:1: cluster: it differs'],
  ['other params', `${withFloor(0)}params: { memorySize: 1024 }\n`, 'lowtide:5: params'],
  [
    'a group that the role may not touch',
    `${BASE}pools: [{ name: system }]\n`,
    'may not touch system. Run `lowtide deploy`',
  ],
  ['a family', `${BASE}pools: [{ name: a, choose: { like: agents, maxCpu: 8 } }]\n`, 'may not make such groups'],
  ['no key', undefined, 'is missing'],
])('%s is refused, and the last good config stays', async (_, text, fault) => {
  const sim = following({ idleAfter: '1m' });
  sim.write(`${withFloor(2)}idleAfter: 1m\n`);
  await sim.run(2);
  sim.write(text);
  await sim.run(15);
  expect(sim.desired('agents')).toBe(2);
  expect(sim.status().details.configFault).toContain(fault);
  expect(sim.events('ConfigMap').filter(({ type }) => type === 'Warning')).toMatchObject([
    { count: 1, message: expect.stringContaining(fault) },
  ]);
});

test('a stack that observes cannot be made to act, and writes nothing', async () => {
  const sim = following({ observeOnly: true });
  sim.write(withFloor(2));
  const { version } = sim.cluster;
  await sim.run(3);
  expect([sim.desired('agents'), sim.cluster.version]).toEqual([0, version]);
  expect(sim.plan.warnings[0].message).toContain('deployed to observe');
});

test('pods, nodes and workloads are told what happens to them', async () => {
  const sim = following({ idleAfter: '1m' }, [{ name: 'agents' }]);
  sim.write(`${BASE}idleAfter: 1m\n`);
  sim.submit('job', 1, { minutes: 3, requests: { cpu: '3' } });
  sim.submit('web', 2, replica('web', { requests: { cpu: '1' }, owner: { kind: 'StatefulSet', name: 'web' } }));
  await sim.run(1);
  expect(sim.events('Pod').map(({ type, message }) => [type, message.split('.')[0]])).toEqual(
    Array(3).fill(['Normal', 'A node of agents is on its way']),
  );
  await sim.post({ kind: 'hold', id: 'agents', size: 0 });
  await sim.run(15);
  expect(sim.events('StatefulSet')[0].message).toMatch(/^Its pod web-\d is moved off agents-/);
  expect(sim.events('Node').map(({ message }) => message.split('.')[0])).toContain('Terminating');
  expect((await sim.store.readState()).totals.agents).toMatchObject({ launches: 2, disruptions: { AboveCeiling: 2 } });
});

test('a burst of 3,000 pods makes few Events', async () => {
  const sim = following({}, [{ name: 'agents', max: 100 }]);
  let writes = 0;
  const create = sim.cluster.create.bind(sim.cluster);
  sim.cluster.create = (kind, object) => {
    if (object.involvedObject?.kind === 'Pod') writes++;
    return create(kind, object);
  };
  sim.submit('job', 3000, { requests: { cpu: '50m' } });
  await sim.run(0.5);
  expect(writes).toBe(50);
});
