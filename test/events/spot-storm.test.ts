import { afterAll, expect, test } from 'vitest';
import { MINUTE, SECOND } from '../../core/model/duration.ts';
import { reconcileAndFollowUp } from '../../core/pass/follow-up.ts';
import { reconcile } from '../../core/pass/pass.ts';
import { SPOT_INTERRUPTION } from '../../events/contract.ts';
import { takeEvent } from '../../events/intake.ts';
import { AwsError } from '../../infra/adapters/aws/api.ts';
import { dynamoStore } from '../../infra/adapters/dynamodb/store.ts';
import { ensureTable, openTable } from '../../infra/adapters/dynamodb/table.ts';
import { podOf, standardDaemonSets } from '../../infra/simulator/world/objects.ts';
import { SimulatedWorld } from '../../infra/simulator/world/world.ts';
import { startAws } from '../support/aws-server.ts';
import { configOf, NOW, replica } from '../support/builders.ts';
import { Simulation } from '../support/simulation.ts';

const NODES = 200;
const PODS_EACH = 3;
const FULL = { light: false };

const aws = await startAws();
process.env.AWS_ENDPOINT_URL = aws.url;
afterAll(aws.stop);

async function openStore(name) {
  const table = openTable(name);
  await ensureTable(table);
  return dynamoStore(table);
}

const warning = (id, at) => ({
  'detail-type': SPOT_INTERRUPTION,
  time: new Date(at).toISOString(),
  detail: { 'instance-id': id },
});

const POOL = { name: 'spot', desired: NODES, max: 3 * NODES, spot: true, type: 'm5.xlarge' };

/** Fills each node, and returns the instances and the times at which pods are evicted. */
function fill({ cluster, account, clock }) {
  for (const { metadata } of cluster.all('Node').filter((node) => node.metadata.labels.pool === 'spot')) {
    const options = replica('web', { nodeName: metadata.name, requests: { cpu: '1' } });
    for (let i = 0; i < PODS_EACH; i++) cluster.submit(podOf(`web-${metadata.name}-${i}`, options));
  }
  const evictedAt = [];
  cluster.events.on('ended', (_, how) => how === 'evicted' && evictedAt.push(clock.now()));
  return { ids: account.group('spot').Instances.map(({ InstanceId }) => InstanceId), evictedAt };
}

test('200 warnings at once all reach DynamoDB, and their nodes are closed, drained and replaced', async () => {
  const world = new SimulatedWorld('demo', NOW);
  for (const daemonSet of standardDaemonSets()) world.cluster.put('DaemonSet', daemonSet);
  world.addGroup(POOL);
  const { ids, evictedAt } = fill(world);
  const ports = { ...world.ports, store: await openStore('storm') };
  const run = (owner, wake) => reconcile(ports, configOf(), { ...wake, owner, deadline: NOW + 2 * MINUTE });
  await run('schedule', FULL);

  await Promise.all(ids.map(async (id) => run(id, await takeEvent(warning(id, NOW), 'demo', ports))));
  expect((await ports.store.inbox()).map(({ id }) => id)).toEqual(ids);
  const closed = world.cluster
    .all('Node')
    .filter(({ spec }) => spec.taints.some(({ key }) => key === 'lowtide/closed'));
  expect(closed).toHaveLength(NODES);
  expect(evictedAt).toHaveLength(NODES * PODS_EACH);
  expect(world.account.group('spot').DesiredCapacity).toBe(2 * NODES);
  await world.runFor(90 * SECOND);
  expect(world.cluster.all('Pod').filter(({ spec }) => !spec.nodeName)).toEqual([]);
});

test('with 100 ms for each Kubernetes call, every pod is evicted with its grace period to spare', async () => {
  const sim = new Simulation([POOL]);
  const { world, cluster } = sim;
  const { clock, ports } = world;
  const { ids, evictedAt } = fill(world);
  await sim.run(0.2);
  for (const method of ['list', 'get', 'patch', 'evict']) {
    const call = cluster[method].bind(cluster);
    cluster[method] = (...args) => clock.sleep(100).then(() => call(...args));
  }
  const start = clock.now();
  const deliver = async (id) => {
    const wake = await takeEvent(warning(id, start), 'demo', ports);
    await reconcileAndFollowUp(ports, configOf(), { ...wake, owner: id, deadline: clock.now() + 2 * MINUTE });
  };
  for (const [i, id] of ids.entries()) clock.at(start + 25 * i, () => deliver(id).catch(sim.options.onError));
  await sim.run(2);
  expect(evictedAt).toHaveLength(NODES * PODS_EACH);
  expect(evictedAt.at(-1) - start).toBeLessThan(90 * SECOND);
  expect(sim.pending()).toEqual([]);
  const { Instances } = sim.account.group('spot');
  expect(Instances.filter(({ InstanceId }) => !ids.includes(InstanceId))).toHaveLength(NODES);
});

test("callers do not write to the lease's item once a full pass is asked for, unless the lease has run out", async () => {
  const store = await openStore('lease');
  const lease = await store.acquire('holder', 0, 100, FULL);
  await store.acquire('first', 1, 100, FULL);
  const writes = aws.callsOf('UpdateItem').length;
  for (let i = 0; i < 5; i++) expect(await store.acquire(`caller-${i}`, 2, 100, FULL)).toBeUndefined();
  expect(aws.callsOf('UpdateItem')).toHaveLength(writes);
  expect(await lease.release()).toEqual(FULL);
  await store.acquire('second', 3, 100, FULL);
  expect((await store.acquire('late', 100, 200, FULL)).inherited).toEqual(FULL);
});

test('a warning is stored although DynamoDB throttles it four times', async () => {
  const store = await openStore('throttled');
  const lease = await store.acquire('pass', 0, 100, FULL);
  await lease.save({ ...lease.state, joined: ['i-1'] });
  let refusals = 4;
  aws.intercept = ({ operation }) => {
    if (operation === 'PutItem' && refusals-- > 0) throw new AwsError(operation, 'ThrottlingException', 'Slow down');
  };
  await takeEvent(warning('i-1', NOW), 'demo', { store, clock: { now: () => NOW } });
  expect(await store.inbox()).toMatchObject([{ kind: 'interruption', id: 'i-1' }]);
});

test('a warning that comes late keeps the time at which it was sent', async () => {
  const sim = new Simulation([{ name: 'spot', min: 1 }]);
  await sim.run(1);
  const [{ InstanceId }] = sim.account.group('spot').Instances;
  await takeEvent(warning(InstanceId, NOW), 'demo', sim.world.ports);
  expect(await sim.store.inbox()).toMatchObject([{ createdAt: NOW }]);
});

test('a warning for an instance that no pass has seen is kept only if it may be ours', async () => {
  const sim = new Simulation([{ name: 'spot' }]);
  const { clock, ports } = sim.world;
  const take = (id, now = clock.now()) => takeEvent(warning(id, now), 'demo', { ...ports, clock: { now: () => now } });
  await sim.run(0.1);
  await take('i-at-rest');
  await take('i-passes-behind', clock.now() + 3 * MINUTE);
  sim.submit('build', 1, { requests: { cpu: '1' } });
  await sim.run(0.1);
  await take('i-launching');
  expect((await sim.store.inbox()).map(({ id }) => id)).toEqual(['i-passes-behind', 'i-launching']);
});
