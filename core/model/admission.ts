import { pickBy } from '../support/collections.ts';
import { type NodeShape, selectsNode } from './node.ts';
import type { LimitRange, Namespace } from './objects.ts';
import type { PodShape, PodSpec, PodTemplate } from './pod.ts';
import { effectiveRequests } from './requests.ts';
import type { Resources } from './resources.ts';
import { selectorOf } from './selector.ts';
import { untolerated } from './taint.ts';

export interface Policies {
  readonly limitRanges: readonly LimitRange[];
  readonly namespaces: readonly Namespace[];
}

/** A container's own limit fills a missing request first, and then the namespace's LimitRanges do. */
export function admittedContainers(template: PodTemplate, { limitRanges }: Policies): PodTemplate['containers'] {
  const ranges = limitRanges.filter(({ namespace }) => namespace === template.namespace);
  const defaults: Resources = Object.assign({}, ...ranges.map((range) => range.defaultRequest).reverse());
  return template.containers.map((it) => ({ ...it, requests: { ...defaults, ...it.limits, ...it.requests } }));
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
