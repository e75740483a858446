import type * as autoscaling from '@aws-sdk/client-auto-scaling';
import type * as ec2 from '@aws-sdk/client-ec2';
import type * as eks from '@aws-sdk/client-eks';
import { sumBy } from 'es-toolkit';
import type { Image, InstanceType, LaunchTemplate, Nodegroup } from '../../../core/model/catalog.ts';
import { CATALOG_FORMAT } from '../../../core/model/catalog.ts';
import { GiB } from '../../../core/model/quantity.ts';
import { CONFIGURATION } from './convert-groups.ts';
import { userDataOf } from './user-data.ts';

type Mappings = readonly { DeviceName?: string; Ebs?: { VolumeSize?: number } }[];

const ROOT = /^(\/dev\/)?(xvda|sda)1?$/;
const SECOND = /^(\/dev\/)?(xvdb|sdb)$/;

function disksOf(mappings: Mappings = []) {
  const sizeOf = (device: RegExp) => mappings.find(({ DeviceName = '' }) => device.test(DeviceName))?.Ebs?.VolumeSize;
  const [root, second] = [sizeOf(ROOT), sizeOf(SECOND)];
  return {
    // Even where nothing names the image, a root volume too small for pods gives Bottlerocket away.
    diskGiB: root !== undefined && root > 4 ? root : second,
    dataDiskGiB: second,
    volumes: 1 + mappings.filter(({ DeviceName = '', Ebs }) => Ebs && !ROOT.test(DeviceName)).length,
  };
}

export const toLaunchTemplate = async (version: ec2.LaunchTemplateVersion): Promise<LaunchTemplate> => {
  const data = version.LaunchTemplateData ?? {};
  return {
    format: CATALOG_FORMAT,
    id: `${version.LaunchTemplateId}:${version.VersionNumber}`,
    type: data.InstanceType,
    copiedFrom: /^Lowtide's copy of (\S+)$/.exec(version.VersionDescription ?? '')?.[1],
    requirements: data.InstanceRequirements && JSON.stringify(data.InstanceRequirements),
    image: data.ImageId,
    ...disksOf(data.BlockDeviceMappings),
    spot: data.InstanceMarketOptions?.MarketType === 'spot',
    cores: data.CpuOptions?.CoreCount,
    threadsPerCore: data.CpuOptions?.ThreadsPerCore,
    efaInterfaces: data.NetworkInterfaces?.filter(({ InterfaceType }) => InterfaceType?.startsWith('efa')).length,
    userData: await userDataOf(data),
  };
};

export const fromLaunchConfiguration = async (
  configuration: autoscaling.LaunchConfiguration,
): Promise<LaunchTemplate> => ({
  format: CATALOG_FORMAT,
  id: CONFIGURATION + configuration.LaunchConfigurationName,
  type: configuration.InstanceType,
  image: configuration.ImageId,
  ...disksOf(configuration.BlockDeviceMappings),
  spot: Boolean(configuration.SpotPrice),
  userData: await userDataOf(configuration),
});

/** `Name` may also be the path of the SSM parameter that stands for an image. */
export function toImage(image: ec2.Image): Image {
  const { Name = '', Architecture = /x86_64|arm64|aarch64/.exec(Name)?.[0] } = image;
  const kind = kindOfImage(image);
  return {
    ...kind,
    ...(Architecture && { arch: Architecture === 'x86_64' ? 'amd64' : 'arm64' }),
    // Only AWS's own images say so in their names.
    ...(/^amazon-eks-|^bottlerocket-|\/aws\/service\/(eks|bottlerocket)/.test(Name) && {
      accelerated: /nvidia|neuron|gpu/.test(Name),
    }),
  };
}

