import { describe, expect, test } from 'vitest';
import { replica, Scene } from '../../support/builders.ts';

describe('Spark executors', () => {
  const pools = (drivers = {}) => new Scene().pool('drivers', drivers).pool('workers', { type: 'm5.4xlarge' });
  const onDrivers = { nodeSelector: { pool: 'drivers' } };
  const submit = (scene, driver) =>
    scene.add('SparkApplication', {
      metadata: { name: 'etl', namespace: 'default', creationTimestamp: '2026-06-10T11:59:30Z' },
      spec: { driver, executor: { instances: 2, cores: 8, nodeSelector: { pool: 'workers' } } },
    });
  const labels = { 'sparkoperator.k8s.io/app-name': 'etl', 'spark-role': 'driver' };
  const annotations = { 'lowtide/executors': '{"count": 2, "cpu": 8, "pool": "workers"}' };
  const cpu = (amount) => ({ ...onDrivers, requests: { cpu: amount } });

  test.each([
    ['is still to come', (cores) => submit(pools(), { ...onDrivers, cores })],
    ['is pending', (cores) => submit(pools(), onDrivers).pending('driver', { labels, ...cpu(cores) })],
    ['announces them', (cores) => pools().pending('driver', { annotations, ...cpu(cores) })],
  ])('get nodes only if a driver that %s does', async (_, withDriverOf) => {
    expect((await withDriverOf(2).plan()).targets).toEqual({ drivers: 1, workers: 2 });
    const plan = await withDriverOf(64).plan();
    expect(plan.targets).toEqual({ drivers: 0, workers: 0 });
    expect(plan.demand.at(-1)).toMatchObject({ unplaced: 2, reason: { code: 'DriverUnplaceable' } });
  });

  test('follow each driver, when a ceiling has room for only one', async () => {
    const plan = await pools({ max: 1 })
      .pending('driver', { count: 2, annotations, ...cpu('3') })
      .plan();
    expect(plan.targets).toEqual({ drivers: 1, workers: 2 });
  });

  test("do not take their driver's last node", async () => {
    const plan = await submit(pools(), { ...onDrivers, cores: 2 }).plan({ maxNodes: 2 });
    expect(plan.targets).toEqual({ drivers: 1, workers: 1 });
  });

  test('get none while their driver is gated', async () => {
    const scene = pools().pending('driver', { annotations, ...cpu('1'), schedulingGates: [{ name: 'queue' }] });
    expect((await scene.plan()).targets).toEqual({ drivers: 0, workers: 0 });
  });
});

describe.each(['ReplicaSet', 'ReplicationController'])('an HPA on a bare %s', (kind) => {
  const scene = () =>
    new Scene()
      .pool('web', { nodes: 1 })
      .running(
        'shop',
        'web-1',
        replica('shop', { count: 2, owner: { kind, name: 'shop' }, requests: { cpu: '1500m' } }),
      )
      .add('HorizontalPodAutoscaler', {
        metadata: { name: 'shop', namespace: 'default' },
        spec: { scaleTargetRef: { kind, name: 'shop' }, maxReplicas: 20, targetCPUUtilizationPercentage: 50 },
        status: { currentReplicas: 2, desiredReplicas: 4, currentCPUUtilizationPercentage: 200 },
      });

  test('gets nodes for the replicas that its metrics call for', async () => {
    const plan = await scene().plan();
    expect([plan.targets, plan.demand]).toMatchObject([{ web: 4 }, [{ pods: 6 }]]);
  });

  test('gets none while its pods cannot be created', async () => {
    const refused = scene().add('Event', {
      metadata: { name: 'refused', namespace: 'default' },
      reason: 'FailedCreate',
      message: 'exceeded quota: compute',
      lastTimestamp: '2026-06-10T11:59:30Z',
      involvedObject: { kind, name: 'shop' },
    });
    expect((await refused.plan()).targets).toEqual({ web: 1 });
  });
});
