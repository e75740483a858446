import { compact, isEqual, partition, sumBy, uniq } from 'es-toolkit';
import type { Sizing } from '../groups/size.ts';
import { keepingAll, request, termination, wouldPassFloor } from '../groups/size.ts';
import type { Action, Terminate } from '../model/action.ts';
import type { Closure } from '../model/closure.ts';
import { hasBegunDrain } from '../model/closure.ts';
import type { DisruptionPolicy } from '../model/disruption.ts';
import { formatDuration, MINUTE, SECOND } from '../model/duration.ts';
import { EXCLUDE_FROM_LOAD_BALANCERS } from '../model/names.ts';
import { arrivalOf } from '../model/node.ts';
import type { Pod } from '../model/pod.ts';
import { isNodeAgent } from '../model/pod.ts';
import { reason } from '../model/reason.ts';
import type { Step } from '../model/step.ts';
import type { Machine, World } from '../observe/world.ts';
import { holdsWork } from '../observe/world.ts';
import type { NodeMemory } from '../stored/state.ts';
import { detachingSince } from '../stored/state.ts';
import { sortBy } from '../support/collections.ts';
import { isVacated } from '../workloads/sleep/vacated.ts';
import type { Allowance, Wait } from './allowance.ts';
import type { Candidate } from './candidates.ts';
import type { Disposition } from './causes/cause.ts';
import { evictionOrder } from './eviction-order.ts';
import { runsOnlySystem } from './selection.ts';

/** A node's way out: open, closed, draining, detaching, terminating. Until the last, it may be opened again. */

/** A binding that the scheduler chose before it saw our taint has landed by then. */
const SETTLE_FOR = 2 * SECOND;
/** Time for load balancer controllers to deregister the node. */
const DEREGISTER_FOR = 15 * SECOND;
const DETACH_FOR = 2 * MINUTE;
const CHECK_AGAIN_IN = 5 * SECOND;

export interface NodeStep extends Step<NodeMemory | undefined> {
  /** A sentence on what keeps it in its phase. */
  readonly waitingFor?: string;
}

/** One leaving node in one pass. */
type Departure = Extract<Disposition, { is: 'leaving' }> & {
  readonly memory?: NodeMemory;
  readonly allowance: Allowance;
  readonly now: number;
};

type Progress = Partial<NodeStep>;

const waiting = (waitingFor: string, wakeAt?: number): Progress => ({ waitingFor, wakeAt });

/** By id. Unless it is replaced, the desired capacity goes down with it. */
function terminate(
  { candidate, cause, reason: why, allowance, now }: Departure,
  expect: Terminate['expect'],
): Progress {
  const { pool, instance } = candidate;
  if (cause.compulsory && pool.replacesInterrupted)
    return waiting(
      'Capacity Rebalancing replaces and terminates it.',
      pool.beingReplaced ? now + CHECK_AGAIN_IN : undefined,
    );
  // AZRebalance may be on during an update, and would answer a termination with one of its own.
  if (pool.update) return waiting(`It is left to AWS during ${pool.update}.`);
  // The removals that it was chosen with may be slower, or be given up.
  if (cause.pods === 'evicted' && !cause.forcedBy && allowance.balance.hold(pool, [instance]))
    return waiting('It waits for a node of a fuller zone to go first.');
  if (!cause.compulsory && !allowance.takeOne('terminations'))
    return waiting('It waits for other nodes to finish terminating.');
  const size = allowance.sizeOf(pool);
  const atFloor = wouldPassFloor(pool, size, instance);
  // A group that has more than it wants launches no replacement, and must not be told to want less.
  const decrement = !(atFloor && cause.replacesAtFloor) && size.capacity - instance.weight < size.target;
  const apply = (sizing: Sizing) => {
    allowance.sizes.set(pool, sizing.size);
    return [sizing.action];
  };
  if (!decrement || !atFloor) allowance.balance.remove(pool, instance);
  if (!decrement || !atFloor) return { actions: apply(termination(pool, size, candidate, { decrement, expect }, why)) };
  const raised = keepingAll(pool, size);
  return {
    actions: raised.target > size.target ? apply(request(pool, raised, why, size.target)) : [],
    waitingFor: 'Its weight is more than the desired capacity can give up, so that is first raised to what runs.',
  };
}

