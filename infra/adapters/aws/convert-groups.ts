import type * as autoscaling from '@aws-sdk/client-auto-scaling';
import type { Group, LaunchOption } from '../../../core/model/group.ts';
import { TEMPLATE_TAG } from '../../../core/model/names.ts';
import { sortBy } from '../../../core/support/collections.ts';

export const CONFIGURATION = 'configuration/';
export const BY_NAME = 'name/';

function templateOf(specification: autoscaling.LaunchTemplateSpecification | undefined, configuration?: string) {
  if (!specification) return configuration && CONFIGURATION + configuration;
  const { LaunchTemplateId, LaunchTemplateName, Version } = specification;
  return `${LaunchTemplateId ?? BY_NAME + LaunchTemplateName}:${Version || '$Default'}`;
}

function optionsOf(group: autoscaling.AutoScalingGroup): LaunchOption[] {
  const mixed = group.MixedInstancesPolicy?.LaunchTemplate;
  const base = templateOf(mixed?.LaunchTemplateSpecification ?? group.LaunchTemplate, group.LaunchConfigurationName);
  if (!base) return [];
  if (!mixed?.Overrides?.length) return [{ template: base }];
  return mixed.Overrides.map((override) => ({
    template: templateOf(override.LaunchTemplateSpecification) ?? base,
    type: override.InstanceType,
    weight: Number(override.WeightedCapacity) || undefined,
    requirements: override.InstanceRequirements && JSON.stringify(override.InstanceRequirements),
    ...(override.ImageId && { image: override.ImageId }),
  }));
}

export function toGroup(group: autoscaling.AutoScalingGroup): Group {
  const options = optionsOf(group);
  const distribution = group.MixedInstancesPolicy?.InstancesDistribution;
  const instances = (group.Instances ?? []).map((instance) => ({
    id: instance.InstanceId ?? '',
    type: instance.InstanceType,
    zone: instance.AvailabilityZone ?? '',
    lifecycle: instance.LifecycleState ?? '',
    weight:
      Number(instance.WeightedCapacity) || (options.find(({ type }) => type === instance.InstanceType)?.weight ?? 1),
    protected: instance.ProtectedFromScaleIn ?? false,
    template: templateOf(instance.LaunchTemplate, instance.LaunchConfigurationName),
  }));
  const spotShare = 1 - (distribution?.OnDemandPercentageAboveBaseCapacity ?? 100) / 100;
  return {
    name: group.AutoScalingGroupName ?? '',
    min: group.MinSize ?? 0,
    max: group.MaxSize ?? 0,
    desired: group.DesiredCapacity ?? 0,
    unit: group.DesiredCapacityType ?? 'units',
    zones: (group.AvailabilityZones ?? []).toSorted(),
    tags: Object.fromEntries((group.Tags ?? []).map(({ Key, Value }) => [Key, Value ?? ''])),
    suspended: (group.SuspendedProcesses ?? []).map(({ ProcessName }) => ProcessName ?? ''),
    spot: spotShare > 0.5,
    ...(spotShare > 0 && spotShare < 1 && { spotShare }),
    ...(group.VPCZoneIdentifier && { subnets: group.VPCZoneIdentifier.split(/\s*,\s*/) }),
    deleting: Boolean(group.Status),
    ...(group.CapacityRebalance && { capacityRebalance: true }),
    ...(group.WarmPoolConfiguration && { warmPoolSize: group.WarmPoolSize ?? 0 }),
    ...(group.WarmPoolConfiguration?.InstanceReusePolicy?.ReuseOnScaleIn && { reusesInstances: true }),
    options,
    instances: sortBy(instances, ({ id }) => [id]),
  };
}

/** The request that creates a family's group. It names a numbered version, so a later one cannot change what it launches. */
export function creationOf(group: Group, DesiredCapacity: number): autoscaling.CreateAutoScalingGroupType {
  const [LaunchTemplateId, Version] = group.options[0]?.template.split(':') ?? [];
  return {
    AutoScalingGroupName: group.name,
    MinSize: group.min,
    MaxSize: group.max,
    DesiredCapacity,
    AvailabilityZones: [...group.zones],
    VPCZoneIdentifier: group.subnets?.join(','),
    MixedInstancesPolicy: {
      LaunchTemplate: {
        LaunchTemplateSpecification: { LaunchTemplateId, Version },
        Overrides: group.options.map(({ type }) => ({ InstanceType: type })),
      },
      InstancesDistribution: {
        OnDemandAllocationStrategy: 'lowest-price',
        SpotAllocationStrategy: 'price-capacity-optimized',
        OnDemandPercentageAboveBaseCapacity: group.spot ? 0 : 100,
      },
    },
    Tags: Object.entries(group.tags).map(([Key, Value]) => ({
      Key,
      Value,
      PropagateAtLaunch: !Key.startsWith(TEMPLATE_TAG),
    })),
  };
}
