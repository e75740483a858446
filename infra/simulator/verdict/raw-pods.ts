import { ZONE } from '../../../core/model/names.ts';
import type { AffinityTerm, PodSpec } from '../../../core/model/pod.ts';
import { hasReplacingOwner } from '../../../core/model/pod.ts';
import { MATCH_NOTHING, type Selector } from '../../../core/model/selector.ts';
import type { RecordedShape } from '../../../core/stored/record.ts';
import type { RawPodSpec } from '../../adapters/kubernetes/schema/pod.ts';
import { optionsOf } from '../scenarios/pods.ts';
import { type PodOptions, toQuantities } from '../world/objects.ts';

/** A recorded shape, back in Kubernetes' own terms. Reading the result gives the same rules again. */

export const rawSelector = (selector: Selector) =>
  selector.some(({ key }) => key === MATCH_NOTHING[0]?.key)
    ? undefined
    : { matchExpressions: selector.map((it) => ({ ...it, values: [...it.values] })) };

const rawTerm = ({ topologyKey, selector, namespaces, namespaceSelector }: AffinityTerm) => ({
  topologyKey,
  labelSelector: rawSelector(selector),
  namespaces: [...namespaces],
  namespaceSelector: namespaceSelector && rawSelector(namespaceSelector),
});

/** The zone rules that no hard rule accounts for. */
function softRules({ zoneRules = [], spread, antiAffinity }: PodSpec, by: 'spread' | 'anti-affinity') {
  const keyOf = (it: Pick<AffinityTerm, 'topologyKey' | 'selector'>) => JSON.stringify([it.topologyKey, it.selector]);
  const hard = new Set(by === 'spread' ? spread.map(keyOf) : antiAffinity.map(keyOf));
  return zoneRules.filter((rule) => rule.by === by && !hard.has(keyOf(rule)));
}

function spreadOf(spec: PodSpec): RawPodSpec['topologySpreadConstraints'] {
  return [
    ...spec.spread.map(({ topologyKey, selector, maxSkew, minDomains, honorAffinity, honorTaints }) => ({
      topologyKey,
      labelSelector: rawSelector(selector),
      maxSkew,
      minDomains,
      nodeAffinityPolicy: honorAffinity ? 'Honor' : 'Ignore',
      nodeTaintsPolicy: honorTaints ? 'Honor' : 'Ignore',
    })),
    ...softRules(spec, 'spread').map(({ topologyKey, selector }) => ({
      topologyKey,
      labelSelector: rawSelector(selector),
      maxSkew: 1,
      whenUnsatisfiable: 'ScheduleAnyway',
    })),
  ];
}

/** `zone` is where the pod really ran, and where its volumes therefore are. */
export function podOptionsOf(shape: RecordedShape, zone?: string): PodOptions {
  const { spec, owner, annotations, localVolumes = [], zonal } = shape;
  const { requests, affinity, ...common } = optionsOf({ ...shape, containers: [] });
  const ports = spec.hostPorts.map(({ ip, protocol, port }) => ({ hostIP: ip, protocol, hostPort: port }));
  return {
    ...common,
    owner,
    annotations,
    containers: [{ name: 'main', ports, resources: { requests: toQuantities(spec.requests) } }],
    nodeSelector: zonal && zone ? { [ZONE]: zone } : undefined,
    affinity: {
      ...affinity,
      podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: spec.affinity.map(rawTerm) },
      podAntiAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: spec.antiAffinity.map(rawTerm),
        preferredDuringSchedulingIgnoredDuringExecution: softRules(spec, 'anti-affinity').map((rule) => ({
          podAffinityTerm: rawTerm(rule),
        })),
      },
    },
    topologySpreadConstraints: spreadOf(spec),
    priority: spec.priority,
    preemptionPolicy: spec.neverPreempts && 'Never',
    schedulerName: spec.schedulerName,
    restartPolicy: shape.alwaysRestarts || hasReplacingOwner(shape) ? 'Always' : 'Never',
    volumes: localVolumes.map(({ name, kind }) => ({ name, [kind]: {} })),
    // Whatever it was that Lowtide could not reason about, this pins its node in the same way.
    resourceClaims: spec.unmodelled && spec.schedulerName === 'default-scheduler' ? [{ name: 'unknown' }] : undefined,
  };
}
