import { expect, test } from 'vitest';
import { readParams } from '../../../infra/deploy/params.ts';
import { statementsByRole } from '../../../infra/deploy/roles.ts';
import { configOf } from '../../support/builders.ts';
import { choosing } from '../../support/catalogue.ts';
import { groupArn, policyOf } from '../../support/iam.ts';

const [NODES, ADMIN] = ['nodes', 'admin'].map((name) => `arn:aws:iam::123456789012:role/${name}`);
const params = readParams({ launchTemplates: ['lt-0a'], nodeRoles: [NODES] });
const roleFor = (config) => policyOf(statementsByRole(configOf(config), params).ReconcileRole);

const OURS = groupArn('lowtide.demo.general.2x4.spot.us-east-1a.abc');
const create = (resource, cluster = 'demo') => ({
  action: 'autoscaling:CreateAutoScalingGroup',
  resource,
  context: { 'aws:RequestTag/lowtide/cluster': cluster },
});
const remove = (resource, cluster = 'demo') => ({
  action: 'autoscaling:DeleteAutoScalingGroup',
  resource,
  context: { 'aws:ResourceTag/lowtide/cluster': cluster },
});
const run = (id) => ({
  action: 'ec2:RunInstances',
  context: { 'ec2:LaunchTemplate': `arn:aws:ec2:us-east-1:123456789012:launch-template/${id}` },
});
const pass = (resource) => ({
  action: 'iam:PassRole',
  resource,
  context: { 'iam:PassedToService': 'ec2.amazonaws.com' },
});
const NEEDED = [create(OURS), remove(OURS), run('lt-0a'), pass(NODES), { action: 'ec2:DescribeSubnets' }];

test('only a stack that chooses and acts may make groups', () => {
  expect(NEEDED.filter(roleFor(choosing()).allows)).toEqual(NEEDED);
  expect(NEEDED.filter(roleFor({}).allows)).toEqual([]);
  expect(NEEDED.filter(roleFor({ ...choosing(), observeOnly: true }).allows)).toEqual([NEEDED.at(-1)]);
});

test.each([
  ['make a group of another name', create(groupArn('apps'))],
  ["make one with another cluster's tag", create(OURS, 'other')],
  ['delete the source', remove(groupArn('apps'))],
  ["delete another cluster's group", remove(OURS, 'other')],
  ['launch from another template', run('lt-0b')],
  ['pass another role', pass(ADMIN)],
  ['write a launch template', { action: 'ec2:CreateLaunchTemplateVersion' }],
  ['change a group', { ...remove(OURS), action: 'autoscaling:UpdateAutoScalingGroup' }],
])('it may not %s', (_, request) => {
  expect(roleFor(choosing()).allows(request)).toBe(false);
});
