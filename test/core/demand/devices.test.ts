import { expect, test } from 'vitest';
import { claiming, claimTemplate, gpuClass, gpuSlice } from '../../support/batch.ts';
import { replica, Scene } from '../../support/builders.ts';

import { Simulation } from '../../support/simulation.ts';

const cluster = (gpu = {}, claim = {}) =>
  new Scene()
    .withSystemNode()
    .pool('cpu')
    .pool('gpu', { type: 'g4dn.xlarge', ...gpu })
    .add('DeviceClass', gpuClass())
    .add('ResourceClaimTemplate', claimTemplate('one', claim));

test('from zero, a claim gets a node of the type that has the device, and one for each device', async () => {
  const plan = await cluster()
    .pending('train', claiming('one', { count: 2 }))
    .plan();
  expect(plan.targets).toEqual({ cpu: 0, gpu: 2 });
});

test('the next node has the devices that a running one shows', async () => {
  const plan = await cluster({ type: 'm5.xlarge', nodes: 1 })
    .add('ResourceSlice', gpuSlice('gpu-1', 4))
    .pending('train', claiming('one', { count: 9 }))
    .plan();
  expect(plan.targets).toEqual({ cpu: 0, gpu: 3 });
});

test.each([
  ['16Gi', 1],
  ['40Gi', 0],
])('a selector for %s of memory is served by %i nodes with 16Gi', async (memory, gpu) => {
  const template = { devices: [{ driver: 'gpu.nvidia.com', count: 1, capacity: { memory: '16Gi' } }] };
  const plan = await cluster({ type: 'm5.xlarge' }, { memory })
    .pending('train', claiming('one'))
    .plan({ pools: [{ name: 'gpu', template }] });
  expect(plan.targets).toEqual({ cpu: 0, gpu });
});

test('a claim that is not modelled never fits, and the reason says why', async () => {
  const plan = await cluster({ nodes: 1 }, { constraints: [{ matchAttribute: 'gpu.nvidia.com/numa' }] })
    .add('ResourceSlice', gpuSlice('gpu-1', 1))
    .pending('train', claiming('one'))
    .plan();
  expect([plan.pod('train').outcome, plan.targets.cpu]).toEqual(['unplaceable', 0]);
  expect(plan.pod('train').reason.message).toContain('under a constraint');
});

test.each([
  [2, 1],
  [1, 0],
])('with %i devices on each of two nodes, %i of them can go', async (devices, removable) => {
  const scene = cluster({ nodes: 2 });
  for (const node of ['gpu-1', 'gpu-2'])
    scene.add('ResourceSlice', gpuSlice(node, devices)).running(`on-${node}`, node, replica(node, claiming('one')));
  expect((await scene.plan()).removable).toHaveLength(removable);
});

test('over time each claim gets a device of its own, in one launch, and the nodes go with the work', async () => {
  const sim = new Simulation([{ name: 'cpu' }, { name: 'gpu', type: 'g4dn.xlarge' }], { idleAfter: '1m' });
  sim.cluster.put('DeviceClass', gpuClass());
  sim.cluster.put('ResourceClaimTemplate', claimTemplate('one'));
  sim.submit('train', 3, claiming('one', { minutes: 8 }));
  await sim.run(6);
  const pods = sim.cluster.all('Pod').filter(({ spec }) => spec.resourceClaims);
  expect(pods.map(({ spec }) => spec.nodeName).sort()).toEqual(
    sim
      .nodes('gpu')
      .map(({ metadata }) => metadata.name)
      .sort(),
  );
  await sim.run(10);
  expect([sim.decisions('resize').length, sim.desired('gpu')]).toEqual([1, 0]);
});
