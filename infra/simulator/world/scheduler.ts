import { sumBy, uniq, zip } from 'es-toolkit';
import { gangNameOf } from '../../../core/model/batch.ts';
import type { Node } from '../../../core/model/node.ts';
import { isExpendable, isFinished, isLive, type Pod, type PodSpec, podRulesOf } from '../../../core/model/pod.ts';
import type { Compute } from '../../../core/model/resources.ts';
import { untolerated } from '../../../core/model/taint.ts';
import type { Host, PodClass } from '../../../core/scheduling/host.ts';
import { Layout, nodeRoom } from '../../../core/scheduling/layout.ts';
import { scoreOn } from '../../../core/scheduling/score.ts';
import { EMPTY_SNAPSHOT } from '../../../core/snapshot.ts';
import { closedTaint } from '../../../core/stored/marks.ts';
import { groupBy, sortBy, tally } from '../../../core/support/collections.ts';
import { toGang } from '../../adapters/kubernetes/convert/batch.ts';
import { toNamespace } from '../../adapters/kubernetes/convert/objects.ts';
import { toClaim, toStorageClass, toVolume } from '../../adapters/kubernetes/convert/storage.ts';
import type { MemoryApi } from '../../adapters/kubernetes/memory-api.ts';
import type { Raw } from '../../adapters/kubernetes/schema/index.ts';
import { withClaims } from './devices.ts';
import { cachedNode, cachedPod } from './pod-cache.ts';
import type { PodIndex } from './pod-index.ts';
import { SchedulingQueue } from './scheduling-queue.ts';

const taintsOf = ({ taints, closure }: Node) => (closure ? [...taints, closedTaint(closure.since)] : taints);

/** For a host: how many pods in its zone the pod would rather be away from. A spread overlooks those that are ending. */
function crowdingFor({ spec }: Pod, layout: Layout): (host: Host) => number {
  const rules = (spec.zoneRules ?? []).map((rule) => {
    const { by, topologyKey } = rule;
    const counts = new Map<string | undefined, number>();
    for (const { terminating, hosts } of layout.selectedBy(rule)) {
      if (by !== 'anti-affinity' && terminating) continue;
      for (const [{ labels }, count] of hosts) tally(counts, labels[topologyKey], count);
    }
    return { topologyKey, counts };
  });
  return ({ labels }) => sumBy(rules, ({ topologyKey, counts }) => counts.get(labels[topologyKey]) ?? 0);
}

/** Of the hosts that the pod may run on, the least crowded, and of those the first that scores best. */
function bestHost(pod: Pod, hosts: readonly Host[], layout: Layout): Host | undefined {
  const podClass = layout.classOf(pod);
  const crowdingAt = crowdingFor(pod, layout);
  let best: { host: Host; crowding: number; score: number } | undefined;
  for (const host of hosts) {
    const crowding = crowdingAt(host);
    const score = scoreOn(host, pod.spec);
    const isBetter = !best || crowding < best.crowding || (crowding === best.crowding && score > best.score);
    if (isBetter && !layout.objection(podClass, host)) best = { host, crowding, score };
  }
  return best?.host;
}

/** Where a waiting pod goes. With `victims` it is only nominated, and must wait for them to leave. */
export interface Assignment {
  readonly node: string;
  readonly victims?: readonly Raw<'Pod'>[];
}

/** The pods that must leave the host for this one to fit, or undefined if all of `evictable` would not be enough. */
function victimsOn(host: Host, pod: Pod, evictable: readonly Pod[], layout: Layout): Pod[] | undefined {
  const fits = () => !layout.objection(layout.classOf(pod), host);
  return layout.suppose(() => {
    for (const other of evictable) layout.put(host, layout.classOf(other), -1);
    if (!fits()) return undefined;
    // As many as possible are spared, beginning with the most important of those that are not leaving anyway.
    return sortBy(evictable, (it) => [!isLive(it), -it.spec.priority]).filter(
      (other) =>
        !layout.trial(() => {
          layout.put(host, layout.classOf(other), 1);
          return fits();
        }),
    );
  });
}

/** Only expendable pods are preempted, on the host where that stops the fewest, and without regard to budgets. */
function preemptionFor(pod: Pod, hosts: readonly Host[], expendable: readonly Pod[], layout: Layout) {
  if (pod.spec.neverPreempts || !expendable.length) return undefined;
  const options = hosts.flatMap((host) => {
    const evictable = expendable.filter((it) => it.nodeName === host.name && it.spec.priority < pod.spec.priority);
    const victims = evictable.length ? victimsOn(host, pod, evictable, layout) : undefined;
    return victims ? [{ host, victims }] : [];
  });
  return sortBy(options, ({ victims }) => [victims.filter(isLive).length])[0];
}

/** The part of the cluster that is laid out for the waiting pods. */
interface Scene {
  readonly nodes: Node[];
  readonly pods: Pod[];
  /** Of the pods that may be bound or preempted. */
  readonly raws: Map<Pod, Raw<'Pod'>>;
}

const rawsOf = (raws: readonly Raw<'Pod'>[]) => new Map(raws.map((raw) => [cachedPod(raw), raw]));

