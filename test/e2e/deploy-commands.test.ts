import { CloudFormationClient, ListStacksCommand } from '@aws-sdk/client-cloudformation';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { AwsError } from '../../infra/adapters/aws/api.ts';
import { lowtide, scratch } from '../support/cli.ts';
import { SERVERLESS_ENV } from '../support/template.ts';
import { until } from '../support/wait.ts';
import { installChart } from './support/helm.ts';
import { QUICK_POLLING, startMoto } from './support/moto.ts';
import { Stack } from './support/stack.ts';

/** CloudFormation and what it makes are moto's. EKS, SSM, the groups and the table are the stack's stand-ins. */
let moto;
let stack;
let healthy;

const OBSERVING = { cluster: 'demo', observeOnly: true };
const PARAMETER = '/lowtide/demo/kubeconfig';

beforeAll(async () => {
  [moto, stack] = await Promise.all([startMoto(), Stack.start({ rbac: null, config: { idleAfter: '1h' } })]);
  healthy = stack.aws.eksCluster;
});

beforeEach(() => {
  stack.aws.eksCluster = healthy;
  stack.intercept = () => undefined;
});

afterAll(async () => {
  moto?.stop();
  await stack?.stop();
});

function run(args, config, KUBECONFIG = stack.plane.kubeconfigOf('admin')) {
  const standIns = ['EKS', 'SSM', 'AUTO_SCALING', 'DYNAMODB'].map((it) => [`AWS_ENDPOINT_URL_${it}`, stack.aws.url]);
  const env = { ...SERVERLESS_ENV, ...QUICK_POLLING, ...Object.fromEntries(standIns), KUBECONFIG };
  return lowtide(args, { cwd: scratch({ 'lowtide.yaml': config }), env: { ...env, AWS_ENDPOINT_URL: moto.url } });
}

async function stacks() {
  const { StackSummaries } = await new CloudFormationClient({ endpoint: moto.url }).send(new ListStacksCommand());
  return StackSummaries.filter(({ StackStatus }) => StackStatus !== 'DELETE_COMPLETE').map((it) => it.StackName);
}

async function refusal(config) {
  const { status, stderr } = await run(['deploy'], config);
  expect([status, await stacks()], stderr).toEqual([2, []]);
  expect(stderr).toContain('Nothing was deployed.');
  return stderr;
}

const failing = (name, code) => {
  stack.intercept = ({ operation }) => {
    if (operation === name) throw new AwsError(operation, code, 'No.');
  };
};

test('deploy names the region in which there is no such cluster', async () => {
  failing('DescribeCluster', 'ResourceNotFoundException');
  expect(await refusal({ ...OBSERVING, params: { region: 'eu-west-2' } })).toContain(
    'no EKS cluster demo in eu-west-2',
  );
});

test('deploy reports the authentication mode, the endpoint and the RBAC at once', async () => {
  stack.aws.eksCluster = {
    ...healthy,
    accessConfig: { authenticationMode: 'CONFIG_MAP' },
    resourcesVpcConfig: { endpointPublicAccess: false },
  };
  expect(await refusal(OBSERVING)).toMatch(
    /update-cluster-config[\s\S]*endpoint is private[\s\S]*does not let the functions list pods[\s\S]*helm upgrade/,
  );
});

test('an endpoint that admits only some addresses needs the VPC', async () => {
  const resourcesVpcConfig = { endpointPublicAccess: true, publicAccessCidrs: ['203.0.113.0/24'] };
  stack.aws.eksCluster = { ...healthy, resourcesVpcConfig };
  expect(await refusal(OBSERVING)).toContain('admits only 203.0.113.0/24');
  const params = { subnets: 'subnet-0a', securityGroups: 'sg-0b' };
  expect(await refusal({ ...OBSERVING, params })).not.toContain('admits only');
});

