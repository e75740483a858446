import { describe, expect, test } from 'vitest';
import { replica, Scene } from '../../support/builders.ts';

/** Nodes that must not stay for no good reason, and some that must. */

const withPod = (options) => new Scene().pool('work', { nodes: 1 }).withSystemNode().running('it', 'work-1', options);
const codeOf = async (scene, config = {}) => (await scene.plan(config)).node('work-1').reason.code;
const SAFE = { 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'true' };

const meshed = (proxy, ...names) =>
  replica('shop', {
    containers: [{ name: 'main' }],
    initContainers: [{ name: proxy, restartPolicy: 'Always' }],
    volumes: names.map((name) => ({ name, emptyDir: {} })),
  });
const database = { owner: { kind: 'Cluster', name: 'pg' }, restartPolicy: 'Always' };

test.each([
  [
    "Istio's scratch volumes",
    meshed('istio-proxy', 'istio-data', 'workload-socket', 'credential-socket', 'workload-certs'),
    'Consolidating',
  ],
  ["Linkerd's", meshed('linkerd-proxy', 'linkerd-proxy-init-xtables-lock'), 'Consolidating'],
  ["a meshed pod's own volume", meshed('istio-proxy', 'istio-data', 'uploads'), 'LocalStorage'],
  ['such a name with no proxy', meshed('helper', 'workload-certs'), 'LocalStorage'],
  ['another scheduler', replica('user', { schedulerName: 'campus' }), 'UnmodelledRule'],
  [
    'another scheduler, safe to evict',
    replica('user', { schedulerName: 'campus', annotations: SAFE }),
    'Consolidating',
  ],
  [
    'a device claim, safe to evict',
    replica('user', { resourceClaims: [{ name: 'gpu' }], annotations: SAFE }),
    'UnmodelledRule',
  ],
  ["an operator's database", database, 'NeverFinishes'],
  ['the same in a file that leaves the policy out', { owner: database.owner }, 'NeverFinishes'],
  ['the same, safe to evict', { ...database, annotations: SAFE }, 'Consolidating'],
  ['a bare pod that always restarts', { restartPolicy: 'Always' }, 'NeverFinishes'],
  ['a Jenkins agent that does', { restartPolicy: 'Always', labels: { 'jenkins/label': 'linux' } }, 'RunningJob'],
  ["an operator's job", { ...database, restartPolicy: 'Never' }, 'RunningJob'],
])('%s', async (_, options, code) => {
  expect(await codeOf(withPod(options))).toBe(code);
});

test('a node with a pod that never ends is not closed, and its reason says what would free it', async () => {
  const plan = await withPod(database).plan();
  expect([plan.done('close'), plan.node('work-1').reason.message]).toEqual([
    [],
    expect.stringContaining('safe-to-evict: "true"'),
  ]);
});

describe("Longhorn's manager", () => {
  const manager = () =>
    withPod({
      namespace: 'longhorn-system',
      owner: { kind: 'InstanceManager', name: 'im' },
      labels: { app: 'im' },
      requests: { cpu: '3900m' },
      volumes: [{ name: 'host', hostPath: {} }],
    });

  test('needs no new home', async () => {
    expect(await codeOf(manager())).toBe('Empty');
  });

  test('keeps its node while Longhorn guards it with a budget, even from emptying the cluster', async () => {
    const scene = manager().budget('im', 'im', { namespace: 'longhorn-system', allowed: 0 });
    const pools = [{ name: 'system' }];
    expect([await codeOf(scene), await codeOf(scene, { allowEmptyCluster: true, pools })]).toEqual([
      'BudgetExhausted',
      'BudgetExhausted',
    ]);
  });
});

test.each([
  ['CriticalAddonsOnly', 1],
  ['node-role.kubernetes.io/infra', 1],
  ['debugging', 2],
])("with %s on a pool's only, old node, a pod that does not tolerate it takes the pool to %i", async (key, target) => {
  const scene = new Scene().pool('work', { nodes: 1, min: 1 }).pending('app', { requests: { cpu: '1' } });
  scene.patch('Node', 'work-1', { spec: { taints: [{ key, effect: 'NoSchedule' }] } });
  expect((await scene.plan()).targets.work).toBe(target);
});
