import { once } from 'es-toolkit';
import type { Config } from '../../config/config.ts';
import type { PoolSettings } from '../../groups/settings.ts';
import type { Closure } from '../../model/closure.ts';
import { MINUTE, SECOND } from '../../model/duration.ts';
import type { Node } from '../../model/node.ts';
import { isLive, isStorageManager, type Pod, qualifiedName } from '../../model/pod.ts';
import type { Reason } from '../../model/reason.ts';
import { reason } from '../../model/reason.ts';
import { untolerated } from '../../model/taint.ts';
import { localVolumeFinder } from '../../scheduling/local-volumes.ts';
import type { Snapshot } from '../../snapshot.ts';
import { closedTaint } from '../../stored/marks.ts';
import { groupBy } from '../../support/collections.ts';
import { indexBudgets } from './budgets.ts';
import { judge } from './rules/index.ts';
import type { RuleContext } from './rules/rule.ts';

/** A pod that is still there this long after its grace period is held by a finalizer, not by running. */
const OVERDUE_AFTER = 2 * MINUTE;

/** By node name: why a node that has a claim's data on its own disks must stay, whether or not a pod uses it now. */
function localVolumePins({ nodes, claims, volumes }: Snapshot): Map<string, Reason> {
  const homesOf = localVolumeFinder(nodes);
  const homes = new Map<string, readonly Node[]>();
  for (const volume of volumes) {
    const found = homesOf(volume);
    if (found) homes.set(volume.name, found);
  }
  const pins = new Map<string, Reason>();
  for (const claim of homes.size ? claims : []) {
    if (claim.disposable) continue;
    for (const { name } of homes.get(claim.volumeName ?? '') ?? []) {
      const message = `It holds the local volume ${claim.volumeName} of the claim ${qualifiedName(claim)}. Delete the claim once its data may go.`;
      if (!pins.has(name)) pins.set(name, reason('LocalVolume', message));
    }
  }
  return pins;
}

/** A node's pods, by what they mean for its removal. DaemonSet, mirror and finished pods mean nothing. */
export interface Occupants {
  readonly movable: Pod[];
  readonly waited: Pod[];
  /** Shutting down, within their grace period. */
  readonly ending: Pod[];
  /** Movable pods that tolerate our taint and came back during the drain. Evicting them again would only loop. */
  readonly returned: Pod[];
  /** Why the first pinned pod, and the first waited-for one, must stay. */
  pin?: Reason;
  wait?: Reason;
}

export function ruleContextOf(snapshot: Snapshot, config: Config): RuleContext {
  const declared = new Map(
    snapshot.workloads.filter(({ kind }) => kind === 'StatefulSet').map((set) => [qualifiedName(set), set.replicas]),
  );
  const setOf = (pod: Pod) => `${pod.namespace}/${pod.owner?.name}`;
  // Only for a set that the snapshot lacks, so the last check of each node does not go through every pod.
  let counted: Map<string, Pod[]> | undefined;
  const podsIn = (set: string) => {
    counted ??= groupBy(
      snapshot.pods.filter((pod) => pod.owner?.kind === 'StatefulSet' && isLive(pod)),
      setOf,
    );
    return counted.get(set)?.length;
  };
  const pins = once(() => localVolumePins(snapshot));
  return {
    systemNamespaces: config.systemNamespaces,
    evictLocalStorage: false,
    budgetsOf: indexBudgets(snapshot.budgets),
    replicasOf: (pod) => declared.get(setOf(pod)) ?? podsIn(setOf(pod)) ?? 1,
    localVolumeOn: (node) => pins().get(node),
  };
}

export const forPool = (context: RuleContext, settings: PoolSettings | undefined): RuleContext =>
  settings?.evictLocalStorage ? { ...context, evictLocalStorage: true } : context;

/** On the way to an empty cluster, system pods are deleted and have nowhere to go, so only jobs, annotations and data hold. */
export const forEmptying = (context: RuleContext): RuleContext => ({
  ...context,
  evictLocalStorage: true,
  budgetsOf: (pod) => (isStorageManager(pod) ? context.budgetsOf(pod) : []),
  replicasOf: () => Infinity,
});

/** Used both to decide and, on a fresh read, just before acting. */
export function occupantsOf(
  pods: readonly Pod[],
  closure: Closure | undefined,
  context: RuleContext,
  now: number,
): Occupants {
  const occupants: Occupants = { movable: [], waited: [], ending: [], returned: [] };
  const cameBack = (pod: Pod) =>
    closure?.drainingSince !== undefined &&
    pod.createdAt > closure.drainingSince - SECOND &&
    !untolerated([closedTaint(closure.since)], pod.spec.tolerations);
  for (const pod of pods) {
    // A job with much of a long grace period left is still at work.
    const lingering = (pod.deletedAt ?? 0) - now > OVERDUE_AFTER && judge({ ...pod, deletedAt: undefined }, context);
    const verdict = lingering && lingering.kind !== 'movable' ? lingering : judge(pod, context);
    if (verdict.kind === 'movable') (cameBack(pod) ? occupants.returned : occupants.movable).push(pod);
    if (verdict.kind === 'ending' && now < (pod.deletedAt ?? 0) + OVERDUE_AFTER) occupants.ending.push(pod);
    if (verdict.kind === 'pinned') occupants.pin ??= verdict.reason;
    if (verdict.kind === 'waited') {
      occupants.waited.push(pod);
      occupants.wait ??= verdict.reason;
    }
  }
  return occupants;
}