test("with a token, deploy tries the functions' own connection, and never prints it", async () => {
  const config = { cluster: 'demo', params: { kubeconfigParameter: PARAMETER } };
  failing('GetParameter', 'ParameterNotFound');
  expect(await refusal(config)).toContain(`there is no SSM parameter ${PARAMETER} in us-east-1`);

  stack.intercept = () => undefined;
  await installChart(stack.plane, { ...config, observeOnly: true });
  const kubeconfig = await until('the token is issued', async () => (await run(['kubeconfig'], config)).stdout);
  const { token } = JSON.parse(kubeconfig).users[0].user;
  stack.aws.parameters[PARAMETER] = kubeconfig;
  const lacking = await refusal(config);
  expect(lacking).toContain('does not let the functions patch nodes');
  expect(lacking).not.toContain(token);

  stack.aws.parameters[PARAMETER] = kubeconfig.replace(token, 'revoked');
  expect(await refusal(config)).toContain('refuses the token');
});

test('the RBAC for observing is enough to observe and not to act', async () => {
  await installChart(stack.plane, OBSERVING);
  expect(await refusal({ cluster: 'demo' })).toContain('does not let the functions patch nodes');
  const schedules = [{ name: 'nights', days: 'sun', sleep: { namespaces: 'staging' } }];
  const { status, stdout, stderr } = await run(['deploy'], { ...OBSERVING, schedules, params: { table: 'lowtide' } });
  expect([status, await stacks()], stderr).toEqual([0, ['lowtide-demo']]);
  expect(stdout).toMatch(/only observes. Next:\n {2}export AWS_REGION=us-east-1 LOWTIDE_TABLE=lowtide\n/);
  expect(stdout).toContain('may not list services across the cluster, which it needs to put workloads to sleep');
  expect(stdout).not.toContain('RBAC');
});

test('remove keeps the stack until the cluster has been handed back', async () => {
  await installChart(stack.plane, { cluster: 'demo' });
  await stack.addSystemNode();
  await stack.addPool({ name: 'agents', desired: 1 });
  await stack.passUntil('the node is closed', async () => (await stack.closedNodes()).length);

  const unreleased = await run(['remove'], OBSERVING, stack.plane.kubeconfigOf('console'));
  expect(unreleased).toMatchObject({ status: 1, stderr: expect.stringContaining('The stack was not removed.') });
  expect(await stacks()).toEqual(['lowtide-demo']);

  const removed = await run(['remove'], OBSERVING);
  expect(removed).toMatchObject({ status: 0, stdout: expect.stringContaining('The table lowtide is kept.') });
  expect([await stack.closedNodes(), await stacks()]).toEqual([[], []]);
});

test("another cluster's kubeconfig is not taken for this one's, and a cluster that is gone needs no release", async () => {
  stack.aws.eksCluster = { ...healthy, endpoint: 'https://127.0.0.1:1' };
  const config = { cluster: 'demo', params: { table: 'lowtide' } };
  expect(await run(['deploy'], config)).toMatchObject({
    status: 0,
    stdout: expect.stringContaining(`RBAC was not checked: the kubeconfig leads to ${stack.plane.server}`),
  });
  expect(await run(['remove'], config, '/nonexistent')).toMatchObject({ status: 2 });
  expect(await run(['remove', '--skip-release'], config, '/nonexistent')).toMatchObject({ status: 0 });
  expect(await stacks()).toEqual([]);
});

test('deploying observeOnly over an acting stack hands the cluster back first', async () => {
  stack.aws.eksCluster = healthy;
  const params = { table: 'lowtide' };
  expect(await run(['deploy'], { cluster: 'demo', params })).toMatchObject({ status: 0 });
  await stack.console.invoke({ action: 'resume' });
  await stack.passUntil('the node is closed', async () => (await stack.closedNodes()).length);

  const refused = await run(['deploy'], { ...OBSERVING, params }, stack.plane.kubeconfigOf('console'));
  expect(refused).toMatchObject({ status: 1, stderr: expect.stringContaining('Nothing was deployed.') });
  await stack.console.invoke({ action: 'resume' });
  const { stdout } = await run(['deploy'], { ...OBSERVING, params });
  expect([stdout, await stack.closedNodes()]).toEqual([expect.stringContaining('handed back first'), []]);
});
