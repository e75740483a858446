import { once, sumBy } from 'es-toolkit';
import { daemonShapes } from '../groups/new-node.ts';
import type { Pool } from '../groups/pool.ts';
import type { Demand } from '../model/demand.ts';
import { formatDuration, MINUTE, SECOND } from '../model/duration.ts';
import type { Pod } from '../model/pod.ts';
import { hasReplacingOwner } from '../model/pod.ts';
import { type Reason, reason } from '../model/reason.ts';
import { formatResources, shareOf } from '../model/resources.ts';
import type { World } from '../observe/world.ts';
import { isFullRead } from '../snapshot.ts';
import type { State } from '../stored/state.ts';
import type { WaitMemory } from '../stored/waits.ts';
import { largest, own } from '../support/collections.ts';
import { fingerprint, plural, timestamp } from '../support/text.ts';
import { spareDemand } from './sized.ts';
import { asPods, quietAt, sameRoomUntil, spareRoom } from './wait-forecast.ts';
import { learnWaits, MOST_PRESSURE, pressureOf } from './wait-learning.ts';
import { type SampledPod, samplePods, usableIn } from './wait-sample.ts';

/** Until one of the pool's own has been timed. */
const USUAL_BOOT_TIME = 2 * MINUTE;
/** A mean wait counts as missed beyond this many targets. */
const TOLERANCE = 1.25;

/** What keeps the pool from growing, as the end of a sentence. */
function hindranceOf({ desired, ceiling, memory: { backoff } }: Pool, { config, machines }: World): string | undefined {
  if (desired >= ceiling.size) return `it is at its ceiling of ${ceiling.size} (${ceiling.source})`;
  if (backoff) return `its launches fail (${backoff.message.replace(/\.$/, '')})`;
  return machines.length >= (config.maxNodes ?? Infinity) ? `maxNodes (${config.maxNodes}) is reached` : undefined;
}

function warningsFor(pool: Pool, memory: WaitMemory, sample: readonly SampledPod[], world: World): Reason[] {
  const { target, bootTime, recentWait } = memory;
  const hindrance = hindranceOf(pool, world);
  const isMissed = recentWait > TOLERANCE * target && world.now < quietAt(memory);
  const isOverdue = ({ pod, bound }: SampledPod) => !bound && world.now - pod.createdAt > bootTime + target;
  // It names no figure that changes, so that it stays one warning. `explain` has the recent wait.
  const missed = (why: string) => [
    reason('WaitTargetMissed', `${pool.title} misses its wait target of ${formatDuration(target)}: ${why}.`),
  ];
  if (hindrance) return isMissed || sample.some(isOverdue) ? missed(hindrance) : [];
  return isMissed && pressureOf(memory) >= MOST_PRESSURE / 2
    ? missed('its pods come with too little warning. Headroom, a reservation or a warm pool would help')
    : [];
}

/** The spare room, less what the pool keeps for its headroom, its reservations and the like. */
function demandsFor(pool: Pool, memory: WaitMemory, others: readonly Demand[], world: World): Demand[] {
  const room = spareRoom(memory, world.now);
  if (!room || !pool.template) return [];
  const usable = usableIn(pool, daemonShapes(world.snapshot));
  const kept = others
    .filter((it) => it.pool === pool.name)
    .map(({ shape, count }) => ({ count, nodes: shareOf(shape.spec.requests, usable) }));
  const lacking = room - sumBy(kept, ({ count, nodes }) => (nodes <= 1 ? count * nodes : 0));
  return asPods(lacking, memory.sizes).flatMap(({ requests, pods }) =>
    spareDemand(world, `the wait target of ${pool.title}`, requests, pods, pool),
  );
}

interface Inputs {
  /** The pods that ask for a node. */
  readonly pending: readonly Pod[];
  /** The demand from every other source. */
  readonly others: readonly Demand[];
  readonly consumed: State['consumed'];
}

/** Spare room for the pools that have a wait target. They learn from full reads only, which see every pod. */
export function waitTargetDemand(world: World, { pending, others, consumed }: Inputs) {
  const demands: Demand[] = [];
  const warnings: Reason[] = [];
  const memories: [string, WaitMemory][] = [];
  const announced = once(() => new Set(Object.values(consumed).flat()));
  // Else each consolidation would look like a rise in load, and bring back the room that it had just saved.
  const drainsBegan = once(() => Math.min(...world.machines.flatMap(({ node }) => node.closure?.drainingSince ?? [])));
  // A short drain is over, and its Node gone, before the next read.
  const lastRemoval = once(() => largest(Object.values(world.state.terminating), ({ at }) => at));
  const wasMoved = (pod: Pod) =>
    hasReplacingOwner(pod) && (pod.createdAt > drainsBegan() - SECOND || pod.createdAt <= lastRemoval());
  for (const pool of world.wholePools) {
    const target = pool.settings.waitTarget;
    if (target === undefined) continue;
    let memory = own(world.state.waits ?? {}, pool.name);
    if (isFullRead(world.snapshot)) {
      const sample = samplePods(pool, pending, world);
      memory = learnWaits(memory, {
        sample,
        target,
        bootTime: Math.max(SECOND, pool.memory.bootTime ?? USUAL_BOOT_TIME),
        // While it only watches, the waits are another autoscaler's doing.
        isHeldBack: world.withheld !== undefined || hindranceOf(pool, world) !== undefined,
        wasAnnounced: ({ pod }) => wasMoved(pod) || (announced().size > 0 && announced().has(fingerprint(pod.uid))),
        now: world.now,
      });
      warnings.push(...warningsFor(pool, memory, sample, world));
    }
    if (memory?.version !== 1) continue;
    memories.push([pool.name, memory]);
    demands.push(...demandsFor(pool, memory, others, world));
  }
  const timers = pending.length ? [] : memories.map(([, memory]) => sameRoomUntil(memory, world.now));
  return { demands, warnings, timers, waits: memories.length ? Object.fromEntries(memories) : undefined };
}

/** For `explain POOL`: what its wait target keeps and why, from the state that `decide` returned. None without a target. */
export function explainWaitTarget(pool: string, { waits = {} }: Pick<State, 'waits'>, now: number): string[] {
  const memory = own(waits, pool);
  if (!memory) return [];
  const { target, bootTime, recentWait, rises, sizes, pods } = memory;
  const waited = pods
    ? `Pods have lately waited ${formatDuration(recentWait)} on average`
    : 'No wait has been seen yet';
  const facts = `The wait target is ${formatDuration(target)}. ${waited}, and a boot takes ${formatDuration(bootTime)}.`;
  const [lastAt] = rises.at(-1) ?? [];
  if (lastAt === undefined) return [`${facts} It keeps no spare room until it has seen the load rise.`];
  const room = asPods(spareRoom(memory, now), sizes)
    .map(({ requests, pods }) => `${plural(pods, 'pod')} of ${formatResources(requests) || 'no size'}`)
    .join(' and ');
  const evidence = `${plural(rises.length, 'recent rise')} in load, the last ${formatDuration(now - lastAt)} ago`;
  return [
    room
      ? `${facts} It keeps room for ${room}, headroom and reservations included, going by ${evidence}. With no other, it keeps none by ${timestamp(quietAt(memory))}.`
      : `${facts} It keeps no spare room, which would not pay, going by ${evidence}.`,
  ];
}