/** The steps of a node that has no pod left to move. */
function finish(departure: Departure, closure: Closure): Progress {
  const { candidate, cause, allowance, now } = departure;
  const { node, pool, machine, ending, returned } = candidate;
  if (ending.length) return waiting('Its last pods are shutting down.', now + CHECK_AGAIN_IN);
  for (const pod of returned) {
    const wait = allowance.takeDisruption(pod, cause);
    if (wait) return waiting(wait.message, wait.endsAt);
  }
  const deregistered = (closure.excludedSince ?? 0) + Math.min(DEREGISTER_FOR, pool.settings.idleAfter);
  if (now < deregistered || closure.excludedSince === now)
    return waiting('It is leaving its load balancers.', deregistered);
  if (node.attachedVolumes <= sumBy(machine.pods.filter(isNodeAgent), (pod) => pod.claims.length))
    return terminate(departure, 'drained');

  const emptySince = detachingSince(closure, departure.memory) ?? now;
  const next =
    now < emptySince + DETACH_FOR
      ? waiting('Its volumes are detaching.', now + CHECK_AGAIN_IN)
      : terminate(departure, 'drained');
  return { ...next, memory: { ...departure.memory, emptySince } };
}

/** What keeps a closed node from its drain, or if it needs none, from its end. */
function hold({ candidate, cause, allowance, now }: Departure, since: number, toEvict: boolean): Progress | undefined {
  const { node, pool } = candidate;
  const closedFor = { none: 0, settle: SETTLE_FOR, idle: Math.max(SETTLE_FOR, pool.settings.idleAfter) }[cause.waits];
  if (now < since + closedFor) {
    const when = candidate.waited.length ? 'its jobs have ended and ' : '';
    return waiting(`It goes once ${when}it has been closed for ${formatDuration(closedFor)}.`, since + closedFor);
  }
  if (!toEvict || hasBegunDrain(node)) return undefined;
  const cooledAt = (pool.memory.grewAt ?? 0) + pool.settings.cooldown;
  if (cause.waits === 'idle' && now < cooledAt)
    return waiting('Evictions wait for the cooldown after the pool grew.', cooledAt);
  return cause.compulsory || allowance.takeOne('drains') ? undefined : waiting('It waits for other drains to finish.');
}

/** The pods to evict now, and the successors to start first. */
function drainStep({ candidate: { node, movable, pool }, cause, allowance, now }: Departure) {
  const { handovers } = allowance;
  const inOrder = sortBy(movable, (pod) => [!pod.handover, ...evictionOrder(pod.spec, node.allocatable)]);
  const [first, others] = partition(inOrder, (pod) => !pod.handover && handovers.startsFirst(pod, cause, pool));
  const [abandoned, due] = partition(others, (pod) => handovers.isAbandoned(pod));
  // Pods that were handed over come first, so the disruption that a successor frees is for the pod that it succeeds.
  const waits = new Map<Pod, Wait | undefined>();
  let ahead: Wait | undefined;
  for (const pod of due) {
    waits.set(pod, ahead ?? allowance.takeDisruption(pod, cause));
    if (cause.keepsOrder && !pod.handover) ahead = waits.get(pod);
  }
  const [staying, going] = partition(due, (pod) => waits.get(pod) !== undefined);
  const [wait] = sortBy(compact([...waits.values()]), ({ endsAt = Infinity }) => [endsAt]);
  const soon = now + CHECK_AGAIN_IN;
  const idle = waiting(
    wait?.message ?? "It waits for a pod's successor to be ready.",
    wait && !cause.compulsory ? wait.endsAt : soon,
  );
  const why = reason('Released', 'Its Deployment no longer wants a pod.');
  return {
    pods: going.map(({ namespace, name, uid }) => ({ namespace, name, uid })),
    awaits: uniq([...first, ...staying].map(({ namespace }) => namespace)).sort(),
    handovers: [...handovers.handBack(abandoned, why), ...first.flatMap((pod) => handovers.begin(pod, pool.name))],
    progress: going.length ? waiting('Its pods are being evicted.', soon) : idle,
  };
}

