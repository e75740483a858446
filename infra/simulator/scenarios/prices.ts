import type { Config } from '../../../core/config/config.ts';
import { estimatePrice } from '../../../core/groups/estimate.ts';
import type { Plan } from '../../../core/model/plan.ts';
import { entryFor } from '../../../core/model/pool-names.ts';
import { toInstanceType } from '../../adapters/aws/convert-catalog.ts';
import type { SimulatedWorld } from '../world/world.ts';
import type { PoolResult } from './results.ts';

export type Price = Pick<PoolResult, 'price' | 'priceSource'>;

/** For a node and an hour. Plans price only the pools that Lowtide manages, so the others need a fallback. */
export function priceOf(pool: string, plan: Plan | undefined, config: Config, { account }: SimulatedWorld): Price {
  const planned = plan?.pools.find((it) => it.name === pool);
  if (planned?.price !== undefined) return { price: planned.price, priceSource: planned.priceSource ?? 'estimate' };
  const stated = entryFor(
    { name: pool },
    config.pools.map((it) => [it.name, it]),
  )?.price;
  if (stated !== undefined) return { price: stated, priceSource: 'config' };
  const typeName = account.group(pool).Instances?.[0]?.InstanceType ?? '';
  const record = account.records.InstanceTypes.find((it) => it.InstanceType === typeName);
  const type = record && toInstanceType(record as Parameters<typeof toInstanceType>[0]);
  return { price: type ? estimatePrice(typeName, type, false) : 0, priceSource: 'estimate' };
}
