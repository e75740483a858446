import { clamp, intersection, sumBy } from 'es-toolkit';
import { DAY, HOUR, MINUTE, SECOND } from '../model/duration.ts';
import type { Group } from '../model/group.ts';
import { capacityOf, isMember, isWarm } from '../model/group.ts';
import { EFFECT_SHOWS_WITHIN, READ_LAG } from '../model/lags.ts';
import type { Node } from '../model/node.ts';
import { isStartupTaint } from '../model/taint.ts';
import type { Unjoined } from '../stored/unjoined.ts';
import { largest } from '../support/collections.ts';
import { timestamp } from '../support/text.ts';

/**
 * The gate's second promise: launches that do no good are bounded. Once an instance has failed to become a ready Node,
 * and until one does, a pool holds at most twice its need and launches at most three times that in the first hour.
 * After that it launches one instance at a time, ever more rarely.
 */

const PROBE_EVERY = { least: 30 * MINUTE, most: DAY };

/** A launch shows within this time of what caused it. */
const FOLLOWS_WITHIN = 90 * SECOND;

/** In capacity units. */
export interface LaunchRoom {
  readonly launches: number;
  /** How much more the pool may hold. */
  readonly holds: number;
  /** Instances that AWS has launched by itself in place of ones that died, when there is no room for another round. */
  readonly relaunched: readonly string[];
  readonly why: string;
}

/** What the bound needs to know of a pool. */
export interface Watched {
  /** With its instances' true weights. */
  readonly group: Pick<Group, 'name' | 'desired' | 'instances' | 'options' | 'warmPoolSize'>;
  /** If it is a family's groups taken together. */
  readonly family?: { readonly maxCpu: number; readonly groups: readonly Group[] };
  readonly joinTimeout: number;
  /** Changes when the group would launch something else. */
  readonly templates: string;
}

const weightOf = (launched: Unjoined['launched']) => sumBy(launched, ({ weight }) => weight);

const heldBy = ({ launched }: Unjoined) => launched.filter(({ leftAt }) => leftAt === undefined);

const hasJoined = ({ ready, taints }: Node) => ready && !taints.some(isStartupTaint);

/** Nothing that it launched has left, or run out of time. */
const isTrusted = (record: Unjoined, joinTimeout: number, now: number) =>
  now < (record.since ?? now) + joinTimeout && heldBy(record).length === record.launched.length;

/** The record to save before a pool is asked to launch. */
export function asking(record: Unjoined | undefined, { group, templates }: Watched, now: number): Unjoined {
  const there = group.instances.filter((it) => !isWarm(it)).map(({ id }) => id);
  if (!record) return { templates, before: there, launched: [], need: 0, askedAt: now };
  // One that has gone to the warm pool since is a launch like any other when it comes back.
  return {
    ...record,
    before: group.warmPoolSize !== undefined ? intersection(record.before, there) : record.before,
    askedAt: now,
  };
}

/** Brings a record up to date with what was read. Undefined once a node has joined, or nothing came of the request. */
export function audit(record: Unjoined, pool: Watched, nodes: readonly Node[], now: number): Unjoined | undefined {
  const { group, joinTimeout, templates } = pool;
  const before = new Set(record.before);
  const members = new Map(group.instances.flatMap((it) => (isMember(it) && !before.has(it.id) ? [[it.id, it]] : [])));
  if (templates !== record.templates || nodes.some((it) => hasJoined(it) && members.has(it.instanceId ?? '')))
    return undefined;

  // A read that lags may miss an instance for a moment. One that is back after longer has come from a warm pool.
  const isBack = ({ id, leftAt = now }: Unjoined['launched'][number]) => members.has(id) && now - leftAt <= READ_LAG;
  const known = record.launched.map((it) => ({ ...it, leftAt: isBack(it) ? undefined : (it.leftAt ?? now) }));
  for (const { id, leftAt } of known) if (leftAt === undefined) members.delete(id);
  const launched: Unjoined['launched'] = [
    ...known.filter(({ at, leftAt }, i) => leftAt === undefined || now - at < DAY || i === known.length - 1),
    ...Array.from(members.values(), ({ id, weight }) => ({ id, weight, at: now })),
  ];
  const stillAsked = capacityOf(group.instances) < group.desired || now - record.askedAt < EFFECT_SHOWS_WITHIN;
  if (!launched.length) return stillAsked ? record : undefined;
  // One instance that was taken while it booted, long ago, says nothing about the next.
  if (
    launched.length === 1 &&
    launched.every(({ at, leftAt = now }) => leftAt - at < joinTimeout && now - leftAt > HOUR)
  )
    return undefined;
  const next = { ...record, launched, since: record.since ?? now };
  // What was asked for while the pool was trusted is its need, though it may show only now.
  const trusted = record.since === undefined || isTrusted(record, joinTimeout, Math.min(now, record.askedAt));
  return trusted ? { ...next, need: Math.max(record.need, weightOf(heldBy(next))) } : next;
}

/** How much a pool may still launch. Undefined while nothing has failed to join. */
export function launchRoom(
  record: Unjoined | undefined,
  { group, joinTimeout }: Watched,
  now: number,
): LaunchRoom | undefined {
  if (record?.since === undefined || isTrusted(record, joinTimeout, now)) return undefined;
  const { since, need, launched, askedAt } = record;
  const [spent, held] = [weightOf(launched), weightOf(heldBy(record))];
  const lastAt = launched.at(-1)?.at ?? since;
  const probeAt = Math.max(since + HOUR, lastAt + clamp((lastAt - since) / 2, PROBE_EVERY.least, PROBE_EVERY.most));
  const one = largest([...launched, ...group.options], ({ weight = 1 }) => weight);
  const launches = now < since + HOUR ? Math.max(0, 3 * need - spent) : now < probeAt ? 0 : one;
  // One that was there well before the other left is no successor, though passes that died may have seen it late.
  const isRelaunch = ({ at }: Unjoined['launched'][number]) =>
    at - askedAt > FOLLOWS_WITHIN &&
    launched.some(({ leftAt = Infinity }) => leftAt - READ_LAG <= at && at <= leftAt + FOLLOWS_WITHIN);
  return {
    relaunched:
      launches < held
        ? heldBy(record)
            .filter(isRelaunch)
            .map(({ id }) => id)
        : [],
    // Until reads show the last request, it would be granted twice.
    launches: now - askedAt < READ_LAG ? 0 : launches,
    holds: Math.max(held ? 0 : one, 2 * need - held),
    why: `no instance that it has launched since ${timestamp(since)} has become a ready Node, so it launches few more, and from ${timestamp(probeAt)} one at a time. Check the image, the user data, the nodes' role and access entry, and their route to the API server. A new launch template version ends this, as does a node that joins, so to try at once raise the group's desired capacity by one`,
  };
}
