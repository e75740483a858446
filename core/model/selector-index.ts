import { upsert } from '../support/collections.ts';
import { type Labels, matches, type Requirement, type Selector } from './selector.ts';

const isAnchor = ({ operator }: Requirement) => operator === 'In';

/** The `key=value` pairs of which a matching object must have one, if the selector has any. */
export function anchorsOf(selector: Selector): string[] | undefined {
  const anchor = selector.find(isAnchor);
  return anchor && [...new Set(anchor.values)].map((value) => `${anchor.key}=${value}`);
}

interface Entry<T> {
  readonly selector: Selector;
  readonly item: T;
}

/** Finds the selectors that match some labels, in time that follows the labels and not the number of selectors. */
export class SelectorIndex<T> {
  /** By key and then by value, since joining the two for each look-up takes longer than all the rest. */
  private readonly anchored = new Map<string, Map<string, Entry<T>[]>>();
  private readonly loose: Entry<T>[] = [];

  add(selector: Selector, item: T): void {
    const anchor = selector.find(isAnchor);
    if (!anchor) this.loose.push({ selector, item });
    else {
      const byValue = upsert(this.anchored, anchor.key, () => new Map<string, Entry<T>[]>());
      for (const value of new Set(anchor.values)) upsert(byValue, value, () => []).push({ selector, item });
    }
  }

  matching(labels: Labels): T[] {
    const found: T[] = [];
    for (const { selector, item } of this.loose) if (matches(selector, labels)) found.push(item);
    for (const key in labels) {
      const entries = this.anchored.get(key)?.get(labels[key] as string);
      if (entries) for (const { selector, item } of entries) if (matches(selector, labels)) found.push(item);
    }
    return found;
  }
}
