import { describe, expect, test } from 'vitest';
import { NOW, replica, Scene } from '../../support/builders.ts';
import { Simulation } from '../../support/simulation.ts';

const hpa = ({ metadata, status, ...spec } = {}) => ({
  metadata: { name: 'web', namespace: 'default', ...metadata },
  spec: { scaleTargetRef: { kind: 'Deployment', name: 'web' }, minReplicas: 5, maxReplicas: 30, ...spec },
  status,
});
const floor = (minReplicas = 8) => ({
  schedules: [{ name: 'day', start: '56 11 * * 1-6', end: '30 20 * * 1-6', hpas: { 'default/web': { minReplicas } } }],
});
const saved = (fields) => ({ annotations: { 'lowtide/floor': JSON.stringify({ version: 1, ...fields }) } });
const withHpa = (fields) => new Scene().add('HorizontalPodAutoscaler', hpa(fields));
const EVENING = Date.parse('2026-06-10T21:00:00Z');

describe('floors', () => {
  test("raise the minimum, and save the owner's value in the same write", async () => {
    const plan = await withHpa().plan(floor());
    expect(plan.hpas).toMatchObject([{ name: 'default/web', minReplicas: 5, target: 8 }]);
    expect(plan.actions).toMatchObject([{ to: 8, saved: { owner: 5, floor: 8 } }]);
  });

  test.each([
    ['the window ends', floor(), { minReplicas: 8, metadata: saved({ owner: 5, floor: 8 }) }, 5],
    ['the schedule is deleted', {}, { minReplicas: 8, metadata: saved({ owner: 5, floor: 8 }) }, 5],
    ['a deploy has set another value', floor(), { minReplicas: 3, metadata: saved({ owner: 5, floor: 8 }) }, 3],
  ])('are handed back when %s', async (_, config, fields, to) => {
    expect((await withHpa(fields).plan(config, { now: EVENING })).actions).toMatchObject([{ to, saved: undefined }]);
  });

  test('end at the floor if a deploy set exactly that', async () => {
    const { annotations } = saved({ owner: 5, floor: 8, applied: 5 });
    annotations['kubectl.kubernetes.io/last-applied-configuration'] = '{"spec":{"minReplicas":8}}';
    expect((await withHpa({ minReplicas: 8, metadata: { annotations } }).plan({})).hpas[0].target).toBe(8);
  });

  test.each([
    ["never lower the owner's minimum", { minReplicas: 9 }, 9, []],
    ['are cut to maxReplicas', { maxReplicas: 6 }, 6, ['FloorAboveMaximum']],
    [
      'leave KEDA alone',
      { metadata: { ownerReferences: [{ kind: 'ScaledObject', name: 'web' }] } },
      5,
      ['OwnedByKeda'],
    ],
  ])('%s', async (_, fields, target, warnings) => {
    const plan = await withHpa(fields).plan(floor());
    expect([plan.hpas[0].target, plan.warnings.map(({ code }) => code)]).toEqual([target, warnings]);
  });

  test('ask for the extra replicas’ nodes in the lead time, and not again once the replicas exist', async () => {
    const scene = withHpa()
      .pool('web')
      .deployment('web', { replicas: 5, requests: { cpu: '3' } });
    scene.running('old', 'elsewhere', replica('web', { count: 5 }));
    const early = await scene.plan(floor(), { now: Date.parse('2026-06-10T11:53:00Z') });
    expect([early.targets, early.hpas[0].target]).toEqual([{ web: 3 }, 5]);
    scene
      .deployment('web', { replicas: 8, requests: { cpu: '3' } })
      .pending('web', replica('web', { count: 3, requests: { cpu: '3' } }));
    expect((await scene.plan(floor())).targets).toEqual({ web: 3 });
  });

  test('that were never written are not taken for reverted', async () => {
    const sim = new Simulation([], { ...floor(), observeOnly: true });
    sim.cluster.put('HorizontalPodAutoscaler', hpa());
    await sim.run(12);
    expect(sim.plan.hpas[0].reason.code).toBe('FloorHeld');
    expect(sim.plan.warnings).toEqual([]);
  });

  test('slow down when a GitOps controller keeps reverting them, and name the setting', async () => {
    const sim = new Simulation([], floor());
    const object = hpa({ metadata: { labels: { 'argocd.argoproj.io/instance': 'web' } } });
    sim.cluster.put('HorizontalPodAutoscaler', object);
    for (let i = 0; i < 100; i++) {
      await sim.run(0.1);
      sim.cluster.update('HorizontalPodAutoscaler', object.metadata, { spec: { minReplicas: 5 } });
      sim.wake(false);
    }
    expect(sim.decisions().length).toBeLessThanOrEqual(7);
    expect(sim.plan.warnings[0].message).toContain('RespectIgnoreDifferences=true');
  });
});

