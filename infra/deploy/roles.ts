import { mapValues } from 'es-toolkit';
import type { Config } from '../../core/config/config.ts';
import { choosingPools } from '../../core/config/config.ts';
import { mayReplace } from '../../core/groups/settings.ts';
import { allow, arn, attribute, deny, type Fragment, role, type Statement, sub } from './cloudformation.ts';
import { groupWrites } from './group-writes.ts';
import { stackNameOf } from './names.ts';
import type { Params } from './params.ts';
import { tableArn } from './table.ts';

const LAMBDA = { Principal: { Service: 'lambda.amazonaws.com' }, Action: 'sts:AssumeRole' };

/** AWS cannot limit these to resources. */
const READ_ACCOUNT = allow(
  [
    'autoscaling:DescribeAutoScalingGroups',
    'autoscaling:DescribeScalingActivities',
    'autoscaling:DescribeInstanceRefreshes',
    'autoscaling:DescribeLaunchConfigurations',
    'autoscaling:DescribeWarmPool',
    'ec2:DescribeLaunchTemplateVersions',
    'ec2:DescribeInstanceTypes',
    'ec2:GetInstanceTypesFromInstanceRequirements',
    'ec2:DescribeImages',
    'ec2:DescribeSpotPriceHistory',
    'ec2:DescribeAvailabilityZones',
    'pricing:GetProducts',
  ],
  '*',
);

/**
 * EC2 resolves a template's SSM parameter with the caller's rights. The account's own parameters may hold secrets, so
 * the function cannot read those itself.
 */
const READ_IMAGES = [
  allow(['ec2:DescribeInstances'], '*'),
  allow(['ssm:GetParameters'], sub('arn:{AWS::Partition}:ssm:{AWS::Region}::parameter/aws/service/*')),
  allow(['ssm:GetParameters'], '*', { Bool: { 'aws:ViaAWSService': 'true' } }),
];

export const SEND_WAKE_UPS = allow(['events:PutEvents'], arn('events', 'event-bus/default'), {
  'ForAllValues:StringEquals': { 'events:source': ['lowtide'] },
});

const SEND_DEAD_LETTERS = allow(['sqs:SendMessage'], attribute('DeadLetters', 'Arn'));

const NETWORK_INTERFACES = [
  'ec2:CreateNetworkInterface',
  'ec2:DescribeNetworkInterfaces',
  'ec2:DescribeSubnets',
  'ec2:DeleteNetworkInterface',
  'ec2:AssignPrivateIpAddresses',
  'ec2:UnassignPrivateIpAddresses',
];

/** Lambda attaches a function to the VPC with the function's role. The key is only there when its code calls. */
const joinVpc = (readsSubnets: boolean) => [
  allow(NETWORK_INTERFACES, '*'),
  deny(
    NETWORK_INTERFACES.filter((it) => !readsSubnets || it !== 'ec2:DescribeSubnets'),
    '*',
    { Null: { 'lambda:SourceFunctionArn': 'false' } },
  ),
];

function connect(cluster: string, { kubeconfigParameter, kubeconfigKey }: Params): Statement[] {
  if (!kubeconfigParameter) return [allow(['eks:DescribeCluster'], arn('eks', `cluster/${cluster}`))];
  const throughSsm = { StringEquals: { 'kms:ViaService': sub('ssm.{AWS::Region}.amazonaws.com') } };
  return [
    allow(['ssm:GetParameter'], arn('ssm', `parameter/${kubeconfigParameter.replace(/^\//, '')}`)),
    ...(kubeconfigKey ? [allow(['kms:Decrypt'], kubeconfigKey, throughSsm)] : []),
  ];
}

/** By role: the calls that its function makes, and no others. */
export function statementsByRole(config: Config, params: Params) {
  const { cluster } = config;
  const chooses = choosingPools(config).length > 0;
  const partition = (key: string, ...operations: string[]) =>
    allow(
      operations.map((operation) => `dynamodb:${operation}`),
      tableArn(params),
      { 'ForAllValues:StringEquals': { 'dynamodb:LeadingKeys': [key] } },
    );
  const forFunction = (name: string, statements: Statement[]) => [
    allow(
      ['logs:CreateLogStream', 'logs:PutLogEvents'],
      arn('logs', `log-group:/aws/lambda/${stackNameOf(cluster)}-${name}:*`),
    ),
    ...(params.subnets ? joinVpc(chooses) : []),
    ...connect(cluster, params),
    ...statements,
  ];
  const readGroups = [
    READ_ACCOUNT,
    ...(mayReplace(config, 'outdated') || chooses ? READ_IMAGES : []),
    ...(chooses ? [allow(['ec2:DescribeInstanceTypeOfferings', 'ec2:DescribeSubnets'], '*')] : []),
    allow(['eks:DescribeNodegroup'], arn('eks', `nodegroup/${cluster}/*`)),
  ];
  return {
    ReconcileRole: forFunction('reconcile', [
      ...readGroups,
      ...groupWrites(config, params),
      partition('state', 'GetItem', 'PutItem', 'UpdateItem', 'DeleteItem'),
      partition('inbox', 'Query', 'PutItem'),
      partition('decision', 'BatchWriteItem'),
      partition('record', 'PutItem'),
      SEND_WAKE_UPS,
      SEND_DEAD_LETTERS,
    ]),
    ConsoleRole: forFunction('console', [
      ...readGroups,
      partition('state', 'GetItem'),
      partition('inbox', 'Query', 'PutItem', 'DeleteItem'),
      partition('decision', 'Query', 'BatchWriteItem'),
      partition('record', 'Query'),
      SEND_WAKE_UPS,
    ]),
    ForwarderRole: forFunction('forwarder', [
      partition('forwarder', 'GetItem', 'PutItem'),
      SEND_WAKE_UPS,
      SEND_DEAD_LETTERS,
    ]),
  };
}

export const roles = (config: Config, params: Params): Fragment => ({
  Resources: mapValues(statementsByRole(config, params), (statements) => role(LAMBDA, statements, params)),
});
