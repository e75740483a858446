import { uniq } from 'es-toolkit';
import type { Config } from '../../core/config/config.ts';
import { activeBackoff, describeBackoff } from '../../core/groups/backoff.ts';
import type { Pool } from '../../core/groups/pool.ts';
import { wholeOf } from '../../core/groups/pool.ts';
import type { Template } from '../../core/groups/template.ts';
import { formatDuration, MINUTE } from '../../core/model/duration.ts';
import { POOL_TAG } from '../../core/model/family-names.ts';
import { HOSTNAME, INSTANCE_TYPE } from '../../core/model/names.ts';
import type { Plan } from '../../core/model/plan.ts';
import { labelOf, poolsCalled } from '../../core/model/pool-names.ts';
import { type Labels, matches, selectorOf } from '../../core/model/selector.ts';
import { untolerated } from '../../core/model/taint.ts';
import { identify } from '../../core/observe/identity.ts';
import { observe } from '../../core/observe/observe.ts';
import { readAndDecide } from '../../core/pass/planning.ts';
import type { Sources } from '../../core/pass/read.ts';
import type { Store } from '../../core/ports.ts';
import { isCurrent } from '../../core/stored/inbox.ts';
import type { State } from '../../core/stored/state.ts';
import { sortBy } from '../../core/support/collections.ts';
import { InputError } from '../../core/support/errors.ts';

/** Works out a drill, or says why it could not succeed. It only reads. */

export interface Drill {
  /** Of a family, the group that is likeliest to get the launch. */
  readonly pool: Pool;
  /** Every group that may get it. */
  readonly groups: readonly Pool[];
  readonly template: Template;
  /** The labels that lead to this pool and to no other. */
  readonly selector: Labels;
  /** The nodes that could take the pod without a launch. */
  readonly hostnames: readonly string[];
}

/** Three turns of the schedule. */
const PASS_FRESH_FOR = 3 * MINUTE;

const NODE_GROUP_LABELS = [
  'eks.amazonaws.com/nodegroup',
  'alpha.eksctl.io/nodegroup-name',
  'kops.k8s.io/instancegroup',
];

const PLATFORM_LABEL = /(^|\.)(kubernetes\.io|k8s\.io|k8s\.aws|amazonaws\.com|aws\.com)\//;

function whyStackCannotAct({ summary, lastPassAt }: State, config: Config, now: number): string | undefined {
  if (!summary || lastPassAt === undefined) return 'No pass has run on this table yet.';
  if (summary.cluster !== config.cluster)
    return `The table is for ${summary.cluster}, and the config for ${config.cluster}.`;
  if (now - lastPassAt > PASS_FRESH_FOR) {
    return `The last pass was ${formatDuration(now - lastPassAt)} ago. Read the reconcile function's log.`;
  }
  return summary.withheld && `A drill needs a stack that acts. ${summary.withheld.message}`;
}

function whyPoolCannotGrow(pool: Pool, { weight }: Template, plan: Plan, now: number): string | undefined {
  const backoff = activeBackoff(pool.memory, now);
  if (backoff) return `it is ${describeBackoff(backoff)}`;
  if (pool.desired + weight > pool.ceiling.size)
    return `it is at its ceiling of ${pool.ceiling.size} (${pool.ceiling.source}).`;
  const isSteady = plan.pools.some((it) => it.name === wholeOf(pool).name && !it.arriving && it.target <= it.desired);
  return isSteady ? undefined : 'it is launching already. Try again when it is steady.';
}

/** The labels most likely to come true first: the node group's name, the team's own, and the instance type. */
const bySureness = (labels: Labels) =>
  sortBy(Object.entries(labels), ([key]) => [
    !NODE_GROUP_LABELS.includes(key),
    PLATFORM_LABEL.test(key),
    key !== INSTANCE_TYPE,
  ]);

/** As few labels as will do, because one that was wrongly predicted would keep the pod off its node. */
function selectorFor(pool: Pool, { shape }: Template, pools: readonly Pool[]): Labels {
  let rivals = pools.filter(
    ({ name, template, group }) =>
      name !== pool.name &&
      template &&
      !untolerated(template.shape.taints, shape.taints) &&
      group.zones.some((zone) => pool.group.zones.includes(zone)),
  );
  const chosen: [string, string][] = [];
  for (const [key, value] of bySureness(shape.labels)) {
    const alike = rivals.filter(({ template }) => template?.shape.labels[key] === value);
    if (!chosen.length || alike.length < rivals.length) chosen.push([key, value]);
    rivals = alike;
  }
  if (!rivals[0]) return Object.fromEntries(chosen);
  throw new InputError(
    `No label, taint or zone keeps a pod for ${labelOf(pool)} out of ${labelOf(rivals[0])}. Give it a label.`,
  );
}

export async function prepare(wanted: string, sources: Sources, store: Store, config: Config): Promise<Drill> {
  const [state, inbox] = await Promise.all([store.readState(), store.inbox()]);
  const hindrance = whyStackCannotAct(state, config, sources.clock.now());
  if (hindrance) throw new InputError(hindrance);
  const { snapshot, plan, now } = await readAndDecide(sources, config, state, { inbox: Promise.resolve(inbox) });
  const { mismatch } = identify(snapshot, state, config);
  if (mismatch) throw new InputError(mismatch.message);
  if (inbox.some((item) => item.kind === 'pause' && isCurrent(item, now))) {
    throw new InputError('Lowtide is paused, so the node would not be removed. Run `lowtide resume` first.');
  }

  const world = observe(snapshot, state, config, now);
  const pools = [...world.pools, ...world.unmade()];
  const deployed = pools.filter((pool) => state.summary?.pools.some(({ name }) => name === wholeOf(pool).name));
  const groups = sortBy(poolsCalled(wanted, deployed), ({ template }) => [template?.price ?? Infinity]);
  const [pool] = groups;
  if (!pool || groups.some((it) => wholeOf(it) !== wholeOf(pool))) {
    const choices = uniq((pool ? groups : deployed).map((it) => labelOf(wholeOf(it)))).join(', ') || 'there are none';
    throw new InputError(`"${wanted}" is not one pool that the stack manages. Give one of these: ${choices}.`);
  }
  const { template } = pool;
  const problem = template ? whyPoolCannotGrow(pool, template, plan, now) : pool.whyNoTemplate;
  if (problem || !template) throw new InputError(`${labelOf(pool)} cannot be drilled: ${problem}`);

  const selector = pool.family ? { [POOL_TAG]: pool.family.name } : selectorFor(pool, template, pools);
  const taken = snapshot.nodes.filter(({ labels }) => matches(selectorOf(selector), labels));
  return { pool, groups, template, selector, hostnames: taken.map(({ name, labels }) => labels[HOSTNAME] ?? name) };
}
