import { expect, test } from 'vitest';
import { initialState } from '../../../core/stored/state.ts';
import { NOW, replica, Scene, STOCK_OUT } from '../../support/builders.ts';
import { Simulation } from '../../support/simulation.ts';

/** The account launches the two types in turn, the light one first. */
function mixed(desired, config = {}) {
  const weights = { 'm5.xlarge': 1, 'm5.2xlarge': 2 };
  const sim = new Simulation([{ name: 'mixed', weights, desired }], config, { systemNode: false });
  const causes = [];
  sim.account.on('stop', (_group, _instance, cause) => causes.push(cause));
  const protections = () => sim.account.group('mixed').Instances.map((it) => it.ProtectedFromScaleIn);
  return { sim, causes, protections };
}
/** Replicas, since a build keeps its instance protected for as long as it runs. */
const job = replica('job', { requests: { cpu: '3' } });

test('a heavy launch does not push a light instance out, and the protection is lifted afterwards', async () => {
  const { sim, causes, protections } = mixed(1);
  sim.submit('job', 4, job);
  await sim.run(0.5);
  expect(protections()[0]).toBe(true);
  await sim.run(9);
  expect([causes, sim.pending(), protections().includes(true)]).toEqual([[], [], false]);
  expect((await sim.store.readState()).pools.mixed.protection).toBeUndefined();
});

test('a group that overshot by a whole instance is raised to what runs', async () => {
  const { sim, causes, protections } = mixed(1, { idleAfter: '1h' });
  sim.submit('job', 2, job);
  await sim.run(5);
  expect([causes, sim.desired('mixed'), protections()]).toEqual([[], 3, [false, false]]);
});

test("someone else's protection is relied on, and never lifted", async () => {
  const { sim, causes, protections } = mixed(1, { idleAfter: '1h' });
  sim.account.group('mixed').Instances[0].ProtectedFromScaleIn = true;
  sim.submit('job', 2, job);
  await sim.run(10);
  expect([causes, protections()]).toEqual([[], [true, false]]);
});

test('an instance that joins while the rest of a request is failing is protected too', async () => {
  const { sim, causes } = mixed(0, { pools: [{ name: 'mixed', min: 2 }] });
  sim.account.failures.set('mixed', STOCK_OUT);
  sim.submit('job', 1, job);
  await sim.run(0.5);
  sim.account.launch(sim.account.group('mixed'));
  await sim.run(3);
  sim.account.failures.clear();
  await sim.run(2);
  expect([causes, sim.ended, sim.nodes('mixed').length]).toEqual([[], {}, 2]);
});

test('a pass that launches again lifts no protection, even if its reads lag', async () => {
  const { sim, protections } = mixed(1, { idleAfter: '1h' });
  sim.submit('job', 2, job);
  await sim.run(1.5);
  sim.configure({ idleAfter: '1h', observeOnly: true });
  await sim.run(2);
  expect(protections()[0]).toBe(true);

  const before = structuredClone(sim.account.handlers.DescribeAutoScalingGroups({}));
  sim.account.handlers.DescribeAutoScalingGroups = () => before;
  sim.submit('more', 2, job);
  sim.configure({ idleAfter: '1h' });
  await sim.run(0.1);
  expect([sim.desired('mixed') > 3, protections()[0]]).toEqual([true, true]);
});

test('a request is not repeated while a read still shows an instance that was told to terminate', async () => {
  const scene = new Scene().pool('mixed', { weights: { 'm5.xlarge': 1, 'm5.2xlarge': 2 }, nodes: 2, desired: 3 });
  const heavy = scene.group('mixed').Instances.find(({ WeightedCapacity }) => WeightedCapacity === '2');
  const terminating = { [heavy.InstanceId]: { at: NOW - 120_000, decrement: true } };
  expect((await scene.plan({}, { state: { ...initialState(), terminating } })).done('resize')).toEqual([]);
});
