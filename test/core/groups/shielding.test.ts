import { expect, test } from 'vitest';
import { release } from '../../../core/tools/operations/release.ts';
import { configOf } from '../../support/builders.ts';
import { Simulation } from '../../support/simulation.ts';

function mixedGroup() {
  const weights = { 'm5.xlarge': 1, 'm5.4xlarge': 4 };
  const sim = new Simulation([{ name: 'mixed', weights, desired: 6, min: 6, max: 20 }]);
  const group = sim.account.group('mixed');
  const [light, , other] = group.Instances;
  sim.submit('build', 1, { nodeName: sim.nodes('mixed')[0].metadata.name, minutes: 20 });
  const shielded = () => group.Instances.filter((it) => it.ProtectedFromScaleIn).map((it) => it.InstanceId);
  return { sim, group, light, other, shielded };
}

test('a launch that AWS starts does not push out a lighter instance with a build', async () => {
  const { sim, group, light, other, shielded } = mixedGroup();
  await sim.run(2);
  expect(shielded()).toEqual([light.InstanceId]);
  // The account takes the types in turn, and the next must be the heavy one.
  group.MixedInstancesPolicy.LaunchTemplate.Overrides.reverse();
  sim.account.stop(group, other, 'reclaimed');
  await sim.run(25);
  expect([sim.ended['build-1'], group.Instances.filter((it) => it.WeightedCapacity === '4').length > 0]).toEqual([
    'finished',
    true,
  ]);
  expect(sim.account.records.Activities.filter((it) => it.Description.startsWith('Launching')).length).toBeGreaterThan(
    4,
  );
  await sim.run(10);
  expect(shielded()).toEqual([]);
});

test('release lifts that protection', async () => {
  const { sim, shielded } = mixedGroup();
  await sim.run(2);
  await release(sim.world.ports, configOf(), 'release', sim.world.clock.now() + 120_000);
  expect(shielded()).toEqual([]);
});
