import type * as autoscaling from '@aws-sdk/client-auto-scaling';
import type * as ec2 from '@aws-sdk/client-ec2';
import type * as eks from '@aws-sdk/client-eks';
import type * as pricing from '@aws-sdk/client-pricing';
import type * as ssm from '@aws-sdk/client-ssm';

/** Every AWS operation that a pass or the CLI makes besides DynamoDB's, with its input and output. */
export interface Operations {
  DescribeAutoScalingGroups: [autoscaling.AutoScalingGroupNamesType, Partial<autoscaling.AutoScalingGroupsType>];
  DescribeScalingActivities: [autoscaling.DescribeScalingActivitiesType, Partial<autoscaling.ActivitiesType>];
  DescribeInstanceRefreshes: [autoscaling.DescribeInstanceRefreshesType, autoscaling.DescribeInstanceRefreshesAnswer];
  DescribeLaunchConfigurations: [
    autoscaling.LaunchConfigurationNamesType,
    Partial<autoscaling.LaunchConfigurationsType>,
  ];
  DescribeWarmPool: [autoscaling.DescribeWarmPoolType, autoscaling.DescribeWarmPoolAnswer];
  DescribePolicies: [autoscaling.DescribePoliciesType, autoscaling.PoliciesType];
  CreateAutoScalingGroup: [autoscaling.CreateAutoScalingGroupType, object];
  DeleteAutoScalingGroup: [autoscaling.DeleteAutoScalingGroupType, object];
  SetDesiredCapacity: [autoscaling.SetDesiredCapacityType, object];
  TerminateInstanceInAutoScalingGroup: [autoscaling.TerminateInstanceInAutoScalingGroupType, object];
  SetInstanceProtection: [autoscaling.SetInstanceProtectionQuery, object];
  SuspendProcesses: [autoscaling.ScalingProcessQuery, object];
  ResumeProcesses: [autoscaling.ScalingProcessQuery, object];
  DescribeLaunchTemplateVersions: [ec2.DescribeLaunchTemplateVersionsRequest, ec2.DescribeLaunchTemplateVersionsResult];
  DescribeInstanceTypes: [ec2.DescribeInstanceTypesRequest, ec2.DescribeInstanceTypesResult];
  GetInstanceTypesFromInstanceRequirements: [
    ec2.GetInstanceTypesFromInstanceRequirementsRequest,
    ec2.GetInstanceTypesFromInstanceRequirementsResult,
  ];
  DescribeInstanceTypeOfferings: [ec2.DescribeInstanceTypeOfferingsRequest, ec2.DescribeInstanceTypeOfferingsResult];
  DescribeSubnets: [ec2.DescribeSubnetsRequest, ec2.DescribeSubnetsResult];
  DescribeInstances: [ec2.DescribeInstancesRequest, ec2.DescribeInstancesResult];
  DescribeReservedInstances: [ec2.DescribeReservedInstancesRequest, ec2.DescribeReservedInstancesResult];
  DescribeImages: [ec2.DescribeImagesRequest, ec2.DescribeImagesResult];
  DescribeSpotPriceHistory: [ec2.DescribeSpotPriceHistoryRequest, ec2.DescribeSpotPriceHistoryResult];
  DescribeAvailabilityZones: [ec2.DescribeAvailabilityZonesRequest, ec2.DescribeAvailabilityZonesResult];
  DescribeCluster: [eks.DescribeClusterRequest, eks.DescribeClusterResponse];
  DescribeNodegroup: [eks.DescribeNodegroupRequest, eks.DescribeNodegroupResponse];
  GetProducts: [pricing.GetProductsRequest, pricing.GetProductsResponse];
  GetParameter: [ssm.GetParameterRequest, ssm.GetParameterResult];
}

export type Operation = keyof Operations;
export type Input<O extends Operation> = Operations[O][0];
export type Output<O extends Operation> = Operations[O][1];

/** AWS, in its own shapes. It is served by the SDK, from files, or by the simulator. */
export interface AwsApi {
  call<O extends Operation>(operation: O, input: Input<O>): Promise<Output<O>>;
}

export class AwsError extends Error {
  override name = 'AwsError';
  readonly code: string;

  constructor(operation: string, code: string, message: string) {
    super(`AWS ${operation}: ${code}: ${message}`);
    this.code = code;
  }
}

type Paged = { [O in Operation]: 'NextToken' extends keyof Output<O> ? O : never }[Operation];

/** Only a missing token ends a listing. A short page does not. */
export async function allPages<O extends Paged>(
  api: AwsApi,
  operation: O,
  input: Input<O>,
  enough?: (pages: Output<O>[]) => boolean,
): Promise<Output<O>[]> {
  const pages: Output<O>[] = [];
  let NextToken: string | undefined;
  do {
    const page = await api.call(operation, { ...input, NextToken });
    pages.push(page);
    ({ NextToken } = page);
  } while (NextToken && !enough?.(pages));
  return pages;
}

export type Senders = {
  [O in Operation]: (input: Input<O>, options: { abortSignal?: AbortSignal }) => Promise<Output<O>>;
};
