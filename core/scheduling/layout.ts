import { censusOf } from '../model/census.ts';
import type { NodeShape } from '../model/node.ts';
import type { AffinityTerm, PodShape } from '../model/pod.ts';
import type { Taint } from '../model/taint.ts';
import type { Snapshot } from '../snapshot.ts';
import { tally } from '../support/collections.ts';
import { Classifier } from './classifier.ts';
import type { Host, PodClass } from './host.ts';
import { NODE_PREDICATES, PREDICATES, TOPOLOGY_PREDICATES } from './predicates/index.ts';
import { nodeAffinity } from './predicates/node-affinity.ts';
import type { Predicate } from './predicates/predicate.ts';
import { roomByResources } from './predicates/resources.ts';
import { taints } from './predicates/taints.ts';
import { NO_RULES, Topology, type TopologyRules } from './topology.ts';
import { volumeResolver } from './volumes.ts';

function charge(host: Host, podClass: PodClass, count: number): void {
  for (const { index, amount } of podClass.requests) host.free[index] = (host.free[index] ?? 0) - amount * count;
}

function roomBy(predicates: readonly Predicate[], podClass: PodClass, host: Host, rules: TopologyRules): number {
  let room = Infinity;
  for (const predicate of predicates) {
    room = Math.min(room, predicate.room(podClass, host, rules));
    if (room <= 0) return 0;
  }
  return room;
}

/** Whether the host's labels and taints let the pod on. Classes with one `nodeFilterKey` get the same answer. */
export const suits = (podClass: PodClass, host: Host): boolean =>
  nodeAffinity.room(podClass, host, NO_RULES) > 0 && taints.room(podClass, host, NO_RULES) > 0;

/** How many more such pods the host could take if no other host existed. Adding pods never raises it. */
export function nodeRoom(podClass: PodClass, host: Host): number {
  // Most hosts are simply full, and a direct call finds that out several times faster.
  return roomByResources(podClass, host.free) <= 0 ? 0 : roomBy(NODE_PREDICATES, podClass, host, NO_RULES);
}

/** Which pods are on which hosts. A change costs the same in any size of cluster, and a trial can be undone. */
export class Layout {
  private readonly topology: Topology;
  private readonly classifier: Classifier;
  private readonly undoLog: (() => void)[] = [];
  private trials = 0;

  /** `anticipated` are the shapes that will be classified besides the snapshot's pods. */
  constructor(snapshot: Snapshot, anticipated: readonly PodShape[], census = censusOf(snapshot.pods)) {
    this.topology = new Topology(snapshot.namespaces);
    const specs = [...census.specs, ...anticipated.map(({ spec }) => spec)];
    this.classifier = new Classifier(specs, volumeResolver(snapshot, census.withClaims), (podClass) =>
      this.topology.addClass(podClass),
    );
  }

  classOf(shape: PodShape, pool?: string): PodClass {
    return this.classifier.classOf(shape, pool);
  }

  get classes(): readonly PodClass[] {
    return this.topology.classes;
  }

  selectedBy(term: AffinityTerm): PodClass[] {
    return this.topology.selectedBy(term);
  }

  rulesOf(podClass: PodClass): TopologyRules {
    return this.topology.rulesOf(podClass);
  }

  /** Never below zero, so that a pod which asks for none of it fits an overcommitted host too. */
  freeOn(host: Host, resource: string): number {
    return Math.max(0, host.free[this.classifier.indexOf(resource)] ?? 0);
  }

  /** A host that holds `pods`, and is not part of the cluster until it is added. */
  createHost(name: string, shape: NodeShape, pool: string | undefined, pods: readonly PodClass[]): Host {
    const { labels, variants, taints, allocatable, attachLimits } = shape;
    const free = this.classifier.amountsOf(allocatable);
    const host: Host = { name, pool, labels, variants, taints, allocatable, attachLimits, free, pods: new Map() };
    for (const podClass of pods) {
      tally(host.pods, podClass, 1);
      charge(host, podClass, 1);
    }
    return host;
  }

  add(host: Host): void {
    this.topology.addHost(host);
    this.onUndo(() => this.topology.removeHost(host));
  }

  setTaints(host: Host, taints: readonly Taint[]): void {
    const before = host.taints;
    const swap = (next: readonly Taint[]) => {
      host.taints = next;
      this.topology.retaint(host);
    };
    swap(taints);
    this.onUndo(() => swap(before));
  }

  /** Puts pods on a host, or with a negative count takes them off, without asking whether they fit. */
  put(host: Host, podClass: PodClass, count: number): void {
    const apply = (change: number) => {
      charge(host, podClass, change);
      tally(host.pods, podClass, change);
      this.topology.count(host, podClass, change);
    };
    apply(count);
    this.onUndo(() => apply(-count));
  }

  /** Places as many of `wanted` pods on the host as the scheduler would allow, and returns how many. */
  place(host: Host, podClass: PodClass, wanted: number): number {
    const limit = Math.min(wanted, nodeRoom(podClass, host));
    let placed = 0;
    // Placing pods can raise a spread's minimum and so make room for more.
    while (placed < limit) {
      const rules = this.rulesOf(podClass);
      const room = rules === NO_RULES ? limit : roomBy(TOPOLOGY_PREDICATES, podClass, host, rules);
      if (room === 0) break;
      const count = Math.min(room, limit - placed);
      this.put(host, podClass, count);
      placed += count;
    }
    return placed;
  }

  /** The first rule that keeps the pod off the host. */
  objection(podClass: PodClass, host: Host): Predicate | undefined {
    const rules = this.rulesOf(podClass);
    return PREDICATES.find((predicate) => predicate.room(podClass, host, rules) <= 0);
  }

  /** Keeps what `attempt` changed if it returns true, and otherwise undoes it. Trials may nest. */
  trial(attempt: () => boolean): boolean {
    const mark = this.undoLog.length;
    this.trials++;
    const kept = attempt();
    this.trials--;
    if (!kept) for (const undo of this.undoLog.splice(mark).reverse()) undo();
    else if (this.trials === 0) this.undoLog.length = 0;
    return kept;
  }

  /** Returns what `attempt` found, and undoes what it changed. */
  suppose<T>(attempt: () => T): T {
    let found: T | undefined;
    this.trial(() => {
      found = attempt();
      return false;
    });
    return found as T;
  }

  /** Lets a caller's own bookkeeping take part in trials. */
  onUndo(undo: () => void): void {
    if (this.trials > 0) this.undoLog.push(undo);
  }

  /** Adds to a number in a caller's bookkeeping, in a way that a failed trial undoes. */
  adjust<K extends PropertyKey>(record: Record<K, number>, key: K, change: number): void {
    const before = record[key];
    record[key] = before + change;
    this.onUndo(() => {
      record[key] = before;
    });
  }
}
