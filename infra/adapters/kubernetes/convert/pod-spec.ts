import { ZONE_ID, ZONE_LABELS } from '../../../../core/model/names.ts';
import type {
  AffinityTerm,
  Container,
  HostPort,
  PodResources,
  PodSpec,
  PodTemplate,
  ZoneRule,
} from '../../../../core/model/pod.ts';
import { effectiveRequests } from '../../../../core/model/requests.ts';
import { parseResources, type Resources } from '../../../../core/model/resources.ts';
import {
  type Labels,
  MATCH_NOTHING,
  type Requirement,
  type Selector,
  selectorOf,
} from '../../../../core/model/selector.ts';
import type { Toleration } from '../../../../core/model/taint.ts';
import { own } from '../../../../core/support/collections.ts';
import type { RawAffinityTerm, RawContainer, RawPodSpec, RawPodTemplate } from '../schema/pod.ts';
import { toNodeSelector, toSelector } from './selectors.ts';

const ZONE_KEYS = new Set([...ZONE_LABELS, ZONE_ID]);

/** What the DaemonSet controller adds to each of its pods. */
export const DAEMON_TOLERATIONS: readonly Toleration[] = [
  'not-ready',
  'unreachable',
  'disk-pressure',
  'memory-pressure',
  'pid-pressure',
  'unschedulable',
].map((name) => ({ key: `node.kubernetes.io/${name}`, operator: 'Exists' }));

const isSidecar = (container: RawContainer) => container.restartPolicy === 'Always';

export function toPodResources(spec: RawPodSpec): PodResources {
  const convert = (container: RawContainer, role: Container['role']): Container => ({
    name: container.name ?? '',
    role,
    requests: parseResources(container.resources?.requests),
    limits: parseResources(container.resources?.limits),
    probed: Boolean(container.readinessProbe ?? container.startupProbe),
  });
  return {
    containers: [
      ...(spec.initContainers ?? []).map((it) => convert(it, isSidecar(it) ? 'sidecar' : 'init')),
      ...(spec.containers ?? []).map((it) => convert(it, 'app')),
    ],
    podRequests: spec.resources?.requests && parseResources(spec.resources.requests),
    podLimits: spec.resources?.limits && parseResources(spec.resources.limits),
    overhead: spec.overhead && parseResources(spec.overhead),
  };
}

function toHostPorts(spec: RawPodSpec): HostPort[] {
  const running = [...(spec.containers ?? []), ...(spec.initContainers ?? []).filter(isSidecar)];
  return running.flatMap(({ ports }) =>
    (ports ?? []).flatMap(({ hostPort, containerPort, hostIP, protocol }) => {
      const port = hostPort || (spec.hostNetwork ? containerPort : undefined);
      return port ? [{ port, ip: hostIP || '0.0.0.0', protocol: protocol || 'TCP' }] : [];
    }),
  );
}

/** Adds `matchLabelKeys` and its opposite. Newer API servers have done so already, and twice does no harm. */
function withLabelKeys(selector: Selector, labels: Labels, match: string[] = [], mismatch: string[] = []): Selector {
  if (selector === MATCH_NOTHING) return selector;
  const extra = (keys: string[], operator: Requirement['operator']) =>
    keys.flatMap((key) => {
      const value = own(labels, key);
      return value === undefined ? [] : [{ key, operator, values: [value] }];
    });
  return [...selector, ...extra(match, 'In'), ...extra(mismatch, 'NotIn')];
}

function toAffinityTerms(
  raw: readonly RawAffinityTerm[] | undefined,
  namespace: string,
  labels: Labels,
): AffinityTerm[] {
  return (raw ?? []).map((term) => ({
    topologyKey: term.topologyKey,
    selector: withLabelKeys(toSelector(term.labelSelector), labels, term.matchLabelKeys, term.mismatchLabelKeys),
    namespaces: term.namespaces?.length || term.namespaceSelector ? (term.namespaces ?? []) : [namespace],
    namespaceSelector: term.namespaceSelector && toSelector(term.namespaceSelector),
  }));
}

function toZoneRules(spec: RawPodSpec, namespace: string, labels: Labels): ZoneRule[] | undefined {
  const avoids = spec.affinity?.podAntiAffinity;
  if (!avoids && !spec.topologySpreadConstraints) return undefined;
  const rulesBy = (by: ZoneRule['by'], terms: readonly RawAffinityTerm[] = []) => {
    const zonal = terms.filter(({ topologyKey }) => ZONE_KEYS.has(topologyKey));
    return toAffinityTerms(zonal, namespace, labels).map((term) => ({ ...term, by }));
  };
  const preferred = avoids?.preferredDuringSchedulingIgnoredDuringExecution?.flatMap((it) => it.podAffinityTerm ?? []);
  const rules = [
    ...rulesBy('spread', spec.topologySpreadConstraints),
    ...rulesBy('anti-affinity', avoids?.requiredDuringSchedulingIgnoredDuringExecution),
    ...rulesBy('anti-affinity', preferred),
  ];
  return rules.length ? rules : undefined;
}

function unmodelledIn(spec: RawPodSpec): string | undefined {
  if (spec.resourceClaims?.length) return 'claims devices through Dynamic Resource Allocation';
  return spec.volumes?.some((it) => it.awsElasticBlockStore) ? 'mounts an EBS volume without a claim' : undefined;
}

export function toPodSpec(spec: RawPodSpec, namespace: string, labels: Labels, requests: Resources): PodSpec {
  const required = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  const selected = selectorOf(spec.nodeSelector ?? {});
  const hard = (spec.topologySpreadConstraints ?? []).filter((it) => it.whenUnsatisfiable !== 'ScheduleAnyway');
  return {
    requests,
    nodeSelectors: [...(selected.length ? [[selected]] : []), ...(required ? [toNodeSelector(required)] : [])],
    tolerations: (spec.tolerations ?? []).map(({ key, operator, value, effect }) => ({ key, operator, value, effect })),
    hostPorts: toHostPorts(spec),
    affinity: toAffinityTerms(
      spec.affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution,
      namespace,
      labels,
    ),
    antiAffinity: toAffinityTerms(
      spec.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution,
      namespace,
      labels,
    ),
    spread: hard.map((constraint) => ({
      topologyKey: constraint.topologyKey,
      selector: withLabelKeys(toSelector(constraint.labelSelector), labels, constraint.matchLabelKeys),
      maxSkew: constraint.maxSkew,
      minDomains: constraint.minDomains ?? 1,
      honorAffinity: constraint.nodeAffinityPolicy !== 'Ignore',
      honorTaints: constraint.nodeTaintsPolicy === 'Honor',
    })),
    zoneRules: toZoneRules(spec, namespace, labels),
    priority: spec.priority ?? 0,
    neverPreempts: spec.preemptionPolicy === 'Never' || undefined,
    schedulerName: spec.schedulerName || 'default-scheduler',
    unmodelled: unmodelledIn(spec),
    ...(spec.resourceClaims?.length && {
      deviceClaims: spec.resourceClaims.map((it) => ({
        claim: it.resourceClaimName,
        template: it.resourceClaimTemplateName,
      })),
    }),
  };
}

export function toTemplate(raw: RawPodTemplate, namespace: string): PodTemplate {
  const labels = raw?.metadata?.labels ?? {};
  const resources = toPodResources(raw?.spec ?? {});
  return {
    ...resources,
    namespace,
    labels,
    priorityClass: raw?.spec?.priorityClassName,
    spec: toPodSpec(raw?.spec ?? {}, namespace, labels, effectiveRequests(resources)),
  };
}
