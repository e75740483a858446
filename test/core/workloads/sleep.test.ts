import { describe, expect, test } from 'vitest';
import { statusView } from '../../../core/pass/status.ts';
import { explain } from '../../../core/tools/explain/explain.ts';
import { perform } from '../../../core/tools/operations/perform.ts';
import { release } from '../../../core/tools/operations/release.ts';
import { parseRequest } from '../../../core/tools/operations/requests.ts';
import { KubeError } from '../../../infra/adapters/kubernetes/api.ts';
import { Services } from '../../../infra/simulator/scenarios/services.ts';
import { podOf } from '../../../infra/simulator/world/objects.ts';
import { configOf, NOW, Scene, ZONE } from '../../support/builders.ts';
import { Simulation } from '../../support/simulation.ts';

/** It is noon when a test begins. */
const night = (from, to, more = {}) => ({ name: 'nights', from, to, sleep: { namespaces: ['stag*'] }, ...more });
const OPEN = { schedules: [night('11:00', '13:00')] };
const inStaging = { namespace: 'staging' };
const ref = (name) => ({ ...inStaging, name });
const markOf = (fields) => ({
  annotations: { 'lowtide/asleep': JSON.stringify({ version: 1, since: NOW - 3_600_000, ...fields }) },
});

describe('what sleeps', () => {
  const staging = (options = {}) =>
    new Scene().pool('apps').deployment('web', { ...inStaging, replicas: 3, ...options });
  const annotated = (annotations) => staging().patch('Deployment', 'staging/web', { metadata: { annotations } });
  const service = (selector) => ['Service', { metadata: ref('hook'), spec: { selector } }];
  const webhook = (failurePolicy) => [
    'ValidatingWebhookConfiguration',
    {
      metadata: { name: 'policy' },
      webhooks: [{ name: 'policy.example', failurePolicy, clientConfig: { service: ref('hook') } }],
    },
  ];
  const claiming = (whenScaled) =>
    staging({ kind: 'StatefulSet' }).patch('StatefulSet', 'staging/web', {
      spec: {
        volumeClaimTemplates: [{ metadata: { name: 'data' } }],
        persistentVolumeClaimRetentionPolicy: { whenScaled },
      },
    });
  const jenkins = () =>
    staging().patch('Deployment', 'staging/web', {
      spec: { template: { metadata: { labels: { 'app.kubernetes.io/component': 'jenkins-controller' } } } },
    });

  test.each([
    ['a Deployment', staging(), 'Asleep'],
    ['one at zero', staging({ replicas: 0 }), 'AlreadyStopped'],
    ['one that is kept awake', annotated({ 'lowtide/awake': 'True' }), 'KeptAwake'],
    ['one that was', annotated({ 'lowtide/awake': '2026-06-10T13:59+02:00' }), 'Asleep'],
    ['an excluded one', annotated({ 'downscaler/exclude': 'true' }), 'KeptAwake'],
    ['one that is not excluded', annotated({ 'downscaler/exclude': 'false' }), 'Asleep'],
    ['one excluded until a date', annotated({ 'downscaler/exclude-until': '2026-06-11' }), 'KeptAwake'],
    ['one excluded until a time', annotated({ 'downscaler/exclude-until': '2026-06-10 12:01' }), 'KeptAwake'],
    ['one whose time is ambiguous', annotated({ 'lowtide/awake': '06/11/2026' }), 'Unreadable'],
    ['one with a mark from the future', annotated({ 'lowtide/asleep': '{"version":2}' }), 'Unreadable'],
    [
      'a namespace kept awake',
      staging().add('Namespace', { metadata: { name: 'staging', annotations: { 'lowtide/awake': 'true' } } }),
      'KeptAwake',
    ],
    [
      "an operator's",
      staging().patch('Deployment', 'staging/web', { metadata: { ownerReferences: [{ kind: 'Kafka', name: 'k' }] } }),
      'OwnedByOperator',
    ],
    [
      'a fail-closed webhook',
      staging()
        .add(...service({ app: 'web' }))
        .add(...webhook()),
      'ServesApiServer',
    ],
    [
      'its neighbour',
      staging()
        .add(...service({ app: 'other' }))
        .add(...webhook()),
      'Asleep',
    ],
    [
      'a fail-open webhook',
      staging()
        .add(...service({ app: 'web' }))
        .add(...webhook('Ignore')),
      'Asleep',
    ],
    [
      'an aggregated API',
      staging()
        .add(...service({ app: 'web' }))
        .add('APIService', { metadata: { name: 'v1.metrics' }, spec: { service: ref('hook') } }),
      'ServesApiServer',
    ],
    ['a StatefulSet that would lose its claims', claiming('Delete'), 'WouldLoseData'],
    ['one that keeps them', claiming('Retain'), 'Asleep'],
    ['Jenkins during a build', jenkins().pending('agent', { labels: { 'jenkins/label': 'maven' } }), 'RunningJob'],
    ['Jenkins after it', jenkins(), 'Asleep'],
  ])('%s', async (_, scene, code) => {
    const plan = await scene.plan(OPEN);
    expect(plan.workloads.map(({ reason }) => reason.code)).toEqual([code]);
    expect(plan.done('sleep')).toHaveLength(Number(code === 'Asleep'));
  });

  test('namespaces are chosen by name or label, and never a system one', async () => {
    const scene = new Scene().add('Namespace', { metadata: { name: 'pr-7', labels: { env: 'preview' } } });
    for (const namespace of ['kube-system', 'monitoring', 'pr-7', 'prod']) scene.deployment('web', { namespace });
    const sleeping = async (sleep) => {
      const plan = await scene.plan({
        systemNamespaces: ['monitoring'],
        schedules: [night('11:00', '13:00', { sleep })],
      });
      return plan.done('sleep').map(({ namespace }) => namespace);
    };
    expect(await sleeping({ labels: { env: 'preview' } })).toEqual(['pr-7']);
    expect(await sleeping({ namespaces: '*' })).toEqual(['pr-7', 'prod']);
  });

  test('a sleep that names nothing is refused', () => {
    expect(() => configOf({ schedules: [night('1:00', '2:00', { sleep: {} })] })).toThrow(
      'sleep: give namespaces or labels',
    );
  });

  test('windows that meet are one night, and explain says until when', async () => {
    const plan = await staging().plan({
      schedules: [night('11:00', '12:02'), night('12:02', '15:00', { name: 'more' })],
    });
    expect(explain({ name: 'staging/web' }, plan, plan.snapshot).status).toBe('asleep until 2026-06-10T15:00:00Z');
    expect(explain({ name: 'staging' }, plan, plan.snapshot).status).toBe(
      '1 of 1 workload asleep until 2026-06-10T15:00:00Z',
    );
  });

  test('a floor that meets a night is pointed out', async () => {
    const warned = async (from) => {
      const floor = { name: 'day', from, to: '18:00', hpas: { 'staging/web': { minReplicas: 4 } } };
      const { warnings } = await staging().plan({ schedules: [...OPEN.schedules, floor] });
      return warnings.some(({ code }) => code === 'FloorAsleep');
    };
    expect([await warned('12:59'), await warned('13:00')]).toEqual([true, false]);
  });

  test.each([
    ['is chosen by a label', { labels: { env: 'test' } }, {}, true],
    ['lacks the label', { labels: { env: 'demo' } }, {}, false],
    ['is a system namespace', { namespaces: '*' }, { systemNamespaces: ['staging'] }, false],
  ])('a floor meets a night only if its namespace really sleeps: one that %s', async (_, sleep, config, warned) => {
    const floor = { name: 'day', from: '9:00', to: '18:00', hpas: { 'staging/web': { minReplicas: 4 } } };
    const { warnings } = await staging()
      .add('Namespace', { metadata: { name: 'staging', labels: { env: 'test' } } })
      .plan({ ...config, schedules: [night('11:00', '13:00', { sleep }), floor] });
    expect(warnings.some(({ code }) => code === 'FloorAsleep')).toBe(warned);
  });

  test("a waking StatefulSet's nodes are asked for in the zones of its volumes", async () => {
    const scene = claiming('Retain').patch('StatefulSet', 'staging/web', {
      metadata: markOf({ replicas: 1 }),
      spec: { replicas: 0 },
    });
    const nodeSelectorTerms = [{ matchExpressions: [{ key: ZONE, operator: 'In', values: ['us-east-1c'] }] }];
    scene
      .pool('east-c', { zones: ['us-east-1c'] })
      .add('PersistentVolumeClaim', { metadata: ref('data-web-0'), spec: { volumeName: 'pv' } })
      .add('PersistentVolume', {
        metadata: { name: 'pv' },
        spec: { nodeAffinity: { required: { nodeSelectorTerms } } },
      });
    const targets = async (to) => (await scene.plan({ schedules: [night('11:00', to)] })).targets;
    expect([await targets('12:06'), await targets('12:05')]).toEqual([
      { apps: 0, 'east-c': 0 },
      { apps: 0, 'east-c': 1 },
    ]);
  });
});

