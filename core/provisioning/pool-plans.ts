import { round, sumBy, uniq } from 'es-toolkit';
import { activeBackoff } from '../groups/backoff.ts';
import { driftOf } from '../groups/drift.ts';
import type { Launch } from '../groups/launch.ts';
import type { Pool } from '../groups/pool.ts';
import { unitOf } from '../groups/pool.ts';
import { sizeAsRead, unlaunched } from '../groups/size.ts';
import { parseMemberName } from '../model/family-names.ts';
import type { LaunchPlan, NodePlan, PodPlan, PoolPlan } from '../model/plan.ts';
import { titleOf } from '../model/pool-names.ts';
import type { Reason } from '../model/reason.ts';
import { reason } from '../model/reason.ts';
import type { Machine, World } from '../observe/world.ts';
import { isClosed, isRunning } from '../observe/world.ts';
import { isFullRead } from '../snapshot.ts';
import { largest, sortBy } from '../support/collections.ts';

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

export function withWaits(row: PoolPlan, pods: readonly PodPlan[]): PoolPlan {
  const waiting = pods.filter(({ pool, outcome }) => pool === row.name && outcome !== 'ignored');
  return {
    ...row,
    pending: waiting.length,
    longestWait: Math.max(
      0,
      largest(waiting, (it) => it.pendingSeconds),
    ),
  };
}

/** Counts the pool's outdated nodes. Where they are to be replaced, it says how far that has got. */
export function withProgress(
  row: PoolPlan,
  launches: readonly Launch[],
  nodes: readonly NodePlan[],
  { snapshot }: World,
) {
  if (!isFullRead(snapshot)) return { row, warnings: [] };
  const members = launches.flatMap(({ pool }) => pool.members.map((member) => ({ pool, ...member })));
  const outdated = members.filter(({ instance, pool }) => driftOf(instance, pool, snapshot.catalog));
  const counted = { ...row, outdated: outdated.length };
  if (!outdated[0]?.pool.settings.replace.outdated) return { row: counted, warnings: [] };
  const names = new Set(outdated.map(({ node }) => node?.name));
  const blocked = nodes.filter((it) => names.has(it.name) && it.reason.code === 'ReplacementBlocked');
  const progress = `${members.length - outdated.length} of ${members.length} updated${blocked.length ? `, ${blocked.length} blocked` : ''}.`;
  const stuck = blocked[0] && blocked.length === outdated.length;
  return {
    row: row.reason.code === 'Steady' ? { ...counted, reason: reason('Outdated', progress) } : counted,
    warnings: stuck
      ? [
          reason(
            'ReplacementBlocked',
            `${titleOf(row)}: ${progress} ${blocked[0]?.name}: ${blocked[0]?.reason.message}`,
          ),
        ]
      : [],
  };
}
