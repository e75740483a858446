import {
  AutoScalingClient,
  CreateAutoScalingGroupCommand,
  DeleteAutoScalingGroupCommand,
  DescribeAutoScalingGroupsCommand,
  DescribeInstanceRefreshesCommand,
  DescribeLaunchConfigurationsCommand,
  DescribePoliciesCommand,
  DescribeScalingActivitiesCommand,
  DescribeWarmPoolCommand,
  ResumeProcessesCommand,
  SetDesiredCapacityCommand,
  SetInstanceProtectionCommand,
  SuspendProcessesCommand,
  TerminateInstanceInAutoScalingGroupCommand,
} from '@aws-sdk/client-auto-scaling';
import type { Senders } from '../api.ts';
import { atMostOnce } from '../at-most-once.ts';
import { CLIENT_SETTINGS, SINGLE_USE_SETTINGS } from '../client-settings.ts';

const client = new AutoScalingClient(CLIENT_SETTINGS);
/** These calls have no idempotency token, and a repeated termination may decrement twice. */
const once = new AutoScalingClient(SINGLE_USE_SETTINGS);

export const senders: Partial<Senders> = {
  DescribeAutoScalingGroups: (input, options) => client.send(new DescribeAutoScalingGroupsCommand(input), options),
  DescribeScalingActivities: (input, options) => client.send(new DescribeScalingActivitiesCommand(input), options),
  DescribeInstanceRefreshes: (input, options) => client.send(new DescribeInstanceRefreshesCommand(input), options),
  DescribeLaunchConfigurations: (input, options) =>
    client.send(new DescribeLaunchConfigurationsCommand(input), options),
  DescribeWarmPool: (input, options) => client.send(new DescribeWarmPoolCommand(input), options),
  DescribePolicies: (input, options) => client.send(new DescribePoliciesCommand(input), options),
  SetInstanceProtection: (input, options) => client.send(new SetInstanceProtectionCommand(input), options),
  SuspendProcesses: (input, options) => client.send(new SuspendProcessesCommand(input), options),
  ResumeProcesses: (input, options) => client.send(new ResumeProcessesCommand(input), options),
  CreateAutoScalingGroup: (input, options) =>
    atMostOnce(() => once.send(new CreateAutoScalingGroupCommand(input), options)),
  DeleteAutoScalingGroup: (input, options) =>
    atMostOnce(() => once.send(new DeleteAutoScalingGroupCommand(input), options)),
  SetDesiredCapacity: (input, options) => atMostOnce(() => once.send(new SetDesiredCapacityCommand(input), options)),
  TerminateInstanceInAutoScalingGroup: (input, options) =>
    atMostOnce(() => once.send(new TerminateInstanceInAutoScalingGroupCommand(input), options)),
};
