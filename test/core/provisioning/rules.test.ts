import { describe, expect, test } from 'vitest';
import { matches } from '../../../core/model/selector.ts';
import { trimObject } from '../../../infra/adapters/files/dump.ts';
import { HOSTNAME, replica, Scene, ZONE } from '../../support/builders.ts';
import { Simulation } from '../../support/simulation.ts';
import { addClaim, EBS, mounts, requiring } from '../../support/storage.ts';

const big = { requests: { cpu: '3' } };

describe('a volume on one node', () => {
  const full = (labels, volume) =>
    addClaim(new Scene(), 'data', volume)
      .pool('db', { nodes: 1 })
      .patch('Node', 'db-1', { metadata: { labels } })
      .running('base', 'db-1', big)
      .pending('pg', { ...big, ...mounts('data') });

  test.each([
    [HOSTNAME, 'db-1', {}],
    ['topology.topolvm.io/node', 'db-1', {}],
    ['openebs.io/nodeid', 'a41f', {}],
    ['storage.example.com/owner', 'db-1', {}],
    ['storage.example.com/disk', 'a41f', { local: {} }],
  ])('by %s=%s gets no launch', async (key, value, source) => {
    const plan = await full({ [key]: value }, { ...requiring(key, value), ...source }).plan();
    expect(plan.targets).toEqual({ db: 1 });
    expect(plan.pod('pg').reason).toMatchObject({
      code: 'VolumeTiedToNode',
      message: expect.stringContaining('on db-1'),
    });
  });

  test('that is gone says so', async () => {
    const plan = await full({}, requiring(HOSTNAME, 'db-0')).plan();
    expect([plan.targets, plan.pod('pg').reason.message]).toEqual([{ db: 1 }, expect.stringContaining('is gone')]);
  });

  test('is not a volume in a zone that has one node', async () => {
    expect((await full({}, requiring(ZONE, 'us-east-1a')).plan()).targets).toEqual({ db: 2 });
  });

  test('fits there once there is room', async () => {
    const scene = full({}, requiring(HOSTNAME, 'db-1')).patch('Pod', 'default/base', {
      status: { phase: 'Succeeded' },
    });
    expect((await scene.plan()).pod('pg').outcome).toBe('fits');
  });
});

test('the beta annotation names the storage class before the field does, in a snapshot too', async () => {
  const claim = {
    metadata: { name: 'data', annotations: { 'volume.beta.kubernetes.io/storage-class': 'gp3' } },
    spec: { storageClassName: 'missing' },
  };
  const plan = await new Scene()
    .pool('db')
    .add('StorageClass', { metadata: { name: 'gp3' }, provisioner: EBS, volumeBindingMode: 'WaitForFirstConsumer' })
    .add('PersistentVolumeClaim', trimObject('PersistentVolumeClaim', claim, 'test'))
    .pending('pg', mounts('data'))
    .plan();
  expect(plan.targets).toEqual({ db: 1 });
});

describe('preemptionPolicy: Never', () => {
  const filler = replica('filler', { ...big, priority: -100 });
  const polite = { preemptionPolicy: 'Never' };

  test.each([
    ['3', polite, 2],
    ['3', {}, 1],
    ['500m', polite, 1],
  ])('beside a filler, %s CPU with %j leaves %i nodes', async (cpu, policy, web) => {
    const scene = new Scene().pool('web', { nodes: 1 }).running('filler', 'web-1', filler);
    expect((await scene.pending('job', { requests: { cpu }, ...policy }).plan()).targets).toEqual({ web });
  });

  test('leaves the room to a pod that may preempt', async () => {
    const scene = new Scene().pool('web', { nodes: 1 }).running('filler', 'web-1', filler);
    const plan = await scene
      .pending('polite', { ...big, ...polite, priority: 5 })
      .pending('rude', big)
      .plan();
    expect([plan.pod('polite').outcome, plan.pod('rude').outcome]).toEqual(['launch', 'fits']);
  });

  test('gets a node and stops no filler', async () => {
    const sim = new Simulation([{ name: 'web', min: 1 }]);
    sim.submit('filler', 1, filler);
    await sim.run(2);
    sim.submit('job', 1, { ...big, ...polite });
    await sim.run(2);
    expect([sim.pending(), sim.ended, sim.desired('web')]).toEqual([[], {}, 2]);
  });
});

describe('the daemonset-pod annotation', () => {
  const agent = (value, more = {}) => ({
    owner: { kind: 'ExtendedDaemonSetReplicaSet', name: 'probe' },
    annotations: { 'cluster-autoscaler.kubernetes.io/daemonset-pod': value },
    ...more,
  });

  test.each([
    ['true', ['web-1']],
    ['false', []],
  ])('set to %s leaves %j removable', async (value, removable) => {
    const scene = new Scene().withSystemNode().pool('web', { nodes: 1 }).running('probe', 'web-1', agent(value));
    expect((await scene.plan()).removable).toEqual(removable);
  });

  test('launches nothing for a pending agent', async () => {
    const plan = await new Scene().pool('web').pending('probe', agent('true')).plan();
    expect([plan.targets, plan.pod('probe').reason.code]).toEqual([{ web: 0 }, 'NodeAgent']);
  });

  test("takes the agent's room from the next node too", async () => {
    const plan = await new Scene()
      .pool('web', { nodes: 1 })
      .running('probe', 'web-1', agent('true', { requests: { cpu: '1' } }))
      .running('base', 'web-1', { requests: { cpu: '2' } })
      .pending('job', { count: 2, requests: { cpu: '1500m' } })
      .plan();
    expect(plan.targets).toEqual({ web: 3 });
  });
});

test.each([
  ['8', 'Gt', ['4'], true],
  ['4', 'Gt', ['4'], false],
  ['010', 'Lt', ['11'], true],
  ['9007199254740993', 'Gt', ['9007199254740992'], true],
  ['9223372036854775808', 'Gt', ['1'], false],
  ['1', 'Lt', ['9223372036854775808'], false],
  ['8', 'Gt', ['4.5'], false],
  ['8.5', 'Gt', ['4'], false],
  ['8', 'Lt', ['1e3'], false],
  ['8', 'Lt', ['0x10'], false],
  ['8', 'Gt', [''], false],
  ['8', 'Gt', ['-1'], false],
  ['8', 'Gt', ['4', '5'], false],
  ['8', 'Gt', [], false],
])('%s %s %j is %s', (size, operator, values, expected) => {
  expect(matches([{ key: 'size', operator, values }], { size })).toBe(expected);
});
