import { compact, uniq } from 'es-toolkit';
import { explainWaitTarget } from '../../demand/wait-target.ts';
import { DisruptionsAllowed } from '../../disruption/drain/budgets.ts';
import { forPool, ruleContextOf } from '../../disruption/drain/occupants.ts';
import { optOut } from '../../disruption/drain/opt-out.ts';
import { judge } from '../../disruption/drain/rules/index.ts';
import type { Pool } from '../../groups/pool.ts';
import { controllerOf } from '../../model/availability.ts';
import { DAY } from '../../model/duration.ts';
import { isNodeCalled } from '../../model/node.ts';
import type { Plan, WorkloadPlan } from '../../model/plan.ts';
import type { Pod } from '../../model/pod.ts';
import { isLive, isNodeAgent, qualifiedName } from '../../model/pod.ts';
import { labelOf, poolsCalled, withTitles } from '../../model/pool-names.ts';
import { formatReason } from '../../model/reason.ts';
import type { World } from '../../observe/world.ts';
import type { Store } from '../../ports.ts';
import type { Snapshot } from '../../snapshot.ts';
import type { State } from '../../stored/state.ts';
import { groupBy, sortBy } from '../../support/collections.ts';
import { InputError } from '../../support/errors.ts';
import { closest, listOf, plural, timestamp } from '../../support/text.ts';
import { type Fact, factsOf } from './next-node.ts';
import { launchLine } from './views.ts';

export interface Subject {
  /** A pod, node or pool, whichever has that name. It may start with `pod/`, `node/` or `pool/`. */
  readonly name?: string;
  readonly pod?: string;
  readonly node?: string;
  readonly pool?: string;
}

export interface Explanation {
  readonly kind: 'pod' | 'node' | 'pool' | 'workload' | 'namespace';
  readonly name: string;
  readonly status: string;
  readonly reason: string;
  readonly details: readonly string[];
  /** For a pool. */
  readonly nextNode?: readonly Fact[];
}

/** Of the state that came with the plan. */
type Remembered = Pick<State, 'waits' | 'lastPassAt'>;

const MOST_DETAILS = 100;

/** All that would keep the node by itself, so that they need not be found one after another. */
function blockersOf(name: string, { machines, snapshot, config }: World): string[] {
  const { node, pool, pods = [] } = machines.find((it) => it.node.name === name) ?? {};
  if (!node || !pool) return [];
  const rules = forPool(ruleContextOf(snapshot, config), pool.settings);
  const budgets = new DisruptionsAllowed(rules.budgetsOf);
  const ofPods = pods
    .filter((pod) => isLive(pod) && !isNodeAgent(pod))
    .map((pod) => {
      const verdict = judge(pod, rules);
      return 'reason' in verdict ? verdict.reason : budgets.refusal(pod);
    });
  return uniq(compact([optOut(node), rules.localVolumeOn(name), ...ofPods]).map(formatReason)).slice(0, MOST_DETAILS);
}

function explainNode(wanted: string, plan: Plan, { nodes }: Snapshot, world?: World): Explanation | undefined {
  const found =
    nodes.find((it) => it.name === wanted) ??
    nodes.find((it) => it.instanceId === wanted || isNodeCalled(it.name, wanted));
  const name = found?.name ?? wanted;
  const node = plan.nodes.find((it) => it.name === name);
  if (!node) return undefined;
  const blockers = world && !node.removable ? blockersOf(name, world) : [];
  const details = [
    ...blockers.filter((it) => it !== formatReason(node.reason)).map((it) => `Also ${it}`),
    ...plan.actions.filter((it) => 'node' in it && it.node === name).map(({ type }) => `This pass would ${type} it.`),
    ...plan.replacements
      .filter((it) => it.nodes.includes(name))
      .map((it) => `It is to be replaced with ${launchLine(it)}.`),
  ];
  const status = `${node.removable ? 'can go' : 'stays'}${node.pool ? `, in pool ${withTitles(plan.pools)(node.pool)}` : ''}`;
  return { kind: 'node', name, status, reason: formatReason(node.reason), details };
}

