import { activeBackoff } from '../../groups/backoff.ts';
import type { Pool } from '../../groups/pool.ts';
import { hasBegunDrain } from '../../model/closure.ts';
import type { DisruptionPolicy } from '../../model/disruption.ts';
import { POLICIES, policyOf } from '../../model/disruption.ts';
import { HOUR, MINUTE, SECOND } from '../../model/duration.ts';
import type { ReplacementPlan } from '../../model/plan.ts';
import type { Reason } from '../../model/reason.ts';
import { reason } from '../../model/reason.ts';
import type { World } from '../../observe/world.ts';
import { isRunning } from '../../observe/world.ts';
import type { Host } from '../../scheduling/host.ts';
import type { Replacement } from '../../stored/replacement.ts';
import type { NodeMemory } from '../../stored/state.ts';
import { backoffAfter } from '../../support/backoff.ts';
import { largest } from '../../support/collections.ts';
import { listOf } from '../../support/text.ts';
import type { Candidate } from '../candidates.ts';
import type { Disposition } from '../causes/cause.ts';
import { kept, leaving, untouched } from '../causes/cause.ts';
import { expiryOf } from '../causes/index.ts';
import type { Selection } from '../selection.ts';
import { byWholePools } from './proposal.ts';
import { floorPassedBy, prove, swapOf, takeRoom } from './swap.ts';

/** A replacement's life: asked for, waiting for its new nodes, proved again, and leaving. At any step it may be given up. */

/** A launch that has not failed by then, and whose node has had its `joinTimeout`, is not coming. */
const LAUNCH_WITHIN = 5 * MINUTE;
const LONGEST_REST = 12 * HOUR;

export interface Resumed {
  /** Absent once it is over, or given up. */
  readonly record?: Replacement;
  /** Present while it waits for its new nodes. */
  readonly plan?: ReplacementPlan;
  readonly dispositions: readonly (readonly [Candidate, Disposition])[];
  readonly memories?: readonly (readonly [Candidate, NodeMemory])[];
}

/** It stays as it is until the new nodes have come: open, unless it was closed for its builds. */
export function awaiting(
  candidate: Candidate,
  cause: DisruptionPolicy,
  { message }: Reason,
  what: string,
): Disposition {
  const why = reason('AwaitingReplacement', `${message} ${what}`);
  return candidate.node.closure?.cause === cause.name ? { is: 'kept-closed', cause, reason: why } : kept(why);
}

/** The old nodes stay as they were, the new ones go like any other spare, and the next try waits twice as long. */
function giveUp(old: readonly Candidate[], { now }: World): Resumed {
  const memories = old.map((candidate) => {
    const tries = (candidate.machine.memory?.replacement?.tries ?? 0) + 1;
    const first = Math.max(MINUTE, 3 * candidate.pool.settings.idleAfter);
    return [
      candidate,
      { replacement: { tries, after: now + backoffAfter(tries, { first, longest: LONGEST_REST }) } },
    ] as const;
  });
  return { dispositions: [], memories };
}

function isStillWanted(candidate: Candidate, cause: DisruptionPolicy, world: World): boolean {
  const { wait, pool } = candidate;
  return (
    !wait &&
    (cause === POLICIES.cheaper ? pool.settings.replace.cheaper === true : expiryOf(candidate, world) !== undefined)
  );
}

/** `objections` has every candidate, with what keeps it. `claimed` are the new nodes that earlier replacements count on. */
export function resume(
  record: Replacement,
  objections: ReadonlyMap<Candidate, Reason | undefined>,
  claimed: Set<Candidate>,
  selection: Selection,
): Resumed {
  const { world } = selection;
  const { machines, pools, now } = world;
  const cause = policyOf(record.cause);
  const all = [...objections.keys()];
  // In the order of the first proof, since another order may not find its places again.
  const old = record.nodes.flatMap((uid) => all.find(({ node }) => node.uid === uid) ?? []);
  const left = machines.filter(({ node, phase }) => record.nodes.includes(node.uid) && isRunning({ phase }));
  const targets = pools.filter(({ name }) => name in record.launch);
  // A family's group that was refused is no pool any more.
  if (!record.proven && targets.length < Object.keys(record.launch).length) return giveUp(old, world);
  const overdue = !record.proven && now - record.at > largest(targets, (it) => it.settings.joinTimeout) + LAUNCH_WITHIN;
  if (!left.length) return { dispositions: [] };
  if (overdue || old.some((it) => objections.get(it) || !isStillWanted(it, cause, world))) return giveUp(old, world);
  // Something holds one of them for now, such as an update of its group.
  if (old.length < left.length) return { record, dispositions: old.map((it) => [it, untouched(record.reason)]) };

  // Times in the cluster are whole seconds. A new node that is no better than the old one does not count.
  const isNew = (it: Candidate) =>
    it.machine.phase === 'open' &&
    it.node.readySince > record.at - SECOND &&
    !claimed.has(it) &&
    !old.includes(it) &&
    !expiryOf(it, world);
  const spares = targets.flatMap((pool) =>
    all.filter((it) => it.pool === pool && isNew(it)).slice(0, record.launch[pool.name]),
  );
  const lacking = targets.filter(
    (pool) => spares.filter((it) => it.pool === pool).length < (record.launch[pool.name] ?? 0),
  );
  const names = old.map(({ node }) => node.name);
  const keepSpares = () => {
    for (const spare of spares) claimed.add(spare);
    return spares.map(
      (it) => [it, kept(reason('RoomNeeded', `It was launched for the pods of ${listOf(names)}.`))] as const,
    );
  };

  if (!record.proven && lacking.length) {
    // One that has come since the request, and is still missing, is held or has gone again.
    const isComing = (pool: Pool) =>
      (pool.desired > pool.capacity && !activeBackoff(pool.memory, now)) ||
      pool.members.some(({ bootingSince }) => bootingSince !== undefined) ||
      machines.some((it) => it.pool === pool && it.phase === 'booting');
    if (!lacking.every(isComing)) return giveUp(old, world);
    // The room that the proof counted on is kept for these pods, on the new nodes and on the others.
    for (const { node } of spares) selection.relocation.reserve(selection.board.hosts.get(node) as Host);
    takeRoom(old, selection);
    const plan = {
      nodes: names,
      launch: byWholePools(record.launch),
      savesPerHour: record.savesPerHour,
      reason: record.reason,
    };
    const dispositions = old.map(
      (it) => [it, awaiting(it, cause, record.reason, 'It stays until the new nodes are ready.')] as const,
    );
    return { record, plan, dispositions: [...dispositions, ...keepSpares()] };
  }

  const forbidden = world.overrides.quiet !== undefined && !old.some(({ node }) => hasBegunDrain(node));
  // AWS chooses the zone, and may have chosen a dearer one.
  const costOf = (nodes: readonly Candidate[]) => swapOf(nodes, [], selection).savesPerHour;
  const pointless =
    cause === POLICIES.cheaper && !record.proven && costOf(old) - costOf(spares) < record.savesPerHour / 2;
  const removal = { old, bought: [] };
  const rehearse = cause === POLICIES.cheaper && !record.proven;
  if (forbidden || pointless || floorPassedBy(removal, selection) || prove(removal, selection, { rehearse }))
    return giveUp(old, world);
  for (const candidate of old) selection.remove(candidate);
  const dispositions = old.map((it) => [it, leaving(it, cause, record.reason)] as const);
  return { record: { ...record, proven: true }, dispositions: [...dispositions, ...keepSpares()] };
}
