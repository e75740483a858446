import { mean } from 'es-toolkit';
import type { Catalog } from '../../model/catalog.ts';
import type { Pool } from '../../pools/pool.ts';
import { own } from '../../support/collections.ts';

/** What one of a pool's nodes costs in a zone. Growth goes by the mean over the zones, so that like pools stay equal. */
export function priceIn({ template }: Pool, zone: string, { spotPrices, zonalSpotPrices }: Catalog): number {
  if (template?.priceSource !== 'spot') return template?.price ?? 0;
  const ratios = [...template.byType.keys()].map((type) => {
    const [here, everywhere] = [zonalSpotPrices?.[type]?.[zone], own(spotPrices, type)];
    return here && everywhere ? here / everywhere : 1;
  });
  return template.price * mean(ratios);
}
