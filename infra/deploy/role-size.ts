import type { Config } from '../../core/config/config.ts';
import { InputError } from '../../core/support/errors.ts';
import { policy } from './cloudformation.ts';
import { stackNameOf } from './names.ts';
import type { Params } from './params.ts';
import { statementsByRole } from './roles.ts';

/** For all of a role's inline policies, without white space. */
const MOST_CHARACTERS = 10_240;
/** As long as any commercial region's name. */
const SOME_REGION = 'ap-southeast-1';
/** As long as the one that CloudFormation ends a resource's name with. */
const SUFFIX = 'X'.repeat(13);

/** Values as long as those that CloudFormation will put in. */
function standIns(cluster: string, region = SOME_REGION): Record<string, string> {
  const partition = ['aws', ...(/^(cn|us-gov)(?=-)/.exec(region)?.slice(1) ?? [])].join('-');
  const [account, stack] = ['0'.repeat(12), stackNameOf(cluster)];
  return {
    'AWS::Partition': partition,
    'AWS::Region': region,
    'AWS::AccountId': account,
    Table: `${stack}-Table-${SUFFIX}`,
    'DeadLetters.Arn': `arn:${partition}:sqs:${region}:${account}:${stack}-DeadLetters-${SUFFIX}`,
  };
}

/** Each named pool lengthens the reconcile role's policy, and IAM would refuse it only halfway through a deploy. */
export function checkRoleSize({ file, config, params }: { file: string; config: Config; params: Params }): void {
  const values = standIns(config.cluster, params.region);
  const resolve = (_: string, value: { 'Fn::Sub'?: string; 'Fn::GetAtt'?: string[] }) => {
    if (value['Fn::GetAtt']) return values[value['Fn::GetAtt'].join('.')];
    return value['Fn::Sub']?.replace(/\$\{(.+?)\}/g, (whole, name) => values[name] ?? whole) ?? value;
  };
  const { length } = JSON.stringify(policy(statementsByRole(config, params).ReconcileRole), resolve);
  if (length <= MOST_CHARACTERS) return;
  const [size, most] = [length, MOST_CHARACTERS].map((it) => it.toLocaleString('en-US'));
  throw new InputError(
    `${file}: pools: these ${config.pools.length} names need a policy of about ${size} characters, and IAM allows ${most}. Let a pattern such as "ci-*" stand for several, or leave out those that discovery finds.`,
  );
}
