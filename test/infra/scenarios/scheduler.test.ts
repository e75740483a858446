import { expect, test } from 'vitest';
import { podOf } from '../../../infra/simulator/world/objects.ts';
import { SimulatedWorld } from '../../../infra/simulator/world/world.ts';
import { NOW } from '../../support/builders.ts';

/** Each pod needs a whole node, and the nodes come when the test says so. */
function cluster() {
  const world = new SimulatedWorld('demo', NOW);
  const group = world.addGroup({ name: 'ci' });
  const bound = [];
  world.cluster.events.on('bound', ({ metadata }) => bound.push(metadata.name));
  const after = async (seconds, act) => {
    await world.runFor(seconds * 1000);
    act();
    await world.runFor(0);
  };
  let nodes = 0;
  const addNode = () =>
    world.cluster.addNode(world.nodeOf(group, { InstanceId: `i-0000000${++nodes}`, AvailabilityZone: 'us-east-1a' }));
  return {
    bound,
    podAfter: (seconds, name, more = {}) =>
      after(seconds, () => world.cluster.submit(podOf(name, { requests: { cpu: 3 }, ...more }))),
    nodeAfter: (seconds) => after(seconds, addNode),
  };
}

/** Leaves `old` waiting, just refused for the third time, and so backing off for four seconds. */
async function withOldPod() {
  const it = cluster();
  for (const name of ['first', 'second', 'old']) await it.podAfter(1, name);
  await it.nodeAfter(20);
  await it.nodeAfter(20);
  expect(it.bound.splice(0)).toEqual(['first', 'second']);
  return it;
}

test('a new pod overtakes one that is backing off, and stays ahead of it', async () => {
  const { bound, podAfter, nodeAfter } = await withOldPod();
  await podAfter(0, 'new-1');
  await podAfter(0, 'new-2');
  await nodeAfter(2);
  await nodeAfter(60);
  await nodeAfter(60);
  expect(bound).toEqual(['new-1', 'new-2', 'old']);
});

test('once the back-off is over, the pod that was refused first goes first', async () => {
  const { bound, podAfter, nodeAfter } = await withOldPod();
  await podAfter(0, 'new');
  await nodeAfter(5);
  expect(bound).toEqual(['old']);
});

test('a pod that is backing off still takes a node that no other wants', async () => {
  const { bound, nodeAfter } = await withOldPod();
  await nodeAfter(1);
  expect(bound).toEqual(['old']);
});

test('new pods make no room, so they do not lengthen the back-off of those that wait', async () => {
  const { bound, podAfter, nodeAfter } = cluster();
  for (let i = 1; i <= 6; i++) await podAfter(1, `pod-${i}`);
  await nodeAfter(1);
  expect(bound).toEqual(['pod-1']);
});

const avoiding = (app) => ({
  podAntiAffinity: {
    requiredDuringSchedulingIgnoredDuringExecution: [
      { topologyKey: 'topology.kubernetes.io/zone', labelSelector: { matchLabels: { app } } },
    ],
  },
});

test.each([
  ['avoids', { labels: { app: 'db' } }, { affinity: avoiding('db') }],
  ['is avoided by', { affinity: avoiding('web') }, { labels: { app: 'web' } }],
])('a pod stays out of the zone of one that it %s, though that is on a full node', async (_, first, second) => {
  const { bound, podAfter, nodeAfter } = cluster();
  await nodeAfter(0);
  await podAfter(1, 'first', first);
  await nodeAfter(1);
  await podAfter(1, 'second', second);
  await podAfter(1, 'plain');
  expect(bound).toEqual(['first', 'plain']);
});

test('priority comes before the turn', async () => {
  const { bound, podAfter, nodeAfter } = cluster();
  await podAfter(0, 'plain');
  await podAfter(1, 'urgent', { priority: 10 });
  await nodeAfter(20);
  expect(bound).toEqual(['urgent']);
});
