import { expect, test } from 'vitest';
import { AwsError } from '../../../infra/adapters/aws/api.ts';
import { STOCK_OUT } from '../../support/builders.ts';
import { Simulation } from '../../support/simulation.ts';

/** A pool with AZRebalance suspended, its busy instance protected and its node closed, which then stops being managed. */
async function abandoned(leave) {
  const sim = new Simulation([{ name: 'work', desired: 1, zones: ['us-east-1a', 'us-east-1b'] }]);
  const group = sim.account.group('work');
  sim.account.failures.set('work', STOCK_OUT);
  sim.submit('build', 2, { requests: { cpu: '3' } });
  while (!group.Instances[0].ProtectedFromScaleIn) await sim.run(0.1);
  sim.cluster.remove('Pod', sim.pending()[0].metadata);
  await sim.post({ kind: 'rebalance', id: group.Instances[0].InstanceId });
  sim.wake(false);
  await sim.run(0.1);
  const marks = () => [sim.closed().length, group.SuspendedProcesses.length, group.Instances[0].ProtectedFromScaleIn];
  expect(marks()).toEqual([1, 1, true]);
  leave(sim, group);
  await sim.run(10);
  return { sim, group, marks };
}

const exclude = (sim) => sim.configure({ pools: [{ name: 'work', manage: false }] });

test.each([
  ['is set to manage: false', exclude],
  ['loses its tags', (_, group) => group.Tags.splice(0)],
])('a pool that %s is handed back', async (_, leave) => {
  const { sim, marks } = await abandoned(leave);
  expect(marks()).toEqual([0, 0, false]);
  expect(sim.plan.warnings).toEqual([]);
});

test('what the role may no longer undo is a warning with the command, until someone has run it', async () => {
  let refusals = 0;
  const { sim, group, marks } = await abandoned((sim) => {
    exclude(sim);
    for (const operation of ['SetInstanceProtection', 'ResumeProcesses']) {
      sim.account.handlers[operation] = () => {
        refusals++;
        throw new AwsError(operation, 'AccessDenied', 'with an explicit deny');
      };
    }
  });
  expect([marks(), refusals]).toEqual([[0, 1, true], 2]);
  expect(sim.plan.warnings.map(({ message }) => message.split('run: ')[1])).toEqual([
    `aws autoscaling set-instance-protection --auto-scaling-group-name work --no-protected-from-scale-in --instance-ids ${group.Instances[0].InstanceId}`,
    'aws autoscaling resume-processes --auto-scaling-group-name work --scaling-processes AZRebalance',
  ]);

  group.SuspendedProcesses = [];
  group.Instances[0].ProtectedFromScaleIn = false;
  await sim.run(2);
  expect(sim.plan.warnings).toEqual([]);
});

test('the state forgets everything about a group that was deleted, and about its nodes and pods', async () => {
  const sim = new Simulation([{ name: 'doomed', zones: ['us-east-1a', 'us-east-1b'], max: 2 }], { idleAfter: '1m' });
  sim.submit('build', 3, { requests: { cpu: '3' }, minutes: 3 });
  await sim.run(3);
  const instances = sim.account.group('doomed').Instances.map(({ InstanceId }) => InstanceId);
  const stored = async () => JSON.stringify(await sim.store.readState());
  for (const word of ['doomed', 'pod-', ...instances]) expect(await stored()).toContain(word);

  await sim.run(15);
  sim.account.records.AutoScalingGroups.shift();
  await sim.run(62);
  for (const word of ['doomed', 'pod-', ...instances]) expect(await stored()).not.toContain(word);
  expect((await sim.store.readState()).attempts).toEqual({});
});
