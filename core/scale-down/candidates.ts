import { HOUR } from '../model/duration.ts';
import type { Instance } from '../model/group.ts';
import { DO_NOT_DISRUPT, SCALE_DOWN_DISABLED, TO_BE_DELETED_TAINT } from '../model/names.ts';
import type { Node } from '../model/node.ts';
import { isNodeAgent } from '../model/pod.ts';
import { type Reason, reason } from '../model/reason.ts';
import { isAccelerator } from '../model/resources.ts';
import { CORDON } from '../model/taint.ts';
import type { Machine } from '../pools/machine.ts';
import type { Pool } from '../pools/pool.ts';
import { largest, own, sortBy, sum } from '../support/collections.ts';
import type { RuleContext } from './drain-rules/rule.ts';
import { type Occupants, occupantsOf } from './occupants.ts';

/** A node stays closed this long for its jobs, and a pod that has run this long is not expected to end soon. */
export const LONGEST_WAIT = HOUR;

/** A node of a managed pool, with its pods judged. */
export interface Candidate extends Occupants {
  readonly machine: Machine;
  readonly node: Node;
  readonly pool: Pool;
  readonly instance: Instance;
}

export function candidateOf(machine: Machine, context: RuleContext, now: number): Candidate | undefined {
  const { node, pool, instance, pods } = machine;
  if (!pool || !instance) return undefined;
  const rules = { ...context, evictLocalStorage: context.evictLocalStorage || pool.settings.evictLocalStorage };
  return { machine, node, pool, instance, ...occupantsOf(pods, node.closure, rules, now) };
}

/** What the node itself says against its removal. */
export function optOut({ annotations, taints }: Node): Reason | undefined {
  const annotation = [SCALE_DOWN_DISABLED, DO_NOT_DISRUPT].find((key) => annotations[key] === 'true');
  if (annotation) return reason('ScaleDownDisabled', `The node is annotated ${annotation}.`);
  return taints.some(({ key }) => key === TO_BE_DELETED_TAINT)
    ? reason(
        'OtherAutoscaler',
        'Cluster Autoscaler has tainted it for deletion. If that has stopped, remove the taint.',
      )
    : undefined;
}

function utilization({ machine, node }: Candidate, resources: readonly string[], ignoreDaemonSets = false): number {
  return largest(resources, (name) => {
    const requested = own(machine.requested, name) ?? sum(machine.pods, (pod) => pod.spec.requests[name] ?? 0);
    const agents = ignoreDaemonSets ? sum(machine.pods.filter(isNodeAgent), (pod) => pod.spec.requests[name] ?? 0) : 0;
    return (requested - agents) / Math.max(1, (node.allocatable[name] ?? 0) - agents);
  });
}

/** Lowtide has no threshold of its own, but keeps one that a group's tags set for Cluster Autoscaler. */
export function aboveThreshold(candidate: Candidate): Reason | undefined {
  const { threshold, gpuThreshold, ignoreDaemonSets } = candidate.pool.settings;
  if ((threshold ?? gpuThreshold) === undefined || candidate.movable.length + candidate.waited.length === 0) {
    return undefined;
  }
  const { allocatable } = candidate.node;
  const gpus = Object.keys(allocatable).filter((name) => isAccelerator(name) && allocatable[name]);
  const limit = gpus.length ? gpuThreshold : threshold;
  const used = utilization(candidate, gpus.length ? gpus : ['cpu', 'memory'], ignoreDaemonSets);
  if (limit === undefined || used < limit) return undefined;
  const tag = `scaledown${gpus.length ? 'gpu' : ''}utilizationthreshold`;
  return reason('AboveThreshold', `Its requests are at or above the group's ${tag} tag of ${limit}.`);
}

/**
 * Nodes that can be emptied now come before those that wait for jobs, and removals under way before new ones, so that
 * passes agree. Then the most expensive go first, or of those that wait, the ones that should empty soonest.
 */
export function inOrderOfRemoval(candidates: readonly Candidate[], now: number): Candidate[] {
  return sortBy(candidates, (candidate) => {
    const { node, waited, movable, pool, instance, machine } = candidate;
    const schedulable = node.taints.every(({ key }) => key !== CORDON.key);
    const progress = [
      waited.length > 0,
      node.closure?.drainingSince === undefined,
      schedulable,
      !node.closure,
      !machine.notice,
    ];
    if (!waited.length) {
      const price = ((pool.template?.price ?? 0) * instance.weight) / (pool.template?.weight ?? 1);
      return [...progress, -price, movable.length > 0, utilization(candidate, ['cpu', 'memory']), node.name];
    }
    const starts = waited.map((pod) => pod.startedAt ?? pod.createdAt);
    const longRunning = starts.some((start) => now - start > LONGEST_WAIT);
    return [...progress, longRunning, waited.length, Math.max(...starts), node.name];
  });
}
