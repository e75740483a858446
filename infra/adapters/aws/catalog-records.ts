import { attempt } from 'es-toolkit';
import * as z from 'zod';
import { FAMILIES, SETTINGS } from '../../../core/model/user-data.ts';
import { date, listOf, number, part, requirements, size, text } from './record-fields.ts';

const disks = listOf({ DeviceName: text, Ebs: part({ VolumeSize: number }) });

const amounts = z.record(z.string(), z.number().min(0)).optional();

/** A dump has the user data. A snapshot has only what was read from it. */
const userData = {
  UserData: text,
  UserDataFacts: part({
    family: z.enum(FAMILIES).optional(),
    labels: z.record(z.string(), z.string()).optional(),
    lifecycleLabel: text,
    taints: listOf({ key: z.string(), value: text, effect: z.string() }),
    maxPods: size.optional(),
    podsPerCore: size.optional(),
    useMaxPods: z.boolean().optional(),
    kubeReserved: amounts,
    systemReserved: amounts,
    reservedCpus: size.optional(),
    evictionHard: z
      .record(z.string(), z.union([z.object({ amount: z.number().min(0) }), z.object({ share: z.number() })]))
      .optional(),
    hugePages: amounts,
    localDisks: z.boolean().optional(),
    unknown: z.array(z.enum(SETTINGS)).readonly().optional(),
  }),
};

const product = z.object({
  product: z.object({
    attributes: z.object({
      instanceType: text,
      regionCode: text,
      operatingSystem: text,
      preInstalledSw: text,
      capacitystatus: text,
      marketoption: text,
      tenancy: text,
    }),
  }),
  terms: part({
    OnDemand: z
      .record(
        z.string(),
        z.object({
          priceDimensions: z.record(z.string(), z.object({ unit: text, pricePerUnit: z.object({ USD: text }) })),
        }),
      )
      .optional(),
  }),
});

/** AWS puts each product's JSON into a string, and a snapshot does not. Text that is not JSON is left to be refused. */
const unquoted = (value: unknown) =>
  typeof value === 'string' ? (attempt(() => JSON.parse(value))[1] ?? value) : value;

/** What AWS says of the machines that groups launch. */
export const CATALOG_RECORDS = {
  LaunchConfigurations: z.object({
    LaunchConfigurationName: z.string(),
    InstanceType: text,
    ImageId: text,
    SpotPrice: text,
    BlockDeviceMappings: disks,
    ...userData,
  }),
  LaunchTemplateVersions: z.object({
    LaunchTemplateId: z.string(),
    LaunchTemplateName: text,
    VersionNumber: z.number(),
    VersionDescription: text,
    DefaultVersion: z.boolean().optional(),
    LaunchTemplateData: part({
      InstanceType: text,
      ImageId: text,
      InstanceRequirements: requirements,
      BlockDeviceMappings: disks,
      InstanceMarketOptions: part({ MarketType: text }),
      CpuOptions: part({ CoreCount: size.optional(), ThreadsPerCore: size.optional() }),
      NetworkInterfaces: listOf({ InterfaceType: text }),
      ...userData,
    }),
  }),
  InstanceTypes: z.object({
    InstanceType: z.string(),
    BurstablePerformanceSupported: z.boolean().optional(),
    VCpuInfo: z.object({ DefaultVCpus: size, DefaultThreadsPerCore: size.optional() }),
    MemoryInfo: z.object({ SizeInMiB: size }),
    ProcessorInfo: part({ SupportedArchitectures: z.array(z.string()).optional() }),
    GpuInfo: part({
      Gpus: listOf({
        Name: text,
        MemoryInfo: part({ SizeInMiB: number }),
        Manufacturer: text,
        Count: number,
        LogicalGpuCount: number,
      }),
    }),
    NeuronInfo: part({ NeuronDevices: listOf({ Count: number, CoreInfo: part({ Count: number }) }) }),
    EbsInfo: part({ MaximumEbsAttachments: number, AttachmentLimitType: text }),
    InstanceStorageInfo: part({ TotalSizeInGB: number }),
    NetworkInfo: part({
      MaximumNetworkInterfaces: number,
      Ipv4AddressesPerInterface: number,
      DefaultNetworkCardIndex: number,
      NetworkCards: listOf({ NetworkCardIndex: number, MaximumNetworkInterfaces: number }),
    }),
  }),
  InstanceTypeOfferings: z.object({ InstanceType: z.string(), Location: z.string() }),
  Subnets: z.object({ SubnetId: z.string(), AvailabilityZone: z.string(), AvailableIpAddressCount: number }),
  Images: z.object({
    ImageId: z.string(),
    Architecture: text,
    Name: text,
    Platform: text,
    PlatformDetails: text,
    BlockDeviceMappings: disks,
  }),
  /** The SSM parameters that launch templates name their images by. */
  Parameters: z.object({ Name: z.string(), Value: z.string() }),
  Reservations: z.object({ Instances: listOf({ InstanceId: z.string(), ImageId: text, LaunchTime: date }) }),
  ReservedInstances: z.object({
    InstanceType: z.string(),
    InstanceCount: z.number(),
    State: text,
    Scope: text,
    ProductDescription: text,
  }),
  SpotPriceHistory: z.object({ InstanceType: z.string(), SpotPrice: z.string(), AvailabilityZone: text }),
  PriceList: z.preprocess(unquoted, product),
  AvailabilityZones: z.object({ ZoneName: z.string(), ZoneId: text }),
  nodegroup: z.object({
    nodegroupName: z.string(),
    clusterName: text,
    status: text,
    capacityType: text,
    amiType: text,
    diskSize: number,
    instanceTypes: z.array(z.string()).optional(),
    labels: z.record(z.string(), z.string()).optional(),
    taints: listOf({
      key: z.string(),
      value: text,
      effect: z.enum(['NO_SCHEDULE', 'NO_EXECUTE', 'PREFER_NO_SCHEDULE']),
    }),
    resources: part({ autoScalingGroups: listOf({ name: z.string() }) }),
  }),
};
