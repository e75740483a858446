import type { Config } from '../../../core/config/config.ts';
import { groupQuery, managedGroups, poolConfigOf } from '../../../core/groups/managed.ts';
import { mayReplace } from '../../../core/groups/settings.ts';
import { locationOf } from '../../../core/model/catalog.ts';
import { NODEGROUP_TAG } from '../../../core/model/names.ts';
import { messageOf } from '../../../core/support/errors.ts';
import { sh } from '../../../core/support/quoting.ts';
import type { Finding } from '../../../core/tools/doctor/finding.ts';
import { type AwsApi, AwsError, type Input, type Operation } from '../aws/api.ts';
import { awsCloud } from '../aws/cloud.ts';
import { CONFIGURATION } from '../aws/convert-groups.ts';
import { readListPrices } from '../aws/price-list.ts';
import { SERVICES } from '../aws/sdk-api.ts';

const DENIED = /^(AccessDenied|UnauthorizedOperation)/;
const BAD_CREDENTIALS = /Credentials|Token|AuthFailure|Signature|UnrecognizedClient/;
/** The SDK names an error by AWS's code only if AWS answered. */
const NO_ANSWER = /^(Error|TypeError|TimeoutError|AggregateError|Unknown)$/;

/** Undefined for any other refusal: a complaint about the input shows that the call is allowed. */
function findingOf(operation: Operation, error: unknown): Finding | undefined {
  const code = error instanceof AwsError ? error.code : 'Error';
  const service = SERVICES[operation];
  if (DENIED.test(code)) {
    const Action = `${service}:${operation}`;
    const policy = { Version: '2012-10-17', Statement: [{ Effect: 'Allow', Action, Resource: '*' }] };
    return {
      code: 'AwsReadDenied',
      object: `IAM ${Action}`,
      consequence: `These credentials may not make this read, so Lowtide lacks what it tells. ${messageOf(error)}`,
      advice: "Allow it, with your role's name",
      fix: sh`aws iam put-role-policy --role-name MY-ROLE --policy-name ${`lowtide-${operation}`} --policy-document ${JSON.stringify(policy)}`,
    };
  }
  const refused = BAD_CREDENTIALS.test(code);
  if (!refused && !NO_ANSWER.test(code)) return undefined;
  return {
    code: refused ? 'CredentialsRefused' : 'EndpointUnreachable',
    object: refused ? 'AWS credentials' : `AWS ${service} endpoint`,
    consequence: `${messageOf(error).replace(/\.$/, '')}. Lowtide cannot call ${refused ? 'AWS' : service}.`,
    advice: refused
      ? 'Sign in again, until this answers'
      : `Check the region, AWS_ENDPOINT_URL and the route. A private subnet needs NAT or a VPC endpoint for ${service}`,
    fix: refused ? 'aws sts get-caller-identity' : 'aws configure list',
  };
}

/** Makes each read that Lowtide makes, once and as small as it can be. */
export async function checkAwsAccess(api: AwsApi, config: Config): Promise<Finding[]> {
  const findings = new Map<string, Finding>();
  const note = (operation: Operation) => (error: unknown) => {
    const finding = findingOf(operation, error);
    if (finding) findings.set(finding.object, finding);
    return [];
  };
  const probe = <O extends Operation>(operation: O, input: Input<O>) =>
    api.call(operation, input).catch(note(operation));

  const query = groupQuery(config);
  const groups = managedGroups(await awsCloud(api).groups(query).catch(note('DescribeAutoScalingGroups')), config);
  // IAM answers before the group is looked up, so any name will do.
  const ofGroup = { AutoScalingGroupName: groups[0]?.name ?? 'lowtide-doctor', MaxRecords: 1 };
  const templates = groups.flatMap(({ options }) => options.map(({ template }) => template));
  const [nodegroup] = groups.filter(({ tags }) => tags[NODEGROUP_TAG]).map(({ tags }) => tags);
  const clusterName = nodegroup?.['eks:cluster-name'] ?? config.cluster;
  const byRequirements = groups.some(({ options }) => options.some(({ requirements }) => requirements));
  const unpriced = groups.filter((it) => !it.spot && poolConfigOf(config, it)?.price === undefined);
  const [location] = mayReplace(config, 'cheaper') ? unpriced.flatMap((it) => locationOf(it) ?? []) : [];
  // Lowtide is meant to work without a route to the Price List API, so only a denial is a finding.
  const ifDenied = (error: unknown) =>
    error instanceof AwsError && DENIED.test(error.code) && note('GetProducts')(error);
  await Promise.all([
    location && readListPrices(api, location, ['m5.large']).catch(ifDenied),
    probe('DescribeScalingActivities', ofGroup),
    probe('DescribeInstanceRefreshes', ofGroup),
    probe('DescribePolicies', ofGroup),
    groups.some(({ warmPoolSize }) => warmPoolSize !== undefined) && probe('DescribeWarmPool', ofGroup),
    probe('DescribeLaunchTemplateVersions', { Versions: ['$Default'], MaxResults: 1 }),
    probe('DescribeInstanceTypes', { MaxResults: 5 }),
    probe('DescribeSpotPriceHistory', { MaxResults: 1 }),
    probe('DescribeAvailabilityZones', {}),
    templates.some((it) => it.startsWith(CONFIGURATION)) && probe('DescribeLaunchConfigurations', { MaxRecords: 1 }),
    probe('DescribeImages', { Owners: ['self'], MaxResults: 5 }),
    mayReplace(config, 'outdated') && probe('DescribeInstances', { MaxResults: 5 }),
    byRequirements &&
      probe('GetInstanceTypesFromInstanceRequirements', {
        ArchitectureTypes: ['x86_64'],
        VirtualizationTypes: ['hvm'],
        InstanceRequirements: { VCpuCount: { Min: 1, Max: 1 }, MemoryMiB: { Min: 0 } },
      }),
    nodegroup && probe('DescribeCluster', { name: clusterName }),
    nodegroup && probe('DescribeNodegroup', { clusterName, nodegroupName: nodegroup[NODEGROUP_TAG] }),
  ]);
  return [...findings.values()].sort((a, b) => (a.object < b.object ? -1 : 1));
}
