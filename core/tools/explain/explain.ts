import { explainWaitTarget } from '../../demand/wait-target.ts';
import type { Pool } from '../../groups/pool.ts';
import type { Plan, WorkloadPlan } from '../../model/plan.ts';
import { qualifiedName } from '../../model/pod.ts';
import { labelOf, poolsCalled } from '../../model/pool-names.ts';
import { formatReason } from '../../model/reason.ts';
import type { Snapshot } from '../../snapshot.ts';
import type { State } from '../../stored/state.ts';
import { InputError } from '../../support/errors.ts';
import { closest, listOf, plural } from '../../support/text.ts';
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

function explainNode(wanted: string, plan: Plan, { nodes }: Snapshot): Explanation | undefined {
  const name = nodes.find(({ instanceId }) => instanceId === wanted)?.name ?? wanted;
  const node = plan.nodes.find((it) => it.name === name);
  if (!node) return undefined;
  const details = [
    ...plan.actions.filter((it) => 'node' in it && it.node === name).map(({ type }) => `This pass would ${type} it.`),
    ...plan.replacements
      .filter((it) => it.nodes.includes(name))
      .map((it) => `It is to be replaced with ${launchLine(it)}.`),
  ];
  const status = `${node.removable ? 'can go' : 'stays'}${node.pool ? `, in pool ${node.pool}` : ''}`;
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
): Explanation {
  const explainers = {
    pool: (name: string) => explainPool(name, plan, pools, state),
    node: explainNode,
    pod: explainPod,
  };
  const kinds = ['pool', 'node', 'pod'] as const;
  const [, prefix, rest] = /^(pod|node|pool)\/(.+)/.exec(subject.name ?? '') ?? [];
  for (const kind of kinds) {
    const wanted = subject[kind] ?? (prefix === kind ? rest : subject.name);
    const explanation = wanted === undefined ? undefined : explainers[kind](wanted, plan, snapshot);
    if (explanation) return explanation;
  }
  const sleeping = subject.name === undefined ? undefined : explainSleep(subject.name, plan);
  if (sleeping) return sleeping;
  const wanted = subject.name ?? subject.pod ?? subject.node ?? subject.pool ?? '';
  const guess = closest(wanted, [
    ...plan.pools.map((it) => it.nodeGroup ?? it.name),
    ...[...plan.nodes, ...plan.pods].map(({ name }) => name),
  ]);
  const what = kinds.find((kind) => subject[kind]) ?? 'pod, node or managed pool';
  throw new InputError(`There is no ${what} called "${wanted}".${guess ? ` Did you mean "${guess}"?` : ''}`);
}
