import { difference } from 'es-toolkit';
import { isNamedBy } from '../../../core/groups/family/eligible-types.ts';
import type { Catalog, Range } from '../../../core/model/catalog.ts';
import { CATALOG_FORMAT } from '../../../core/model/catalog.ts';
import { DAY } from '../../../core/model/duration.ts';
import type { Group } from '../../../core/model/group.ts';
import type { RangeQuery } from '../../../core/ports.ts';
import { groupBy, own, pickBy } from '../../../core/support/collections.ts';
import { fingerprint } from '../../../core/support/text.ts';
import type { AwsApi } from './api.ts';
import { allPages } from './api.ts';
import { toInstanceType } from './convert-catalog.ts';

/** What EC2 has for the pools that choose their types. */

/** New types come a few times a year. */
const TYPES_FRESH_FOR = DAY;

/** Turns a failed read into undefined, and reports it. */
export type Attempt = <T>(read: Promise<T>) => Promise<T | undefined>;

/** By a filter, because one unknown name in `InstanceTypes` would fail the whole call. It takes patterns too. */
export async function readInstanceTypes(api: AwsApi, names: readonly string[]): Promise<Catalog['instanceTypes']> {
  const pages = await allPages(api, 'DescribeInstanceTypes', {
    Filters: [{ Name: 'instance-type', Values: [...names] }],
    MaxResults: 100,
  });
  return Object.fromEntries(
    pages.flatMap((page) => page.InstanceTypes ?? []).map((it) => [it.InstanceType, toInstanceType(it)]),
  );
}

/** By zone. One of which nothing is said counts as offering all. */
async function readOffered(api: AwsApi, { patterns, source }: RangeQuery): Promise<Map<string | undefined, string[]>> {
  const pages = await allPages(api, 'DescribeInstanceTypeOfferings', {
    LocationType: 'availability-zone',
    Filters: [
      { Name: 'instance-type', Values: [...patterns] },
      { Name: 'location', Values: [...source.zones] },
    ],
    MaxResults: 1000,
  });
  const byZone = groupBy(
    pages.flatMap((page) => page.InstanceTypeOfferings ?? []),
    ({ Location }) => Location,
  );
  return new Map(Array.from(byZone, ([zone, its]) => [zone, its.map(({ InstanceType = '' }) => InstanceType)]));
}

async function readSubnets(api: AwsApi, { subnets = [] }: Group): Promise<Range['subnets']> {
  if (!subnets.length) return [];
  const pages = await allPages(api, 'DescribeSubnets', { Filters: [{ Name: 'subnet-id', Values: [...subnets] }] });
  return pages
    .flatMap((page) => page.Subnets ?? [])
    .map(({ SubnetId: id = '', AvailabilityZone: zone = '', AvailableIpAddressCount: free }) => ({ id, zone, free }));
}

/** The range, with the descriptions of its types if they were read afresh. Addresses are counted every time. */
export async function readRange(api: AwsApi, query: RangeQuery, known: Catalog, now: number, attempt: Attempt) {
  const { pool, patterns, source } = query;
  const covers = fingerprint(JSON.stringify([CATALOG_FORMAT, patterns, source.zones]));
  const before = own(known.ranges ?? {}, pool);
  const isFresh = before?.covers === covers && now - before.readAt < TYPES_FRESH_FOR;
  const [subnets = before?.subnets ?? [], found, offered] = await Promise.all([
    attempt(readSubnets(api, source)),
    isFresh ? undefined : attempt(readInstanceTypes(api, patterns)),
    isFresh ? undefined : attempt(readOffered(api, query)),
  ]);
  if (!found) return { pool, range: before && { ...before, subnets } };
  const described = pickBy(found, (_, name) => patterns.some((it) => it === name || isNamedBy(it, name)));
  const types = Object.keys(described).sort();
  const lacking = offered
    ? Object.fromEntries(Array.from(offered, ([zone, its]) => [zone, difference(types, its)]))
    : before?.lacking;
  return { pool, described, range: { readAt: now, covers, types, lacking: lacking ?? {}, subnets } };
}
