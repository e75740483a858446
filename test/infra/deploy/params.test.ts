import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { stackNameOf, stageOf } from '../../../infra/deploy/names.ts';
import { readParams } from '../../../infra/deploy/params.ts';
import { describeStack, readConfig } from '../../../infra/deploy/stack.ts';
import { configOf } from '../../support/builders.ts';
import { scratch } from '../../support/cli.ts';

describe('params', () => {
  test('a flag overrides what serverless.yml says, and leaves the rest', () => {
    const written = { forwarder: 'pod', logRetentionDays: 7, subnets: ['subnet-0a'], securityGroups: 'sg-0b, sg-0c' };
    expect(readParams(written, ['forwarder=off'])).toEqual({
      forwarder: 'off',
      logRetentionDays: 7,
      pendingAlarm: 900_000,
      subnets: ['subnet-0a'],
      securityGroups: ['sg-0b', 'sg-0c'],
    });
  });

  test('the config comes between the two, and the three may complete each other', () => {
    const source = { file: 'a.yaml', config: { params: { forwarder: 'off', table: 'kept', subnets: ['subnet-0a'] } } };
    expect(readParams({ forwarder: 'lambda' }, ['table=new', 'securityGroups=sg-0b'], source)).toMatchObject({
      forwarder: 'off',
      table: 'new',
      subnets: ['subnet-0a'],
      securityGroups: ['sg-0b'],
    });
  });

  test.each([
    [['subnet=subnet-0a'], 'did you mean "subnets"?'],
    [['subnets=subnet-0a'], 'give both subnets and securityGroups'],
    [['subnets=vpc-0a', 'securityGroups=sg-0b'], 'write it like subnet-'],
    [['forwarder=no'], 'forwarder'],
    [['forwarder'], 'key=value'],
    [['logRetentionDays=10'], 'must be one of 1, 3, 5'],
    [['pendingAlarm=soon'], 'pendingAlarm'],
    [['alarmTopic=oncall'], 'arn:aws:sns'],
    [['kubeconfigParameter=/lowtide/*'], 'write it like /lowtide/demo/kubeconfig'],
    [['oidcProvider=oidc.example.com'], 'needs forwarder=pod'],
    [['forwarder=pod', 'kubeconfigParameter=/a'], 'needs oidcProvider'],
  ])('%j is refused', (flags, message) => {
    expect(() => readParams({}, flags)).toThrow(message);
  });
});

describe('names', () => {
  test('a plain name is kept', () => {
    expect(stackNameOf('prod-eu')).toBe('lowtide-prod-eu');
  });

  test('other names become distinct ones that fit a rule name', () => {
    const long = 'x'.repeat(99);
    const names = ['a.b', 'a-b', 'a_b', 'prod.k8s.example.com', `${long}1`, `${long}2`].map(stackNameOf);
    expect(new Set(names).size).toBe(6);
    for (const name of names) expect(`${name}-forwarder-rule-1`).toMatch(/^[a-zA-Z0-9-]{1,64}$/);
  });

  test('another stage would be a second autoscaler on the cluster', () => {
    expect(() => stageOf('demo', 'prod')).toThrow('Leave out --stage');
  });

  test('a name that only IAM would read as a pattern cannot widen the role', () => {
    const folder = scratch({ 'lowtide.yaml': { cluster: 'demo', pools: [{ name: 'agents-?' }] } });
    expect(() => readConfig(join(folder, 'lowtide.yaml'))).toThrow('"agents-?" cannot go in an IAM policy');
  });
});

test('every role gets the permissions boundary and the tags', () => {
  const boundary = 'arn:aws:iam::123456789012:policy/limits';
  const params = readParams(null, [`permissionsBoundary=${boundary}`, 'tags=team=ci,cost=a=b', 'forwarder=pod']);
  const { template, tags } = describeStack(configOf(), params);
  const roles = Object.values(template.Resources).filter(({ Type }) => Type === 'AWS::IAM::Role');
  const Tags = [
    { Key: 'team', Value: 'ci' },
    { Key: 'cost', Value: 'a=b' },
  ];
  expect(roles).toMatchObject(Array(4).fill({ Properties: { PermissionsBoundary: boundary, Tags } }));
  expect(tags).toEqual({ team: 'ci', cost: 'a=b' });
  expect(() => readParams(null, ['tags=a=$' + '{env:SECRET}'])).toThrow('may hold only');
});

test.each([
  [100, 128],
  [undefined, 192],
  [1000, 192],
  [3000, 256],
  [5000, 384],
])('with maxNodes %s the forwarder has %i MB', (maxNodes, size) => {
  expect(describeStack(configOf({ maxNodes }), readParams(null)).forwarderMemorySize).toBe(size);
});
