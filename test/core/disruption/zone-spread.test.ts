import { expect, test } from 'vitest';
import { trimObject } from '../../../infra/adapters/files/dump.ts';
import { awayFromZoneOf, softlySpreads } from '../../faults/rules.ts';
import { HOSTNAME, NOW, replica, Scene, spreads, ZONE } from '../../support/builders.ts';
import { Simulation } from '../../support/simulation.ts';

const LEGACY_ZONE = 'failure-domain.beta.kubernetes.io/zone';
const small = { requests: { cpu: '500m' } };
const spread = softlySpreads('shop');
const apart = awayFromZoneOf('shop');

/** A pool for each zone, named after it, with a replica on each of the nodes in `on`. */
function shop(nodes, on, rule) {
  const scene = new Scene();
  for (const [zone, count] of Object.entries(nodes)) scene.pool(zone, { nodes: count, zones: [`us-east-1${zone}`] });
  for (const node of on) scene.running(`shop-${node}`, node, replica('shop', { ...small, ...rule }));
  return scene;
}
const fixedIn = (scene, zone) =>
  scene.pool(`fixed-${zone}`, { nodes: 1, zones: [`us-east-1${zone}`], discovered: false });

test.each([
  ['a soft spread', spread],
  ['a soft spread over the legacy label', softlySpreads('shop', LEGACY_ZONE)],
  ['preferred anti-affinity', apart],
  ['preferred anti-affinity over the legacy label', awayFromZoneOf('shop', LEGACY_ZONE)],
  ['a hard spread with skew to spare', { topologySpreadConstraints: spreads('shop', ZONE, { maxSkew: 3 }) }],
])('%s keeps the last two zones, in a snapshot too', async (_, rule) => {
  const scene = shop({ a: 1, b: 1 }, ['a-1', 'b-1'], rule);
  for (const pod of scene.kube.all('Pod')) scene.add('Pod', trimObject('Pod', pod, 'test'));
  expect((await scene.plan()).nodes.map(({ reason }) => reason.code)).toEqual(['LastZones', 'LastZones']);
});

test.each([
  ['nothing', {}],
  ['a soft spread over hosts', softlySpreads('shop', HOSTNAME)],
])('pods that ask for %s are consolidated into one zone', async (_, rule) => {
  expect((await shop({ a: 1, b: 1 }, ['a-1', 'b-1'], rule).plan()).removable).toHaveLength(1);
});

test.each([spread, apart])('one pass takes many nodes and leaves two zones', async (rule) => {
  const nodes = ['a-1', 'a-2', 'b-1', 'b-2', 'c-1'];
  const { removable } = await shop({ a: 2, b: 2, c: 1 }, nodes, rule).plan();
  const left = nodes.filter((node) => !removable.includes(node));
  expect([left.length, new Set(left.map((node) => node[0])).size]).toEqual([2, 2]);
});

test('a service that is in one zone already is not held', async () => {
  expect((await shop({ a: 2 }, ['a-1', 'a-2'], spread).plan()).removable).toHaveLength(1);
});

test.each([
  ['a spread', spread, 'b', ['a-1', 'b-1']],
  ['anti-affinity', apart, 'c', ['a-1']],
])('under %s a pod moves to where the scheduler prefers it', async (_, rule, zone, removable) => {
  const scene = fixedIn(fixedIn(shop({ a: 1, b: 1 }, ['a-1', 'b-1'], rule), 'a'), zone);
  scene.patch('Node', 'b-1', { metadata: { annotations: { 'karpenter.sh/do-not-disrupt': String(zone === 'c') } } });
  expect((await scene.plan()).removable).toEqual(removable);
});

test('under anti-affinity a pod leaves its own zone no favourite, so it moves there only if the other is full', async () => {
  const scene = fixedIn(shop({ a: 1, b: 1 }, ['a-1', 'b-1'], apart), 'b');
  expect((await scene.plan()).node('b-1').reason.code).toBe('LastZones');
  scene.running('base', 'a-1', { requests: { cpu: '3' } });
  expect((await scene.plan()).removable).toEqual(['b-1']);
});

test('a replica on a node that AWS is taking back holds no zone', async () => {
  const scene = shop({ a: 1, b: 1, c: 1 }, ['a-1', 'b-1', 'c-1'], spread);
  const { InstanceId: id } = scene.group('c').Instances[0];
  const plan = await scene.plan({}, { inbox: [{ kind: 'interruption', id, createdAt: NOW, until: NOW + 600_000 }] });
  expect(plan.removable).toEqual(['c-1']);
});

test('a pod that avoids the zone of another service is not moved into it', async () => {
  const scene = fixedIn(shop({ a: 1 }, ['a-1'], awayFromZoneOf('primary')), 'b');
  expect((await scene.running('primary', 'fixed-b-1', replica('primary')).plan()).removable).toEqual([]);
});

test('a ceiling still wins', async () => {
  const plan = await shop({ a: 1, b: 1 }, ['a-1', 'b-1'], spread).plan({ pools: [{ name: 'b', max: 0 }] });
  expect(plan.removable).toEqual(['b-1']);
});

test.each([spread, apart])('many passes end with two nodes in two zones', async (rule) => {
  const sim = new Simulation([{ name: 'web', desired: 6, zones: ['a', 'b', 'c'].map((zone) => `us-east-1${zone}`) }]);
  sim.submit('shop', 6, replica('shop', { ...small, ...rule }));
  await sim.run(60);
  const hosts = sim.cluster
    .all('Pod')
    .flatMap(({ metadata, spec }) => (metadata.labels.app === 'shop' ? spec.nodeName : []));
  const zones = sim
    .nodes('web')
    .flatMap(({ metadata }) => (hosts.includes(metadata.name) ? metadata.labels[ZONE] : []));
  expect([sim.desired('web'), new Set(zones).size]).toEqual([2, 2]);
});
