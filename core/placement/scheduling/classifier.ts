import type { PodShape, PodSpec } from '../../model/pod.ts';
import { podRulesOf } from '../../model/pod.ts';
import type { Labels } from '../../model/selector.ts';

import { upsert } from '../../support/collections.ts';
import type { PodClass, Request, VolumeNeeds } from './host.ts';
import { NO_VOLUMES } from './volumes.ts';

interface SpecEntry {
  readonly requests: readonly Request[];
  readonly classes: Map<string, PodClass>;
  /** A shortcut for the many pods that share their labels object. */
  readonly byLabels: Map<Labels, PodClass>;
}

/** Sorts pods into classes. Labels that no rule selects on, such as a build's number, do not split a class. */
export class Classifier {
  private readonly resources = new Map<string, number>();
  private readonly selectedKeys = new Set<string>();
  private readonly bySpec = new Map<PodSpec, SpecEntry>();
  /** Following a pod's claims is slow, and each pod is asked about more than once. */
  private readonly byShape = new Map<PodShape, PodClass>();
  private readonly byText = new Map<string, SpecEntry>();
  private readonly volumesOf: (pod: PodShape) => VolumeNeeds;
  private readonly onNewClass: (podClass: PodClass) => void;

  /** `specs` are those of all the pods that will be classified. */
  constructor(specs: readonly PodSpec[], volumesOf: Classifier['volumesOf'], onNewClass: Classifier['onNewClass']) {
    this.volumesOf = volumesOf;
    this.onNewClass = onNewClass;

    for (const { selector } of specs.flatMap(podRulesOf)) for (const { key } of selector) this.selectedKeys.add(key);
  }

  indexOf(resource: string): number {
    return upsert(this.resources, resource, () => this.resources.size);
  }

  classOf(shape: PodShape, pool?: string): PodClass {
    const entry = this.bySpec.get(shape.spec) ?? this.addSpec(shape.spec);
    const terminating = shape.deletedAt !== undefined;
    const ordinary = !shape.claims.length && !terminating && pool === undefined;
    const known = ordinary ? entry.byLabels.get(shape.labels) : this.byShape.get(shape);
    if (known?.namespace === shape.namespace && known.pool === pool) return known;

    const { namespace, spec } = shape;
    const selected = Object.entries(shape.labels).filter(([key]) => this.selectedKeys.has(key));
    const volumes = this.volumesOf(shape);
    const rest = JSON.stringify([namespace, selected.sort(), volumes === NO_VOLUMES || volumes, terminating, pool]);
    const podClass = upsert(entry.classes, rest, () => {
      const created: PodClass = {
        namespace,
        labels: Object.fromEntries(selected),
        spec,
        requests: entry.requests,
        volumes,
        terminating,
        pool,
        taste: JSON.stringify([spec.nodeSelectors, spec.tolerations, pool]),
        hosts: new Map(),
        counters: [],
      };
      this.onNewClass(created);
      return created;
    });
    if (ordinary) entry.byLabels.set(shape.labels, podClass);
    else this.byShape.set(shape, podClass);
    return podClass;
  }

  private addSpec(spec: PodSpec): SpecEntry {
    const entry = upsert(this.byText, JSON.stringify(spec), () => ({
      requests: Object.entries({ ...spec.requests, pods: 1 })
        .filter(([, amount]) => amount > 0)
        .map(([resource, amount]) => ({ resource, index: this.indexOf(resource), amount })),
      classes: new Map(),
      byLabels: new Map(),
    }));
    this.bySpec.set(spec, entry);
    return entry;
  }
}
