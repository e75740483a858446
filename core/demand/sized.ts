import type { Pool } from '../groups/pool.ts';
import { admit } from '../model/admission.ts';
import type { Demand } from '../model/demand.ts';
import type { PodTemplate } from '../model/pod.ts';
import { PLAIN_SPEC } from '../model/pod.ts';
import type { Resources } from '../model/resources.ts';
import type { World } from '../observe/world.ts';

/** A one-container pod that is known only by its size, and that tolerates its pool's taints. */
export function sizedTemplate(requests: Resources, namespace: string, pool?: Pool): PodTemplate {
  return {
    namespace,
    labels: {},
    containers: [{ name: 'main', role: 'app', requests, limits: {} }],
    spec: { ...PLAIN_SPEC, tolerations: pool?.template?.shape.taints ?? [] },
  };
}

export function demandFor(
  { snapshot }: World,
  source: string,
  template: PodTemplate,
  count: number,
  pool?: Pool,
): Demand[] {
  return count > 0 ? [{ source, shape: admit(template, snapshot), count, pool: pool?.name }] : [];
}

export const spareDemand = (world: World, source: string, requests: Resources, count: number, pool: Pool): Demand[] =>
  demandFor(world, source, sizedTemplate(requests, '', pool), count, pool).map((it) => ({ ...it, spare: true }));

/** A name that means several pools, such as one in each zone, shares its pods among them. */
export const evenPart = (count: number, position: number, among: number): number =>
  Math.ceil((count - position) / among);
