import { expect, test } from 'vitest';
import { statusView } from '../../../core/pass/status.ts';
import { Simulation } from '../../support/simulation.ts';

test('status warns while full passes are slow, and no longer', async () => {
  const sim = new Simulation([{ name: 'agents' }]);
  const { clock, ports } = sim.world;
  const groups = ports.cloud.groups.bind(ports.cloud);
  const warningsAfterReadsOf = async (seconds) => {
    ports.cloud.groups = (query) => clock.sleep(seconds * 1000).then(() => groups(query));
    await sim.run(3);
    return statusView(await sim.store.readState(), [], clock.now()).warnings;
  };
  expect(await warningsAfterReadsOf(30)).toEqual([]);
  expect(await warningsAfterReadsOf(45)).toEqual([expect.stringMatching(/^SlowPass: .* took 45s .*memorySize/)]);
  expect(await warningsAfterReadsOf(1)).toEqual([]);
});
