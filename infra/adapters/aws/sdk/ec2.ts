import {
  DescribeAvailabilityZonesCommand,
  DescribeImagesCommand,
  DescribeInstancesCommand,
  DescribeInstanceTypeOfferingsCommand,
  DescribeInstanceTypesCommand,
  DescribeLaunchTemplateVersionsCommand,
  DescribeReservedInstancesCommand,
  DescribeSpotPriceHistoryCommand,
  DescribeSubnetsCommand,
  EC2Client,
  GetInstanceTypesFromInstanceRequirementsCommand,
} from '@aws-sdk/client-ec2';
import type { Senders } from '../api.ts';
import { CLIENT_SETTINGS } from '../client-settings.ts';

const client = new EC2Client(CLIENT_SETTINGS);

export const senders: Partial<Senders> = {
  DescribeLaunchTemplateVersions: (input, options) =>
    client.send(new DescribeLaunchTemplateVersionsCommand(input), options),
  DescribeInstanceTypes: (input, options) => client.send(new DescribeInstanceTypesCommand(input), options),
  GetInstanceTypesFromInstanceRequirements: (input, options) =>
    client.send(new GetInstanceTypesFromInstanceRequirementsCommand(input), options),
  DescribeInstanceTypeOfferings: (input, options) =>
    client.send(new DescribeInstanceTypeOfferingsCommand(input), options),
  DescribeSubnets: (input, options) => client.send(new DescribeSubnetsCommand(input), options),
  DescribeInstances: (input, options) => client.send(new DescribeInstancesCommand(input), options),
  DescribeReservedInstances: (input, options) => client.send(new DescribeReservedInstancesCommand(input), options),
  DescribeImages: (input, options) => client.send(new DescribeImagesCommand(input), options),
  DescribeSpotPriceHistory: (input, options) => client.send(new DescribeSpotPriceHistoryCommand(input), options),
  DescribeAvailabilityZones: (input, options) => client.send(new DescribeAvailabilityZonesCommand(input), options),
};
