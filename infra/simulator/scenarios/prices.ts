import type { Config } from '../../../core/config/config.ts';
import type { Plan } from '../../../core/model/plan.ts';
import { entryFor } from '../../../core/model/pool-names.ts';
import { estimateOf } from '../world/instance-types.ts';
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
  const group = account.records.AutoScalingGroups.find((it) => it.AutoScalingGroupName === pool);
  const price = estimateOf(group?.Instances?.[0]?.InstanceType ?? '', false, account.records);
  return { price, priceSource: planned?.priceSource ?? 'estimate' };
}
