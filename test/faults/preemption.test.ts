import { expect, test } from 'vitest';
import { replica } from '../support/builders.ts';
import { Simulation } from '../support/simulation.ts';

async function fullNode(priority) {
  const sim = new Simulation([{ name: 'work', min: 1, max: 1 }]);
  sim.submit('spare', 3, replica('spare', { priority, requests: { cpu: '1' } }));
  await sim.run(1);
  sim.submit('job', 1, { requests: { cpu: '1500m' } });
  await sim.run(0.05);
  return sim;
}

test('the simulated scheduler nominates a pod, and preempts no more expendable pods than it needs', async () => {
  const sim = await fullNode(-11);
  const job = () => sim.cluster.find('Pod', { namespace: 'default', name: 'job-1' });
  expect([job().spec.nodeName, job().status.nominatedNodeName]).toEqual([undefined, 'work-1']);
  await sim.run(1);
  expect([job().spec.nodeName, Object.values(sim.ended)]).toEqual(['work-1', ['preempted']]);
});

test('it preempts no other pods', async () => {
  expect((await fullNode(-10)).ended).toEqual({});
});
