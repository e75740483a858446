import { newNodes } from '../groups/new-node.ts';
import type { Pool } from '../groups/pool.ts';
import { mayRunOn } from '../model/admission.ts';
import { SECOND } from '../model/duration.ts';
import { isNodeAgent, type Pod } from '../model/pod.ts';
import { poolsCalled } from '../model/pool-names.ts';
import type { Reason } from '../model/reason.ts';
import { reason } from '../model/reason.ts';
import { matches, selectorOf } from '../model/selector.ts';
import type { World } from '../observe/world.ts';
import type { Reservation } from '../stored/inbox.ts';
import type { DemandAllowance } from './allowance.ts';
import type { Consumption } from './consumption.ts';
import { demandFor, evenPart, sizedTemplate } from './sized.ts';

/** Sidecars and defaults change a pod's size a little, so anything within a factor of two is "like this". */
const isAbout = (amount: number, reserved: number) => !reserved || (amount >= reserved / 2 && amount <= reserved * 2);

function podsFor(reservation: Reservation, pool: Pool | undefined, { snapshot }: World): Pod[] {
  const { labels, requests, namespace } = reservation;
  // Creation times are in whole seconds.
  const since = Math.floor(reservation.createdAt / SECOND) * SECOND;
  const nodes = new Set(pool?.members.map(({ node }) => node?.name));
  const shapes = pool ? newNodes(pool, snapshot).map(({ shape }) => shape) : [];
  const isForPool = (pod: Pod) =>
    pod.nodeName ? nodes.has(pod.nodeName) : shapes.some((it) => mayRunOn(pod.spec, it));
  const isLike = (pod: Pod) =>
    labels
      ? matches(selectorOf(labels), pod.labels)
      : Object.entries(requests).every(([name, amount]) => isAbout(pod.spec.requests[name] ?? 0, amount));
  return snapshot.pods.filter(
    (pod) =>
      pod.createdAt >= since &&
      !isNodeAgent(pod) &&
      (namespace ?? pod.namespace) === pod.namespace &&
      isLike(pod) &&
      (!pool || isForPool(pod)),
  );
}

export function reservationDemand(world: World, consumption: Consumption, allowance: DemandAllowance) {
  const warnings: Reason[] = [];
  const reservations = world.snapshot.inbox.filter((item) => item.kind === 'reservation');
  const demands = reservations
    .sort((a, b) => a.createdAt - b.createdAt)
    .flatMap((reservation) => {
      const source = `reservation ${reservation.id}`;
      const pools = reservation.pool ? poolsCalled(reservation.pool, world.wholePools) : [undefined];
      if (!pools.length) {
        warnings.push(reason('NotFound', `The ${source} names ${reservation.pool}, which is not a managed pool.`));
        return [];
      }
      const key = `${source}@${reservation.createdAt}`;
      const arrived = [...new Set(pools.flatMap((pool) => podsFor(reservation, pool, world)))];
      const count = allowance.take({
        source,
        template: { ...sizedTemplate(reservation.requests, reservation.namespace ?? ''), summed: true },
        count: consumption.outstanding(key, reservation.pods, arrived),
        vouchedFor: reservation.pods,
      });
      return pools.flatMap((pool, i) => {
        const template = sizedTemplate(reservation.requests, reservation.namespace ?? '', pool);
        return demandFor(
          world,
          source,
          { ...template, labels: reservation.labels ?? {} },
          evenPart(count, i, pools.length),
          pool,
        );
      });
    });
  return { demands, warnings };
}
