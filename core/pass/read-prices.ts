import { chunk, mapAsync, pick, uniqBy } from 'es-toolkit';
import { isSpot, launchTypesOf } from '../groups/launch-types.ts';
import type { Catalog, ListPrice } from '../model/catalog.ts';
import { listPriceKey, locationOf } from '../model/catalog.ts';
import { DAY, MINUTE } from '../model/duration.ts';
import type { Group } from '../model/group.ts';
import type { Cloud } from '../ports.ts';
import { backoffAfter } from '../support/backoff.ts';
import { groupBy, own } from '../support/collections.ts';

const RETRY = { first: 15 * MINUTE, factor: 4, longest: DAY };
/** As many names as fit into one filter, which holds 1,024 characters. */
const BATCH = 40;

/** The types that these groups launch on demand, each with where. */
export function onDemandTypes(groups: readonly Group[], catalog: Catalog) {
  const all = groups.flatMap((group) => {
    const location = locationOf(group);
    return launchTypesOf(group, catalog).flatMap((it) =>
      !location || typeof it === 'string' || (isSpot(group, it.template, catalog) && !group.spotShare)
        ? []
        : { location, type: it.name, key: listPriceKey(location, it.name) },
    );
  });
  return uniqBy(all, ({ key }) => key);
}

function afterFailure({ price, failures = 0 }: Partial<ListPrice> = {}, now: number): ListPrice {
  return { price, failures: failures + 1, askAt: now + backoffAfter(failures + 1, RETRY) };
}

/**
 * Reads the list prices that are due, or returns `catalog` itself if none is. Many accounts cannot reach the Price List
 * API, so a failure is not reported: the last price stays, or the estimate, which says that it is one.
 */
export async function withListPrices(cloud: Cloud, groups: readonly Group[], catalog: Catalog, now: number) {
  const known = catalog.listPrices ?? {};
  const wanted = onDemandTypes(groups, catalog);
  const due = wanted.filter(({ key }) => (own(known, key)?.askAt ?? now) <= now);
  if (!due.length) return catalog;

  const listPrices: Record<string, ListPrice> = pick(
    known,
    wanted.map(({ key }) => key),
  );
  const batches = [...groupBy(due, ({ location }) => location)].flatMap(([location, types]) =>
    chunk(types, BATCH).map((batch) => ({ location, batch })),
  );
  await mapAsync(
    batches,
    async ({ location, batch }) => {
      const types = batch.map(({ type }) => type);
      const prices = await cloud.listPrices(location, types).catch(() => undefined);
      for (const { key, type } of batch)
        listPrices[key] = prices ? { price: own(prices, type), askAt: now + DAY } : afterFailure(own(known, key), now);
    },
    { concurrency: 5 },
  );
  return { ...catalog, listPrices };
}

export const pricesDiffer = (before: Catalog, after: Catalog): boolean =>
  Object.entries(after.listPrices ?? {}).some(([key, { price }]) => price !== own(before.listPrices ?? {}, key)?.price);
