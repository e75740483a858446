import { AwsError } from '../../../infra/adapters/aws/api.ts';
import { roleOf } from '../../support/iam.ts';
import { GROUPS } from './control-plane.ts';

const arn = (service, resource) => `arn:aws:${service}:us-east-1:123456789012:${resource}`;

function partitionsOf({ Key, Item, RequestItems, ExpressionAttributeValues }) {
  const keys = Object.values(RequestItems ?? {}).flatMap((requests) =>
    requests.map(({ PutRequest }) => PutRequest.Item.pk),
  );
  return [(Key ?? Item)?.pk ?? ExpressionAttributeValues?.[':pk'], ...keys].filter(Boolean).map(({ S }) => S);
}

/** The resource and the condition keys that IAM would see for a call. */
function requestOf({ service, operation, input }, account) {
  if (service === 'dynamodb') {
    const table = input.TableName ?? Object.keys(input.RequestItems)[0];
    return { resource: arn(service, `table/${table}`), context: { 'dynamodb:LeadingKeys': partitionsOf(input) } };
  }
  if (service === 'eks')
    return {
      resource: arn(
        service,
        input.nodegroupName ? `nodegroup/${input.name}/${input.nodegroupName}/id` : `cluster/${input.name}`,
      ),
    };
  if (service === 'ssm') return { resource: arn(service, `parameter/${input.Name.replace(/^\//, '')}`) };
  if (service === 'events') {
    const [{ Source, DetailType }] = input.Entries;
    return {
      resource: arn(service, 'event-bus/default'),
      context: { 'events:source': Source, 'events:detail-type': DetailType },
    };
  }
  if (/^(Describe|Get)/.test(operation)) return { resource: '*' };
  if (operation === 'CreateAutoScalingGroup') {
    return {
      resource: arn(service, `autoScalingGroup:id:autoScalingGroupName/${input.AutoScalingGroupName}`),
      context: Object.fromEntries(input.Tags.map(({ Key, Value }) => [`aws:RequestTag/${Key}`, Value])),
    };
  }
  const group = account.records.AutoScalingGroups.find(
    (it) =>
      it.AutoScalingGroupName === input.AutoScalingGroupName ||
      it.Instances.some(({ InstanceId }) => InstanceId === input.InstanceId),
  );
  const tags = group.Tags.flatMap(({ Key, Value }) =>
    ['aws', 'autoscaling'].map((prefix) => [`${prefix}:ResourceTag/${Key}`, Value]),
  );
  return {
    resource: arn(service, `autoScalingGroup:id:autoScalingGroupName/${group.AutoScalingGroupName}`),
    context: Object.fromEntries(tags),
  };
}

export const NODE_ROLE = 'arn:aws:iam::123456789012:role/nodes';

/** Creating a group tries a launch as the caller, with the template and its role. */
function dryRunOf({ operation, input }, nodeRole) {
  if (operation !== 'CreateAutoScalingGroup') return [];
  const { LaunchTemplateId } = input.MixedInstancesPolicy.LaunchTemplate.LaunchTemplateSpecification;
  return [
    {
      action: 'ec2:RunInstances',
      context: { 'ec2:LaunchTemplate': arn('ec2', `launch-template/${LaunchTemplateId}`) },
    },
    { action: 'iam:PassRole', resource: nodeRole, context: { 'iam:PassedToService': 'ec2.amazonaws.com' } },
  ];
}

/** Refuses each call of a function that its packaged role does not allow. Returns the list of those, as it grows. */
export function enforceRoles(stack) {
  const denied = [];
  stack.aws.intercept = (call) => {
    const action = `${call.service}:${call.operation}`;
    if (
      call.caller in GROUPS &&
      ![{ action, ...requestOf(call, stack.account) }, ...dryRunOf(call, stack.nodeRole ?? NODE_ROLE)].every((it) =>
        roleOf(stack.template, call.caller).allows(it),
      )
    ) {
      denied.push(`${call.caller} ${action}`);
      throw new AwsError(call.operation, 'AccessDenied', `${call.caller} is not authorized to perform ${action}`);
    }
    return stack.intercept(call);
  };
  return denied;
}