describe("an HPA's own arithmetic", () => {
  const cpu = (value) => [{ type: 'Resource', resource: { name: 'cpu', ...value } }];
  const containers = [
    { name: 'app', resources: { requests: { cpu: '400m' }, limits: { cpu: '4' } } },
    { name: 'proxy', resources: { requests: { cpu: '100m' } } },
  ];
  async function expected({
    target = 50,
    current,
    unready = 0,
    createdAt = undefined,
    resources = undefined,
    ...fields
  }) {
    const status = { currentReplicas: 4, desiredReplicas: 8, currentMetrics: cpu({ current }), ...fields.status };
    const scene = withHpa({
      minReplicas: 1,
      metrics: cpu({ target: { averageUtilization: target } }),
      ...fields,
      status,
    });
    scene
      .deployment('web', { replicas: 8, containers, resources })
      .running('web', 'n', replica('web', { count: 4 - unready, containers, createdAt }));
    scene.pending('added', replica('web', { count: 4, containers }));
    if (unready) scene.running('sick', 'n', replica('web', { count: unready, containers, status: { conditions: [] } }));
    return (await scene.plan()).demand[0]?.pods ?? 0;
  }

  test.each([
    ['launches for the final count', { current: { averageUtilization: 250 } }, 12],
    ['up to maxReplicas', { current: { averageUtilization: 900 } }, 22],
    ['with a target above 100%', { target: 200, current: { averageUtilization: 600 } }, 4],
    ['relative to the summed requests, not limits', { current: { averageValue: '1250m' } }, 12],
    ['or to the pod-level request', { current: { averageValue: '1250m' }, resources: { requests: { cpu: 1 } } }, 2],
    ['setting unready pods aside', { current: { averageUtilization: 250 }, unready: 2 }, 2],
    ['but not when the HPA has got there', { current: { averageUtilization: 100 } }, 0],
    ['nor for pods that are starting', { current: { averageUtilization: 250 }, createdAt: NOW - 60_000 }, 0],
    [
      'nor when scale-up is disabled',
      { current: { averageUtilization: 250 }, behavior: { scaleUp: { selectPolicy: 'Disabled' } } },
      0,
    ],
    [
      'nor within the tolerance',
      { current: { averageUtilization: 250 }, behavior: { scaleUp: { tolerance: '5' } } },
      0,
    ],
  ])('%s', async (_, options, pods) => {
    expect(await expected(options)).toBe(pods);
  });
});

test("replicas that an HPA adds to an opted-in rollout wait out its start, and the rollout's own pods do not", async () => {
  const pod = (hash, more) =>
    replica('web', { labels: { app: 'web', 'pod-template-hash': hash }, requests: { cpu: '3' }, ...more });
  const scene = withHpa({ minReplicas: 2, metadata: { annotations: { 'lowtide/startup-period': '5m' } } }).pool('web', {
    nodes: 2,
  });
  const deploy = (replicas, revision) =>
    scene.deployment('web', { replicas }).patch('Deployment', 'default/web', {
      metadata: { annotations: { 'deployment.kubernetes.io/revision': revision } },
    });
  deploy(2, '1').running('old-1', 'web-1', pod('a')).running('old-2', 'web-2', pod('a'));
  const before = await scene.plan();

  deploy(6, '2').pending('new', pod('b', { count: 6, createdAt: NOW }));
  const during = await scene.plan({}, { state: before.state });
  expect(during.pods.map(({ reason }) => reason.code)).toEqual([
    'Launching',
    'Launching',
    ...Array(4).fill('RolloutStarting'),
  ]);
  expect((await scene.plan({}, { state: during.state, now: NOW + 301_000 })).targets).toEqual({ web: 8 });
});
