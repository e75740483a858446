import type { _InstanceType, ArchitectureType } from '@aws-sdk/client-ec2';
import { chunk, mapAsync, mapValues, mean, uniq } from 'es-toolkit';
import { isSpot, launchTypesOf } from '../../../core/groups/launch-types.ts';
import type { Catalog, Image, LaunchTemplate } from '../../../core/model/catalog.ts';
import { CATALOG_FORMAT, requirementsKey } from '../../../core/model/catalog.ts';
import { HOUR } from '../../../core/model/duration.ts';
import type { Group } from '../../../core/model/group.ts';
import { NODEGROUP_TAG } from '../../../core/model/names.ts';
import type { RangeQuery } from '../../../core/ports.ts';
import { groupBy, own, pickBy } from '../../../core/support/collections.ts';
import { messageOf } from '../../../core/support/errors.ts';
import type { Input } from './api.ts';
import { type AwsApi, allPages } from './api.ts';
import { fromLaunchConfiguration, toImage, toLaunchTemplate, toNodegroup } from './convert-catalog.ts';
import { BY_NAME, CONFIGURATION } from './convert-groups.ts';
import type { Attempt } from './ranges.ts';
import { readInstanceTypes, readRange } from './ranges.ts';

const AT_ONCE = 10;
const PRICES_FRESH_FOR = HOUR;

export async function describeNodegroup(api: AwsApi, { tags }: Group) {
  const [clusterName, nodegroupName] = [tags['eks:cluster-name'], tags[NODEGROUP_TAG]];
  return nodegroupName ? (await api.call('DescribeNodegroup', { clusterName, nodegroupName })).nodegroup : undefined;
}

export function versionQuery(reference: string): Input<'DescribeLaunchTemplateVersions'> {
  const [id = '', version = ''] = reference.split(':');
  const template = id.startsWith(BY_NAME) ? { LaunchTemplateName: id.slice(BY_NAME.length) } : { LaunchTemplateId: id };
  return { ...template, Versions: [version] };
}

async function readTemplate(api: AwsApi, reference: string): Promise<LaunchTemplate | undefined> {
  if (reference.startsWith(CONFIGURATION)) {
    const names = { LaunchConfigurationNames: [reference.slice(CONFIGURATION.length)] };
    const [found] = (await api.call('DescribeLaunchConfigurations', names)).LaunchConfigurations ?? [];
    return found && fromLaunchConfiguration(found);
  }
  const [found] =
    (await api.call('DescribeLaunchTemplateVersions', versionQuery(reference))).LaunchTemplateVersions ?? [];
  return found && toLaunchTemplate(found);
}

/** The path of an SSM parameter says what its images are, and needs no right to read the parameter. */
async function readImage(api: AwsApi, image: string): Promise<Image | undefined> {
  if (!image.startsWith('ami-')) return toImage({ Name: image });
  const [found] = (await api.call('DescribeImages', { ImageIds: [image] })).Images ?? [];
  return found && toImage(found);
}

/** A cached entry, unless an earlier release wrote it with less. */
function current<T extends { format?: number }>(cached: Readonly<Record<string, T>>, key: string): T | undefined {
  const entry = own(cached, key);
  return entry?.format === CATALOG_FORMAT ? entry : undefined;
}

async function readMatchingTypes(api: AwsApi, { image }: LaunchTemplate, requirements: string): Promise<string[]> {
  const images = image?.startsWith('ami-') ? (await api.call('DescribeImages', { ImageIds: [image] })).Images : [];
  const architecture = images?.[0]?.Architecture as ArchitectureType | undefined;
  const pages = await allPages(api, 'GetInstanceTypesFromInstanceRequirements', {
    ArchitectureTypes: architecture ? [architecture] : ['x86_64', 'arm64'],
    VirtualizationTypes: ['hvm'],
    InstanceRequirements: JSON.parse(requirements),
  });
  return pages.flatMap((page) => page.InstanceTypes ?? []).flatMap(({ InstanceType }) => InstanceType ?? []);
}

async function readSpotPrices(api: AwsApi, names: string[], now: number): Promise<Catalog['zonalSpotPrices']> {
  const pages = await allPages(api, 'DescribeSpotPriceHistory', {
    InstanceTypes: names as _InstanceType[],
    ProductDescriptions: ['Linux/UNIX'],
    StartTime: new Date(now),
  });
  const byType = groupBy(
    pages.flatMap((page) => page.SpotPriceHistory ?? []),
    ({ InstanceType }) => InstanceType,
  );
  return Object.fromEntries(
    [...byType].map(([name, prices]) => [
      name,
      Object.fromEntries(prices.map((it, i) => [it.AvailabilityZone ?? i, Number(it.SpotPrice)])),
    ]),
  );
}

