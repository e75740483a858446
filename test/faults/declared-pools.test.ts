import { expect, test } from 'vitest';
import { Simulation } from '../support/simulation.ts';
import { addDeclaredPool, USER_DATA_FORMS } from './declared-pools.ts';

test.each(USER_DATA_FORMS)('a pool declared only in user data (%s) grows from zero in one step', async (form) => {
  const sim = new Simulation([]);
  addDeclaredPool(sim.world, { name: 'ci', form, maxPods: 6, taints: [{ key: 'ci', effect: 'NoSchedule' }] });
  sim.submit('job', 9, { nodeSelector: { pool: 'ci' }, tolerations: [{ key: 'ci', operator: 'Exists' }] });
  sim.submit('stray', 1);
  await sim.run(5);
  expect(sim.decisions('resize')).toHaveLength(1);
  expect(sim.nodes('ci')).toHaveLength(3);
  expect(sim.pending().map(({ metadata }) => metadata.name)).toEqual(['stray-1']);
});
