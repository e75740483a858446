import { expect, test } from 'vitest';
import { MINUTE } from '../../../core/model/duration.ts';
import { condition } from '../../../infra/simulator/world/objects.ts';
import { NOW, replica, Scene } from '../../support/builders.ts';
import { Simulation } from '../../support/simulation.ts';

const WHOLE_NODE = { requests: { cpu: '3' }, nodeSelector: { pool: 'gpu' } };

function cluster(sick, minutes) {
  const scene = new Scene().withSystemNode().pool('gpu', { nodes: 5 });
  const conditions = [
    condition('Ready', true, NOW - 180 * MINUTE),
    condition('AcceleratedHardwareReady', false, NOW - minutes * MINUTE),
  ];
  for (let i = 1; i <= 5; i++) scene.running(`serve-${i}`, `gpu-${i}`, replica('serve', WHOLE_NODE));
  for (let i = 1; i <= sick; i++) scene.patch('Node', `gpu-${i}`, { status: { conditions } });
  return scene;
}

test.each([
  ['a fault that has lasted', 1, 15, true, 6],
  ['a new fault', 1, 2, true, 5],
  ['a fault of most of the pool', 3, 15, true, 5],
  ['a fault with the setting off', 1, 15, false, 5],
])('%s', async (_, sick, minutes, unhealthy, target) => {
  const plan = await cluster(sick, minutes).plan({ replace: { unhealthy } });
  expect([plan.targets.gpu, plan.done('drain')]).toEqual([target, []]);
});

test('a notice of maintenance moves a service with no setting, and waits for a build', async () => {
  const sim = new Simulation([{ name: 'gpu' }], { idleAfter: '1m' });
  sim.submit('serve', 1, replica('serve', WHOLE_NODE));
  sim.submit('build', 1, { ...WHOLE_NODE, minutes: 30 });
  await sim.run(5);
  const instances = () => sim.account.group('gpu').Instances.map(({ InstanceId }) => InstanceId);
  const old = instances();
  for (const id of old) await sim.post({ kind: 'maintenance', id }, 600);
  await sim.run(45);
  expect([old.length, instances().length, instances().filter((id) => old.includes(id))]).toEqual([2, 1, []]);
  expect([sim.ended['build-1'], sim.pending()]).toEqual(['finished', []]);
});