/** False only if the pod cannot run there. */
function mayHold(node: Node, requested: Compute, { requests, tolerations }: PodSpec): boolean {
  const hasRoom = (name: keyof Compute) =>
    (requests[name] ?? 0) <= Math.max(0, (node.allocatable[name] ?? 0) - requested[name]);
  return hasRoom('cpu') && hasRoom('memory') && !untolerated(taintsOf(node), tolerations);
}

/** Binds pods one by one as kube-scheduler does: in its queue's order, each to the feasible node that scores best. */
export class SimulatedScheduler {
  private readonly api: MemoryApi;
  private readonly pods: PodIndex;
  private readonly queue = new SchedulingQueue();

  constructor(api: MemoryApi, pods: PodIndex) {
    this.api = api;
    this.pods = pods;
  }

  private everything(): Scene {
    const all = this.api.all('Pod');
    const scene = { pods: all.map(cachedPod), nodes: this.api.all('Node').map(cachedNode) };
    const { pods, nodes } = this.hasDevices() ? withClaims(this.api, { ...EMPTY_SNAPSHOT, ...scene }) : scene;
    return { raws: new Map(zip(pods, all)), pods: [...pods], nodes: [...nodes] };
  }

  private hasDevices(): boolean {
    return this.api.all('DeviceClass').length > 0;
  }

  /** Most nodes are full or closed. Undefined if they matter all the same, for a rule about other pods or a claim. */
  private onlyRoomyNodes(): Scene | undefined {
    const raws = rawsOf([...this.pods.unbound.values()]);
    const unbound = [...raws.keys()];
    const specs = uniq(unbound.map(({ spec }) => spec));
    if (this.pods.hasMeddlers() || unbound.some(({ claims }) => claims.length)) return undefined;
    if (this.hasDevices() || specs.some((spec) => podRulesOf(spec).length)) return undefined;
    const nodes = this.api
      .all('Node')
      .map(cachedNode)
      .filter((node) => {
        const { requested } = this.pods.on(node.name);
        return specs.some((spec) => mayHold(node, requested, spec));
      });
    return { raws, nodes, pods: unbound.concat(...nodes.map(({ name }) => [...this.pods.on(name).pods.values()])) };
  }

  /** For each waiting pod, its place, or undefined if it has none. `roomMade` is whether any was since the last call. */
  schedule(now: number, roomMade: boolean): Map<Raw<'Pod'>, Assignment | undefined> {
    const { api } = this;
    const { raws, nodes, pods: all } = this.onlyRoomyNodes() ?? this.everything();
    const pods = all.filter((pod) => !isFinished(pod));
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
      const classes = (byNode.get(node.name) ?? []).map((pod) => layout.classOf(pod));
      const host = layout.createHost(node.name, { ...node, taints: taintsOf(node) }, undefined, classes);
      layout.add(host);
      return node.ready ? [host] : [];
    });

    const waiting = (byNode.get(undefined) ?? []).filter((pod) => isLive(pod) && !pod.gated);
    const expendable = pods.filter((pod) => pod.nodeName && isExpendable(pod));
    const rawOf = (pod: Pod) => raws.get(pod) as Raw<'Pod'>;
    const assignments = new Map<Raw<'Pod'>, Assignment | undefined>();
    const refused: Pod[] = [];
    // Room only shrinks from here on, so a host that is too full for a class need not be looked at again.
    const roomy = new Map<PodClass, Host[]>();
    const place = (pod: Pod) => {
      const podClass = layout.classOf(pod);
      const candidates = (roomy.get(podClass) ?? hosts).filter((host) => nodeRoom(podClass, host) > 0);
      roomy.set(podClass, candidates);
      const best = candidates.length ? bestHost(pod, candidates, layout) : undefined;
      const preemption = best ? undefined : preemptionFor(pod, hosts, expendable, layout);
      const host = best ?? preemption?.host;
      // A nominated pod holds its room against those after it, and so do its victims until they are gone.
      if (host) layout.put(host, podClass, 1);
      if (!best) refused.push(pod);
      assignments.set(rawOf(pod), host && { node: host.name, victims: preemption?.victims.map(rawOf) });
      return best;
    };
    // A gang takes its turn as one, and is bound only if its minimum can be.
    const gangs = [...api.all('PodGroup'), ...api.all('CoschedulingPodGroup')].map(toGang);
    const gangOf = (pod: Pod) => gangs.find((it) => it.namespace === pod.namespace && it.name === gangNameOf(pod));
    for (const [turn, members] of groupBy(this.queue.inOrder(waiting, now), (pod) => gangOf(pod) ?? pod)) {
      if (!('minMember' in turn)) {
        place(turn);
        continue;
      }
      const bound = all.filter((pod) => pod.nodeName && gangOf(pod) === turn).length;
      if (layout.trial(() => bound + members.filter(place).length >= turn.minMember)) continue;
      roomy.clear();
      for (const pod of members) assignments.set(rawOf(pod), undefined);
    }
    this.queue.keep(refused, now, roomMade);
    return assignments;
  }
}
