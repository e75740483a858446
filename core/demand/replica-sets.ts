import { isLive, type Pod } from '../model/pod.ts';
import { selectorOf } from '../model/selector.ts';
import type { Snapshot } from '../snapshot.ts';
import { groupBy, sortBy } from '../support/collections.ts';
import type { HpaTarget, Scaled } from './hpa-targets.ts';

const BARE_KINDS = new Set(['ReplicaSet', 'ReplicationController']);

function workloadOf(target: Pick<Scaled, 'kind' | 'name'>, newest: Pod, replicas: number, snapshot: Snapshot): Scaled {
  const { namespace, labels, spec, createdAt } = newest;
  const failure = snapshot.createFailures.find(
    (it) => it.kind === target.kind && it.name === target.name && it.namespace === namespace && it.at >= createdAt,
  );
  const containers = [{ name: '', role: 'app', requests: spec.requests, limits: {} } as const];
  return {
    ...target,
    namespace,
    annotations: {},
    replicas,
    selector: selectorOf(labels),
    template: { namespace, labels, spec, containers, summed: true },
    createFailure: failure?.message,
  };
}

/**
 * The HPAs that scale a ReplicaSet or ReplicationController directly. Its pods show what the next will be, which spares
 * a list of every old revision of every Deployment. With no pod it is at zero, where an HPA does nothing.
 */
export function bareTargets(snapshot: Snapshot): HpaTarget[] {
  const hpas = snapshot.hpas.filter(({ target }) => BARE_KINDS.has(target.kind));
  if (!hpas.length) return [];
  const owned = groupBy(
    snapshot.pods.filter(isLive),
    ({ namespace, owner }) => `${owner?.kind}/${namespace}/${owner?.name}`,
  );
  return hpas.flatMap((hpa) => {
    const pods = owned.get(`${hpa.target.kind}/${hpa.namespace}/${hpa.target.name}`) ?? [];
    const [newest] = sortBy(pods, (pod) => [-pod.createdAt]);
    return newest ? [{ hpa, pods, workload: workloadOf(hpa.target, newest, pods.length, snapshot) }] : [];
  });
}