/** Three nodes' worth of staging, with a night from 12:10. */
function cluster(config = {}, options = {}) {
  const sim = new Simulation([{ name: 'apps', max: 10 }], { schedules: [night('12:10', '15:00')], ...config }, options);
  const add = (kind, name, replicas, metadata = {}) => {
    const [labels, { spec }] = [{ app: name }, podOf(name, { requests: { cpu: 3 } })];
    sim.cluster.put(kind, {
      metadata: { ...ref(name), ...metadata },
      spec: { replicas, selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
    });
  };
  add('Deployment', 'web', 2, { annotations: { 'deployment.kubernetes.io/revision': '1', ...options.annotations } });
  add('StatefulSet', 'db', 1);
  add('Deployment', 'retired', 0);
  sim.cluster.put('CronJob', { metadata: ref('report'), spec: {} });
  sim.cluster.put('CronJob', { metadata: ref('old'), spec: { suspend: true } });
  new Services(sim.world).createPods();
  const all = () => ['Deployment', 'StatefulSet', 'CronJob', 'ScaledObject'].flatMap((kind) => sim.cluster.all(kind));
  return Object.assign(sim, {
    values: () =>
      Object.fromEntries(all().map(({ metadata, spec }) => [metadata.name, spec.replicas ?? spec.suspend === true])),
    marked: () => all().filter(({ metadata }) => metadata.annotations?.['lowtide/asleep']).length,
    change: (patch) => sim.cluster.patch('Deployment', ref('web'), patch),
    ask: (request) =>
      perform(parseRequest(request), { ...sim.world.ports, author: 'a test', wake: async () => sim.wake() }),
  });
}

const AWAKE = { web: 2, db: 1, retired: 0, report: false, old: true };
const ASLEEP = { web: 0, db: 0, retired: 0, report: true, old: true };

describe('a night', () => {
  test.each([
    ['with a system node', {}, {}],
    ['with no node at all', { allowEmptyCluster: true }, { systemNode: false }],
    ['under a ceiling of zero', { schedules: [night('12:10', '15:00', { pools: { apps: { max: 0 } } })] }, {}],
  ])('%s: nodes go at once, and are back before the pods', async (_, config, options) => {
    const sim = cluster(config, options);
    await sim.run(9);
    expect([sim.values(), sim.desired('apps')]).toEqual([AWAKE, 3]);
    await sim.run(4);
    expect([sim.values(), sim.desired('apps')]).toEqual([ASLEEP, 0]);
    const status = statusView(await sim.store.readState(), [], sim.world.clock.now());
    expect(status.sleeping).toEqual(['staging: 3 asleep and 0 awake, by schedule nights until 2026-06-10T15:00:00Z.']);
    await sim.run(161);
    expect(sim.desired('apps')).toBe(0);
    await sim.run(5.5);
    expect([sim.values(), sim.nodes('apps').length]).toEqual([ASLEEP, 3]);
    sim.cluster.events.on('unschedulable', ({ metadata }) => sim.errors.push(new Error(`${metadata.name} waited`)));
    await sim.run(30);
    expect([sim.values(), sim.desired('apps'), sim.marked()]).toEqual([AWAKE, 3, 0]);
    expect((await sim.store.readState()).sleep).toBeUndefined();
  });

  test('a build finishes beside its services, and the nodes then go at once', async () => {
    const sim = cluster();
    sim.submit('build', 1, { ...inStaging, minutes: 30, requests: { cpu: 3 } });
    await sim.run(29);
    expect(sim.desired('apps')).toBe(4);
    await sim.run(5);
    expect([sim.ended['build-1'], sim.desired('apps')]).toEqual(['finished', 0]);
  });

  test("KEDA's workload is paused through its ScaledObject", async () => {
    const sim = cluster();
    sim.cluster.put('ScaledObject', {
      metadata: ref('queue'),
      spec: { scaleTargetRef: { name: 'web' }, minReplicaCount: 2 },
    });
    const annotations = () => sim.cluster.find('ScaledObject', ref('queue')).metadata.annotations;
    await sim.run(177);
    expect([annotations()['autoscaling.keda.sh/paused-replicas'], sim.desired('apps')]).toEqual(['0', 3]);
    expect(sim.decisions('sleep').map(({ subject }) => subject)).not.toContain('Deployment staging/web');
    await sim.run(5);
    expect([annotations(), sim.values().web]).toEqual([{}, 2]);
  });

  test.each([
    ['its schedule is deleted', (sim) => sim.configure({})],
    [
      'its namespace leaves it',
      (sim) => sim.configure({ schedules: [night('12:10', '15:00', { sleep: { namespaces: 'other' } })] }),
    ],
    [
      'Lowtide is released',
      (sim) => release(sim.world.ports, sim.options.config, 'a test', sim.world.clock.now() + 300_000),
    ],
    ['someone asks', (sim) => sim.ask({ action: 'wake', namespace: 'staging' })],
  ])('ends when %s', async (_, end) => {
    const sim = cluster();
    await sim.run(20.5);
    await end(sim);
    await sim.run(2);
    expect([sim.values(), sim.marked()]).toEqual([AWAKE, 0]);
  });

  test('a request overrides the calendar either way, for its time', async () => {
    const sim = cluster({ schedules: [night('13:00', '16:00')] });
    const after = (minutes) => sim.run(minutes).then(sim.values);
    await sim.run(1);
    await sim.ask({ action: 'sleep', namespace: 'staging', for: '20m' });
    expect([await after(19), await after(2)]).toEqual([ASLEEP, AWAKE]);
    await sim.ask({ action: 'wake', namespace: 'staging', for: '1h' });
    expect([await after(59), await after(2)]).toEqual([AWAKE, ASLEEP]);
  });

  test.each([
    ['scales it up', { spec: { replicas: 4 } }, 4],
    ['deploys to it', { metadata: { annotations: { 'deployment.kubernetes.io/revision': '2' } } }, 2],
  ])('whoever %s has it for an hour, and sets its count', async (_, change, replicas) => {
    const sim = cluster();
    await sim.run(11.5);
    await sim.change(change);
    const after = async (minutes) => (await sim.run(minutes).then(sim.values)).web;
    expect([await after(59), await after(3), await after(120)]).toEqual([replicas, 0, replicas]);
  });

  test('a later deploy renews the hour, and a new workload gets one too', async () => {
    const sim = cluster();
    await sim.run(20);
    const creationTimestamp = new Date(sim.world.clock.now()).toISOString();
    sim.cluster.put('CronJob', { metadata: { ...ref('new'), creationTimestamp }, spec: {} });
    await sim.change({ spec: { replicas: 1 } });
    await sim.run(58);
    await sim.change({ metadata: { annotations: { 'deployment.kubernetes.io/revision': '2' } } });
    expect(sim.values()).toMatchObject({ new: false, web: 1 });
    await sim.run(30);
    expect(sim.values()).toMatchObject({ new: true, web: 1 });
  });

  test.each([
    ['a request', (sim) => sim.ask({ action: 'wake', namespace: 'staging' }), 3],
    ['scaling up', (sim) => sim.change({ spec: { replicas: 1 } }), 1],
  ])("%s lifts the night's ceiling", async (_, work, nodes) => {
    const sim = cluster({ schedules: [night('12:10', '15:00', { pools: { apps: { max: 0 } } })] });
    await sim.run(20.5);
    await work(sim);
    await sim.run(6);
    expect([sim.nodes('apps').length, sim.pending()]).toEqual([nodes, []]);
  });

  test.each([
    ['an undo takes the mark away', null],
    ['an undo brings an old mark back', markOf({ replicas: 7 }).annotations['lowtide/asleep']],
  ])("the owner's count is kept when %s", async (_, mark) => {
    const sim = cluster({ schedules: [night('12:01', '12:20')] });
    await sim.run(10.5);
    await sim.change({ metadata: { annotations: { 'lowtide/asleep': mark } } });
    await sim.run(12);
    expect([sim.values(), sim.marked()]).toEqual([AWAKE, 0]);
  });

  test('a workload whose ScaledObject is deleted at night still wakes', async () => {
    const sim = cluster({ schedules: [night('12:01', '12:20')] });
    sim.cluster.put('ScaledObject', { metadata: ref('queue'), spec: { scaleTargetRef: { name: 'web' } } });
    await sim.run(10.5);
    sim.cluster.remove('ScaledObject', ref('queue'));
    await sim.run(5);
    expect(sim.values()).toEqual(ASLEEP);
    await sim.run(7);
    expect(sim.values()).toEqual(AWAKE);
  });

  test('Flux, which reverts only every ten minutes, gets advice that leaves deploys working', async () => {
    const sim = cluster({}, { annotations: { 'kustomize.toolkit.fluxcd.io/prune': 'enabled' } });
    await sim.run(10.5);
    for (let i = 0; i < 3; i++) await sim.run(9).then(() => sim.change({ spec: { replicas: 2 } }));
    await sim.run(2);
    expect(sim.plan.warnings[0]).toMatchObject({
      code: 'SleepReverted',
      message: expect.stringContaining('take spec.replicas out of the manifest'),
    });
  });

  test('a GitOps controller that reverts it gets a slower fight, and advice', async () => {
    const sim = cluster({}, { annotations: { 'argocd.argoproj.io/tracking-id': 'shop' } });
    sim.cluster.events.on(
      'patched',
      () =>
        sim.values().web ||
        sim.world.clock.at(sim.world.clock.now() + 5000, () => sim.change({ spec: { replicas: 2 } })),
    );
    const writes = () => sim.decisions('sleep').filter(({ subject }) => subject.endsWith('web')).length;
    await sim.run(20);
    const before = writes();
    await sim.run(30);
    expect([before >= 6, writes() - before]).toEqual([true, 6]);
    expect(sim.plan.warnings).toMatchObject([
      {
        code: 'SleepReverted',
        message: expect.stringContaining('{group: apps, kind: Deployment, jsonPointers: [/spec/replicas]}'),
      },
    ]);
  });

  test.each([
    ['list', (kind) => kind === 'APIService' || kind === 'Service'],
    ['patch', (kind) => kind !== 'Node'],
  ])('without the right to %s, there is one warning and the rest goes on', async (verb, denied) => {
    const sim = cluster();
    const allowed = sim.cluster[verb].bind(sim.cluster);
    sim.cluster[verb] = (kind, ...rest) =>
      denied(kind) ? Promise.reject(new KubeError(403, 'forbidden')) : allowed(kind, ...rest);
    await sim.run(12);
    sim.submit('build', 1, { minutes: 1, requests: { cpu: 3 } });
    await sim.run(1);
    expect(sim.desired('apps')).toBe(4);
    await sim.run(20);
    expect([sim.values(), sim.desired('apps')]).toEqual([AWAKE, 3]);
    expect(sim.plan.warnings).toMatchObject([
      { code: 'SleepDenied', message: expect.stringContaining('rbac-sleep.yaml') },
    ]);
  });

  test("a webhook's refusal is quoted, and no role is blamed", async () => {
    const sim = cluster();
    const allowed = sim.cluster.patch.bind(sim.cluster);
    const refusal = 'admission webhook "validate.kyverno.svc" denied the request: replicas must be at least 1';
    sim.cluster.patch = (kind, ...rest) =>
      kind === 'Node' ? allowed(kind, ...rest) : Promise.reject(new KubeError(400, refusal));
    await sim.run(33);
    expect(sim.plan.warnings).toMatchObject([{ code: 'SleepDenied', message: expect.stringContaining(refusal) }]);
    expect(sim.plan.warnings[0].message).not.toContain('rbac-sleep.yaml');
  });

  test('many workloads take several passes, which follow each other at once', async () => {
    const sim = cluster({ schedules: [night('11:00', '13:00')] });
    for (let i = 0; i < 1200; i++) sim.cluster.put('CronJob', { metadata: ref(`job-${i}`), spec: {} });
    await sim.run(0.5);
    expect(sim.marked()).toBe(1203);
    expect(new Set(sim.decisions('sleep').map(({ at }) => at)).size).toBe(3);
  });
});
