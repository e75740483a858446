import type { InstanceRequirementsRequest } from '@aws-sdk/client-ec2';
import { sumBy } from 'es-toolkit';
import { parameterOf } from '../../../core/model/catalog.ts';
import { NODEGROUP_TAG } from '../../../core/model/names.ts';
import { matchesPattern } from '../../../core/model/pool-names.ts';
import { sortBy } from '../../../core/support/collections.ts';
import { type AwsApi, AwsError, type Input, type Operation, type Output } from './api.ts';
import type { AwsRecord, AwsRecords } from './records.ts';

export type Handlers = { [O in Operation]?: (input: Input<O>) => object };

/** Judges by size, names, accelerators and burst. EC2 applies more attributes, so this may find more types, never fewer. */
function meets(type: AwsRecord<'InstanceTypes'>, wanted: Partial<InstanceRequirementsRequest> = {}): boolean {
  const within = (value: number, { Min = 0, Max = Infinity }: { Min?: number; Max?: number } = {}) =>
    Min <= value && value <= Max;
  const named = (patterns: string[] | undefined) =>
    patterns?.some((it) =>
      new RegExp(`^${it.replace(/[^\w*-]/g, '\\$&').replaceAll('*', '.*')}$`).test(type.InstanceType),
    );
  const { DefaultVCpus: vcpus } = type.VCpuInfo;
  const burstable = type.BurstablePerformanceSupported ?? /^t\d/.test(type.InstanceType);
  const burst = wanted.BurstablePerformance ?? 'excluded';
  const makers = wanted.CpuManufacturers;
  const arm = type.ProcessorInfo?.SupportedArchitectures?.includes('arm64') ?? false;
  return (
    within(vcpus, wanted.VCpuCount) &&
    within(type.MemoryInfo.SizeInMiB, wanted.MemoryMiB) &&
    within(type.MemoryInfo.SizeInMiB / 1024 / vcpus, wanted.MemoryGiBPerVCpu) &&
    within(
      sumBy(type.GpuInfo?.Gpus ?? [], ({ Count = 0 }) => Count),
      wanted.AcceleratorCount,
    ) &&
    (burst === 'included' || burstable === (burst === 'required')) &&
    (!makers?.length || makers.some((maker) => (maker === 'amazon-web-services') === arm)) &&
    !named(wanted.ExcludedInstanceTypes) &&
    (!wanted.AllowedInstanceTypes?.length || named(wanted.AllowedInstanceTypes) === true)
  );
}

/** The AMI that a template version launches. A parameter that is not among the records stays unresolved. */
export function imageOf({ Parameters }: AwsRecords, version: AwsRecord<'LaunchTemplateVersions'>): string | undefined {
  const image = version.LaunchTemplateData?.ImageId;
  return Parameters.find(({ Name }) => Name === parameterOf({ image }))?.Value ?? image;
}

