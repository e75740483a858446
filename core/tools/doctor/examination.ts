import type { Config } from '../../config/config.ts';
import { forPool, ruleContextOf } from '../../disruption/drain/occupants.ts';
import { judge } from '../../disruption/drain/rules/index.ts';
import type { RuleContext, Verdict } from '../../disruption/drain/rules/rule.ts';
import { runsToCompletion } from '../../disruption/drain/rules/runs-to-completion.ts';
import { poolConfigOf } from '../../groups/managed.ts';
import { daemonShapes, newNodes, usableOf } from '../../groups/new-node.ts';
import type { Pool } from '../../groups/pool.ts';
import type { NodeShape } from '../../model/node.ts';
import type { Workload } from '../../model/objects.ts';
import type { Plan } from '../../model/plan.ts';
import { isLive, isNodeAgent, type Pod } from '../../model/pod.ts';
import type { Resources } from '../../model/resources.ts';
import { matches, selectorOf } from '../../model/selector.ts';
import { observe } from '../../observe/observe.ts';
import { limitsOf } from '../../observe/pool-limits.ts';
import type { World } from '../../observe/world.ts';
import type { Snapshot } from '../../snapshot.ts';
import { initialState } from '../../stored/state.ts';
import { groupBy, largest } from '../../support/collections.ts';
import type { Finding } from './finding.ts';

/** A CronJob that sets an HPA's minimum. What its command line does not show is absent. */
export interface HpaCronJob {
  readonly namespace: string;
  readonly name: string;
  readonly schedule: string;
  readonly timeZone?: string;
  readonly hpa?: string;
  readonly minReplicas?: number;
}

export interface ReservedInstances {
  readonly type: string;
  readonly count: number;
  /** Regional ones cover any size of their family. */
  readonly anySize: boolean;
}

/** What the doctor reads beyond a pass's snapshot. */
export interface Extras {
  readonly cronJobs: readonly HpaCronJob[];
  readonly reserved?: readonly ReservedInstances[];
  /** By instance: when its launch began. */
  readonly launchedAt?: ReadonlyMap<string, number>;
  /** The scaling policies that are enabled. */
  readonly policies: readonly { readonly group: string; readonly name: string }[];
}

/** A pool over its whole calendar, so that findings do not depend on the hour. */
export interface PoolRange extends Pool {
  readonly least: number;
  readonly most: number;
}

/** Somewhere a pod could run: a pool's next node in one zone, or a node outside the pools. */
export interface Place {
  readonly pool?: PoolRange;
  readonly shape: NodeShape;
  readonly usable: Resources;
}

/** A live pod on a node of a managed pool. */
export interface Resident {
  readonly pod: Pod;
  readonly pool: PoolRange;
  readonly verdict: Verdict;
  /** A build or a job, even if an earlier drain rule pinned it. */
  readonly endsByItself: boolean;
}

export interface Examination extends Extras, Omit<World, 'pools'>, Pick<RuleContext, 'replicasOf'> {
  readonly pools: readonly PoolRange[];
  readonly plan: Plan;
  readonly places: readonly Place[];
  readonly residents: readonly Resident[];
  workloadOf(pod: Pod): Workload | undefined;
}

export type Check = (examination: Examination) => Finding[];

export const shrinks = ({ least, most }: PoolRange): boolean => least < most;
/** What a node that cannot go costs the pool, to follow "It keeps". */
export const keptFrom = ({ title, least }: PoolRange): string =>
  `${title} from ${least ? `shrinking to ${least}` : 'zero'}`;

export const shouldReachZero = (pool: PoolRange): boolean => pool.least === 0 && shrinks(pool);

function withRange(pool: Pool, config: Config): PoolRange {
  const own = poolConfigOf(config, pool.group);
  const windows = config.schedules.map((schedule) => [{ schedule, open: true, changesAt: Infinity }]);
  const limits = [[], ...windows].map((active) => limitsOf(pool.group, own, active));
  return {
    ...pool,
    least: Math.min(...limits.map(({ floor }) => floor.size)),
    most: largest(limits, ({ ceiling }) => ceiling.size),
  };
}

/** A Deployment's pods belong to a ReplicaSet that is named after it. */
const controls = ({ kind, name }: Workload, owner: Pod['owner']) =>
  kind === 'Deployment'
    ? owner?.kind === 'ReplicaSet' && owner.name.startsWith(name)
    : owner?.kind === kind && owner.name === name;

export function examinationOf(read: Snapshot, plan: Plan, extras: Extras, config: Config, now: number): Examination {
  const world = observe(read, initialState(), config, now);
  const { snapshot, machines } = world;
  const pools = world.pools.map((pool) => withRange(pool, config));
  const daemons = daemonShapes(snapshot);
  const places = [
    ...[...pools, ...world.unmade().map((it) => withRange(it, config))].flatMap((pool) =>
      newNodes(pool, snapshot).map(({ shape }) => ({ pool, shape })),
    ),
    ...machines.filter(({ pool }) => !pool?.template).map(({ node }) => ({ shape: node })),
  ].map((place) => ({ ...place, usable: usableOf(place.shape, daemons) }));

  const context = ruleContextOf(snapshot, config);
  const residents = machines.flatMap((machine) => {
    const pool = pools.find(({ name }) => name === machine.pool?.name);
    if (!pool) return [];
    const rules = forPool(context, pool.settings);
    const pods = machine.pods.filter((pod) => isLive(pod) && !isNodeAgent(pod));
    return pods.map((pod) => ({
      pod,
      pool,
      verdict: judge(pod, rules),
      endsByItself: runsToCompletion(pod, rules) !== undefined,
    }));
  });
  const workloads = groupBy(snapshot.workloads, ({ namespace }) => namespace);
  const workloadOf = ({ namespace, owner, labels }: Pod) =>
    workloads.get(namespace)?.find((it) => controls(it, owner) && matches(it.selector, labels));
  return { ...world, ...extras, pools, plan, places, residents, workloadOf, replicasOf: context.replicasOf };
}

/** The places that a namespace's node selector leaves to its pods. */
export function placesFor(namespace: string, { snapshot, places }: Examination): Place[] {
  const selector = selectorOf(snapshot.namespaces.find(({ name }) => name === namespace)?.nodeSelector ?? {});
  return places.filter(({ shape }) => matches(selector, shape.labels));
}