function explainPool(wanted: string, plan: Plan, pools: readonly Pool[], state: Remembered): Explanation | undefined {
  const [pool, ...others] = poolsCalled(wanted, plan.pools);
  if (!pool) return undefined;
  if (others.length)
    throw new InputError(`${wanted} matches ${listOf([pool, ...others].map(labelOf))}. Give one of them.`);
  const { name } = pool;
  const nodes = plan.nodes.filter((it) => it.pool === name).map((it) => `${it.name}: ${formatReason(it.reason)}`);
  const status = `desired ${pool.desired}, target ${pool.target}, between ${pool.min} and ${pool.max}`;
  const details = [...explainWaitTarget(name, state, state.lastPassAt ?? 0), ...nodes.slice(0, MOST_DETAILS)];
  const nextNode = pools.filter((it) => it.name === name).flatMap(factsOf);
  return { kind: 'pool', name, status, reason: formatReason(pool.reason), details, nextNode };
}

function explainPod(wanted: string, plan: Plan, snapshot: Snapshot): Explanation | undefined {
  const found = snapshot.pods.filter((pod) => pod.name === wanted || qualifiedName(pod) === wanted);
  if (found.length > 1)
    throw new InputError(
      `Several pods are called ${wanted}: ${listOf(found.map(qualifiedName))}. Give the namespace too.`,
    );
  const [pod] = found;
  if (!pod) return undefined;
  const name = qualifiedName(pod);
  const pending = plan.pods.find((it) => it.name === name);
  if (pending) {
    const details = pod.unschedulable ? [`The scheduler says: ${pod.unschedulable}`] : [];
    return { kind: 'pod', name, status: `pending: ${pending.outcome}`, reason: formatReason(pending.reason), details };
  }
  const node = explainNode(pod.nodeName ?? '', plan, snapshot);
  const details = node ? [`Its node ${node.status}. ${node.reason}`] : [];
  return {
    kind: 'pod',
    name,
    status: `${pod.phase}${node ? ` on ${node.name}` : ''}`,
    reason: 'It is not waiting for a node.',
    details,
  };
}

