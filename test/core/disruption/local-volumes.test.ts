import { expect, test } from 'vitest';
import { condition } from '../../../infra/simulator/world/objects.ts';
import { HOSTNAME, NOW, Scene, ZONE } from '../../support/builders.ts';
import { addClaim, requiring } from '../../support/storage.ts';

const onNode = requiring(HOSTNAME, 'db-1');
const idle = (claim, scene = new Scene().withSystemNode()) => addClaim(scene, 'ledger', claim).pool('db', { nodes: 2 });

test('a node with a bound local volume stays, though no pod in the cluster has a claim', async () => {
  const plan = await idle(onNode).plan();
  expect([plan.removable, plan.node('db-1').reason.code]).toEqual([['db-2'], 'LocalVolume']);
});

test("a driver's own label counts, whatever it is called", async () => {
  const scene = idle(requiring('disks.example.com/set', 'x1'));
  for (const i of [1, 2])
    scene.patch('Node', `db-${i}`, { metadata: { labels: { 'disks.example.com/set': `x${i}` } } });
  expect((await scene.plan()).removable).toEqual(['db-2']);
});

test.each([
  ['a zonal volume', requiring(ZONE, 'us-east-1a')],
  [
    "a pod's ephemeral claim",
    { ...onNode, metadata: { ownerReferences: [{ kind: 'Pod', name: 'a', controller: true }] } },
  ],
  ['a claim that is being deleted', { ...onNode, metadata: { deletionTimestamp: '2026-06-10T11:00:00Z' } }],
])('%s keeps no node', async (_, claim) => {
  expect((await idle(claim).plan()).removable).toEqual(['db-1', 'db-2']);
});

test('a volume whose claim is gone keeps no node', async () => {
  const scene = idle(onNode);
  scene.kube.remove('PersistentVolumeClaim', { namespace: 'default', name: 'ledger' });
  expect((await scene.plan()).removable).toEqual(['db-1', 'db-2']);
});

test('it stays above a ceiling, in a cluster that may empty, and when it is unready', async () => {
  expect((await idle(onNode).plan({ pools: [{ name: 'db', max: 0 }] })).removable).toEqual(['db-2']);
  expect((await idle(onNode, new Scene()).plan({ allowEmptyCluster: true })).removable).toEqual(['db-2']);
  const down = idle(onNode).patch('Node', 'db-1', {
    status: { conditions: [condition('Ready', false, NOW - 3_600_000)] },
  });
  expect((await down.plan()).node('db-1')).toMatchObject({
    removable: false,
    reason: { message: expect.stringContaining('pv-ledger') },
  });
});
