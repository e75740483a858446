import { expect, test } from 'vitest';
import { avoids, replica } from '../../support/builders.ts';
import { Simulation } from '../../support/simulation.ts';

const web = (more) => replica('web', { requests: { cpu: '500m' }, ...more });
const budget = (sim, minAvailable) =>
  sim.cluster.put('PodDisruptionBudget', {
    metadata: { name: 'web', namespace: 'default' },
    spec: { minAvailable, selector: { matchLabels: { app: 'web' } } },
  });
const types = (sim) => sim.decisions().map(({ type }) => type);
const nameOf = (node) => node.metadata.name;

test('an empty node is closed at once and terminated after idleAfter, which a tag may set', async () => {
  const sim = new Simulation([
    { name: 'a', desired: 1 },
    { name: 'b', desired: 1 },
  ]);
  sim.account.group('b').Tags.push({
    Key: 'k8s.io/cluster-autoscaler/node-template/autoscaling-options/scaledownunneededtime',
    Value: '3m0s',
  });
  await sim.run(2.9);
  expect(sim.closed()).toHaveLength(2);
  await sim.run(7);
  expect([sim.desired('a'), sim.desired('b')]).toEqual([1, 0]);
  await sim.run(30);
  expect(types(sim)).toEqual(['close', 'close', 'terminate', 'terminate']);
});

test("evictions wait for the pool's own cooldown, and not for another pool's", async () => {
  const sim = new Simulation(
    [
      { name: 'web', desired: 2 },
      { name: 'ci', taints: [{ key: 'ci', effect: 'NoSchedule' }] },
    ],
    { idleAfter: '2m', cooldown: '30m' },
  );
  sim.submit('web', 2, web());
  sim.submit('build', 1, { nodeSelector: { pool: 'ci' }, tolerations: [{ key: 'ci', operator: 'Exists' }] });
  await sim.run(5);
  expect([sim.desired('web'), sim.desired('ci')]).toEqual([1, 1]);

  sim.submit('burst', 1, { requests: { cpu: '3500m' }, minutes: 1 });
  await sim.run(1.5);
  sim.submit('more', 1, web({ nodeName: nameOf(sim.nodes('web').at(-1)) }));
  await sim.run(20);
  expect(sim.desired('web')).toBe(2);
  await sim.run(15);
  expect(sim.desired('web')).toBe(1);
});

test('two slow pods under one budget leave one at a time', async () => {
  const sim = new Simulation(
    [
      { name: 'old', desired: 1 },
      { name: 'new', min: 1 },
    ],
    { idleAfter: '1m' },
  );
  sim.submit('web', 2, web({ nodeName: nameOf(sim.nodes('old')[0]) }));
  budget(sim, 1);
  await sim.run(0.5);
  sim.cluster.delays.ready = 20 * 60_000;
  await sim.run(15);
  expect(Object.values(sim.ended)).toEqual(['evicted']);
  await sim.run(15);
  expect(sim.desired('old')).toBe(0);
  expect(types(sim)).not.toContain('reopen');
});

test('a drain that cannot finish is undone and backed off, and a cordon is left as it is', async () => {
  const sim = new Simulation(
    [
      { name: 'old', desired: 1 },
      { name: 'new', min: 1 },
    ],
    { idleAfter: '1m' },
  );
  const [node] = sim.nodes('old');
  sim.submit('web', 2, web({ nodeName: nameOf(node) }));
  sim.cluster.update('Node', node.metadata, { spec: { unschedulable: true } });
  budget(sim, 1);
  await sim.run(0.5);
  sim.cluster.delays.ready = 999 * 60_000;
  await sim.run(36);
  expect(sim.decisions('reopen')).toMatchObject([{ reason: { code: 'DrainStalled' } }]);
  expect(sim.nodes('old')[0].spec).toMatchObject({ taints: [], unschedulable: true });
  expect(sim.plan.nodes.find(({ pool }) => pool === 'old').reason.code).toBe('Resting');
});

test('a drain whose pods come back, more of them than their budget lets go at once, is not soon repeated', async () => {
  const sim = new Simulation(
    [
      { name: 'old', desired: 1, type: 'm5.4xlarge' },
      { name: 'new', min: 1 },
    ],
    { idleAfter: '1m' },
  );
  sim.submit('web', 2, web({ requests: { cpu: '1' }, tolerations: [{ operator: 'Exists' }] }));
  budget(sim, 1);
  await sim.run(180);
  expect(sim.decisions('reopen')).toMatchObject([{ reason: { message: expect.stringContaining('tolerate') } }]);
  expect(Object.values(sim.ended)).toEqual(['evicted', 'evicted']);
});