/** A Deployment, StatefulSet or Job, by its pods. It may start with its kind, as in `deploy/web`. */
function explainOwner(given: string, plan: Plan, snapshot: Snapshot): Explanation | undefined {
  const wanted = given.replace(/^(deploy|deployment|statefulset|sts|job|rollout)(\.\w+)?\//i, '');
  const ownerOf = (pod: Pod) => controllerOf(pod) ?? (pod.owner && { ...pod.owner, namespace: pod.namespace });
  const named = snapshot.pods.filter((pod) => {
    const owner = isLive(pod) && ownerOf(pod);
    return owner && (owner.name === wanted || qualifiedName(owner) === wanted);
  });
  const owners = uniq(named.map((pod) => `${pod.namespace}/${ownerOf(pod)?.name}`));
  if (owners.length > 1)
    throw new InputError(`Several workloads are called ${wanted}: ${listOf(owners)}. Give the namespace too.`);
  if (!owners[0]) return undefined;
  const names = new Set(named.map(qualifiedName));
  const waiting = plan.pods.filter(({ name }) => names.has(name));
  const hosts = new Set(named.map(({ nodeName }) => nodeName));
  const nodes = plan.nodes.filter(({ name }) => hosts.has(name));
  const details = [
    ...Array.from(
      groupBy(waiting, (it) => formatReason(it.reason)),
      ([why, its]) =>
        `${listOf(
          its.map(({ name }) => name),
          1,
        )}: ${why}`,
    ),
    ...nodes.map((it) => `Its node ${it.name} ${it.removable ? 'can go' : 'stays'}. ${formatReason(it.reason)}`),
  ];
  const [worst] = sortBy(waiting, ({ outcome }) => [outcome !== 'unplaceable']);
  return {
    kind: 'workload',
    name: owners[0],
    status: `${plural(named.length, 'pod')}, ${waiting.length} pending`,
    reason: worst ? formatReason(worst.reason) : 'None of its pods is waiting for a node.',
    details: details.slice(0, MOST_DETAILS),
  };
}

/** A workload, as `name` or `namespace/name`, or a namespace. Only those that sleep concerns are in a plan. */
function explainSleep(wanted: string, { workloads }: Plan): Explanation | undefined {
  const lineOf = ({ kind, name, reason }: WorkloadPlan) => `${kind} ${name}: ${formatReason(reason)}`;
  const inside = workloads.filter(({ name }) => name.startsWith(`${wanted.replace(/^namespace\//, '')}/`));
  const [first, ...others] = inside.length ? inside : workloads.filter(({ name }) => `/${name}`.endsWith(`/${wanted}`));
  if (!first) return undefined;
  const asleep = inside.filter(({ state }) => state === 'asleep');
  const shown = asleep[0] ?? first;
  const [until, reason] = [shown.until ? ` until ${shown.until}` : '', formatReason(shown.reason)];
  if (!inside.length)
    return {
      kind: 'workload',
      name: first.name,
      status: first.state + until,
      reason,
      details: others.slice(0, MOST_DETAILS).map(lineOf),
    };
  const status = `${asleep.length} of ${plural(inside.length, 'workload')} asleep${asleep.length ? until : ''}`;
  return {
    kind: 'namespace',
    name: wanted,
    status,
    reason: lineOf(shown),
    details: inside
      .filter((it) => it !== shown)
      .slice(0, MOST_DETAILS)
      .map(lineOf),
  };
}

/**
 * Answers "why is this pending?" and "why is this node still here?" from a plan. A plan is stored with
 * each pass, so it leaves out what its pools' next nodes will be, and `pools` supply that.
 */
export function explain(
  subject: Subject,
  plan: Plan,
  snapshot: Snapshot,
  pools: readonly Pool[] = [],
  state: Remembered = {},
  world?: World,
): Explanation {
  const explainers = {
    pool: (name: string) => explainPool(name, plan, pools, state),
    node: (name: string) => explainNode(name, plan, snapshot, world),
    pod: explainPod,
  };
  const kinds = ['pool', 'node', 'pod'] as const;
  const [, prefix, rest] = /^(pod|node|pool)\/(.+)/.exec(subject.name ?? '') ?? [];
  for (const kind of kinds) {
    const wanted = subject[kind] ?? (prefix === kind ? rest : subject.name);
    const explanation = wanted === undefined ? undefined : explainers[kind](wanted, plan, snapshot);
    if (explanation) return explanation;
  }
  const sleeping =
    subject.name === undefined
      ? undefined
      : (explainSleep(subject.name, plan) ?? explainOwner(subject.name, plan, snapshot));
  if (sleeping) return sleeping;
  const wanted = subject.name ?? subject.pod ?? subject.node ?? subject.pool ?? '';
  const guess = closest(wanted, [
    ...plan.pools.map((it) => it.nodeGroup ?? it.name),
    ...[...plan.nodes, ...plan.pods].map(({ name }) => name),
  ]);
  const what = kinds.find((kind) => subject[kind]) ?? 'pod, node or managed pool';
  throw new InputError(`There is no ${what} called "${wanted}".${guess ? ` Did you mean "${guess}"?` : ''}`);
}

/** As `explain`, and for a pod that is gone, what the log says of its eviction. */
export async function explainWithHistory(
  subject: Subject,
  { plan, state, world }: { plan: Plan; state: Remembered; world: World },
  store?: Store,
): Promise<Explanation> {
  try {
    return explain(subject, plan, world.snapshot, world.wholePools, state, world);
  } catch (error) {
    const wanted = (subject.pod ?? subject.name ?? '').replace(/^pod\//, '');
    const isIt = (name: string) => `/${name}`.endsWith(`/${wanted}`);
    const log = (await store?.history({ since: world.now - 7 * DAY, limit: 10_000 })) ?? [];
    const drain = log.find(
      ({ type, objects, outcome }) => type === 'drain' && outcome === 'done' && objects?.some(isIt),
    );
    if (!drain) throw error;
    const status = `evicted from ${drain.node} at ${timestamp(drain.at)}`;
    return {
      kind: 'pod',
      name: drain.objects?.find(isIt) ?? wanted,
      status,
      reason: formatReason(drain.reason),
      details: [],
    };
  }
}
