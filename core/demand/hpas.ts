import { admit } from '../model/admission.ts';
import type { Demand } from '../model/demand.ts';
import { qualifiedName } from '../model/pod.ts';
import { maxResources } from '../model/resources.ts';
import type { World } from '../observe/world.ts';
import { sortBy } from '../support/collections.ts';
import type { DemandAllowance } from './allowance.ts';
import { forecastReplicas } from './hpa-forecast.ts';
import type { HpaTarget } from './hpa-targets.ts';

/** The replicas that a floor or the HPA's own metrics will add, less those that exist already. */
export function hpaDemand(
  target: HpaTarget,
  starting: boolean,
  { snapshot, overrides, now }: World,
  allowance: DemandAllowance,
): Demand[] {
  const { hpa, workload, pods } = target;
  // An HPA does nothing to a workload that was scaled to zero.
  if (workload.replicas === 0) return [];
  const floor = hpa.ownedByKeda ? undefined : overrides.expectedFloors.get(qualifiedName(hpa));
  const floorReplicas = Math.min(floor?.replicas ?? 0, hpa.maxReplicas);
  const forecast = (starting ? undefined : forecastReplicas(target, snapshot, now)) ?? 0;
  // Replicas that were asked for a moment ago have no pods yet, and still need their room.
  const existing = pods.length || workload.replicas;
  const wanted = Math.max(floorReplicas, forecast) - existing;
  if (wanted <= 0 || workload.createFailure) return [];

  const shape = admit(workload.template, snapshot);
  // A real pod shows the sidecars that webhooks inject, and its priority class's preemption policy.
  const [newest] = sortBy(pods, (pod) => [-pod.createdAt]);
  const requests = maxResources(shape.spec.requests, newest?.spec.requests ?? {});
  const spec = { ...shape.spec, requests, neverPreempts: (newest ?? shape).spec.neverPreempts };
  const cause = forecast > floorReplicas ? `its metrics call for ${forecast}` : floor?.source;
  const source = `HPA ${qualifiedName(hpa)} (${cause})`;
  const { template } = workload;
  const count = allowance.take({ source, template, requests, count: wanted, vouchedFor: floorReplicas - existing });
  return count ? [{ source, shape: { ...shape, spec }, count }] : [];
}
