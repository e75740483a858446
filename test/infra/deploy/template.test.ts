import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import * as contract from '../../../events/contract.ts';
import { SERVICES } from '../../../infra/adapters/aws/sdk-api.ts';
import { scratch } from '../../support/cli.ts';
import { targetsOf } from '../../support/event-pattern.ts';
import { BUS_ARN, groupArn, QUEUE_ARN, roleOf, TABLE_ARN } from '../../support/iam.ts';
import { invokeLocal, packaged, packagedTemplate, service, templateIn } from '../../support/template.ts';
import { textInZip } from '../../support/zip.ts';

const FUNCTIONS = ['reconcile', 'console', 'forwarder'];
/** Those on any managed group. Only groups of Lowtide's own are made and deleted. */
const WRITES = Object.keys(SERVICES).filter((it) => !/^(Describe|Get|(Create|Delete)AutoScalingGroup)/.test(it));
const ENABLED = 'k8s.io/cluster-autoscaler/enabled';
const DISCOVERED = [ENABLED, 'k8s.io/cluster-autoscaler/demo'];
const DIGEST = expect.stringMatching(/^[0-9a-f]{16}$/);
const HERE = 'us-east-1:123456789012';

const sample = (name) => JSON.parse(readFileSync(`events/samples/${name}.json`, 'utf8'));
const all = (template, type) =>
  Object.values(template.Resources).flatMap(({ Type, Properties }) => (Type === `AWS::${type}` ? [Properties] : []));
const whoMay = (template, request) => FUNCTIONS.filter((name) => roleOf(template, name).allows(request));

/** The functions that may change a group with these tags. It fails unless every write has the same answer. */
function writersOf(template, group, tags) {
  const context = Object.fromEntries(tags.map((key) => [`aws:ResourceTag/${key}`, '']));
  const answers = WRITES.map((write) =>
    whoMay(template, { action: `autoscaling:${write}`, resource: groupArn(group), context }),
  );
  expect(new Set(answers.map(String)).size).toBe(1);
  return answers[0];
}

const forwarderTick = (template) => {
  const { Name } = all(template, 'Events::Rule').find(({ Name }) => Name.includes('forwarder'));
  return { ...sample('schedule'), resources: [`arn:aws:events:${HERE}:rule/${Name}`] };
};

