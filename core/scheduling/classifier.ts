import type { PodShape, PodSpec } from '../model/pod.ts';
import { podRulesOf } from '../model/pod.ts';
import type { Resources } from '../model/resources.ts';
import type { Labels } from '../model/selector.ts';

import { cached, upsert } from '../support/collections.ts';
import type { PodClass, Request, VolumeNeeds } from './host.ts';
import { PodsByHost } from './pods-by-host.ts';
import { NO_VOLUMES } from './volumes.ts';

interface SpecEntry {
  readonly requests: readonly Request[];
  readonly nodeFilterKey: string;
  readonly classes: Map<string, PodClass>;
  /** A shortcut for the many pods that share their labels object. */
  readonly byLabels: Map<Labels, PodClass>;
}

/** A pass may lay the same pods out more than once, and a simulation does so thousands of times. */
const digestOf = cached((spec: PodSpec) => ({
  text: JSON.stringify(spec),
  nodeFilterKey: JSON.stringify([spec.nodeSelectors, spec.tolerations]),
  amounts: Object.entries({ ...spec.requests, pods: 1 }).filter(([, amount]) => amount > 0),
}));

/** Sorts pods into classes. Labels that no rule selects on, such as a build's number, do not split a class. */
export class Classifier {
  private readonly resources = new Map<string, number>();
  private readonly selectedKeys = new Set<string>();
  private readonly bySpec = new Map<PodSpec, SpecEntry>();
  /** The last class found for these labels. Nearly always, a workload's labels go with one spec. */
  private readonly byLabels = new Map<Labels, PodClass>();
  /** Following a pod's claims is slow, and each pod is asked about more than once. */
  private readonly byShape = new Map<PodShape, PodClass>();
  private readonly byText = new Map<string, SpecEntry>();
  /** Equal keys are one string, which makes them cheap to look up. */
  private readonly nodeFilterKeys = new Map<string, string>();
  /** A pool's nodes come one after another, and mostly offer the same. */
  private lastAmounts?: { resources: Resources; amounts: readonly number[] };
  private readonly volumesOf: (pod: PodShape) => VolumeNeeds;
  private readonly onNewClass: (podClass: PodClass) => void;

  /** `specs` are those of all the pods that will be classified. */
  constructor(specs: readonly PodSpec[], volumesOf: Classifier['volumesOf'], onNewClass: Classifier['onNewClass']) {
    this.volumesOf = volumesOf;
    this.onNewClass = onNewClass;

    for (const spec of specs)
      for (const { selector } of podRulesOf(spec)) for (const { key } of selector) this.selectedKeys.add(key);
  }

  indexOf(resource: string): number {
    return this.resources.get(resource) ?? upsert(this.resources, resource, () => this.resources.size);
  }

  /** The amounts by index, in a list of the caller's own. */
  amountsOf(resources: Resources): number[] {
    if (resources !== this.lastAmounts?.resources) {
      const amounts: number[] = [];
      for (const resource in resources) amounts[this.indexOf(resource)] = resources[resource] ?? 0;
      this.lastAmounts = { resources, amounts };
    }
    return this.lastAmounts.amounts.slice();
  }

  classOf(shape: PodShape, pool?: string): PodClass {
    const ordinary = !shape.claims.length && shape.deletedAt === undefined && pool === undefined;
    const known = ordinary ? this.byLabels.get(shape.labels) : this.byShape.get(shape);
    if (known?.spec === shape.spec && known.namespace === shape.namespace && known.pool === pool) return known;

    const entry = this.bySpec.get(shape.spec) ?? this.addSpec(shape.spec);
    const met = ordinary ? entry.byLabels.get(shape.labels) : known;
    if (met?.namespace === shape.namespace && met.pool === pool) return met;
    const podClass = this.classify(shape, entry, pool);
    if (ordinary) {
      entry.byLabels.set(shape.labels, podClass);
      this.byLabels.set(shape.labels, podClass);
    } else this.byShape.set(shape, podClass);
    return podClass;
  }

  private classify(shape: PodShape, entry: SpecEntry, pool: string | undefined): PodClass {
    const { namespace, spec } = shape;
    const terminating = shape.deletedAt !== undefined;
    const { selectedKeys } = this;
    const selected = selectedKeys.size ? Object.entries(shape.labels).filter(([key]) => selectedKeys.has(key)) : [];
    const volumes = this.volumesOf(shape);
    const rest =
      selected.length || volumes !== NO_VOLUMES || terminating || pool !== undefined
        ? JSON.stringify([namespace, selected.sort(), volumes === NO_VOLUMES || volumes, terminating, pool])
        : namespace;
    return upsert(entry.classes, rest, () => {
      const nodeFilterKey = pool === undefined ? entry.nodeFilterKey : `${entry.nodeFilterKey} ${pool}`;
      const created: PodClass = {
        namespace,
        labels: Object.fromEntries(selected),
        spec,
        requests: entry.requests,
        volumes,
        terminating,
        pool,
        nodeFilterKey: upsert(this.nodeFilterKeys, nodeFilterKey, () => nodeFilterKey),
        hosts: new PodsByHost(),
        counters: [],
      };
      this.onNewClass(created);
      return created;
    });
  }

  private addSpec(spec: PodSpec): SpecEntry {
    const { text, nodeFilterKey, amounts } = digestOf(spec);
    const entry = upsert(this.byText, text, () => ({
      requests: amounts.map(([resource, amount]) => ({ resource, index: this.indexOf(resource), amount })),
      nodeFilterKey,
      classes: new Map(),
      byLabels: new Map(),
    }));
    this.bySpec.set(spec, entry);
    return entry;
  }
}
