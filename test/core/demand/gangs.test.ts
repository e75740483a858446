import { expect, test } from 'vitest';
import { MINUTE } from '../../../core/model/duration.ts';
import { memberOf, podGroup } from '../../support/batch.ts';
import { NOW, replica, Scene, STOCK_OUT } from '../../support/builders.ts';
import { Simulation } from '../../support/simulation.ts';

const WHOLE_NODE = { requests: { cpu: '3' } };
const cluster = (pool) => new Scene().pool('gpu', pool);
const withGang = (scene, name, count, options = {}) =>
  scene.add('PodGroup', podGroup(name, count)).pending(name, memberOf(name, { count, ...WHOLE_NODE, ...options }));

test.each([
  [8, 8, 'Launching'],
  [4, 0, 'GangIncomplete'],
])('under a ceiling of %i, a gang of eight gets %i nodes', async (max, nodes, code) => {
  const plan = await withGang(cluster({ max }), 'train', 8).plan();
  expect([plan.targets.gpu, plan.pod('train-1').reason.code]).toEqual([nodes, code]);
});

test.each([
  [0, 'old-1'],
  [10, 'new-1'],
])('of two gangs where one fits, with priority %i for the newer, that of %s is served', async (priority, served) => {
  const scene = withGang(cluster({ max: 6 }), 'old', 4, { createdAt: NOW - 9 * MINUTE });
  const plan = await withGang(scene, 'new', 4, { priority }).plan();
  expect([plan.targets.gpu, plan.pod(served).outcome]).toEqual([4, 'launch']);
});

test('a running gang is not consolidated', async () => {
  const scene = cluster({ nodes: 2 }).withSystemNode().add('PodGroup', podGroup('serve', 2));
  for (const node of ['gpu-1', 'gpu-2']) scene.running(`on-${node}`, node, replica('serve', memberOf('serve')));
  expect((await scene.plan()).node('gpu-1')).toMatchObject({ removable: false, reason: { code: 'InGang' } });
});

test('after a stock-out half-way the nodes that came are given back before idleAfter, and the gang tries again', async () => {
  const sim = new Simulation([{ name: 'gpu' }], { idleAfter: '1h' });
  sim.account.failureOf = ({ Instances }) => (Instances.length >= 2 ? STOCK_OUT : undefined);
  sim.cluster.put('PodGroup', podGroup('train', 4));
  sim.submit('train', 4, memberOf('train', WHOLE_NODE));
  await sim.run(4.5);
  expect([sim.desired('gpu'), sim.pending().length]).toEqual([0, 4]);
  sim.account.failureOf = () => undefined;
  await sim.run(15);
  expect([sim.desired('gpu'), sim.pending().length]).toEqual([4, 0]);
});
