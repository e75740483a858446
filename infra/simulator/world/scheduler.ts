import { sumBy } from 'es-toolkit';
import { isExpendable, isFinished, isLive, type Pod } from '../../../core/model/pod.ts';
import type { Host } from '../../../core/placement/scheduling/host.ts';
import { Layout } from '../../../core/placement/scheduling/layout.ts';
import { resourceScore } from '../../../core/placement/scheduling/score.ts';
import { EMPTY_SNAPSHOT } from '../../../core/snapshot.ts';
import { closedTaint } from '../../../core/stored/marks.ts';
import { groupBy, sortBy } from '../../../core/support/collections.ts';
import { toNamespace } from '../../adapters/kubernetes/convert/objects.ts';
import { toClaim, toStorageClass, toVolume } from '../../adapters/kubernetes/convert/storage.ts';
import type { MemoryApi } from '../../adapters/kubernetes/memory-api.ts';
import type { Raw } from '../../adapters/kubernetes/schema/index.ts';
import { cachedNode, cachedPod } from './pod-cache.ts';

/** The share of CPU and of memory that would be in use with the pod added. */
function usage(host: Host, { spec }: Pod): number[] {
  return ['cpu', 'memory'].map((name) => {
    const requested = sumBy([...host.pods], ([podClass, count]) => (podClass.spec.requests[name] ?? 0) * count);
    return (requested + (spec.requests[name] ?? 0)) / (host.allocatable[name] || 1);
  });
}

function score(host: Host, pod: Pod): number {
  const [cpu = 0, memory = 0] = usage(host, pod);
  return resourceScore(cpu, memory);
}

/** How many pods in the host's zone the pod would rather be away from. A spread overlooks those that are ending. */
function crowding(host: Host, { spec }: Pod, layout: Layout): number {
  return sumBy(spec.zoneRules ?? [], (rule) => {
    const { by, topologyKey } = rule;
    const counted = layout.selectedBy(rule).filter(({ terminating }) => by === 'anti-affinity' || !terminating);
    const places = counted.flatMap(({ hosts }) => [...hosts]);
    return sumBy(places, ([{ labels }, count]) => (labels[topologyKey] === host.labels[topologyKey] ? count : 0));
  });
}

/** Where a waiting pod goes. With `victims` it is only nominated, and must wait for them to leave. */
export interface Assignment {
  readonly node: string;
  readonly victims?: readonly Raw<'Pod'>[];
}

/** The pods that must leave the host for this one to fit, or undefined if all of `evictable` would not be enough. */
function victimsOn(host: Host, pod: Pod, evictable: readonly Pod[], layout: Layout): Pod[] | undefined {
  const fits = () => !layout.objection(layout.classOf(pod), host);
  let victims: Pod[] | undefined;
  layout.trial(() => {
    for (const other of evictable) layout.put(host, layout.classOf(other), -1);
    if (!fits()) return false;
    // As many as possible are spared, beginning with the most important of those that are not leaving anyway.
    victims = sortBy(evictable, (it) => [!isLive(it), -it.spec.priority]).filter(
      (other) =>
        !layout.trial(() => {
          layout.put(host, layout.classOf(other), 1);
          return fits();
        }),
    );
    return false;
  });
  return victims;
}

/** Only expendable pods are preempted, on the host where that stops the fewest, and without regard to budgets. */
function preemptionFor(pod: Pod, hosts: readonly Host[], expendable: readonly Pod[], layout: Layout) {
  const options = hosts.flatMap((host) => {
    const evictable = expendable.filter((it) => it.nodeName === host.name && it.spec.priority < pod.spec.priority);
    const victims = evictable.length ? victimsOn(host, pod, evictable, layout) : undefined;
    return victims ? [{ host, victims }] : [];
  });
  return sortBy(options, ({ victims }) => [victims.filter(isLive).length])[0];
}

/** Binds pods one by one as kube-scheduler does: by priority and age, each to the feasible node that scores best. */
export class SimulatedScheduler {
  private readonly api: MemoryApi;

  constructor(api: MemoryApi) {
    this.api = api;
  }

  /** For each waiting pod, its place, or undefined if it has none. */
  schedule(): Map<Raw<'Pod'>, Assignment | undefined> {
    const { api } = this;
    const raws = new Map(api.all('Pod').map((raw) => [cachedPod(raw), raw]));
    const pods = [...raws.keys()].filter((pod) => !isFinished(pod));
    const nodes = api.all('Node').map(cachedNode);
    const snapshot = {
      ...EMPTY_SNAPSHOT,
      pods,
      nodes,
      namespaces: api.all('Namespace').map(toNamespace),
      claims: api.all('PersistentVolumeClaim').map(toClaim),
      volumes: api.all('PersistentVolume').map(toVolume),
      storageClasses: api.all('StorageClass').map(toStorageClass),
    };
    const layout = new Layout(snapshot, []);
    const byNode = groupBy(pods, ({ nodeName }) => nodeName);
    const hosts = nodes.flatMap((node) => {
      const taints = node.closure ? [...node.taints, closedTaint(node.closure.since)] : node.taints;
      const classes = (byNode.get(node.name) ?? []).map((pod) => layout.classOf(pod));
      const host = layout.createHost(node.name, { ...node, taints }, undefined, classes);
      layout.add(host);
      return node.ready ? [host] : [];
    });

    const waiting = (byNode.get(undefined) ?? []).filter((pod) => isLive(pod) && !pod.gated);
    const expendable = pods.filter((pod) => pod.nodeName && isExpendable(pod));
    const rawOf = (pod: Pod) => raws.get(pod) as Raw<'Pod'>;
    const assignments = new Map<Raw<'Pod'>, Assignment | undefined>();
    for (const pod of sortBy(waiting, ({ spec, createdAt }) => [-spec.priority, createdAt])) {
      const podClass = layout.classOf(pod);
      const feasible = hosts.filter((host) => !layout.objection(podClass, host));
      const [best] = sortBy(feasible, (host) => [crowding(host, pod, layout), -score(host, pod)]);
      const preemption = best || pod.spec.neverPreempts ? undefined : preemptionFor(pod, hosts, expendable, layout);
      const host = best ?? preemption?.host;
      // A nominated pod holds its room against those after it, and so do its victims until they are gone.
      if (host) layout.put(host, podClass, 1);
      assignments.set(rawOf(pod), host && { node: host.name, victims: preemption?.victims.map(rawOf) });
    }
    return assignments;
  }
}
