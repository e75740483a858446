import { beforeEach, expect, test, vi } from 'vitest';
import { afterGrowth, reconcile } from '../../../core/pass/pass.ts';
import { MemoryStore } from '../../../infra/simulator/world/memory-store.ts';
import { configOf, NOW, Scene } from '../../support/builders.ts';

const disruption = vi.hoisted(() => ({ onStart() {} }));

vi.mock('../../../core/disruption/disrupt.ts', async (original) => {
  const module = await original();
  const disrupt = (...args) => {
    disruption.onStart();
    return module.disrupt(...args);
  };
  return { ...module, disrupt };
});

beforeEach(() => {
  disruption.onStart = () => undefined;
});

/** A pod waits for the pool ci, and the node of the pool idle is not needed. */
const cluster = () =>
  new Scene()
    .withSystemNode()
    .pool('ci')
    .pool('idle', { nodes: 1 })
    .pending('job', { nodeSelector: { pool: 'ci' } });

function harness(scene) {
  const [store, events] = [new MemoryStore(), []];
  const sources = scene.sources();
  const cloud = { ...sources.cloud, setDesiredCapacity: async (...args) => events.push(args.join(' ')) };
  const pass = (owner = 'a') =>
    reconcile({ ...sources, cloud, store }, configOf(), { owner, light: false, deadline: NOW + 120_000 });
  const log = () => [...store.decisions.values()].map(({ type, pool, outcome }) => `${type} ${pool} ${outcome}`);
  return { store, cloud, events, pass, log };
}

test('a launch is asked for before any removal is planned, and is logged once', async () => {
  const { events, pass, log, store } = harness(cluster());
  disruption.onStart = () => events.push('disrupt');
  await pass();
  expect(events).toEqual(['ci 1', 'disrupt']);
  expect(log()).toEqual(['resize ci done', 'close idle done']);
  expect((await store.readState()).pools.ci.resize).toMatchObject({ to: 1, confirmed: true });
});

test('a pass that dies while it plans removals has launched, and the next does not launch more', async () => {
  const scene = cluster();
  const { events, pass, log, store } = harness(scene);
  disruption.onStart = () => {
    throw new Error('out of time');
  };
  await expect(pass()).rejects.toThrow('out of time');
  expect([events, log()]).toEqual([['ci 1'], ['resize ci intended']]);
  expect((await store.readState()).pools.ci.resize).toMatchObject({ to: 1 });

  scene.group('ci').DesiredCapacity = 1;
  disruption.onStart = () => undefined;
  await pass('b');
  expect(events).toEqual(['ci 1']);
});

test('a launch that fails is not tried twice in one pass', async () => {
  const { cloud, pass, log } = harness(cluster());
  cloud.setDesiredCapacity = vi.fn(() => Promise.reject(new Error('timed out')));
  await pass();
  expect(cloud.setDesiredCapacity).toHaveBeenCalledOnce();
  expect(log()).toEqual(['resize ci failed', 'close idle done']);
});

test('an update that is found after the launch still holds the removal', async () => {
  const scene = cluster();
  scene.aws.InstanceRefreshes.push({ AutoScalingGroupName: 'idle', Status: 'Baking' });
  const { events, pass, log } = harness(scene);
  await pass();
  expect([events, log()]).toEqual([['ci 1'], ['resize ci done']]);
});

test('a second decision that would grow elsewhere is left to the next pass', async () => {
  const { state, ...plan } = await cluster().plan();
  const [resize, close] = [...plan.done('resize'), ...plan.done('close')];
  const draft = (urgent) => ({
    urgent: [urgent],
    state: () => state,
    finish: () => ({ plan: { ...plan, actions: [urgent, close] }, state }),
  });
  const following = (second) => afterGrowth(draft(resize), draft(second)).plan.actions;
  expect(following({ ...resize })).toEqual([resize, close]);
  expect(following({ ...resize, pool: 'idle' })).toEqual([resize]);
});