function leave(departure: Departure): Progress {
  const { candidate, cause, reason: why, allowance, now } = departure;
  if (cause.pods === 'left') return terminate(departure, 'unready');
  const { node, pool, movable, waited, pin } = candidate;
  const before = node.closure;
  const since = before?.since ?? now;
  const toEvict = movable.length > 0 && (cause.compulsory || !waited.length);
  const held = hold(departure, since, toEvict);
  const draining = toEvict && !held;
  const step = draining ? drainStep(departure) : undefined;
  const awaits = step?.awaits.length ? step.awaits : undefined;
  const servesNothing = step ? !awaits || cause.compulsory : !movable.length;
  const { awaits: _, ...standing } = before ?? {};
  const closure: Closure = {
    ...standing,
    since,
    cause: cause.name,
    ...(awaits && { awaits }),
    ...(draining && { drainingSince: before?.drainingSince ?? now }),
    // A node that still runs services stays in its load balancers until they are evicted.
    ...(servesNothing && !(EXCLUDE_FROM_LOAD_BALANCERS in node.labels) && { excludedSince: now }),
  };
  const changed = !before || !isEqual(closure, before);
  const target = { node: node.name, uid: node.uid, pool: pool.name, closure, reason: why };

  if (step) {
    const { pods, handovers, progress } = step;
    const drain: Action[] = changed || pods.length ? [{ type: 'drain', ...target, pods }] : [];
    return { ...progress, actions: [...drain, ...handovers] };
  }
  const closing: Action[] =
    changed && (before || cause.compulsory || allowance.takeOne('closings')) ? [{ type: 'close', ...target }] : [];
  const next = held ?? (waited.length || pin ? {} : finish(departure, closure));
  return { ...next, actions: [...closing, ...(next.actions ?? [])] };
}

/** It came for a gang whose other nodes did not. */
const isStranded = ({ node, pool, machine }: Candidate, { state, now }: World) =>
  Object.values(state.gangs ?? {}).some(
    ({ pools, launchedAt, restUntil = 0 }) =>
      now < restUntil && pools.includes(pool.name) && arrivalOf(node) >= launchedAt && !holdsWork(machine),
  );

/** A node that sleep has emptied, or that a gang cannot use, waits only for bindings to land. */
function policyFor({ cause, candidate }: Extract<Disposition, { is: 'leaving' }>, world: World): DisruptionPolicy {
  const emptied = cause.waits === 'idle' && isVacated(candidate.node, world) && runsOnlySystem(candidate, world.config);
  return emptied || (cause.waits === 'idle' && isStranded(candidate, world)) ? { ...cause, waits: 'settle' } : cause;
}

/** Takes a node one step towards its disposition. */
export function advanceNode(machine: Machine, disposition: Disposition, allowance: Allowance, world: World): NodeStep {
  const { now } = world;
  const { node, pool, notice, memory: before } = machine;
  const memory = disposition.remember ? { ...before, ...disposition.remember } : before;
  const target = { node: node.name, uid: node.uid, pool: pool?.name };
  switch (disposition.is) {
    case 'untouched':
      return { memory, actions: [] };
    case 'kept': {
      const reopening: Action[] =
        node.closure && notice !== 'interruption' ? [{ type: 'reopen', ...target, reason: disposition.reason }] : [];
      return { memory, actions: [...reopening, ...allowance.handovers.handBack(machine.pods, disposition.reason)] };
    }
    case 'kept-closed': {
      const closure = { since: node.closure?.since ?? now, cause: disposition.cause.name };
      const unchanged = node.closure?.cause === closure.cause && !hasBegunDrain(node);
      const closing: Action[] = unchanged ? [] : [{ type: 'close', ...target, closure, reason: disposition.reason }];
      return { memory, actions: [...closing, ...allowance.handovers.handBack(machine.pods, disposition.reason)] };
    }
    case 'leaving':
      return {
        memory,
        actions: [],
        ...leave({ ...disposition, cause: policyFor(disposition, world), memory, allowance, now }),
      };
  }
}
