import { difference, union } from 'es-toolkit';
import type { Action, Unprotect } from '../model/action.ts';
import { mayLaunch } from '../model/action.ts';
import type { Catalog } from '../model/catalog.ts';
import { MINUTE } from '../model/duration.ts';
import type { Group, Instance } from '../model/group.ts';
import { isInService, isMember } from '../model/group.ts';
import { EFFECT_SHOWS_WITHIN } from '../model/lags.ts';
import { reason } from '../model/reason.ts';
import type { Step } from '../model/step.ts';
import type { Snapshot } from '../snapshot.ts';
import type { PoolMemory, State } from '../stored/state.ts';
import { memoryOf } from '../stored/state.ts';
import { largest, own } from '../support/collections.ts';
import { listOf } from '../support/text.ts';
import { launchTypesOf, weightOf, withWeights } from './launch-types.ts';
import type { Pool } from './pool.ts';
import type { PoolSize, Sizing } from './size.ts';
import { keepingAll, sizing } from './size.ts';

/**
 * Which instances Lowtide protects from scale-in, and until when. It does so while a group may have more than it
 * wants: after a withdrawal, and while it launches instances of unequal weights. AWS may start such a launch at any
 * time, so a lighter instance is also _shielded_ while it runs a build. `pass/protect.ts` makes the calls.
 */

/** Long enough for a launch that was already under way to show up. */
const SETTLE_FOR = MINUTE;

/** Someone else's protection is never taken over, so that it is never lifted. Ours may have been lifted unseen. */
const isOursToProtect = (instance: Instance, memory: PoolMemory) =>
  !instance.protected || protectedByUs(memory)?.includes(instance.id);

/** Undefined if Lowtide has no protection to lift. */
export const protectedByUs = ({ protection, shielded }: PoolMemory): string[] | undefined =>
  protection || shielded ? union(protection?.instances ?? [], shielded ?? []) : undefined;

/**
 * The instances that a launch puts at risk. A heavy launch can take the group past its desired capacity by the whole
 * weight of a lighter instance, which AWS is then free to terminate.
 */
export function outweighed(group: Group, catalog: Catalog): readonly Instance[] {
  const heaviest = largest(launchTypesOf(group, catalog), (type) =>
    typeof type === 'string' ? 0 : weightOf(group, own(catalog.instanceTypes, type.name), type.weight),
  );
  return group.instances.filter((instance) => isMember(instance) && instance.weight < heaviest);
}

/** Undefined if one that may run pods is not in service, since only those that are can be protected. */
export function toProtectForWithdrawal({ members, memory }: Pool): string[] | undefined {
  if (members.some(({ instance, node }) => node && !isInService(instance))) return undefined;
  return members.flatMap(({ instance }) =>
    isInService(instance) && isOursToProtect(instance, memory) ? instance.id : [],
  );
}

/** An instance that joins while its group is still launching was not there to be protected when the request was made. */
export function protectLatecomers(pool: Pool, size: PoolSize): Sizing | undefined {
  const { name, group, members, desired } = pool;
  if (size.target !== desired || size.capacity >= desired || desired !== group.desired) return undefined;
  const exposed = members.find(
    ({ instance: it, node }) => node && isInService(it) && !it.protected && pool.outweighed.includes(it),
  );
  if (!exposed) return undefined;
  const message = `${name} is still launching, so the request is repeated with ${exposed.instance.id} protected from an overshoot.`;
  return sizing(size, { type: 'protect', pool: name, desired, reason: reason('LaunchRepeated', message) });
}

