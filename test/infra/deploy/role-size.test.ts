import { expect, test } from 'vitest';
import { readParams } from '../../../infra/deploy/params.ts';
import { checkRoleSize } from '../../../infra/deploy/role-size.ts';
import { describeStack } from '../../../infra/deploy/stack.ts';
import { configOf } from '../../support/builders.ts';
import { lowtide, scratch } from '../../support/cli.ts';
import { policyOf } from '../../support/iam.ts';
import { service } from '../../support/template.ts';

const LIMIT = 10_240;
const KOPS_IN_A_VPC = ['kubeconfigParameter=/lowtide/kubeconfig', 'subnets=subnet-0a', 'securityGroups=sg-0b'];
const pools = (length, manage = true) => Array.from({ length }, (_, i) => ({ name: `general-purpose-${i}`, manage }));

function deploymentOf(settings, flags = []) {
  return { file: 'a.yaml', config: configOf(settings), params: readParams({ region: 'us-east-1' }, flags) };
}

/** As the tests' own evaluator resolves it. */
function sizeOf({ config, params }) {
  const [{ PolicyDocument }] = describeStack(config, params).template.Resources.ReconcileRole.Properties.Policies;
  return JSON.stringify({ ...PolicyDocument, Statement: policyOf(PolicyDocument.Statement).statements }).length;
}

test.each([
  ['on EKS', true, []],
  ['on kops in a VPC', true, KOPS_IN_A_VPC],
  ['with manage: false', false, []],
])('the most pools that are accepted %s fit in a policy, and nearly fill it', (_, manage, flags) => {
  const fitting = Array.from({ length: 60 }, (_, count) => deploymentOf({ pools: pools(count, manage) }, flags)).filter(
    (deployment) => sizeOf(deployment) <= LIMIT,
  );
  expect(() => checkRoleSize(fitting.at(-2))).not.toThrow();
  expect(() => checkRoleSize(deploymentOf({ pools: pools(fitting.length, manage) }, flags))).toThrow(
    /^a\.yaml: pools: .* IAM allows 10,240\. .*pattern/,
  );
});

test('a pattern has room where the names had none', () => {
  expect(() => checkRoleSize(deploymentOf({ pools: [{ name: 'general-purpose-*' }] }))).not.toThrow();
});

test('too many pools stop package, deploy and a clone, with no stack trace', async () => {
  const config = { cluster: 'demo', pools: pools(60), params: { region: 'eu-west-1' } };
  const cwd = scratch({ 'lowtide.yaml': config });
  for (const command of ['package', 'deploy']) {
    expect(await lowtide([command], { cwd })).toEqual({
      status: 2,
      stdout: '',
      stderr: expect.stringMatching(/^lowtide\.yaml: pools: .*\n$/),
    });
  }
  const { status, stdout, stderr } = await service({ config }).run(['package']);
  expect([status, stdout + stderr]).toEqual([1, expect.stringContaining('lowtide.yaml: pools: ')]);
  expect(stdout + stderr).not.toContain('role-size.ts');
}, 120_000);
