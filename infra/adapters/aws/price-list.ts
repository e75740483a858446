import { groupBy } from '../../../core/support/collections.ts';
import { type AwsApi, allPages, type Input } from './api.ts';
import type { AwsRecord } from './records.ts';

/** Partitions that have no Price List API, or none in dollars. */
const UNLISTED = /^(cn|us-gov|us-iso\w?|eu-isoe|eusc)-/;

/** A batch fits on one page. The rest is for pages that AWS cuts short. */
const MOST_PAGES = 5;

/** A type has dozens of products. These terms leave the one that a Linux node is billed as. */
const PLAIN_LINUX = {
  operatingSystem: 'Linux',
  preInstalledSw: 'NA',
  capacitystatus: 'Used',
  marketoption: 'OnDemand',
  tenancy: 'Shared',
};

function queryFor(regionCode: string, types: readonly string[]): Input<'GetProducts'> {
  const terms = Object.entries({ regionCode, ...PLAIN_LINUX });
  return {
    ServiceCode: 'AmazonEC2',
    Filters: [
      ...terms.map(([Field, Value]) => ({ Type: 'TERM_MATCH' as const, Field, Value })),
      { Type: 'ANY_OF', Field: 'instanceType', Value: types.join(',') },
    ],
    MaxResults: 100,
  };
}

export function hourlyRates({ product, terms }: AwsRecord<'PriceList'>) {
  return Object.values(terms?.OnDemand ?? {})
    .flatMap(({ priceDimensions }) => Object.values(priceDimensions))
    .filter(({ unit }) => unit === 'Hrs')
    .map(({ pricePerUnit }) => ({ type: product.attributes.instanceType, price: Number(pricePerUnit.USD) }));
}

/** Dollars an hour, by type. A type that is listed as free, or at two prices, is left out. */
export async function readListPrices(api: AwsApi, location: string, types: readonly string[]) {
  if (UNLISTED.test(location)) return {};
  const pages = await allPages(api, 'GetProducts', queryFor(location, types), ({ length }) => length >= MOST_PAGES);
  // Each product is a JSON document in a string.
  const rates = pages
    .flatMap(({ PriceList = [] }) => Array.from<unknown>(PriceList))
    .flatMap((it) => hourlyRates(JSON.parse(String(it))));
  const byType = groupBy(
    rates.filter(({ price }) => Number.isFinite(price) && price > 0),
    ({ type }) => type,
  );
  const prices: Record<string, number> = {};
  for (const type of types) {
    const [first, ...others] = byType.get(type) ?? [];
    if (first && others.every(({ price }) => price === first.price)) prices[type] = first.price;
  }
  return prices;
}
