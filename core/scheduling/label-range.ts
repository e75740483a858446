import { holds, NODE_NAME_FIELD, type NodeSelector } from '../model/selector.ts';
import { own, upsert } from '../support/collections.ts';
import type { Host } from './host.ts';

/** The values that some hosts have for each label. A pool's nodes mostly agree, so one look rules them all out. */
export class LabelRange {
  private readonly hosts: readonly Host[];
  private readonly values = new Map<string, readonly (string | undefined)[]>();

  constructor(hosts: readonly Host[]) {
    this.hosts = hosts;
  }

  /** False only if none of the hosts matches all the selectors. */
  mayMatch(selectors: readonly NodeSelector[]): boolean {
    return selectors.every((terms) =>
      terms.some((term) => term.every((wanted) => this.valuesOf(wanted.key).some((value) => holds(wanted, value)))),
    );
  }

  private valuesOf(key: string): readonly (string | undefined)[] {
    return upsert(this.values, key, () => {
      if (key === NODE_NAME_FIELD) return this.hosts.map(({ name }) => name);
      const values = new Set<string | undefined>();
      for (const { labels, variants = [] } of this.hosts) {
        values.add(own(labels, key));
        for (const variant of variants) values.add(own(variant, key));
      }
      return [...values];
    });
  }
}