/** Reads what can have changed since `known`. Where a read fails, what was known stays, and the failure is reported. */
export async function readCatalog(
  api: AwsApi,
  managed: readonly Group[],
  known: Catalog,
  now: number,
  queries: readonly RangeQuery[] = [],
): Promise<Catalog> {
  const groups = uniq([...managed, ...queries.map(({ source }) => source)]);
  const problems = new Set<string>();
  const attempt: Attempt = (read) => read.catch((error) => void problems.add(messageOf(error)));
  async function table<T>(reads: Map<string, () => Promise<T | undefined>>, before: Readonly<Record<string, T>>) {
    const entries = await mapAsync(
      [...reads],
      async ([key, read]) => [key, (await attempt(read())) ?? own(before, key)] as const,
      { concurrency: AT_ONCE },
    );
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as Record<string, T>;
  }

  const references = [...groups.flatMap(({ options }) => options), ...queries].map(({ template }) => template);
  // A numbered version never changes.
  const templateOf = async (it: string) =>
    (it.includes('$') ? undefined : current(known.templates, it)) ?? readTemplate(api, it);
  const nodegroupOf = async (group: Group) => describeNodegroup(api, group).then((it) => it && toNodegroup(it));
  const zonesKnown = groups.every(({ zones }) => zones.every((zone) => zone in known.zoneIds));
  const [ranges, read, nodegroups, zones] = await Promise.all([
    Promise.all(queries.map((it) => readRange(api, it, known, now, attempt))),
    table(new Map(references.map((it) => [it, () => templateOf(it)])), known.templates),
    table(new Map(groups.map((group) => [group.name, () => nodegroupOf(group)])), known.nodegroups),
    zonesKnown ? undefined : attempt(api.call('DescribeAvailabilityZones', {})),
  ]);

  // A family's groups name by number the version that its source may name by an alias.
  const numbered = queries.flatMap(({ template }) => own(read, template) ?? []).map((it) => [it.id, it] as const);
  const templates = { ...read, ...Object.fromEntries(numbered) };
  const described: Catalog['instanceTypes'] = Object.assign(
    {},
    known.instanceTypes,
    ...ranges.map((it) => it.described),
  );
  const pricesStale = now - known.pricesReadAt >= PRICES_FRESH_FOR;
  const searches = groups.flatMap(({ options }) =>
    options.flatMap((option) => {
      const template = own(templates, option.template);
      const requirements = option.type ? undefined : (option.requirements ?? template?.requirements);
      if (!template || !requirements) return [];
      const key = requirementsKey(template, requirements);
      const read = async () =>
        (pricesStale ? undefined : own(known.matchingTypes, key)) ?? readMatchingTypes(api, template, requirements);
      return [[key, read] as const];
    }),
  );
  const partial = {
    ...known,
    templates,
    nodegroups,
    matchingTypes: await table(new Map(searches), known.matchingTypes),
  };

  const names = new Set<string>();
  const spot = new Set<string>();
  for (const group of groups) {
    for (const launch of launchTypesOf(group, partial)) {
      if (typeof launch === 'string') continue;
      names.add(launch.name);
      if (group.spotShare || isSpot(group, launch.template, partial)) spot.add(launch.name);
    }
  }
  // A type that Spot does not sell never gets a price, and is asked about only with the rest of its range.
  const askedBefore = new Set<string>();
  for (const [i, { range, described: isNew }] of ranges.entries()) {
    for (const name of range?.types ?? []) {
      names.add(name);
      if (queries[i]?.spot) spot.add(name);
      if (!isNew && range?.types.some((it) => own(known.spotPrices, it))) askedBefore.add(name);
    }
  }
  const unknown = [...names].filter((name) => !current(described, name));
  const unpriced = [...spot].filter((name) => pricesStale || !(own(known.spotPrices, name) || askedBefore.has(name)));
  const knownImages = known.images ?? {};
  const imageIds = Object.values(templates).flatMap(({ image }) => image ?? []);
  const [images, types, prices] = await Promise.all([
    table(new Map(imageIds.map((id) => [id, async () => own(knownImages, id) ?? readImage(api, id)])), knownImages),
    mapAsync(chunk(unknown, 100), (batch) => attempt(readInstanceTypes(api, batch)), { concurrency: AT_ONCE }),
    mapAsync(chunk(unpriced, 100), (batch) => attempt(readSpotPrices(api, batch, now)), { concurrency: AT_ONCE }),
  ]);
  const zoneIds = Object.fromEntries(
    (zones?.AvailabilityZones ?? []).map(({ ZoneName, ZoneId }) => [ZoneName, ZoneId]),
  );
  const fresh: NonNullable<Catalog['zonalSpotPrices']> = Object.assign({}, ...prices);
  return {
    ...partial,
    ranges: ranges.length
      ? Object.fromEntries(ranges.flatMap(({ pool, range }) => (range ? [[pool, range]] : [])))
      : undefined,
    images,
    readAt: now,
    pricesReadAt: pricesStale && prices.every(Boolean) ? now : known.pricesReadAt,
    instanceTypes: Object.assign(
      pickBy(described, (_, name) => names.has(name)),
      ...types,
    ),
    spotPrices: Object.assign(
      pickBy(known.spotPrices, (_, name) => spot.has(name)),
      mapValues(fresh, (byZone) => mean(Object.values(byZone))),
    ),
    zonalSpotPrices: { ...pickBy(known.zonalSpotPrices ?? {}, (_, name) => spot.has(name)), ...fresh },
    zoneIds: { ...known.zoneIds, ...zoneIds },
    problems: [...problems].sort(),
  };
}
