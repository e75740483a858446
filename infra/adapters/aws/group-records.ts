import * as z from 'zod';
import { date, listOf, number, part, requirements, size, text } from './record-fields.ts';

const template = part({ LaunchTemplateId: text, LaunchTemplateName: text, Version: z.coerce.string().optional() });
const weight = z.coerce.string().optional();

/** Other tags keep their keys, which Cluster Autoscaler's discovery may use, and lose their values. */
const READ_TAGS =
  /^(lowtide\/|k8s\.io\/|kubernetes\.io\/|kops\.k8s\.io\/|eks:|(alpha\.)?eksctl\.io\/|KubernetesCluster$)/;

const group = z
  .object({
    AutoScalingGroupName: z.string(),
    MinSize: size,
    MaxSize: size,
    DesiredCapacity: size,
    DesiredCapacityType: text,
    Status: text,
    CapacityRebalance: z.boolean().optional(),
    WarmPoolConfiguration: part({
      MinSize: number,
      PoolState: text,
      InstanceReusePolicy: part({ ReuseOnScaleIn: z.boolean().optional() }),
    }),
    WarmPoolSize: number,
    AvailabilityZones: z.array(z.string()),
    VPCZoneIdentifier: text,
    LaunchConfigurationName: text,
    LaunchTemplate: template,
    MixedInstancesPolicy: part({
      LaunchTemplate: part({
        LaunchTemplateSpecification: template,
        Overrides: listOf({
          InstanceType: text,
          WeightedCapacity: weight,
          LaunchTemplateSpecification: template,
          InstanceRequirements: requirements,
          ImageId: text,
        }),
      }),
      InstancesDistribution: part({ OnDemandPercentageAboveBaseCapacity: number, OnDemandAllocationStrategy: text }),
    }),
    Instances: listOf({
      InstanceId: z.string(),
      InstanceType: text,
      AvailabilityZone: text,
      LifecycleState: z.string(),
      LaunchConfigurationName: text,
      LaunchTemplate: template,
      ProtectedFromScaleIn: z.boolean().optional(),
      WeightedCapacity: weight,
    }),
    SuspendedProcesses: listOf({ ProcessName: text }),
    Tags: z
      .array(
        z
          .object({ Key: z.string(), Value: text })
          .transform(({ Key, Value }) => ({ Key, Value: READ_TAGS.test(Key) ? Value : '' })),
      )
      .optional(),
  })
  .refine(({ MinSize, MaxSize }) => MinSize <= MaxSize, { path: ['MinSize'], message: 'is above MaxSize' });

/** What Auto Scaling says of its groups. */
export const GROUP_RECORDS = {
  AutoScalingGroups: group,
  Activities: z.object({
    AutoScalingGroupName: z.string(),
    StatusCode: z.string(),
    StatusMessage: text,
    Description: text,
    Details: text,
    StartTime: date,
    EndTime: date,
  }),
  /** Those of warm pools. The answer does not say whose they are. */
  Instances: z.object({ InstanceId: z.string(), LifecycleState: z.string() }),
  InstanceRefreshes: z.object({ AutoScalingGroupName: z.string(), Status: text }),
  ScalingPolicies: z.object({ AutoScalingGroupName: z.string(), PolicyName: text, Enabled: z.boolean().optional() }),
};
