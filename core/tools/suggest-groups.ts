import { mapValues, sumBy } from 'es-toolkit';
import type { Config } from '../config/config.ts';
import { choosingPools, configSchema } from '../config/config.ts';
import { decide } from '../decide.ts';
import { blueprintOf, MARKET_LABELS } from '../groups/family/blueprint.ts';
import type { Pool } from '../groups/pool.ts';
import { unitOf } from '../groups/pool.ts';
import { HOURS_A_MONTH } from '../model/duration.ts';
import type { CapacityType } from '../model/family-names.ts';
import type { Group } from '../model/group.ts';
import { NODEGROUP_TAG } from '../model/names.ts';
import type { LaunchPlan } from '../model/plan.ts';
import { isLive, isNodeAgent } from '../model/pod.ts';
import type { Labels } from '../model/selector.ts';
import type { Taint } from '../model/taint.ts';
import type { World } from '../observe/world.ts';
import type { Snapshot } from '../snapshot.ts';
import { initialState } from '../stored/state.ts';
import { groupBy, pickBy, sortBy } from '../support/collections.ts';
import { fingerprint } from '../support/text.ts';

/** The few groups that a pool's work should have, found by planning all its pods afresh as `choose` would. */

const MOST_GROUPS = 3;
/** Far above any pool, so that the work alone decides. */
const NO_CAP = 1_000_000;

export interface SuggestedGroup {
  readonly name: string;
  readonly instanceTypes: readonly string[];
  readonly market: CapacityType;
  readonly nodes: number;
  readonly price: number;
}

export interface Suggestion {
  readonly pool: string;
  readonly source: Group;

  readonly labels: Labels;
  readonly taints: readonly Taint[];
  readonly groups: readonly SuggestedGroup[];
  /** In dollars a month, were the load to stay as it is. */
  readonly today: number;
  readonly suggested: number;
  readonly estimated: boolean;
}

const trialName = (source: string) => `trial-${fingerprint(source)}`;

/** The config with a family for each of these pools, so that a read fetches EC2's catalogue for them. */
export function withTrials(config: Config, pools: readonly Pool[]): Config {
  const trials = pools.map(({ name, group, template }) => {
    const markets = [group.spot || template?.priceSource === 'spot' ? ('spot' as const) : ('on-demand' as const)];
    return {
      name: trialName(name),
      manage: true,
      choose: { like: name, maxCpu: NO_CAP, types: ['c*', 'm*', 'r*'], markets },
    };
  });
  return { ...config, pools: [...config.pools.filter(({ choose }) => !choose), ...trials] };
}

/** A suggestion needs no template that suits every type, since people will make the groups with their own tools. */
export function asIfLoosened(snapshot: Snapshot): Snapshot {
  const templates = mapValues(snapshot.catalog.templates, (it) => ({
    ...it,
    spot: false,
    requirements: undefined,
    userData: it.userData && {
      ...it.userData,
      maxPods: undefined,
      labels: pickBy(it.userData.labels ?? {}, (_, key) => !MARKET_LABELS.includes(key)),
    },
  }));
  const groups = snapshot.groups.map((it) => ({ ...it, tags: pickBy(it.tags, (_, key) => key !== NODEGROUP_TAG) }));
  return { ...snapshot, groups, catalog: { ...snapshot.catalog, templates } };
}

/**
 * `snapshot` is loosened, and was read with `trials`. The pool usually has `usualShare` of its size there. Undefined if it
 * has no work, or some of that would fit no type.
 */
export function suggestFor(
  pool: Pool,
  { machines, now }: World,
  snapshot: Snapshot,
  trials: Config,
  usualShare = 1,
): Suggestion | undefined {
  const entry = choosingPools(trials).find(({ name }) => name === trialName(pool.name));
  const blueprint = entry && blueprintOf(entry, snapshot, trials);
  const work = machines.flatMap((it) =>
    it.pool === pool ? it.pods.filter((pod) => isLive(pod) && !isNodeAgent(pod)) : [],
  );
  if (!entry || typeof blueprint !== 'object' || !pool.template || !work.length) return undefined;
  const { labels: all, taints } = pool.template.shape;
  const labels = pickBy(all, (_, key) => !/kubernetes\.io\/|k8s\.(io|aws)\/|topology\./.test(key));
  const pods = work.map((pod) => ({ ...pod, nodeName: undefined, phase: 'Pending', unschedulable: '' }));
  const empty = { ...snapshot, nodes: [], pods, hpas: [], inbox: [], autoscalerStatus: [], sparkApplications: [] };
  const plan = (types: readonly string[]) => {
    const pools = [
      { ...entry, choose: { ...entry.choose, types: [...types] }, template: { labels, taints: [...taints] } },
    ];
    const config = {
      ...configSchema.parse({ cluster: trials.cluster, discovery: false, systemNamespaces: [] }),
      pools,
    };
    const { launches, pods: outcomes, pools: rows } = decide(empty, initialState(), config, now).plan;
    const byType = [...groupBy(launches, ({ instanceTypes }) => instanceTypes[0] ?? '').values()];
    const groups = byType.map((its): SuggestedGroup => {
      const { instanceTypes, market, price } = its[0] as LaunchPlan;
      const name = `${pool.title}-${instanceTypes[0]}`.replace(/[^\w-]/g, '-');
      return { name, instanceTypes, market, price, nodes: sumBy(its, ({ count }) => count) };
    });
    const holdsAll = !outcomes.some(({ outcome }) => outcome === 'unplaceable');
    return {
      groups: sortBy(groups, ({ nodes, price }) => [-nodes * price]),
      holdsAll,
      estimated: rows[0]?.priceSource === 'estimate',
    };
  };
  const best = plan(entry.choose.types);
  const few =
    best.groups.length > MOST_GROUPS ? plan(best.groups.slice(0, MOST_GROUPS).flatMap((it) => it.instanceTypes)) : best;
  const { groups, holdsAll, estimated } = few.holdsAll ? few : best;
  if (!holdsAll) return undefined;
  const monthly = (hourly: number) => Math.round(hourly * usualShare * HOURS_A_MONTH);
  return {
    pool: pool.title,
    source: pool.group,

    labels: pickBy(labels, (_, key) => !/^(eks\.amazonaws\.com|alpha\.eksctl\.io)\//.test(key)),
    taints,
    groups,
    today: monthly((pool.template.price * pool.capacity) / unitOf(pool)),
    suggested: monthly(sumBy(groups, ({ nodes, price }) => nodes * price)),
    estimated: estimated || pool.template.priceSource === 'estimate',
  };
}
