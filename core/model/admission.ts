import { pickBy } from '../support/collections.ts';
import { type NodeShape, selectsNode } from './node.ts';
import type { LimitRange, Namespace } from './objects.ts';
import type { Container, PodShape, PodSpec, PodTemplate } from './pod.ts';
import { qualifiedName } from './pod.ts';
import { effectiveRequests } from './requests.ts';
import type { Resources } from './resources.ts';
import { selectorOf } from './selector.ts';
import { untolerated } from './taint.ts';

export interface Policies {
  readonly limitRanges: readonly LimitRange[];
  readonly namespaces: readonly Namespace[];
}

const rangesOver = ({ namespace }: PodTemplate, { limitRanges }: Policies) =>
  limitRanges.filter((range) => range.namespace === namespace);

/** Of several LimitRanges, the first to have a default gives it. */
const firstOf = (defaults: Resources[]): Resources => Object.assign({}, ...defaults.reverse());

/** A container's own limit fills a missing request first, and then the namespace's LimitRanges do. */
export function admittedContainers(template: PodTemplate, policies: Policies): PodTemplate['containers'] {
  const defaults = firstOf(rangesOver(template, policies).map((range) => range.defaultRequest));
  return template.containers.map((it) => ({ ...it, requests: { ...defaults, ...it.limits, ...it.requests } }));
}

/** The pod's limits, added up as its requests are. */
export function admittedLimits(template: PodTemplate, policies: Policies): Resources {
  const defaults = firstOf(rangesOver(template, policies).map((range) => range.defaultLimit));
  const containers = template.containers.map((it) => ({ ...it, requests: { ...defaults, ...it.limits } }));
  return effectiveRequests({ containers, podRequests: template.podLimits });
}

/** Why a LimitRange would refuse the pod, if one would. */
export function limitRangeRefusal(template: PodTemplate, policies: Policies): string | undefined {
  const outside = ({ requests, limits }: Pick<Container, 'requests' | 'limits'>, min: Resources, max: Resources) =>
    Object.keys(max).find((name) => Math.max(requests[name] ?? 0, limits[name] ?? 0) > (max[name] ?? 0)) ??
    Object.keys(min).find((name) => (requests[name] ?? Infinity) < (min[name] ?? 0));
  for (const range of rangesOver(template, policies)) {
    const pod = { requests: admit(template, policies).spec.requests, limits: admittedLimits(template, policies) };
    const resource =
      outside(pod, range.podMin, range.podMax) ??
      (template.summed ? [] : admittedContainers(template, policies))
        .map((container) => outside(container, range.containerMin, range.containerMax))
        .find(Boolean);
    if (resource) return `LimitRange ${qualifiedName(range)} refuses their ${resource}`;
  }
  return undefined;
}

/** The pod that the API server would make of a template. */
export function admit(template: PodTemplate, policies: Policies): PodShape {
  const { namespace, labels, spec } = template;
  const containers = admittedContainers(template, policies);
  const unrequested = (_: number, name: string) => containers.every(({ requests }) => !(name in requests));
  const podRequests = { ...pickBy(template.podLimits ?? {}, unrequested), ...template.podRequests };
  const requests = effectiveRequests({ ...template, containers, podRequests });
  const forced = policies.namespaces.find(({ name }) => name === namespace)?.nodeSelector;
  const nodeSelectors = forced ? [...spec.nodeSelectors, [selectorOf(forced)]] : spec.nodeSelectors;
  return { namespace, labels, claims: [], spec: { ...spec, requests, nodeSelectors } };
}

/** Whether the pod's node selectors and tolerations let it onto such a node, room aside. */
export const mayRunOn = (spec: PodSpec, node: NodeShape, as: 'every' | 'some' = 'some'): boolean =>
  spec.nodeSelectors.every((terms) => selectsNode(terms, node, '', as)) && !untolerated(node.taints, spec.tolerations);
