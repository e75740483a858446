import { expect, test } from 'vitest';
import { closedTaint } from '../../../core/stored/marks.ts';
import { initialState } from '../../../core/stored/state.ts';
import { avoids, NOW, replica, Scene } from '../../support/builders.ts';

const NODES = 1100;

/** Each edge pod is tried on every other edge node, in vain. The one node that can go comes last, being the cheapest. */
function cluster() {
  const scene = new Scene({ daemonSets: [] })
    .pool('edge', { nodes: NODES, max: NODES, type: 'm5.2xlarge' })
    .pool('small', { nodes: 1 })
    .running('web', 'small-1', replica('web'));
  const edge = replica('edge', { affinity: avoids('edge'), nodeSelector: { pool: 'edge' } });
  for (let i = 1; i <= NODES; i++) scene.running(`edge-${i}`, `edge-${i}`, edge);
  return scene;
}

const tried = ({ nodes }) => nodes.flatMap(({ name, reason }) => (reason.code === 'AwaitingProof' ? [] : name));

test('a search that runs out goes on in the next pass, so every node gets its turn', { timeout: 60_000 }, async () => {
  const scene = cluster();
  const first = await scene.plan();
  expect([first.removable, first.node('small-1').reason.code]).toEqual([[], 'AwaitingProof']);

  const second = await scene.plan({}, { state: first.state, now: NOW + 60_000 });
  expect(second.removable).toEqual(['small-1']);
  expect([...tried(first), ...tried(second)].sort()).toEqual(first.nodes.map(({ name }) => name).sort());
  expect(second.state.proveFrom).toBeUndefined();
});

test('a node that is closed or empty does not wait for its turn', async () => {
  const scene = new Scene().withSystemNode().pool('a', { nodes: 4 });
  for (const node of ['a-1', 'a-2', 'a-4']) scene.running(`on-${node}`, node, replica(node));
  scene.patch('Node', 'a-1', { spec: { taints: [closedTaint(NOW)] } });
  const plan = await scene.plan({}, { state: { ...initialState(), proveFrom: 'a-4' } });
  expect([plan.removable, plan.node('a-2').reason.code]).toEqual([['a-1', 'a-3', 'a-4'], 'AwaitingProof']);
});
