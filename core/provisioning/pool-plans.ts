import { round, sumBy, uniq } from 'es-toolkit';
import { activeBackoff } from '../groups/backoff.ts';
import type { Launch } from '../groups/launch.ts';
import type { Pool } from '../groups/pool.ts';
import { unitOf } from '../groups/pool.ts';
import { sizeAsRead, unlaunched } from '../groups/size.ts';
import { parseMemberName } from '../model/family-names.ts';
import type { LaunchPlan, PoolPlan } from '../model/plan.ts';
import type { Reason } from '../model/reason.ts';
import { reason } from '../model/reason.ts';
import type { Machine } from '../observe/world.ts';
import { isClosed, isRunning } from '../observe/world.ts';
import { sortBy } from '../support/collections.ts';

function poolReason({ pool, size, phase: { hindrance } }: Launch): Reason | undefined {
  if (size.reason || !hindrance) return size.reason;
  return reason(pool.template ? 'LaunchFailed' : 'UnknownShape', `It cannot launch: ${hindrance.replace(/\.$/, '')}.`);
}

function arrivingIn({ pool, phase }: Launch): number {
  const unregistered = pool.members.filter(({ bootingSince }) => bootingSince).length;
  return unregistered + (phase.hindrance ? 0 : unlaunched(pool, sizeAsRead(pool)));
}

/** One row for a pool, from the launches of its one group or of its family's many. */
export function poolPlan(whole: Pool, launches: readonly Launch[], inPool: readonly Machine[], now: number): PoolPlan {
  const { template, family } = whole;
  const inUse = launches.flatMap(({ pool, size }) => [
    ...pool.members.flatMap(({ instance }) => instance.type ?? []),
    ...(size.target > size.capacity ? [...(pool.template?.byType.keys() ?? [])].slice(0, 1) : []),
  ]);
  const running = inPool.filter(isRunning);
  const cpus = sumBy(running, ({ node }) => node.allocatable.cpu ?? 0);
  const cost = sumBy(launches, ({ pool }) => ((pool.template?.price ?? 0) * pool.capacity) / unitOf(pool));
  const [first] = sortBy(launches, ({ size }) => [!size.reason]).flatMap((it) => poolReason(it) ?? []);
  return {
    name: whole.name,
    nodeGroup: whole.nodeGroup,
    desired: whole.desired,
    target: sumBy(launches, ({ size }) => size.target),
    min: whole.floor.size,
    max: whole.ceiling.size,
    nodes: running.length + inPool.filter(({ phase }) => phase === 'unready').length,
    closed: inPool.filter(isClosed).length,
    arriving: inPool.filter(({ phase }) => phase === 'booting').length + sumBy(launches, arrivingIn),
    instanceTypes: family ? uniq(inUse) : [...(template?.byType.keys() ?? [])],
    price: family ? undefined : template?.price,
    priceSource: template?.priceSource,
    costPerHour: round(cost, 4),
    requestedShare:
      cpus && running.every(({ read }) => read)
        ? round(sumBy(running, ({ requested }) => requested.cpu) / cpus, 3)
        : undefined,
    backoff: launches.map(({ memory }) => activeBackoff(memory, now)?.cause).find(Boolean),
    reason: first ?? reason('Steady', 'Its size stays as it is.'),
  };
}

/** What a family's group is asked for in this pass. */
export function launchPlan({ pool, size }: Launch): LaunchPlan[] {
  const { name, template, desired } = pool;
  const member = pool.family && parseMemberName(name);
  if (!member || !template || size.target <= desired) return [];
  const { family, market, zone } = member;
  return [
    {
      pool: family,
      instanceTypes: [...template.byType.keys()],
      market,
      zone,
      count: size.target - desired,
      price: template.price,
    },
  ];
}
