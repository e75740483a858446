import { once } from 'es-toolkit';
import { NAMESPACE_NAME } from '../model/names.ts';
import type { Namespace } from '../model/objects.ts';
import type { AffinityTerm, SpreadConstraint } from '../model/pod.ts';
import { type Labels, matches, matchesNode, type Selector } from '../model/selector.ts';
import { anchorsOf, SelectorIndex } from '../model/selector-index.ts';
import { untolerated } from '../model/taint.ts';
import { cached, upsert } from '../support/collections.ts';
import { DomainCounter, Domains } from './domain-counter.ts';
import type { Host, PodClass } from './host.ts';

export interface CountedTerm {
  readonly counter: DomainCounter;
  /** Whether the counter counts the pod that is being placed. */
  readonly self: boolean;
}

/** The counters behind one class's rules about other pods. */
export interface TopologyRules {
  readonly affinity: readonly CountedTerm[];
  /** Pods that it avoids, and pods that avoid it. */
  readonly antiAffinity: readonly CountedTerm[];
  readonly spread: readonly (CountedTerm & { readonly constraint: SpreadConstraint })[];
}

export const NO_RULES: TopologyRules = { affinity: [], antiAffinity: [], spread: [] };

/** An anti-affinity term, with the classes that carry it. */
interface Repellent {
  readonly term: AffinityTerm;
  readonly owners: Set<PodClass>;
  counter?: DomainCounter;
}

/**
 * Keeps the counts that affinity and spread depend on. A counter is built when a rule first needs it, in time that
 * follows the pods it counts, and from then on is updated by each placement. Equal rules share one.
 */
export class Topology {
  readonly classes: PodClass[] = [];
  private readonly hosts = new Set<Host>();
  private readonly namespaceLabels: Map<string, Labels>;
  private readonly classesByLabel = new Map<string, PodClass[]>();
  private readonly domains = new Map<string, Domains>();
  private readonly honoringTaints: Domains[] = [];
  private readonly counters = new Map<string, DomainCounter>();
  private readonly counterIndex = new SelectorIndex<DomainCounter>();
  private readonly repellents = new Map<string, Repellent>();
  private readonly repellentIndex = new SelectorIndex<Repellent>();
  private readonly rules = new Map<PodClass, TopologyRules>();
  private readonly ids = new Map<string, number>();

  constructor(namespaces: readonly Namespace[]) {
    this.namespaceLabels = new Map(namespaces.map(({ name, labels }) => [name, labels]));
  }

  addClass(podClass: PodClass): void {
    this.classes.push(podClass);
    for (const [key, value] of Object.entries(podClass.labels)) {
      upsert(this.classesByLabel, `${key}=${value}`, () => []).push(podClass);
    }
    podClass.counters.push(...this.counterIndex.matching(podClass.labels).filter((it) => it.selects(podClass)));
    for (const term of podClass.spec.antiAffinity) {
      const repellent = upsert(this.repellents, JSON.stringify(term), () => {
        const created: Repellent = { term, owners: new Set() };
        this.repellentIndex.add(term.selector, created);
        this.rules.clear();
        return created;
      });
      if (repellent.counter && !repellent.owners.has(podClass)) podClass.counters.push(repellent.counter);
      repellent.owners.add(podClass);
    }
  }

  addHost(host: Host): void {
    this.hosts.add(host);
    for (const domains of this.domains.values()) domains.add(host);
    for (const [podClass, count] of host.pods) this.count(host, podClass, count);
  }

  removeHost(host: Host): void {
    for (const [podClass, count] of host.pods) this.count(host, podClass, -count);
    for (const domains of this.domains.values()) domains.remove(host);
    this.hosts.delete(host);
  }

  /** Call it when a host's taints have changed. Few spreads honor them, so its pods seldom need counting again. */
  retaint(host: Host): void {
    if (this.honoringTaints.every((domains) => domains.members.has(host) === domains.includes(host))) return;
    this.removeHost(host);
    this.addHost(host);
  }

  count(host: Host, podClass: PodClass, change: number): void {
    podClass.hosts.add(host, change);
    for (const counter of podClass.counters) counter.add(host, change);
  }

  rulesOf(podClass: PodClass): TopologyRules {
    return this.rules.get(podClass) ?? upsert(this.rules, podClass, () => this.buildRules(podClass));
  }

  selectedBy(term: AffinityTerm): PodClass[] {
    return this.candidatesFor(term.selector).filter((podClass) => this.termSelects(term, podClass));
  }

  private candidatesFor(selector: Selector): PodClass[] {
    return anchorsOf(selector)?.flatMap((anchor) => this.classesByLabel.get(anchor) ?? []) ?? this.classes;
  }

