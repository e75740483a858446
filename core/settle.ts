import type { Wanted } from './demand/demand.ts';
import type { Disruption } from './disruption/disrupt.ts';
import { deleteIfUnused } from './groups/family/upkeep.ts';
import { settleFormerPools } from './groups/former.ts';
import type { Launch } from './groups/launch.ts';
import type { Pool } from './groups/pool.ts';
import { wholeOf } from './groups/pool.ts';
import { unlaunched } from './groups/size.ts';
import type { Action } from './model/action.ts';
import { ACTION_RULES } from './model/action-rules.ts';
import type { Demand, DemandOutcome } from './model/demand.ts';
import { SECOND } from './model/duration.ts';
import type { Plan } from './model/plan.ts';
import { nodeNotes, podNotes } from './notes.ts';
import { karpenterWarning } from './observe/karpenter.ts';
import type { World } from './observe/world.ts';
import { podPlan } from './provisioning/outcomes.ts';
import { launchPlan, poolPlan, withProgress, withWaits } from './provisioning/pool-plans.ts';
import type { Growth } from './provisioning/provision.ts';
import { isFullRead } from './snapshot.ts';
import { copyState, type State } from './stored/state.ts';
import { groupBy, sortBy } from './support/collections.ts';
import { relaxDnsAutoscaler, restoreDnsAutoscaler } from './workloads/dns-autoscaler.ts';
import { planFloors } from './workloads/hpa-floors.ts';
import { quotaRefusals } from './workloads/quota-refusals.ts';
import { planQuotas } from './workloads/quotas.ts';
import { planSleep } from './workloads/sleep/sleep.ts';

const ORDER = Object.keys(ACTION_RULES);

/** A fresh request is checked this often, for this long, so that a failed launch is routed around at once. */
const LAUNCH_CHECK = { every: 2 * SECOND, for: 30 * SECOND };

function nextLook(
  timers: readonly number[],
  launches: readonly Launch[],
  light: boolean,
  now: number,
): Plan['nextLook'] {
  const launching = launches.some(
    ({ pool, size, phase, memory }) =>
      !phase.hindrance &&
      unlaunched(pool, size) > 0 &&
      (size.target > pool.desired || now - (memory.grewAt ?? 0) < LAUNCH_CHECK.for),
  );
  const due = timers.reduce((first, time) => (time > now ? Math.min(first, time) : first), Infinity);
  const check = now + LAUNCH_CHECK.every;
  if (launching && check < due) return { at: check, light };
  return Number.isFinite(due) ? { at: due, light: false } : undefined;
}

/** Keeps HPAs, sleeping workloads, quotas and the DNS autoscaler as the config wants them. Only a full read has these objects. */
function upkeep(world: World, { heldByDns }: Disruption) {
  if (!isFullRead(world.snapshot))
    return { hpas: [], workloads: [], actions: [], warnings: [], timers: [], memory: {} };
  const floors = planFloors(world);
  const sleep = planSleep(world);
  const quotas = planQuotas(world);
  return {
    hpas: floors.hpas,
    workloads: sleep.workloads,
    actions: [
      ...floors.actions,
      ...sleep.actions,
      ...relaxDnsAutoscaler(world, heldByDns),
      ...quotas.actions,
      ...restoreDnsAutoscaler(world),
    ],
    warnings: [...floors.warnings, ...sleep.warnings, ...quotas.warnings, ...quotaRefusals(world)],
    timers: [...floors.timers, ...sleep.timers],
    memory: { ...floors.memory, ...sleep.memory },
  };
}

/** What waiting pods need, in the plan's order. None of it depends on what is retired. */
export function urgentActions({ withheld }: World, { actions }: Growth): Action[] {
  return withheld ? [] : ['reopen', 'label', 'resize'].flatMap((type) => actions.filter((it) => it.type === type));
}

const memoriesOf = (launches: readonly Launch[]) =>
  Object.fromEntries(launches.map(({ pool, memory }) => [pool.name, memory]));

