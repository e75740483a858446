import { type Pod, type PodSpec, startOf } from '../model/pod.ts';
import type { Selector } from '../model/selector.ts';
import type { PodClass } from '../scheduling/host.ts';
import { groupBy, largest } from '../support/collections.ts';
import { fingerprint } from '../support/text.ts';

/** Names pods by what they ask of a node, so that the name outlives any one pod, owner or run. */

/** The values are left out, because a rule about other pods often selects the label of one build or one Job. */
const outline = ({ topologyKey, selector }: { topologyKey: string; selector: Selector }) => [
  topologyKey,
  selector.map(({ key }) => key),
];

function specName(namespace: string, spec: PodSpec): string {
  const { requests, nodeSelectors, tolerations, hostPorts, priority, schedulerName, unmodelled } = spec;
  const rules = [spec.affinity, spec.antiAffinity, spec.spread].map((terms) => terms.map(outline));
  const size = Object.entries(requests).sort();
  const asked = [size, nodeSelectors, tolerations, hostPorts, rules, priority, schedulerName, unmodelled];
  return fingerprint(JSON.stringify([namespace, asked]));
}

/** Where its volumes are is a part of its own, since that changes when a pod binds. */
export const kindOf = ({ namespace, spec, volumes }: PodClass): string =>
  `${specName(namespace, spec)}.${fingerprint(JSON.stringify(volumes.selectors))}`;

export const isKind = (key: string): boolean => key.includes('.');

/** Tells whether a pod of a kind has got a node since some time, which must not be before `earliest`. */
export function bindingsSince(earliest: number, pods: readonly Pod[]): (kind: string, since: number) => boolean {
  const latest = new Map<string | undefined, number>();
  const recent = pods.filter((pod) => pod.nodeName && startOf(pod) >= earliest);
  for (const [spec, alike] of groupBy(recent, (pod) => pod.spec)) {
    for (const [namespace, bound] of groupBy(alike, (pod) => pod.namespace)) {
      const at = largest(bound, startOf);
      const name = specName(namespace, spec);
      latest.set(name, Math.max(at, latest.get(name) ?? at));
    }
  }
  return (kind, since) => (latest.get(kind.split('.')[0]) ?? -Infinity) >= since;
}
