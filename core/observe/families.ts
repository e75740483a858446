import { compact, differenceBy, once, partition, sumBy } from 'es-toolkit';
import type { ChoosingPool } from '../config/config.ts';
import { activeBackoff } from '../groups/backoff.ts';
import type { Blueprint } from '../groups/family/blueprint.ts';
import { blueprintOf, isCurrentMember } from '../groups/family/blueprint.ts';
import { possibleGroups } from '../groups/family/possible-groups.ts';
import type { Family, Limits, Pool } from '../groups/pool.ts';
import { familyPrefix } from '../model/family-names.ts';
import type { Group } from '../model/group.ts';
import type { Reason } from '../model/reason.ts';
import { reason } from '../model/reason.ts';
import { hasAccelerator } from '../model/resources.ts';
import type { PoolMemory, State } from '../stored/state.ts';
import { own, sortBy } from '../support/collections.ts';
import { sh } from '../support/quoting.ts';
import type { PoolSources } from './pools.ts';
import { observePool } from './pools.ts';

/** The pools that choose their types: their groups, and those that they could make. */

/** A wait target counts in nodes, so a family needs one size that stays the same. */
const USUAL_NODE = { vcpus: 16, memoryMiB: 65_536 };

export interface ObservedFamily {
  /** The groups that exist, and the absent ones that have been asked for or have failed. */
  readonly pools: readonly Pool[];
  /** The family as one pool, with all its members and the template of a usual node. */
  readonly whole?: Pool;
  /** The other absent groups. Most passes launch nothing, and need not describe them. */
  unmade(): readonly Pool[];
  readonly warnings: readonly Reason[];
}

/** Devices and their labels belong to a type, and all else that nodes show is true of the whole family. */
function borrowedFrom(groups: readonly string[], { pools }: State): PoolMemory {
  const memories = groups.flatMap((name) => own(pools, name) ?? []);
  const shapes = memories.flatMap(({ learned = {} }) => Object.entries(learned));
  return {
    learned: Object.fromEntries(shapes.filter(([, { allocatable }]) => !hasAccelerator(allocatable))),
    staticPods: memories.find(({ staticPods }) => staticPods)?.staticPods,
    bootTime: memories.findLast(({ bootTime }) => bootTime)?.bootTime,
  };
}

function limitsOfFamily(entry: ChoosingPool, like: Group, limitsFor: (group: Group, as: string) => Limits): Limits {
  const limits = limitsFor({ ...like, min: 0, max: entry.choose.maxCpu }, entry.name);
  const { size } = limits.ceiling;
  return size < entry.choose.maxCpu
    ? limits
    : { ...limits, ceiling: { size, source: 'one node for each vCPU of its maxCpu' } };
}

function warningsFor(
  entry: ChoosingPool,
  blueprint: Blueprint | string,
  pools: readonly Pool[],
  { snapshot, now }: PoolSources,
) {
  const { name, choose } = entry;
  if (typeof blueprint === 'string')
    return [reason('CannotChoose', `${name} makes no new group, because ${blueprint}.`)];
  const current = own(snapshot.catalog.templates, blueprint.source.options[0]?.template ?? '')?.id;
  const { copiedFrom } = blueprint.template;
  const refusal = pools
    .map(({ group, memory }) => group.absent && activeBackoff(memory, now))
    .find((it) => it && it.cause === 'refused');
  return compact([
    copiedFrom &&
      current &&
      copiedFrom !== current &&
      reason(
        'CannotChoose',
        sh`${choose.launchTemplate ?? ''} is a copy of ${copiedFrom}, and ${choose.like} now has ${current}. Run \`lowtide template ${name}\`.`,
      ),
    refusal &&
      reason(
        'GroupRefused',
        `${name} could not make a group, so it uses those that it has. Check the account's quota of groups, params.launchTemplates and params.nodeRoles. ${refusal.message}`,
      ),
  ]);
}

export function observeFamily(
  entry: ChoosingPool,
  existing: readonly Group[],
  limitsFor: (group: Group, as: string) => Limits,
  given: PoolSources,
): ObservedFamily {
  const { snapshot, census, config, state, now } = given;
  const { catalog } = snapshot;
  const found = blueprintOf(entry, snapshot, config);
  const blueprint = typeof found === 'string' ? undefined : found;
  const possible = blueprint ? possibleGroups(blueprint, census.specs, catalog, config) : [];
  const distanceOf = ({ options }: Group) => {
    const { vcpus = 0, memoryMiB = 0 } = own(catalog.instanceTypes, options[0]?.type ?? '') ?? {};
    return [Math.abs(vcpus - USUAL_NODE.vcpus), Math.abs(memoryMiB - USUAL_NODE.memoryMiB)];
  };
  const [usual] = sortBy(possible.length ? possible : existing, distanceOf);
  if (!usual) return { pools: [], unmade: () => [], warnings: warningsFor(entry, found, [], given) };

  const prefix = familyPrefix(config.cluster, entry.name);
  const remembered = Object.keys(state.pools).filter((name) => name.startsWith(prefix));
  const sources = { ...given, borrowed: borrowedFrom([blueprint?.source.name ?? '', ...remembered], state) };
  const described = new Map<string, PoolSources['alike']>();
  const observe = (group: Group): Pool => {
    const bounds = {
      floor: { size: 0, source: "the group's MinSize" },
      ceiling: { size: group.max, source: 'its maxCpu' },
      headroom: [],
    };
    // Absent groups that differ only in their zone have the same next node.
    const kind = group.absent ? `${group.spot} ${group.options.map(({ type }) => type)}` : undefined;
    const { pool } = observePool(group, bounds, { ...sources, alike: described.get(kind ?? '') });
    if (kind)
      described.set(kind, {
        template: pool.template ?? pool.whyNoTemplate ?? '',
        memory: { staticPods: pool.memory.staticPods, learned: {} },
      });
    return blueprint && !isCurrentMember(group.name, blueprint) ? { ...pool, retired: true } : pool;
  };
  const hasHistory = ({ name }: Group) => {
    const memory = own(state.pools, name) ?? {};
    return memory.resize !== undefined || activeBackoff(memory, now) !== undefined;
  };
  const [asked, others] = partition(
    differenceBy(possible, existing, ({ name }) => name),
    hasHistory,
  );
  const observed = [...existing, ...asked].map(observe);
  const family: Family = {
    name: entry.name,
    title: entry.name,
    desired: sumBy(observed, ({ desired }) => desired),
    maxCpu: entry.choose.maxCpu,
    templateId: blueprint?.template.id,
    ...limitsOfFamily(entry, usual, limitsFor),
  };
  const pools = observed.map((pool) => ({ ...pool, family }));
  const { templateId, maxCpu, ...bounds } = family;
  const whole = {
    ...observe(usual),
    ...bounds,
    nodeGroup: undefined,
    family,
    members: pools.flatMap(({ members }) => members),
    capacity: sumBy(pools, ({ capacity }) => capacity),
    memory: { bootTime: sources.borrowed.bootTime },
  };
  const unmade = once(() => others.map((group) => ({ ...observe(group), family })));
  return { pools, whole, unmade, warnings: warningsFor(entry, found, pools, given) };
}