/** The next state if the pass gets no further than growth: what the later stages remember stays as it was. */
export function stateAfterGrowth({ state, now }: World, wanted: Wanted, growth: Growth): State {
  const pools = { ...state.pools, ...memoriesOf(growth.launches) };
  return copyState({ ...state, ...wanted.memory, ...growth.memory, pools, lastPassAt: now });
}

/** With the sizes that disruption has left, and the groups that only a replacement has asked for. */
function launchesAfter(growth: Growth, { sizes }: Disruption): Launch[] {
  const before = new Map(growth.launches.map((it) => [it.pool, it]));
  return Array.from(sizes, ([pool, size]) => ({
    ...(before.get(pool) ?? { pool, phase: { name: 'idle' }, memory: pool.memory, countInDoubt: false }),
    size,
  }));
}

function byWholePool<T extends { readonly pool?: Pool }>(items: readonly T[]): (pool: Pool) => T[] {
  const groups = groupBy(items, ({ pool }) => pool && wholeOf(pool));
  return (pool) => groups.get(wholeOf(pool)) ?? [];
}

/** The last stage: joins what the others returned into the plan and the next state. */
export function settle(world: World, wanted: Wanted, growth: Growth, disruption: Disruption) {
  const { now, withheld } = world;
  const kept = upkeep(world, disruption);
  const former = settleFormerPools(world.snapshot.groups, world.pools, world.state, now);
  const launches = launchesAfter(growth, disruption);
  const unused = launches.map((it) => deleteIfUnused(it, now));
  const placements = new Map(growth.placements);
  for (const [pod, why] of wanted.ignored) placements.set(pod, { outcome: 'ignored', reason: why });
  const { notes, notified } = podNotes(placements, world);
  const outcomeOf = (demand: Demand) => growth.outcomes.get(demand) as DemandOutcome;
  const answers = { actions: wanted.askings.flatMap(({ answer }) => answer(outcomeOf)) };
  const cleared = {
    actions: unused.flatMap(({ action }) => action ?? []),
    timers: unused.flatMap(({ dueAt }) => dueAt ?? []),
  };
  const timers = [world.overrides, wanted, growth, disruption, kept, cleared].flatMap((stage) => stage.timers);
  const [machinesOf, launchesOf] = [byWholePool(growth.machines), byWholePool(launches)];

  const pods = sortBy(
    Array.from(placements, ([pod, placement]) => podPlan(pod, placement, now)),
    ({ name }) => [name],
  );
  const rows = world.wholePools.map((pool) => {
    const row = poolPlan(pool, launchesOf(pool), machinesOf(pool), now);
    return withProgress(withWaits(row, pods), launchesOf(pool), disruption.nodes, world);
  });
  const plan: Plan = {
    pools: rows.map(({ row }) => row),
    launches: launches.flatMap(launchPlan),
    pods,
    nodes: disruption.nodes,
    replacements: disruption.replacements,
    hpas: kept.hpas,
    workloads: kept.workloads,
    demand: growth.demand,
    actions: sortBy(
      [growth, disruption, kept, former, cleared, answers].flatMap(({ actions }) => actions),
      ({ type }) => [ORDER.indexOf(type)],
    ),
    notes: [...notes, ...nodeNotes(disruption.nodes, world.machines)],
    warnings: [
      ...[world, wanted, kept, former, ...rows].flatMap(({ warnings }) => warnings),
      ...karpenterWarning(world),
    ],
    withheld,
    nextLook: withheld ? undefined : nextLook(timers, launches, !wanted.anticipated.length, now),
  };
  const pools = { ...former.memories, ...memoriesOf(launches) };
  const memories = { ...wanted.memory, ...growth.memory, ...disruption.memory, ...kept.memory };
  return { plan, state: copyState({ ...world.state, ...memories, pools, notified, lastPassAt: now }) };
}
