import { expect, test } from 'vitest';
import { timestamp } from '../../../core/support/text.ts';
import { ATOMIC, buffer, CHECK, consuming, podTemplate, request, trueConditions } from '../../support/batch.ts';
import { NOW } from '../../support/builders.ts';
import { Simulation } from '../../support/simulation.ts';

const WHOLE_NODE = { requests: { cpu: '3' } };

function cluster(pool = {}) {
  const sim = new Simulation([{ name: 'gpu', ...pool }], { idleAfter: '1m' });
  const ask = (name, count, className = ATOMIC) => {
    sim.cluster.put('PodTemplate', podTemplate(name, WHOLE_NODE));
    sim.cluster.put('ProvisioningRequest', request(name, count, className, timestamp(sim.world.clock.now())));
  };
  const said = (name, kind = 'ProvisioningRequest') =>
    trueConditions(sim.cluster.find(kind, { name, namespace: 'default' }));
  return { sim, ask, said };
}

test('a request is provisioned once its nodes are ready, and keeps them until its booking ends', async () => {
  const { sim, ask, said } = cluster();
  ask('train', 3);
  await sim.run(0.5);
  expect([sim.desired('gpu'), said('train')]).toEqual([3, ['Accepted']]);
  await sim.run(8);
  expect([sim.desired('gpu'), said('train')]).toEqual([3, ['Accepted', 'Provisioned']]);
  await sim.run(10);
  expect([sim.desired('gpu'), said('train').includes('BookingExpired')]).toEqual([0, true]);
});

test('the pods that consume a request cause no second launch', async () => {
  const { sim, ask } = cluster();
  ask('train', 3);
  sim.submit('train', 3, consuming('train', WHOLE_NODE));
  await sim.run(6);
  expect([sim.decisions('resize').length, sim.desired('gpu'), sim.pending()]).toEqual([1, 3, []]);
});

test('a request that the ceiling cannot hold gets no node', async () => {
  const { sim, ask, said } = cluster({ max: 2 });
  ask('train', 3);
  await sim.run(3);
  expect([sim.desired('gpu'), said('train')]).toEqual([0, ['Accepted']]);
});

test('check-capacity launches nothing, and books the same room only once', async () => {
  const { sim, ask, said } = cluster({ min: 2, desired: 2 });
  await sim.run(3);
  ask('first', 2, CHECK);
  await sim.run(2);
  ask('second', 1, CHECK);
  await sim.run(2);
  expect([sim.desired('gpu'), said('first'), said('second')]).toEqual([2, ['Accepted', 'Provisioned'], ['Accepted']]);
});

test('a request of an unknown class is a warning', async () => {
  const { sim, ask } = cluster();
  ask('train', 1, 'queued-provisioning.gke.io');
  await sim.run(1);
  expect([sim.desired('gpu'), sim.plan.warnings.map(({ code }) => code)]).toEqual([0, ['RequestUnanswered']]);
});

test.each([
  [{ replicas: 3 }, undefined, 3],
  [{ limits: { cpu: '7' } }, undefined, 2],
  [{ replicas: 3 }, '4', 1],
])('a buffer of %j under a quota of %s CPUs keeps %i nodes', async (spec, quota, nodes) => {
  const { sim, said } = cluster();
  const hard = { 'requests.cpu': quota };
  const metadata = { name: 'team', namespace: 'default', creationTimestamp: timestamp(NOW) };
  if (quota)
    sim.cluster.put('ResourceQuota', { metadata, spec: { hard }, status: { hard, used: { 'requests.cpu': '0' } } });
  sim.cluster.put('PodTemplate', podTemplate('spare', WHOLE_NODE));
  sim.cluster.put('CapacityBuffer', buffer('spare', spec));
  await sim.run(10);
  expect([sim.desired('gpu'), said('spare', 'CapacityBuffer').includes('LimitedByQuotas')]).toEqual([nodes, !!quota]);
});

test('at the ceiling a request goes before a buffer', async () => {
  const { sim, ask, said } = cluster({ max: 2 });
  sim.cluster.put('PodTemplate', podTemplate('spare', WHOLE_NODE));
  sim.cluster.put('CapacityBuffer', buffer('spare', { replicas: 1 }));
  ask('train', 2);
  await sim.run(3);
  expect(said('train')).toContain('Provisioned');
});
