import { expect, test } from 'vitest';
import { AwsError } from '../../../infra/adapters/aws/api.ts';
import { avoids, replica, Scene } from '../../support/builders.ts';
import { imagesIn, publishImage } from '../../support/launch-templates.ts';
import { Simulation } from '../../support/simulation.ts';

const OUTDATED = { replace: { outdated: true } };

/** Three nodes of ami-1, each with a replica. `calls` counts the two reads, and `failing` names one that is denied. */
async function running(config = OUTDATED) {
  const sim = new Simulation([], config);
  const { account } = sim;
  const group = sim.world.addGroup({ name: 'web', min: 3, image: publishImage(account, '/web', 'ami-1') });
  sim.submit('web', 3, replica('web', { requests: { cpu: '1' }, affinity: avoids('web') }));
  const aws = { calls: { DescribeLaunchTemplateVersions: 0, DescribeInstances: 0 }, failing: undefined };
  for (const operation of Object.keys(aws.calls)) {
    const answer = account.handlers[operation];
    account.handlers[operation] = (input) => {
      if (input.Versions && !input.ResolveAlias) return answer(input);
      aws.calls[operation]++;
      if (aws.failing === operation) throw new AwsError(operation, 'UnauthorizedOperation', 'No.');
      return answer(input);
    };
  }
  await sim.run(10);
  return { sim, aws, images: () => imagesIn(account, group), publish: (it) => publishImage(account, '/web', it) };
}

test('a new image reaches every node with one launch each, and no pod waits', async () => {
  const { sim, aws, images, publish } = await running();
  expect([sim.decisions(), aws.calls.DescribeInstances]).toEqual([[], 1]);
  const waited = [];
  sim.cluster.events.on('unschedulable', ({ metadata }) => waited.push(metadata.name));
  publish('ami-2');
  await sim.run(60);
  expect([images(), waited]).toEqual([['ami-2', 'ami-2', 'ami-2'], []]);
  expect(sim.decisions('resize').map(({ reason }) => reason.message)).toEqual(
    Array(3).fill(expect.stringContaining('It runs ami-1, and its group now launches ami-2.')),
  );
  const before = aws.calls.DescribeInstances;
  await sim.run(10);
  expect(aws.calls.DescribeInstances).toBe(before);
});

test.each([{}, { ...OUTDATED, pools: [{ name: 'web', replace: { outdated: false } }] }])(
  'nothing is read for a pool that has the cause off: %j',
  async (config) => {
    const { aws } = await running(config);
    expect(Object.values(aws.calls)).toEqual([0, 0]);
  },
);

test.each(['DescribeLaunchTemplateVersions', 'DescribeInstances'])(
  'while %s fails it warns, and replaces nothing',
  async (operation) => {
    const { sim, aws, images, publish } = await running();
    aws.failing = operation;
    publish('ami-2');
    await sim.run(10);
    expect([sim.decisions(), sim.plan.warnings]).toMatchObject([[], [{ message: expect.stringContaining(operation) }]]);
    aws.failing = undefined;
    await sim.run(60);
    expect([images(), sim.plan.warnings]).toEqual([['ami-2', 'ami-2', 'ami-2'], []]);
  },
);

test.each([
  [
    'the parameter can no longer be read',
    ({ aws }) => Object.assign(aws, { failing: 'DescribeLaunchTemplateVersions' }),
  ],
  ['the parameter is put back', ({ publish }) => publish('ami-1')],
  [
    'their root volumes are replaced',
    ({ sim }) => {
      for (const { Instances } of sim.account.records.Reservations) Instances[0].ImageId = 'ami-2';
    },
  ],
])('nodes are no longer outdated once %s', async (_, change) => {
  const story = await running({ ...OUTDATED, observeOnly: true });
  story.publish('ami-2');
  await story.sim.run(2);
  expect(story.sim.plan.replacements).toHaveLength(3);
  change(story);
  await story.sim.run(2);
  expect(story.sim.plan.replacements).toEqual([]);
});

test('a group that goes on launching the old image is not renewed for ever', async () => {
  const { sim, images, publish } = await running();
  sim.account.on('launch', () => {
    sim.account.records.Reservations.at(-1).Instances[0].ImageId = 'ami-1';
  });
  publish('ami-2');
  await sim.run(180);
  expect([images(), sim.decisions('resize').length]).toEqual([['ami-1', 'ami-1', 'ami-1'], 3]);
});

test("an override's own image is not held against the template's", async () => {
  const scene = new Scene();
  scene.pool('web', { nodes: 1, weights: { 'm5.xlarge': 1 }, image: publishImage(scene.account, '/web', 'ami-1') });
  scene.running('web', 'web-1', replica('web'));
  publishImage(scene.account, '/web', 'ami-2');
  expect((await scene.plan(OUTDATED)).replacements).toHaveLength(1);
  scene.group('web').MixedInstancesPolicy.LaunchTemplate.Overrides[0].ImageId = 'ami-1';
  expect((await scene.plan(OUTDATED)).replacements).toEqual([]);
});