  private buildRules(podClass: PodClass): TopologyRules {
    const { spec } = podClass;
    const counted = (counter: DomainCounter) => ({ counter, self: counter.selects(podClass) });
    // A pod satisfies an affinity only by matching all of its terms.
    const affinity = this.termCounters(spec.affinity).map(counted);
    const avoided = spec.antiAffinity.flatMap((term) => this.termCounters([term]));
    const avoiding = this.repellentIndex
      .matching(podClass.labels)
      .filter(({ term }) => this.termSelects(term, podClass))
      .map((repellent) => this.ownerCounter(repellent));
    const antiAffinity = [...avoided, ...avoiding].map(counted);
    const spreadCounter = this.spreadCounters(podClass);
    const spread = spec.spread.map((constraint) => ({
      ...counted(spreadCounter(constraint)),
      constraint,
    }));
    return affinity.length + antiAffinity.length + spread.length ? { affinity, antiAffinity, spread } : NO_RULES;
  }

  private termSelects(term: AffinityTerm, { namespace, labels }: PodClass): boolean {
    if (!matches(term.selector, labels)) return false;
    if (term.namespaces.includes(namespace)) return true;
    const namespaceLabels = this.namespaceLabels.get(namespace) ?? { [NAMESPACE_NAME]: namespace };
    return term.namespaceSelector !== undefined && matches(term.namespaceSelector, namespaceLabels);
  }

  /** A short key for a long value. A pod may have thousands of rules, and each rule's key must not hold them all. */
  private idOf(value: unknown): number {
    return upsert(this.ids, JSON.stringify(value), () => this.ids.size);
  }

  /** For each term, the counter of the pods that match all of them. */
  private termCounters(terms: readonly AffinityTerm[]): DomainCounter[] {
    if (!terms.length) return [];
    const id = this.idOf(terms);
    const selects = cached((podClass: PodClass) => terms.every((term) => this.termSelects(term, podClass)));
    return terms.map(({ topologyKey, selector }) =>
      upsert(this.counters, `${id} ${topologyKey}`, () =>
        this.register(new DomainCounter(topologyKey, selects), selector),
      ),
    );
  }

  private ownerCounter(repellent: Repellent): DomainCounter {
    const { term, owners } = repellent;
    repellent.counter ??= this.fill(new DomainCounter(term.topologyKey, (podClass) => owners.has(podClass)), owners);
    return repellent.counter;
  }

  private spreadCounters(podClass: PodClass): (constraint: SpreadConstraint) => DomainCounter {
    const { spread, nodeSelectors, tolerations } = podClass.spec;
    const keys = spread.map(({ topologyKey }) => topologyKey);
    const ids = once(() => [keys, nodeSelectors, tolerations].map((it) => this.idOf(it)));
    return (constraint) => {
      const { topologyKey, honorAffinity, honorTaints } = constraint;
      const [ofKeys, ofSelectors, ofTolerations] = ids();
      const domainsKey = `${topologyKey} ${ofKeys} ${honorAffinity && ofSelectors} ${honorTaints && ofTolerations}`;
      return this.spreadCounter(podClass, constraint, keys, domainsKey);
    };
  }

  private spreadCounter(
    { spec, namespace }: PodClass,
    constraint: SpreadConstraint,
    keys: readonly string[],
    domainsKey: string,
  ): DomainCounter {
    const { topologyKey, selector } = constraint;
    const nodeSelectors = constraint.honorAffinity ? spec.nodeSelectors : [];
    const tolerations = constraint.honorTaints ? spec.tolerations : undefined;
    const domains = upsert(this.domains, domainsKey, () => {
      const includes = (host: Host) =>
        keys.every((key) => Object.hasOwn(host.labels, key)) &&
        nodeSelectors.every((terms) => matchesNode(terms, host)) &&
        !(tolerations && untolerated(host.taints, tolerations));
      const created = new Domains(topologyKey, includes);
      for (const host of this.hosts) created.add(host);
      if (tolerations) this.honoringTaints.push(created);
      return created;
    });
    return upsert(this.counters, JSON.stringify([domainsKey, namespace, selector]), () => {
      // The scheduler counts nothing for an empty selector.
      const selects = (other: PodClass) =>
        other.namespace === namespace && !other.terminating && selector.length > 0 && matches(selector, other.labels);
      return this.register(new DomainCounter(topologyKey, selects, domains), selector);
    });
  }

  private register(counter: DomainCounter, selector: Selector): DomainCounter {
    this.counterIndex.add(selector, counter);
    return this.fill(counter, this.candidatesFor(selector).filter(counter.selects));
  }

  private fill(counter: DomainCounter, classes: Iterable<PodClass>): DomainCounter {
    for (const podClass of classes) {
      podClass.counters.push(counter);
      for (const [host, count] of podClass.hosts) counter.add(host, count);
    }
    return counter;
  }
}