test('a protected pod that slips onto a draining node cancels the drain', async () => {
  const sim = new Simulation(
    [
      { name: 'old', desired: 1 },
      { name: 'new', min: 1 },
    ],
    { idleAfter: '1m' },
  );
  const nodeName = nameOf(sim.nodes('old')[0]);
  sim.submit('web', 1, web({ nodeName }));
  sim.cluster.events.once('ended', () => sim.submit('build', 1, { nodeName }));
  await sim.run(8);
  expect(sim.decisions('reopen')).toMatchObject([{ reason: { code: 'ProtectedPodArrived' } }]);
  expect(sim.ended).toEqual({ 'web-1': 'evicted' });
});

test('a pod that tolerates every taint and comes back neither loops nor holds the node', async () => {
  const sim = new Simulation(
    [
      { name: 'old', desired: 1, type: 'm5.4xlarge' },
      { name: 'new', min: 1 },
    ],
    { idleAfter: '1m' },
  );
  sim.submit('web', 1, web({ tolerations: [{ operator: 'Exists' }] }));
  await sim.run(5);
  expect(sim.desired('old')).toBe(0);
  expect(Object.values(sim.ended).filter((how) => how === 'evicted')).toHaveLength(2);
});

test('termination waits for grace periods, and a bounded time for volumes', async () => {
  const sim = new Simulation(
    [
      { name: 'old', desired: 1 },
      { name: 'new', min: 1 },
    ],
    { idleAfter: '1m' },
  );
  const [node] = sim.nodes('old');
  sim.cluster.delays.shutdown = 9 * 60_000;
  sim.cluster.update('Node', node.metadata, { status: { volumesAttached: [{ name: 'stuck' }] } });
  sim.submit('web', 1, web({ nodeName: nameOf(node), terminationGracePeriodSeconds: 600 }));
  await sim.run(11.5);
  expect(sim.desired('old')).toBe(1);
  await sim.run(2.5);
  expect(sim.desired('old')).toBe(0);
});

test('a node that a pod without end holds is not left closed for ever', async () => {
  const sim = new Simulation([{ name: 'ci', desired: 2 }]);
  sim.submit('forever', 2, { requests: { cpu: '500m' } });
  await sim.run(30);
  const [first] = sim.closed().map(nameOf);
  await sim.run(35);
  expect(sim.decisions('reopen')).toMatchObject([{ subject: first, reason: { code: 'WaitedTooLong' } }]);
  expect(sim.ended).toEqual({});
});

test('a ceiling of zero evicts pods that have nowhere to go, and waits for jobs', async () => {
  const schedules = [{ name: 'night', from: '12:05', to: '13:00', pools: { dev: { max: 0 } } }];
  const sim = new Simulation([{ name: 'dev', desired: 2 }], { schedules });
  sim.submit('web', 1, web({ requests: { cpu: '3' } }));
  sim.submit('build', 1, { requests: { cpu: '3' }, minutes: 20 });
  await sim.run(4);
  expect(sim.closed()).toEqual([]);
  await sim.run(4);
  expect(sim.desired('dev')).toBe(1);
  expect(sim.plan.nodes.find(({ reason }) => reason.code === 'AboveCeiling').reason.message).toContain(
    'default/build-1',
  );
  await sim.run(15);
  expect([sim.desired('dev'), sim.ended['build-1']]).toEqual([0, 'finished']);
  await sim.run(40);
  expect(sim.pending()).toEqual([]);
});

test('a pause of scale-down reopens closed nodes and still grows; a full pause does not', async () => {
  const sim = new Simulation([{ name: 'ci', desired: 1 }]);
  await sim.run(2);
  await sim.post({ kind: 'pause', id: 'scale-down' });
  await sim.run(15);
  expect([sim.closed(), sim.desired('ci')]).toEqual([[], 1]);
  sim.submit('a', 2, { requests: { cpu: '3' } });
  await sim.run(2);
  await sim.post({ kind: 'pause', id: 'all' });
  sim.submit('b', 1, { requests: { cpu: '3' } });
  await sim.run(5);
  expect(sim.desired('ci')).toBe(2);
});

test('an interrupted node is never reopened; one with a rebalance recommendation is only closed', async () => {
  const run = async (kind) => {
    const sim = new Simulation([{ name: 'spot', desired: 1 }]);
    sim.submit('web', 1, web());
    sim.submit('build', 1, { requests: { cpu: '500m' } });
    await sim.run(0.5);
    await sim.post({ kind, id: sim.account.group('spot').Instances[0].InstanceId });
    await sim.run(3);
    expect(sim.closed()).toHaveLength(1);
    return sim;
  };
  const interrupted = await run('interruption');
  expect([interrupted.ended, interrupted.desired('spot')]).toEqual([{ 'web-1': 'evicted' }, 2]);
  const warned = await run('rebalance');
  expect([warned.ended, warned.desired('spot')]).toEqual([{}, 1]);
});

