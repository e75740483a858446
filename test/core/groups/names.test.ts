import { describe, expect, test } from 'vitest';
import { answersTo } from '../../../core/model/pool-names.ts';
import { perform } from '../../../core/tools/operations/perform.ts';
import { parseRequest } from '../../../core/tools/operations/requests.ts';
import { groupWrites } from '../../../infra/deploy/group-writes.ts';
import { configOf, Scene } from '../../support/builders.ts';
import { groupArn, policyOf } from '../../support/iam.ts';
import { Simulation } from '../../support/simulation.ts';

/** Groups as EKS, eksctl and kops name and tag them, and two of another cluster. */
function account() {
  const scene = new Scene().withSystemNode();
  const add = (name, tag, nodeGroup, spec = {}) => scene.pool(name, { nodes: 1, tags: { [tag]: nodeGroup }, ...spec });
  add('eks-core-3ec9', 'eks:nodegroup-name', 'core');
  add('eksctl-demo-NodeGroup-1x', 'alpha.eksctl.io/nodegroup-name', 'ci-a', { discovered: false });
  add('ci-b.demo', 'kops.k8s.io/instancegroup', 'ci-b', { discovered: false });
  for (const [name, nodeGroup] of [
    ['eks-core-77d0', 'core'],
    ['ci-c', 'ci-c'],
  ]) {
    scene.pool(name, { discovered: false });
    scene.group(name).Tags = [
      { Key: 'eks:nodegroup-name', Value: nodeGroup },
      { Key: 'kubernetes.io/cluster/other', Value: 'owned' },
      { Key: 'k8s.io/cluster-autoscaler/enabled', Value: 'true' },
    ];
  }
  return scene;
}

describe.each([
  [{}, ['eks-core-3ec9']],
  [{ pools: [{ name: 'core', manage: false }] }, []],
  [{ discovery: false, pools: [{ name: 'core' }] }, ['eks-core-3ec9']],
  [{ discovery: false, pools: [{ name: 'ci-*' }] }, ['ci-b.demo', 'eksctl-demo-NodeGroup-1x']],
  [{ pools: [{ name: '*' }, { name: 'ci-*', manage: false }] }, ['eks-core-3ec9', 'system']],
  [{ pools: [{ name: 'core' }, { name: 'eks-*', manage: false }] }, []],
])('with %j', (config, managed) => {
  test('the config and IAM mean the same groups', async () => {
    const scene = account();
    const policy = policyOf(groupWrites(configOf(config)));
    const allowed = scene.aws.AutoScalingGroups.filter(({ AutoScalingGroupName: name, Tags }) =>
      policy.allows({
        action: 'autoscaling:TerminateInstanceInAutoScalingGroup',
        resource: groupArn(name),
        context: Object.fromEntries(Tags.map(({ Key, Value }) => [`aws:ResourceTag/${Key}`, Value])),
      }),
    );
    expect(Object.keys((await scene.plan(config)).targets)).toEqual(managed);
    expect(allowed.map((it) => it.AutoScalingGroupName).sort()).toEqual(managed);
  });
});

test("a foreign group is left alone when one of the cluster's node groups has its name", async () => {
  const scene = account().pool('core', { discovered: false });
  scene.group('core').Tags = [];
  expect(Object.keys((await scene.plan({ pools: [{ name: 'core' }] })).targets)).toEqual(['eks-core-3ec9']);
});

test("another cluster's group is not managed, though it has the very name", async () => {
  expect((await account().plan({ discovery: false, pools: [{ name: 'ci-c' }] })).targets).toEqual({});
});

test('an exact name adds to a pattern and outranks it, in the config and in a window', async () => {
  const pools = [
    { name: 'ci-a', max: 7 },
    { name: 'ci-*', min: 2, max: 4 },
  ];
  const schedules = [{ name: 'day', days: 'mon-sun', pools: { core: { min: 3 } } }];
  const plan = await account().plan({ pools, schedules });
  expect(plan.pools.map(({ min, max }) => [min, max])).toEqual([
    [2, 4],
    [3, 10],
    [2, 7],
  ]);
  expect(plan.warnings).toEqual([]);
});

test('an exclusion that matches nothing is a warning, with the name that was probably meant', async () => {
  const warningsFor = async (name) => (await account().plan({ pools: [{ name, manage: false }] })).warnings;
  expect((await warningsFor('croe'))[0].message).toMatch(/protects nothing. Did you mean core\?/);
  expect([await warningsFor('core'), await warningsFor('system')]).toEqual([[], []]);
});

test('commands and events take a node group or a pattern, and output shows the node group', async () => {
  const pools = ['a', 'b'].map((it) => ({ name: `eks-ci-${it}-3ec9`, tags: { 'eks:nodegroup-name': `ci-${it}` } }));
  const sim = new Simulation(pools);
  const ask = (request) =>
    perform(parseRequest(request), { ...sim.world.ports, author: 'a test', wake: async () => undefined });
  const sizes = () => pools.map(({ name }) => sim.desired(name));
  await sim.run(0.5);
  await ask({ action: 'prewarm', id: 'burst', pool: 'ci-*', pods: 3, cpu: 3 });
  await sim.run(1);
  expect(sizes()).toEqual([2, 1]);
  await ask({ action: 'scale', pool: 'ci-b', size: 4 });
  await sim.run(1);
  expect(sizes()).toEqual([2, 4]);
  expect((await ask({ action: 'status' })).pools[0]).toContain('ci-a: 2');
  expect((await ask({ action: 'history', pool: 'ci-a' })).decisions).toEqual([expect.stringContaining('resize ci-a ')]);
});

test.each([
  ['a*a', 'a', false],
  ['a*b*c', 'abbc', true],
  ['*-b*b', 'x-b', false],
  ['a.c', 'abc', false],
  ['**', '', true],
])('the pattern %s against %s', (pattern, name, expected) => {
  expect(answersTo({ name }, pattern)).toBe(expected);
});