describe('an EKS stack with no params', () => {
  let folder;
  let template;
  beforeAll(async () => {
    const pools = [{ name: 'legacy' }, { name: 'controllers', manage: false }];
    folder = await packaged({ config: { cluster: 'demo', pools } });
    template = templateIn(folder);
  }, 120_000);

  test.each(FUNCTIONS)('the %s zip has its own bundle and config, and no other', (name) => {
    // A zip holds its file names as plain text.
    const zip = readFileSync(join(folder, `${name}.zip`), 'latin1');
    for (const file of ['index.js', 'package.json', 'lowtide.yaml']) {
      expect(zip.includes(`dist/functions/${name}/${file}`), file).toBe(true);
    }
    expect([...new Set(zip.match(/dist\/functions\/\w+|node_modules\/|infra\//g))]).toEqual([`dist/functions/${name}`]);
  });

  test('the functions run on Node 24 and arm64, outside any VPC', () => {
    const functions = all(template, 'Lambda::Function');
    expect(functions.map(({ FunctionName, Timeout }) => [FunctionName, Timeout])).toEqual([
      ['lowtide-demo-reconcile', 120],
      ['lowtide-demo-console', 120],
      ['lowtide-demo-forwarder', 900],
    ]);
    for (const { Runtime, Architectures, VpcConfig, Environment } of functions) {
      expect([Runtime, Architectures, VpcConfig]).toEqual(['nodejs24.x', ['arm64'], undefined]);
      expect(Environment.Variables).toEqual({
        LOWTIDE_CLUSTER: 'demo',
        LOWTIDE_CONFIG_DIGEST: DIGEST,
        LOWTIDE_TABLE: { Ref: 'Table' },
      });
    }
  });

  test.each([
    ['a discovered group', 'agents', DISCOVERED, true],
    ["a group with the cluster's own tag", 'agents', [ENABLED, 'kubernetes.io/cluster/demo'], true],
    ['a named group without tags', 'legacy', [], true],
    ['a name that only starts like one', 'legacy-2', [], false],
    ["another cluster's group", 'agents', [ENABLED, 'k8s.io/cluster-autoscaler/other'], false],
    ['a group that is not enabled', 'agents', ['kubernetes.io/cluster/demo'], false],
    ['a discovered group with manage: false', 'controllers', DISCOVERED, false],
    ['a discovered control plane', 'agents', [...DISCOVERED, 'k8s.io/role/control-plane'], false],
    ['a named control plane', 'legacy', ['k8s.io/role/master'], false],
  ])('writes to %s', (_, group, tags, allowed) => {
    expect(writersOf(template, group, tags)).toEqual(allowed ? ['reconcile'] : []);
  });

  test.each([
    ['UpdateItem', 'state', ['reconcile']],
    ['PutItem', 'state', ['reconcile']],
    ['DeleteItem', 'state', ['reconcile']],
    ['GetItem', 'state', ['reconcile', 'console']],
    ['Query', 'inbox', ['reconcile', 'console']],
    ['PutItem', 'inbox', ['reconcile', 'console']],
    ['DeleteItem', 'inbox', ['console']],
    ['BatchWriteItem', 'decision', ['reconcile', 'console']],
    ['BatchWriteItem', 'decision,state', []],
    ['Query', 'decision', ['console']],
    ['PutItem', 'record', ['reconcile']],
    ['Query', 'record', ['console']],
    ['GetItem', 'forwarder', ['forwarder']],
    ['PutItem', 'forwarder', ['forwarder']],
    ['Scan', 'state', []],
  ])('%s on the partition %s is for %j', (operation, keys, functions) => {
    const request = { action: `dynamodb:${operation}`, context: { 'dynamodb:LeadingKeys': keys.split(',') } };
    expect(whoMay(template, { ...request, resource: TABLE_ARN })).toEqual(functions);
    expect(whoMay(template, { ...request, resource: `${TABLE_ARN}-other` })).toEqual([]);
  });

  test.each([
    ['autoscaling:DescribeAutoScalingGroups', '*', ['reconcile', 'console']],
    ['ec2:DescribeInstanceTypes', '*', ['reconcile', 'console']],
    ['pricing:GetProducts', '*', ['reconcile', 'console']],
    ['eks:DescribeCluster', `arn:aws:eks:${HERE}:cluster/demo`, FUNCTIONS],
    ['eks:DescribeCluster', `arn:aws:eks:${HERE}:cluster/other`, []],
    ['eks:DescribeNodegroup', `arn:aws:eks:${HERE}:nodegroup/demo/agents/1`, ['reconcile', 'console']],
    ['sqs:SendMessage', QUEUE_ARN, ['reconcile', 'forwarder']],
    ['logs:PutLogEvents', `arn:aws:logs:${HERE}:log-group:/aws/lambda/lowtide-demo-console:log-stream:1`, ['console']],
    ['autoscaling:UpdateAutoScalingGroup', groupArn('legacy'), []],
    ['ec2:TerminateInstances', '*', []],
    ['ec2:DescribeInstances', '*', []],
    ['ec2:CreateNetworkInterface', '*', []],
    ['ssm:GetParameter', `arn:aws:ssm:${HERE}:parameter/lowtide/kubeconfig`, []],
  ])('%s on %s is for %j', (action, resource, functions) => {
    expect(whoMay(template, { action, resource })).toEqual(functions);
  });

  test('each function can send events, but only as Lowtide', () => {
    const senders = (source) =>
      whoMay(template, { action: 'events:PutEvents', resource: BUS_ARN, context: { 'events:source': source } });
    expect(senders(contract.SOURCE)).toEqual(['reconcile', 'console', 'forwarder']);
    expect(senders('billing')).toEqual([]);
  });

  test('each role is in its own Kubernetes group', () => {
    const entries = all(template, 'EKS::AccessEntry');
    expect(entries.map((it) => [it.ClusterName, it.PrincipalArn['Fn::GetAtt'][0], it.KubernetesGroups])).toEqual([
      ['demo', 'ReconcileRole', ['lowtide']],
      ['demo', 'ConsoleRole', ['lowtide-readers']],
      ['demo', 'ForwarderRole', ['lowtide-watchers']],
    ]);
  });

  test.each([
    ['schedule', 'Scheduled Event'],
    ['wake', contract.WAKE],
    ['reservation', contract.RESERVATION],
    ['launch-failed', contract.LAUNCH_FAILED],
    ['spot-interruption', contract.SPOT_INTERRUPTION],
    ['spot-rebalance', contract.SPOT_REBALANCE],
  ])('the %s sample reaches reconcile once', (name, type) => {
    expect(sample(name)['detail-type']).toBe(type);
    expect(targetsOf(template, sample(name))).toEqual(['reconcile']);
    expect(targetsOf(template, { ...sample(name), source: 'someone.else' })).toEqual([]);
  });

  test.each(['wake', 'reservation'])("another cluster's %s invokes nothing", (name) => {
    const event = sample(name);
    expect(targetsOf(template, { ...event, detail: { ...event.detail, cluster: 'demo-2' } })).toEqual([]);
  });

  test('the forwarder runs on a schedule', () => {
    expect(targetsOf(template, forwarderTick(template))).toEqual(['forwarder']);
  });

  test('no event is tried for more than five minutes, and failures are kept', () => {
    const queue = { 'Fn::GetAtt': ['DeadLetters', 'Arn'] };
    const deliveries = all(template, 'Events::Rule').flatMap(({ Targets }) => Targets);
    expect(deliveries.map((it) => [it.RetryPolicy.MaximumEventAgeInSeconds, it.DeadLetterConfig.Arn])).toEqual(
      Array(7).fill([300, queue]),
    );
    expect(
      all(template, 'Lambda::EventInvokeConfig').map((it) => [
        it.MaximumRetryAttempts,
        it.MaximumEventAgeInSeconds,
        it.DestinationConfig.OnFailure?.Destination,
      ]),
    ).toEqual([
      [1, 300, queue],
      [0, 60, undefined],
      [0, 300, queue],
    ]);
  });

  test('the table outlives the stack, under a name that a new stack does not need', () => {
    const { DeletionPolicy, UpdateReplacePolicy, Properties } = template.Resources.Table;
    expect([DeletionPolicy, UpdateReplacePolicy, Properties.TableName]).toEqual([
      'RetainExceptOnCreate',
      'Retain',
      undefined,
    ]);
    expect(Properties.TimeToLiveSpecification).toEqual({ AttributeName: 'expiresAt', Enabled: true });
  });

  test('six alarms notify nobody, and only silence from the passes is an alarm', () => {
    expect(
      all(template, 'CloudWatch::Alarm').map((it) => [it.MetricName, it.TreatMissingData, it.AlarmActions]),
    ).toEqual([
      ['SuccessfulPasses', 'breaching', undefined],
      ['LongestPending', 'notBreaching', undefined],
      ['BrokenPools', 'notBreaching', undefined],
      ['OutsideShrinks', 'notBreaching', undefined],
      ['ForwarderDenials', 'notBreaching', undefined],
      ['ApproximateNumberOfMessagesVisible', 'notBreaching', undefined],
    ]);
  });

  test('the dashboard shows the metrics that a pass reports', () => {
    const { widgets } = JSON.parse(template.Resources.Dashboard.Properties.DashboardBody['Fn::Sub']);
    const shown = widgets.flatMap(({ properties }) => properties.metrics ?? []).filter(([it]) => it === 'Lowtide');
    const reported = [...readFileSync('functions/reconcile/telemetry.ts', 'utf8').matchAll(/addMetric\(\s*'(\w+)'/g)];
    expect(shown.sort()).toEqual(
      reported.map(([, name]) => ['Lowtide', name, 'service', 'lowtide', 'cluster', 'demo']).sort(),
    );
    expect(shown).not.toEqual([]);
  });
});

describe('a kops stack with every param', () => {
  const cluster = 'prod.k8s.example.com';
  const topic = `arn:aws:sns:${HERE}:oncall`;
  const key = `arn:aws:kms:${HERE}:key/1234`;
  let template;
  beforeAll(async () => {
    template = await packagedTemplate({
      config: { cluster, maxNodes: 2000, discovery: false, pools: [{ name: `nodes.${cluster}` }] },
      params: {
        kubeconfigParameter: '/lowtide/kubeconfig',
        kubeconfigKey: key,
        subnets: 'subnet-0a,subnet-0b',
        securityGroups: 'sg-0c',
        forwarder: 'pod',
        oidcProvider: 'oidc.example.com',
        alarmTopic: topic,
        pendingAlarm: '5m',
        logRetentionDays: 7,
        table: 'kept',
      },
    });
  }, 120_000);

  test('the functions that run passes are sized for maxNodes', () => {
    const sizeOf = (name) => template.Resources[`${name}LambdaFunction`].Properties.MemorySize;
    expect(['Reconcile', 'Console', 'Forwarder'].map(sizeOf)).toEqual([1769, 1769, 256]);
  });

  test('connects through the parameter, and needs nothing of EKS', () => {
    expect(Object.values(template.Resources).filter(({ Type }) => Type.startsWith('AWS::EKS'))).toEqual([]);
    const readers = (name) => whoMay(template, { action: 'ssm:GetParameter', resource: `arn:aws:ssm:${HERE}:${name}` });
    expect(readers('parameter/lowtide/kubeconfig')).toEqual(FUNCTIONS);
    expect(readers('parameter/database/password')).toEqual([]);
    const decrypt = { action: 'kms:Decrypt', resource: key };
    expect(whoMay(template, { ...decrypt, context: { 'kms:ViaService': 'ssm.us-east-1.amazonaws.com' } })).toEqual(
      FUNCTIONS,
    );
    expect(whoMay(template, decrypt)).toEqual([]);
  });

  test('the names have no dots, and the functions and rules still know the real one', () => {
    const { FunctionName, Environment } = template.Resources.ForwarderLambdaFunction.Properties;
    expect(FunctionName).toMatch(/^lowtide-prod-k8s-example-com-[0-9a-f]{6}-forwarder$/);
    expect(Environment.Variables).toEqual({
      LOWTIDE_CLUSTER: cluster,
      LOWTIDE_CONFIG_DIGEST: DIGEST,
      LOWTIDE_TABLE: 'kept',
      LOWTIDE_KUBECONFIG_PARAMETER: '/lowtide/kubeconfig',
    });
    const resource = `arn:aws:logs:${HERE}:log-group:/aws/lambda/${FunctionName}:log-stream:1`;
    expect(whoMay(template, { action: 'logs:PutLogEvents', resource })).toEqual(['forwarder']);
    expect(targetsOf(template, { ...sample('wake'), detail: { cluster } })).toEqual(['reconcile']);
  });

  test('without discovery, tags allow nothing', () => {
    expect(writersOf(template, 'agents', [ENABLED, `kubernetes.io/cluster/${cluster}`])).toEqual([]);
    expect(writersOf(template, `nodes.${cluster}`, [])).toEqual(['reconcile']);
  });

  test("Lambda can attach the functions to the VPC, and the functions' code cannot touch it", () => {
    expect(all(template, 'Lambda::Function').map(({ VpcConfig }) => VpcConfig)).toEqual(
      Array(3).fill({ SubnetIds: ['subnet-0a', 'subnet-0b'], SecurityGroupIds: ['sg-0c'] }),
    );
    const action = 'ec2:DeleteNetworkInterface';
    expect(whoMay(template, { action })).toEqual(FUNCTIONS);
    const context = { 'lambda:SourceFunctionArn': `arn:aws:lambda:${HERE}:function:any` };
    expect(whoMay(template, { action, context })).toEqual([]);
  });

  test("the pod's ServiceAccount takes over from the forwarder function", () => {
    expect(targetsOf(template, forwarderTick(template))).toEqual([]);
    const [trust] = template.Resources.PodForwarderRole.Properties.AssumeRolePolicyDocument.Statement;
    expect(trust.Condition).toEqual({
      StringEquals: { 'oidc.example.com:sub': 'system:serviceaccount:kube-system:lowtide-forwarder' },
    });
  });

  test('uses the table that it is given', () => {
    expect(all(template, 'DynamoDB::Table')).toEqual([]);
    const request = { action: 'dynamodb:UpdateItem', context: { 'dynamodb:LeadingKeys': ['state'] } };
    expect(whoMay(template, { ...request, resource: `arn:aws:dynamodb:${HERE}:table/kept` })).toEqual(['reconcile']);
  });

  test('the alarm and log settings arrive', () => {
    expect(all(template, 'CloudWatch::Alarm').map(({ AlarmActions }) => AlarmActions)).toEqual(Array(6).fill([topic]));
    expect(template.Resources.PodsPendingAlarm.Properties.Threshold).toBe(300);
    expect(all(template, 'Logs::LogGroup').map(({ RetentionInDays }) => RetentionInDays)).toEqual([7, 7, 7]);
  });
});

test('an observing stack can change no group, and is in no Kubernetes group that can write', async () => {
  const config = { cluster: 'demo', observeOnly: true, pools: [{ name: 'legacy' }] };
  const template = await packagedTemplate({ config });
  expect(writersOf(template, 'legacy', DISCOVERED)).toEqual([]);
  const actions = FUNCTIONS.flatMap((name) => roleOf(template, name).statements.flatMap(({ Action }) => Action));
  expect(actions).toContain('autoscaling:DescribeAutoScalingGroups');
  expect(actions.filter((it) => /^(autoscaling|ec2|eks):(?!Describe|Get|List)/.test(it))).toEqual([]);
  expect(all(template, 'EKS::AccessEntry').flatMap((it) => it.KubernetesGroups)).toEqual([
    'lowtide-readers',
    'lowtide-readers',
    'lowtide-watchers',
  ]);
});

test('with the forwarder off, it neither runs nor has access to the cluster', async () => {
  const template = await packagedTemplate({ config: { cluster: 'demo' }, params: { forwarder: 'off' } });
  expect(targetsOf(template, forwarderTick(template))).toEqual([]);
  expect(all(template, 'EKS::AccessEntry').flatMap((it) => it.KubernetesGroups)).toEqual([
    'lowtide',
    'lowtide-readers',
  ]);
  expect(template.Resources.PodForwarderRole).toBeUndefined();
});

test('a mistake in the file that LOWTIDE_CONFIG names stops the packaging, with its line', async () => {
  const folder = scratch({ 'other.yaml': 'cluster: demo\nobserveOnli: true\n' });
  await expect(packaged({}, { LOWTIDE_CONFIG: join(folder, 'other.yaml') })).rejects.toThrow(
    /other\.yaml:2: .*did you mean "observeOnly"/,
  );
});

test('with outdated nodes replaced, images can be resolved and no secret can be read', async () => {
  const template = await packagedTemplate({
    config: { cluster: 'demo', pools: [{ name: 'web', replace: { outdated: true } }] },
  });
  const readers = (resource, context = {}) => whoMay(template, { action: 'ssm:GetParameters', resource, context });
  const own = `arn:aws:ssm:${HERE}:parameter/golden-ami`;
  for (const functions of [
    whoMay(template, { action: 'ec2:DescribeInstances' }),
    readers('arn:aws:ssm:us-east-1::parameter/aws/service/bottlerocket/aws-k8s-1.33/x86_64/latest/image_id'),
    readers(own, { 'aws:ViaAWSService': true }),
  ])
    expect(functions).toEqual(['reconcile', 'console']);
  expect(readers(own, { 'aws:ViaAWSService': false })).toEqual([]);
}, 120_000);

test('bundles that were built with one config ship the one that the roles are made from, in its region', async () => {
  const text = 'cluster: other\nparams: { region: eu-west-2 }\n';
  const LOWTIDE_CONFIG = join(scratch({ 'other.yaml': text }), 'other.yaml');
  const { folder, run } = service();
  expect((await run(['package'], { env: { LOWTIDE_CONFIG } })).stderr).toContain('stage other (eu-west-2)');
  for (const name of FUNCTIONS) {
    const shipped = (file) => textInZip(join(folder, '.serverless', `${name}.zip`), `dist/functions/${name}/${file}`);
    expect(await shipped('lowtide.yaml')).toBe(text);
    expect(JSON.parse(await shipped('parsed.json')).config.cluster).toBe('other');
  }
});

test('a function does nothing with a config that its stack was not made from', async () => {
  const env = { LOWTIDE_TABLE: 'lowtide', LOWTIDE_CONFIG_DIGEST: 'of-another-config' };
  await expect(invokeLocal('reconcile', 'schedule.json', env)).rejects.toThrow('that its stack was not made from');
});
