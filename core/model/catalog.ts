import type { Group } from './group.ts';
import type { Labels } from './selector.ts';
import type { Taint } from './taint.ts';
import type { ImageFamily, UserData } from './user-data.ts';

/** Rises when more is read of templates and types. Cached ones of an earlier format serve until they are read again. */
export const CATALOG_FORMAT = 3;

/** One version of a launch template, or a launch configuration. */
export interface LaunchTemplate {
  /** Like `LaunchOption.template`, with `$Latest` and `$Default` resolved. */
  readonly id: string;
  readonly type?: string;
  readonly requirements?: string;
  readonly image?: string;
  readonly diskGiB?: number;
  readonly spot: boolean;
  readonly format?: number;
  /** The second volume, where Bottlerocket keeps its pods. */
  readonly dataDiskGiB?: number;
  /** The EBS volumes that it attaches, with the root volume. */
  readonly volumes?: number;
  readonly cores?: number;
  readonly threadsPerCore?: number;
  readonly efaInterfaces?: number;
  readonly userData?: UserData;
  /** The `id` of the version that `lowtide template` made it from. */
  readonly copiedFrom?: string;
}

export interface Image {
  readonly family?: ImageFamily;
  readonly arch?: string;
  /** Whether it has the drivers of accelerators, where its name tells. */
  readonly accelerated?: boolean;
  /** Of Windows Server, such as 2022. */
  readonly release?: string;
  /** The size of the volume that pods use, unless the launch template gives another. */
  readonly diskGiB?: number;
}

export interface InstanceType {
  readonly vcpus: number;
  readonly memoryMiB: number;
  readonly arch: string;
  readonly accelerators: Readonly<Record<string, number>>;
  readonly gpu?: { readonly name: string; readonly memoryMiB?: number };
  readonly enis: number;
  readonly addressesPerEni: number;
  readonly format?: number;
  readonly threadsPerCore?: number;
  readonly instanceStoreGiB?: number;
  /** Where the limit is shared, network interfaces count against it too. */
  readonly ebsAttachments?: { readonly most: number; readonly shared: boolean };
}

export interface Nodegroup {
  readonly name: string;
  readonly labels: Labels;
  readonly taints: readonly Taint[];
  readonly instanceTypes: readonly string[];
  readonly diskGiB?: number;
  readonly spot: boolean;
  readonly amiType?: string;
}

/** What the Price List API said of one type in one location, and when to ask it again. */
export interface ListPrice {
  /** Dollars an hour, on demand and for Linux. Absent if the type is not listed, or the API has never answered. */
  readonly price?: number;
  readonly askAt: number;
  /** The reads that have failed in a row. */
  readonly failures?: number;
}

/** The AMI that a template's SSM parameter stands for. */
export interface ParameterImage {
  readonly image: string;
  /** When it was first seen to. */
  readonly since: number;
  /** The last read failed, so it may stand for another by now. */
  readonly inDoubt?: boolean;
}

export interface InstanceImage {
  readonly image: string;
  readonly launchedAt?: number;
}

/** What it takes to see an image change while its template version stays. */
export interface ParameterImages {
  readonly readAt: number;
  /** By `LaunchTemplate.id`. */
  readonly templates: Readonly<Record<string, ParameterImage>>;
  /** By instance id. */
  readonly instances: Readonly<Record<string, InstanceImage>>;
  readonly problems: readonly string[];
}

/** What EC2 has for one family. */
export interface Range {
  readonly readAt: number;
  /** The patterns and zones that it was read for. */
  readonly covers: string;
  readonly types: readonly string[];
  /** By zone: the types that it does not offer. */
  readonly lacking: Readonly<Record<string, readonly string[]>>;
  /** The source's. */
  readonly subnets: readonly { readonly id: string; readonly zone: string; readonly free?: number }[];
}

/** What AWS says about the machines that the groups launch. It changes rarely, so it is cached between passes. */
export interface Catalog {
  readonly readAt: number;
  readonly pricesReadAt: number;
  /** By `LaunchOption.template`. */
  readonly templates: Readonly<Record<string, LaunchTemplate>>;
  readonly instanceTypes: Readonly<Record<string, InstanceType>>;
  /** By `LaunchTemplate.image`. */
  readonly images?: Readonly<Record<string, Image>>;
  /** Only for the groups whose outdated nodes are replaced. */
  readonly parameterImages?: ParameterImages;
  /** By pool that chooses its types. */
  readonly ranges?: Readonly<Record<string, Range>>;
  /** Type names by `requirementsKey`. */
  readonly matchingTypes: Readonly<Record<string, readonly string[]>>;
  /** By Auto Scaling group. */
  readonly nodegroups: Readonly<Record<string, Nodegroup>>;
  /** By type, averaged over zones so that pools which differ only in zone stay equal. */
  readonly spotPrices: Readonly<Record<string, number>>;
  /** By type and zone. */
  readonly zonalSpotPrices?: Readonly<Record<string, Readonly<Record<string, number>>>>;
  /** By `listPriceKey`. */
  readonly listPrices?: Readonly<Record<string, ListPrice>>;
  readonly zoneIds: Readonly<Record<string, string>>;
  /** Which groups and launch options it was read for. */
  readonly covers: string;
  /** The reads that failed. */
  readonly problems: readonly string[];
}

export const EMPTY_CATALOG: Catalog = {
  readAt: 0,
  pricesReadAt: 0,
  templates: {},
  instanceTypes: {},
  matchingTypes: {},
  nodegroups: {},
  spotPrices: {},
  zoneIds: {},
  covers: '',
  problems: [],
};

/** The SSM parameter that names a template's image, if one does. */
export const parameterOf = ({ image = '' }: Pick<LaunchTemplate, 'image'>): string | undefined =>
  /^resolve:ssm:(.+)/.exec(image)?.[1];

/** The region or Local Zone whose prices a group pays, unless it spans several. */
export function locationOf({ zones }: Pick<Group, 'zones'>): string | undefined {
  const [location, ...others] = new Set(zones.map((zone) => zone.replace(/[a-z]$/, '')));
  return others.length ? undefined : location;
}

export const listPriceKey = (location: string, type: string): string => `${location} ${type}`;

/** The template matters too, because its image fixes the architecture. */
export const requirementsKey = (template: LaunchTemplate, requirements: string): string =>
  `${template.id} ${requirements}`;
