import { sumBy } from 'es-toolkit';
import { requestsOf } from '../config/fields.ts';
import type { Limits, Pool } from '../groups/pool.ts';
import { isPartOf } from '../groups/pool.ts';
import type { Demand } from '../model/demand.ts';
import { isLive, isNodeAgent } from '../model/pod.ts';
import type { Resources } from '../model/resources.ts';
import type { World } from '../observe/world.ts';
import { spareDemand } from './sized.ts';

/** A percentage is that share of the pool's pods again, each of their mean size. */
function sizeOf(headroom: Limits['headroom'][number], pool: Pool, { machines }: World) {
  if (headroom.percent === undefined) return { count: headroom.pods ?? 0, requests: requestsOf(headroom) };
  const pods = machines
    .filter((machine) => isPartOf(machine.pool, pool))
    .flatMap((machine) => machine.pods.filter((pod) => isLive(pod) && !isNodeAgent(pod)));
  const mean = (name: string) => Math.ceil(sumBy(pods, (pod) => pod.spec.requests[name] ?? 0) / pods.length);
  const requests: Resources = pods.length ? { cpu: mean('cpu'), memory: mean('memory') } : {};
  return { count: Math.ceil((pods.length * headroom.percent) / 100), requests };
}

export function headroomDemand(world: World): Demand[] {
  return world.wholePools.flatMap((pool) =>
    pool.headroom.flatMap((headroom) => {
      const { count, requests } = sizeOf(headroom, pool, world);
      const source = `headroom of ${pool.title} (${headroom.source})`;
      return spareDemand(world, source, requests, count, pool);
    }),
  );
}