/** The answers that AWS would give if it held just these records. */
export function readHandlers(records: AwsRecords): Handlers {
  const ofGroup = <T extends { AutoScalingGroupName: string }>(list: T[], name: string | undefined) =>
    list.filter((it) => (name ?? it.AutoScalingGroupName) === it.AutoScalingGroupName);
  /** A node group's own record links it to a group whose tags do not. */
  const withNodegroupTag = (group: AwsRecord<'AutoScalingGroups'>) => {
    const owner = records.nodegroup.find((it) =>
      it.resources?.autoScalingGroups?.some(({ name }) => name === group.AutoScalingGroupName),
    );
    return owner
      ? { ...group, Tags: [{ Key: NODEGROUP_TAG, Value: owner.nodegroupName }, ...(group.Tags ?? [])] }
      : group;
  };
  return {
    DescribeAutoScalingGroups: ({ AutoScalingGroupNames: names, Filters = [] }) => ({
      AutoScalingGroups: records.AutoScalingGroups.filter(
        ({ AutoScalingGroupName, Tags = [] }) =>
          (!names?.length || names.includes(AutoScalingGroupName)) &&
          Filters.every(({ Values }) => Tags.some(({ Key }) => Values?.includes(Key))),
      ).map(withNodegroupTag),
    }),
    DescribeScalingActivities: ({ AutoScalingGroupName, MaxRecords = 100 }) => ({
      Activities: sortBy(ofGroup(records.Activities, AutoScalingGroupName), (it) => [-Number(it.StartTime)]).slice(
        0,
        MaxRecords,
      ),
    }),
    DescribeInstanceRefreshes: (input) => ({
      InstanceRefreshes: ofGroup(records.InstanceRefreshes, input.AutoScalingGroupName),
    }),
    DescribeWarmPool: () => ({ Instances: records.Instances }),
    DescribePolicies: (input) => ({ ScalingPolicies: ofGroup(records.ScalingPolicies, input.AutoScalingGroupName) }),
    DescribeLaunchConfigurations: ({ LaunchConfigurationNames: names }) => ({
      LaunchConfigurations: records.LaunchConfigurations.filter((it) => names?.includes(it.LaunchConfigurationName)),
    }),
    DescribeLaunchTemplateVersions({
      LaunchTemplateId: id,
      LaunchTemplateName: name,
      Versions: [wanted] = [],
      ResolveAlias,
    }) {
      const versions = records.LaunchTemplateVersions.filter((it) =>
        id ? it.LaunchTemplateId === id : it.LaunchTemplateName === name,
      );
      const found = sortBy(versions, (it) => [-it.VersionNumber]).find(
        (it) =>
          wanted === '$Latest' || (wanted === '$Default' ? it.DefaultVersion : String(it.VersionNumber) === wanted),
      );
      if (!found || !ResolveAlias) return { LaunchTemplateVersions: found ? [found] : [] };
      const LaunchTemplateData = { ...found.LaunchTemplateData, ImageId: imageOf(records, found) };
      return { LaunchTemplateVersions: [{ ...found, LaunchTemplateData }] };
    },
    DescribeInstances({ Filters }) {
      const ids = new Set(Filters?.[0]?.Values);
      const all = records.Reservations.flatMap(({ Instances = [] }) => Instances);
      return { Reservations: all.filter(({ InstanceId }) => ids.has(InstanceId)).map((it) => ({ Instances: [it] })) };
    },
    DescribeInstanceTypes: ({ Filters }) => ({
      InstanceTypes: records.InstanceTypes.filter((it) =>
        Filters?.[0]?.Values?.some((pattern) => matchesPattern(pattern, it.InstanceType)),
      ),
    }),
    DescribeInstanceTypeOfferings: () => ({ InstanceTypeOfferings: records.InstanceTypeOfferings }),
    DescribeSubnets: ({ Filters }) => ({
      Subnets: records.Subnets.filter((it) => Filters?.[0]?.Values?.includes(it.SubnetId)),
    }),
    GetInstanceTypesFromInstanceRequirements: ({ InstanceRequirements, ArchitectureTypes = [] }) => ({
      InstanceTypes: records.InstanceTypes.filter(
        (type) =>
          meets(type, InstanceRequirements) &&
          ArchitectureTypes.some((it) => (type.ProcessorInfo?.SupportedArchitectures ?? ['x86_64']).includes(it)),
      ).map(({ InstanceType }) => ({ InstanceType })),
    }),
    DescribeReservedInstances: () => ({ ReservedInstances: records.ReservedInstances }),
    DescribeImages: ({ ImageIds }) => ({ Images: records.Images.filter(({ ImageId }) => ImageIds?.includes(ImageId)) }),
    DescribeSpotPriceHistory: ({ InstanceTypes }) => ({
      SpotPriceHistory: records.SpotPriceHistory.filter((it) =>
        InstanceTypes?.some((name) => name === it.InstanceType),
      ),
    }),
    GetProducts: ({ Filters = [] }) => ({
      PriceList: records.PriceList.filter(({ product }) => {
        const attributes: Record<string, string | undefined> = product.attributes;
        return Filters.every(({ Type, Field = '', Value = '' }) =>
          (Type === 'ANY_OF' ? Value.split(',') : [Value]).some((it) => it === attributes[Field]),
        );
      }).map((it) => JSON.stringify(it)),
    }),
    DescribeAvailabilityZones: () => ({ AvailabilityZones: records.AvailabilityZones }),
    DescribeNodegroup: ({ nodegroupName }) => ({
      nodegroup: records.nodegroup.find((it) => it.nodegroupName === nodegroupName),
    }),
  };
}

export const apiOf = (handlers: Handlers): AwsApi => ({
  async call<O extends Operation>(operation: O, input: Input<O>): Promise<Output<O>> {
    const handler: Handlers[O] = handlers[operation];
    if (!handler) throw new AwsError(operation, 'InvalidAction', 'it is not available here');
    return handler(input) as Output<O>;
  },
});
