import { expect, test } from 'vitest';
import { launchRoom } from '../../../core/gate/money.ts';
import { HOUR, MINUTE, SECOND } from '../../../core/model/duration.ts';
import { reason } from '../../../core/model/reason.ts';
import { carryOut } from '../../../core/pass/carry-out.ts';
import { gated } from '../../../core/pass/gated.ts';
import { rememberIntent, rememberOutcome } from '../../../core/pass/intents.ts';
import { initialState } from '../../../core/stored/state.ts';
import { awsCloud } from '../../../infra/adapters/aws/cloud.ts';
import { apiOf } from '../../../infra/adapters/aws/recorded-api.ts';
import { condition } from '../../../infra/simulator/world/objects.ts';
import { configOf, NOW, replica, Scene } from '../../support/builders.ts';

/** Moments at which a lagging read or a dead pass once cost a node. Each is built, so that no draw can lose it. */

const why = reason('Empty', '');
const idOf = (scene, index = 0) => scene.group('ci').Instances[index].InstanceId;
const remembering = (memory, more = {}) => ({
  ...initialState(),
  lastPassAt: NOW - MINUTE,
  pools: { ci: memory },
  ...more,
});
const weighted = () =>
  new Scene().withSystemNode().pool('ci', { nodes: 2, weights: { 'm5.xlarge': 1, 'm5.2xlarge': 2 } });

async function outcomeOf(
  action,
  scene,
  { inbox = [], guarded = undefined, config = {}, written = undefined, meanwhile = () => {} },
) {
  const { snapshot } = await scene.plan(config, { inbox });
  meanwhile();
  const ports = { ...scene.sources(), cloud: awsCloud(apiOf(scene.account.handlers)) };
  const execution = gated(ports, { config: configOf(config), snapshot, stopAt: Infinity, guarded }, { written });
  return (await carryOut([action], execution)).get(action).outcome;
}

test.each([
  [30, 'done'],
  [115, 'skipped'],
  [200, 'done'],
])('a decrement %i s after a Spot warning, which AWS acts on after 120, is %s', async (seconds, outcome) => {
  const scene = new Scene().pool('ci', { nodes: 2 });
  const node = { node: 'ci-1', uid: `node-${idOf(scene)}` };
  await scene.sources().cluster.setClosure(node, { since: NOW - MINUTE, cause: 'interruption' });
  const inbox = [{ kind: 'interruption', id: idOf(scene), createdAt: NOW - seconds * SECOND, until: NOW + HOUR }];
  const action = {
    type: 'terminate',
    pool: 'ci',
    ...node,
    instance: idOf(scene),
    weight: 1,
    decrement: true,
    floor: 0,
    expect: 'drained',
    reason: why,
  };
  expect(await outcomeOf(action, scene, { inbox })).toBe(outcome);
});

test('a read that lags behind a withdrawal does not let a decrement pass the floor', async () => {
  const scene = new Scene().withSystemNode().pool('ci', { nodes: 2 });
  const node = { node: 'ci-1', uid: `node-${idOf(scene)}` };
  await scene.sources().cluster.setClosure(node, { since: NOW - MINUTE, cause: 'surplus' });
  scene.group('ci').DesiredCapacity = 3;
  const subject = { pool: 'ci', ...node, instance: idOf(scene), weight: 1 };
  const action = { type: 'terminate', ...subject, decrement: true, floor: 2, expect: 'drained', reason: why };
  const written = { sizes: { ci: { size: 2, at: NOW - 2 * SECOND } }, terminated: {} };
  expect([await outcomeOf(action, scene, { written }), await outcomeOf(action, scene, {})]).toEqual([
    'skipped',
    'done',
  ]);
});

test('a successor is not bought for a warned instance that AWS has taken since the read', async () => {
  const scene = new Scene().pool('ci', { nodes: 2 });
  const inbox = [{ kind: 'interruption', id: idOf(scene), createdAt: NOW - 2 * MINUTE, until: NOW + HOUR }];
  const action = { type: 'resize', pool: 'ci', from: 2, to: 4, reason: why };
  await outcomeOf(action, scene, { inbox, meanwhile: () => scene.group('ci').Instances.shift() });
  expect(scene.group('ci').DesiredCapacity).toBe(3);
});