/** Shields the lighter instances that run builds. One whose builds have ended is released like any other protection. */
export function shieldBuilds(
  pool: Pool,
  memory: PoolMemory,
  building: ReadonlySet<string>,
  now: number,
): Step<PoolMemory> {
  const { name, desired, members } = pool;
  const atRisk = pool.outweighed.filter((it) => building.has(it.id) && isInService(it) && isOursToProtect(it, memory));
  const ours = protectedByUs(memory) ?? [];
  const shielded = atRisk.map(({ id }) => id).filter((id) => ours.includes(id));
  const ended = difference(memory.shielded ?? [], shielded);
  const next = { ...memory, shielded: shielded.length ? shielded : undefined };
  if (pool.group.instances.some((it) => isMember(it) && ended.includes(it.id))) remember(next, ended, now);
  const instances = atRisk.flatMap((it) =>
    it.protected || !members.some(({ instance }) => instance === it) ? [] : it.id,
  );
  const message = `A heavier launch that AWS starts in ${name} could push out ${listOf(instances)}, with the builds there.`;
  const action = {
    type: 'protect',
    pool: name,
    desired,
    instances,
    reason: reason('BuildProtected', message),
  } as const;
  return { memory: next, actions: instances.length ? [action] : [] };
}

/** Lifts our protection once the group has no reason to terminate anything. */
export function releaseProtection(
  pool: Pool,
  size: PoolSize,
  memory: PoolMemory,
  now: number,
): Step<PoolMemory> & { size: PoolSize } {
  const { protection } = memory;
  const unchanged = { memory, size, actions: [] };

  if (!protection || size.target < pool.desired) return unchanged;
  if (now < protection.since + SETTLE_FOR) return { ...unchanged, wakeAt: protection.since + SETTLE_FOR };
  if (pool.outweighed.length) {
    if (size.capacity < pool.desired) return unchanged;
    // One whose termination is in doubt is no member, and may yet stay.
    if (!pool.group.instances.some((it) => isMember(it) && it.protected && protection.instances.includes(it.id))) {
      const lifted = now >= protection.since + EFFECT_SHOWS_WITHIN;
      return lifted ? { ...unchanged, memory: { ...memory, protection: undefined } } : unchanged;
    }
  }
  const smallest = Math.min(...pool.members.map(({ instance }) => instance.weight));
  // An instance came after all, or overshot. Keep it, and let it leave by id like any other.
  if (size.capacity - smallest >= pool.desired)
    return { ...unchanged, size: pool.updatedByEks ? size : keepingAll(pool, size) };
  const instances = difference(protection.instances, memory.shielded ?? []);
  if (memory.shielded && !instances.length) return { ...unchanged, memory: { ...memory, protection: undefined } };
  const why = reason('Settled', `${pool.title} has settled after a change of size.`);
  return {
    ...unchanged,
    actions: [{ type: 'unprotect', pool: pool.name, instances, reason: why }],
  };
}

function atRiskIn(pool: string, { groups, catalog }: Snapshot): readonly Instance[] {
  const group = groups.find(({ name }) => name === pool);
  return group ? outweighed(withWeights(group, catalog), catalog) : [];
}

function remember(memory: PoolMemory, instances: readonly string[], now: number): void {
  memory.protection = { instances: [...new Set([...(memory.protection?.instances ?? []), ...instances])], since: now };
}

/** Records what the actions will protect, so that it is released later. Returns by pool what each launch needs protected. */
export function rememberProtections(state: State, actions: readonly Action[], snapshot: Snapshot, now: number) {
  for (const action of actions)
    if (action.type === 'withdraw') remember(memoryOf(state.pools, action.pool), action.protect, now);
  const guarded = new Map<string, readonly string[]>();
  for (const action of actions) {
    if (!mayLaunch(action) && action.type !== 'protect') continue;
    const memory = memoryOf(state.pools, action.pool);
    if (action.type === 'protect' && action.instances) {
      memory.shielded = union(memory.shielded ?? [], action.instances);
      continue;
    }
    const ids = atRiskIn(action.pool, snapshot).flatMap((it) => (isOursToProtect(it, memory) ? it.id : []));
    if (!ids.length) continue;
    guarded.set(action.pool, ids);
    remember(memory, ids, now);
  }
  return guarded;
}

/** Reads go on showing a protection that was lifted. Where a launch might rely on that, its record stays for a while. */
export function rememberLifted(state: State, { pool, instances }: Unprotect, snapshot: Snapshot, now: number): void {
  const memory = memoryOf(state.pools, pool);
  const shielded = difference(memory.shielded ?? [], instances);
  memory.protection = undefined;
  memory.shielded = shielded.length ? shielded : undefined;
  if (atRiskIn(pool, snapshot).length) remember(memory, instances, now);
}
