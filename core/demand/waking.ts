import { once } from 'es-toolkit';
import { admit } from '../model/admission.ts';
import type { Demand } from '../model/demand.ts';
import type { Workload } from '../model/objects.ts';
import { objectKey, qualifiedName } from '../model/pod.ts';
import { maxResources } from '../model/resources.ts';
import { isHeld, replicasOf } from '../observe/sleepers.ts';
import type { World } from '../observe/world.ts';
import { groupBy } from '../support/collections.ts';
import type { DemandAllowance } from './allowance.ts';

/** Each replica's claims, of those that still have their volumes. They tie it to a zone. */
function claimsOf({ name, claims, claimTemplates }: Workload, replicas: number): string[][] {
  return Array.from({ length: replicas }, (_, i) => [...claims, ...claimTemplates.map((it) => `${it}-${name}-${i}`)]);
}

/** The pods of the workloads that wake within their lead time. */
export function wakingDemand({ sleepers, snapshot, overrides, now }: World, allowance: DemandAllowance): Demand[] {
  const bound = once(() => new Set(snapshot.claims.filter(({ volumeName }) => volumeName).map(qualifiedName)));
  const hpas = once(
    () => new Map(snapshot.hpas.map((it) => [objectKey({ ...it.target, namespace: it.namespace }), it])),
  );
  return sleepers.filter(isHeld).flatMap((subject) => {
    const { workload, mark } = subject;
    const count = replicasOf(subject);
    const night = workload && overrides.nightOf(workload.namespace);
    if (!workload || !mark || !count || (night && now < night.until - night.lead)) return [];
    const hpa = hpas().get(objectKey(workload));
    const floor = hpa && Math.min(hpa.maxReplicas, overrides.expectedFloors.get(qualifiedName(hpa))?.replicas ?? 0);
    const shape = admit(workload.template, snapshot);
    const spec = { ...shape.spec, requests: maxResources(shape.spec.requests, mark.requests ?? {}) };
    const source = `${objectKey(workload)} (waking)`;
    const expected = { source, template: workload.template, requests: spec.requests, vouchedFor: floor };
    const replicas = claimsOf(workload, allowance.take({ ...expected, count: Math.max(count, floor ?? 0) })).map(
      (claims) => claims.filter((claim) => bound().has(`${workload.namespace}/${claim}`)),
    );
    return Array.from(groupBy(replicas, String).values(), (alike) => ({
      source,
      shape: { ...shape, spec, claims: alike[0] ?? [] },
      count: alike.length,
    }));
  });
}