test.each([
  ['ci-1', 'done'],
  ['apps-1', 'skipped'],
])("a pool's ceiling forces out the last ready replica on %s: %s", async (name, outcome) => {
  const scene = new Scene()
    .pool('ci', { nodes: 2 })
    .pool('apps', { nodes: 1 })
    .deployment('web', { replicas: 2 })
    .running('web', name, replica('web'));
  const { nodes, pods } = (await scene.plan()).snapshot;
  const action = {
    type: 'drain',
    pool: 'ci',
    node: name,
    uid: nodes.find((it) => it.name === name).uid,
    closure: { since: NOW, cause: 'ceiling', drainingSince: NOW },
    pods: pods.filter((it) => it.name === 'web'),
    reason: why,
  };
  scene.kube.evict = async () => true;
  expect(await outcomeOf(action, scene, { config: { pools: [{ name: 'ci', max: 1 }] } })).toBe(outcome);
});

test.each([
  ['as another left', 0, ['new']],
  ['a minute before another left', MINUTE, []],
])('an instance that was first seen %s counts as relaunched by AWS, or not', (_, gap, relaunched) => {
  const launched = [
    { id: 'first', weight: 1, at: NOW - 20 * MINUTE, leftAt: NOW - 10 * MINUTE },
    { id: 'old', weight: 1, at: NOW - 10 * MINUTE, leftAt: NOW },
    { id: 'new', weight: 1, at: NOW - gap },
  ];
  const record = { templates: '', before: [], launched, since: launched[0].at, need: 1, askedAt: NOW - 3 * MINUTE };
  expect(launchRoom(record, { group: { options: [] }, joinTimeout: 5 * MINUTE }, NOW).relaunched).toEqual(relaunched);
});

test('a pass that launches again keeps the protection of the last launch, though its read shows no raise', async () => {
  const scene = weighted();
  scene.group('ci').DesiredCapacity = 3;
  const action = { type: 'unprotect', pool: 'ci', instances: [idOf(scene)], reason: why };
  expect(await outcomeOf(action, scene, { guarded: new Map([['ci', [idOf(scene)]]]) })).toBe('skipped');
  expect(await outcomeOf(action, scene, { guarded: new Map() })).toBe('done');
});

test('a read that lags behind a termination is allowed for, however long before that the pass decided', async () => {
  const scene = new Scene().withSystemNode().pool('ci', { nodes: 2 });
  const { state, snapshot } = await scene.plan();
  const action = { type: 'terminate', pool: 'ci', instance: idOf(scene), weight: 1, decrement: true, reason: why };
  rememberIntent(state, action, NOW);
  rememberOutcome(state, action, { outcome: 'done' }, snapshot, NOW + MINUTE);
  expect((await scene.plan({}, { state, now: NOW + 65 * SECOND })).targets.ci).toBe(1);
});

test("a dead pass's request that has arrived is not repeated after the group has shrunk", async () => {
  const scene = new Scene().withSystemNode().pool('ci', { nodes: 2 });
  const { state } = await scene.plan(
    {},
    { state: remembering({ resize: { to: 2, at: NOW - SECOND, confirmed: false } }) },
  );
  const later = await new Scene()
    .withSystemNode()
    .pool('ci', { nodes: 1 })
    .plan({}, { state, now: NOW + MINUTE });
  expect(later.done('resize')).toEqual([]);
});

test('instances that come back from a warm pool and never get ready are no outage', async () => {
  const scene = new Scene().pool('ci', { nodes: 3, warmPool: { size: 2 } });
  for (const name of ['ci-1', 'ci-2'])
    scene.patch('Node', name, { status: { conditions: [condition('Ready', false, NOW - HOUR)] } });
  const returning = Object.fromEntries([0, 1].map((i) => [idOf(scene, i), NOW - 18 * MINUTE]));
  const plan = await scene.plan({}, { state: remembering({ firstSeenAt: NOW - 2 * HOUR }, { returning }) });
  expect(plan.nodes.map(({ reason }) => reason.code)).not.toContain('ClusterUnready');
});

test('the protection of an instance whose termination is in doubt is not forgotten', async () => {
  const scene = weighted();
  const light = scene.group('ci').Instances.find(({ WeightedCapacity }) => WeightedCapacity === '1');
  light.ProtectedFromScaleIn = true;
  const state = remembering(
    { protection: { instances: [light.InstanceId], since: NOW - HOUR } },
    { terminating: { [light.InstanceId]: { at: NOW - MINUTE, decrement: true } } },
  );
  expect((await scene.plan({}, { state })).state.pools.ci.protection?.instances).toEqual([light.InstanceId]);
});