test.each([
  ['reopened if its pool cannot grow', 2, 2],
  ['left closed if its pool can', 3, 3],
])('a node with a rebalance recommendation is %s', async (_, max, desired) => {
  const sim = new Simulation([{ name: 'spot', min: 2, max }]);
  sim.submit('first', 1, { requests: { cpu: '3' } });
  await sim.run(0.5);
  const busy = sim.cluster.find('Pod', { namespace: 'default', name: 'first-1' }).spec.nodeName;
  const idle = sim.nodes('spot').find(({ metadata }) => metadata.name !== busy);
  await sim.post({ kind: 'rebalance', id: idle.spec.providerID.split('/').at(-1) });
  await sim.run(2);
  expect(sim.closed()).toHaveLength(1);

  sim.submit('second', 1, { requests: { cpu: '3' } });
  await sim.run(2);
  const { nodeName } = sim.cluster.find('Pod', { namespace: 'default', name: 'second-1' }).spec;
  expect([sim.pending(), nodeName === idle.metadata.name, sim.desired('spot')]).toEqual([[], max === 2, desired]);
  // Once the pod is bound, the node takes no more.
  expect(sim.closed().map(({ metadata }) => metadata.name)).toContain(idle.metadata.name);
});

test('a weighted group that overshot still reaches zero by id', async () => {
  const sim = new Simulation([{ name: 'mixed' }], { idleAfter: '1m' });
  const group = sim.account.group('mixed');
  const Overrides = [{ InstanceType: 'm5.xlarge', WeightedCapacity: '2' }];
  group.MixedInstancesPolicy = { LaunchTemplate: { LaunchTemplateSpecification: group.LaunchTemplate, Overrides } };
  const causes = [];
  sim.account.on('stop', (_group, _instance, cause) => causes.push(cause)).resize('mixed', 3);
  await sim.run(10);
  expect([sim.desired('mixed'), causes]).toEqual([0, ['requested', 'requested']]);
});

test('a cluster with only expendable replicas empties, and they do not wake it', async () => {
  const sim = new Simulation(
    [{ name: 'work', desired: 1 }],
    { allowEmptyCluster: true, idleAfter: '1m' },
    { systemNode: false },
  );
  sim.submit('dns', 1, replica('dns', { namespace: 'kube-system' }));
  sim.submit('spare', 1, replica('spare', { priority: -11 }));
  await sim.run(15);
  expect([sim.desired('work'), sim.pending().length, sim.decisions('resize')]).toEqual([0, 2, []]);
});

test('a reopening that takes several passes does not lengthen the rest', async () => {
  const sim = new Simulation(
    [
      { name: 'old', desired: 1 },
      { name: 'new', min: 1 },
    ],
    { idleAfter: '1m' },
  );
  const nodeName = nameOf(sim.nodes('old')[0]);
  sim.submit('web', 1, web({ nodeName }));
  sim.cluster.delays.shutdown = 90_000;
  await sim.run(1.5);
  sim.submit('late', 1, { nodeName, minutes: 6 });
  sim.cluster.patch = () => Promise.reject(new Error('unavailable'));
  await sim.run(5);
  delete sim.cluster.patch;
  expect((await sim.store.readState()).nodes[nodeName].rests).toBe(1);
  await sim.run(15);
  expect(sim.desired('old')).toBe(0);
});

test('an interrupted instance is not terminated just when AWS is due to take it', async () => {
  const sim = new Simulation([{ name: 'spot', desired: 1 }], { idleAfter: '10s' });
  const [{ InstanceId: id }] = sim.account.group('spot').Instances;
  await sim.post({ kind: 'interruption', id, createdAt: sim.world.clock.now() - 110_000 });
  await sim.run(1.1);
  expect(sim.desired('spot')).toBe(1);
  await sim.run(2);
  expect(sim.desired('spot')).toBe(0);
});

test('a drain evicts the choosy pods first, and then the large', async () => {
  const sim = new Simulation(
    [
      { name: 'old', desired: 1 },
      { name: 'new', type: 'm5.4xlarge' },
    ],
    { idleAfter: '1m' },
  );
  sim.submit('small', 1, replica('small', { requests: { cpu: '100m' } }));
  sim.submit('large', 1, replica('large', { requests: { cpu: '2' } }));
  sim.submit('choosy', 1, replica('choosy', { requests: { cpu: '200m' }, affinity: avoids('choosy') }));
  await sim.run(2);
  const evicted = [];
  sim.cluster.events.on('ended', ({ metadata }, how) => how === 'evicted' && evicted.push(metadata.labels.app));
  sim.submit('build', 1, { nodeSelector: { pool: 'new' }, minutes: 60 });
  await sim.run(15);
  expect(evicted).toEqual(['choosy', 'large', 'small']);
});
