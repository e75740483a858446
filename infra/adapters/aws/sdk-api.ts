import { messageOf } from '../../../core/support/errors.ts';
import type { Senders } from './api.ts';
import { type AwsApi, AwsError, type Input, type Operation, type Output } from './api.ts';
import { limitOptionalReads } from './optional-reads.ts';

const loaders = {
  autoscaling: async () => (await import('./sdk/auto-scaling.ts')).senders,
  ec2: async () => (await import('./sdk/ec2.ts')).senders,
  eks: async () => (await import('./sdk/eks.ts')).senders,
  pricing: async () => (await import('./sdk/pricing.ts')).senders,
  ssm: async () => (await import('./sdk/ssm.ts')).senders,
};

/** Each operation's service, by its prefix in IAM. */
export const SERVICES: Record<Operation, keyof typeof loaders> = {
  DescribeAutoScalingGroups: 'autoscaling',
  DescribeScalingActivities: 'autoscaling',
  DescribeInstanceRefreshes: 'autoscaling',
  DescribeLaunchConfigurations: 'autoscaling',
  DescribeWarmPool: 'autoscaling',
  DescribePolicies: 'autoscaling',
  CreateAutoScalingGroup: 'autoscaling',
  DeleteAutoScalingGroup: 'autoscaling',
  SetDesiredCapacity: 'autoscaling',
  TerminateInstanceInAutoScalingGroup: 'autoscaling',
  SetInstanceProtection: 'autoscaling',
  SuspendProcesses: 'autoscaling',
  ResumeProcesses: 'autoscaling',
  DescribeLaunchTemplateVersions: 'ec2',
  DescribeInstanceTypes: 'ec2',
  GetInstanceTypesFromInstanceRequirements: 'ec2',
  DescribeInstanceTypeOfferings: 'ec2',
  DescribeSubnets: 'ec2',
  DescribeInstances: 'ec2',
  DescribeReservedInstances: 'ec2',
  DescribeImages: 'ec2',
  DescribeSpotPriceHistory: 'ec2',
  DescribeAvailabilityZones: 'ec2',
  DescribeCluster: 'eks',
  DescribeNodegroup: 'eks',
  GetProducts: 'pricing',
  GetParameter: 'ssm',
};

/** A service's client is loaded when it is first used: most passes need only Auto Scaling. */
const sdkWith = (abortSignal?: AbortSignal): AwsApi => ({
  async call<O extends Operation>(operation: O, input: Input<O>): Promise<Output<O>> {
    const senders: Partial<Senders> = await loaders[SERVICES[operation]]();
    try {
      return await (senders[operation] as Senders[O])(input, { abortSignal });
    } catch (error) {
      throw new AwsError(operation, error instanceof Error ? error.name : 'Error', messageOf(error));
    }
  },
});

/** The real AWS. */
export const sdkApi = (abortSignal?: AbortSignal): AwsApi => limitOptionalReads(sdkWith, abortSignal);
