import { sum } from 'es-toolkit';
import { expect, test } from 'vitest';
import { Scene, ZONE } from '../../support/builders.ts';
import { Simulation } from '../../support/simulation.ts';

const zones = ['us-east-1a', 'us-east-1b', 'us-east-1c'];
const MANAGED = { 'eks:nodegroup-name': 'apps', 'eks:cluster-name': 'demo' };

/** Twelve nodes in three zones, of which those in the first run builds. */
function busyInOneZone(tags, minutes) {
  const sim = new Simulation([{ name: 'apps', zones, desired: 12, max: 12, tags }], { idleAfter: '1m' });
  sim.account.records.nodegroup.push({ nodegroupName: 'apps', status: 'ACTIVE' });
  for (const { metadata } of sim.nodes('apps').filter((it) => it.metadata.labels[ZONE] === zones[0]))
    sim.submit(`build-on-${metadata.name}`, 1, { nodeName: metadata.name, requests: { cpu: '3' }, minutes });
  const byZone = () =>
    zones.map(
      (zone) =>
        sim.account
          .group('apps')
          .Instances.filter((it) => it.AvailabilityZone === zone && it.LifecycleState !== 'Terminating').length,
    );
  return { sim, byZone };
}

/** As EKS's guide has it: six new nodes, each in the emptiest zone, must reach every zone that has an old one. */
function canUpdate(before) {
  const after = [...before];
  for (let i = 0; i < 6; i++) after[after.lastIndexOf(Math.min(...after))]++;
  return before.every((count, zone) => count === 0 || after[zone] > count);
}

test('a managed node group shrinks only as far as EKS can still update it, and to zero in the end', async () => {
  const { sim, byZone } = busyInOneZone(MANAGED, 30);
  const seen = [];
  sim.account.on('stop', () => seen.push(byZone()));
  await sim.run(20);
  expect(sum(byZone())).toBe(9);
  expect(sim.plan.nodes.map(({ reason }) => reason.code)).toContain('ZonesUneven');
  await sim.run(30);
  expect([byZone(), seen.filter((counts) => !canUpdate(counts))]).toEqual([[0, 0, 0], []]);
});

test('any other group shrinks to what it needs', async () => {
  const { sim, byZone } = busyInOneZone({}, 30);
  await sim.run(20);
  expect(byZone()).toEqual([4, 0, 0]);
});

test('a managed node group that is uneven already gets a warning', async () => {
  const scene = new Scene().pool('apps', { nodes: 4, tags: MANAGED });
  scene.group('apps').AvailabilityZones = zones;
  expect((await scene.plan()).warnings).toContainEqual({
    code: 'ZonesUneven',
    message: expect.stringContaining('4, 0, 0'),
  });
});
