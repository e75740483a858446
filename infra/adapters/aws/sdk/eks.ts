import { DescribeClusterCommand, DescribeNodegroupCommand, EKSClient } from '@aws-sdk/client-eks';
import type { Senders } from '../api.ts';
import { CLIENT_SETTINGS } from '../client-settings.ts';

const client = new EKSClient(CLIENT_SETTINGS);

export const senders: Partial<Senders> = {
  DescribeCluster: (input, options) => client.send(new DescribeClusterCommand(input), options),
  DescribeNodegroup: (input, options) => client.send(new DescribeNodegroupCommand(input), options),
};