function kindOfImage({ Name = '', Platform, PlatformDetails, BlockDeviceMappings }: ec2.Image): Image {
  const { diskGiB } = disksOf(BlockDeviceMappings);
  if (/windows/i.test(`${Platform} ${PlatformDetails}`) || /Windows_Server-/.test(Name)) {
    return { family: 'windows', release: /Windows_Server-(\d{4})/.exec(Name)?.[1], diskGiB };
  }
  if (/bottlerocket/i.test(Name)) return { family: 'bottlerocket', diskGiB };
  return { family: /amazon-eks-|ubuntu-eks|ubuntu\/eks|eks\/optimized-ami/.test(Name) ? 'eks' : undefined, diskGiB };
}

export function toInstanceType({ NetworkInfo: network, ...type }: ec2.InstanceTypeInfo): InstanceType {
  // A fraction of a GPU has a count of zero, and the node offers it as one.
  const gpusBy = (maker: string) =>
    sumBy(type.GpuInfo?.Gpus ?? [], (gpu) =>
      (gpu.Manufacturer ?? 'NVIDIA').toUpperCase() === maker ? gpu.Count || (gpu.LogicalGpuCount ?? 0) : 0,
    );
  const neurons = type.NeuronInfo?.NeuronDevices ?? [];
  const neuronDevices = sumBy(neurons, ({ Count = 0 }) => Count);
  const { MaximumEbsAttachments: most, AttachmentLimitType } = type.EbsInfo ?? {};
  const instanceStoreGB = type.InstanceStorageInfo?.TotalSizeInGB;
  const accelerators = {
    'nvidia.com/gpu': gpusBy('NVIDIA'),
    'amd.com/gpu': gpusBy('AMD'),
    'habana.ai/gaudi': gpusBy('HABANA'),
    'aws.amazon.com/neuron': neuronDevices,
    'aws.amazon.com/neurondevice': neuronDevices,
    'aws.amazon.com/neuroncore': sumBy(neurons, ({ Count = 0, CoreInfo }) => Count * (CoreInfo?.Count ?? 0)),
  };
  const [gpu] = type.GpuInfo?.Gpus ?? [];
  const card = network?.NetworkCards?.find((it) => it.NetworkCardIndex === (network.DefaultNetworkCardIndex ?? 0));
  return {
    format: CATALOG_FORMAT,
    vcpus: type.VCpuInfo?.DefaultVCpus ?? 0,
    memoryMiB: type.MemoryInfo?.SizeInMiB ?? 0,
    arch: type.ProcessorInfo?.SupportedArchitectures?.includes('arm64') ? 'arm64' : 'amd64',
    accelerators: Object.fromEntries(Object.entries(accelerators).filter(([, count]) => count > 0)),
    ...(gpu?.Name && { gpu: { name: gpu.Name, memoryMiB: gpu.MemoryInfo?.SizeInMiB } }),
    enis: card?.MaximumNetworkInterfaces ?? network?.MaximumNetworkInterfaces ?? 0,
    addressesPerEni: network?.Ipv4AddressesPerInterface ?? 0,
    threadsPerCore: type.VCpuInfo?.DefaultThreadsPerCore,
    instanceStoreGiB: instanceStoreGB && Math.floor((instanceStoreGB * 1e9) / GiB),
    ebsAttachments: most ? { most, shared: AttachmentLimitType !== 'dedicated' } : undefined,
  };
}

const EFFECTS = { NO_SCHEDULE: 'NoSchedule', NO_EXECUTE: 'NoExecute', PREFER_NO_SCHEDULE: 'PreferNoSchedule' };

export const toNodegroup = (nodegroup: eks.Nodegroup): Nodegroup => ({
  name: nodegroup.nodegroupName ?? '',
  labels: nodegroup.labels ?? {},
  taints: (nodegroup.taints ?? []).map(({ key = '', value, effect = 'NO_SCHEDULE' }) => ({
    key,
    ...(value && { value }),
    effect: EFFECTS[effect],
  })),
  instanceTypes: nodegroup.instanceTypes ?? [],
  diskGiB: nodegroup.diskSize ?? undefined,
  spot: nodegroup.capacityType === 'SPOT',
  amiType: nodegroup.amiType,
});
