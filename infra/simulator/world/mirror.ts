/** Where the key is in a sorted list, or where it belongs. */
function positionOf(key: string, keys: readonly string[]): number {
  let [low, high] = [0, keys.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((keys[middle] as string) < key) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The objects of one kind as the core sees them. Only those that have changed since the last read are converted. */
export class Mirror<R, T> {
  private readonly keys: string[] = [];
  private readonly values: T[] = [];
  private readonly changed = new Map<string, R | undefined>();
  private readonly convert: (raw: R) => T;

  constructor(convert: (raw: R) => T) {
    this.convert = convert;
  }

  /** Call it with each new version of an object, and without one when the object is gone. */
  note(key: string, raw: R | undefined): void {
    this.changed.set(key, raw);
  }

  /** In the API server's order. */
  inOrder(): T[] {
    this.catchUp();
    return this.values.slice();
  }

  protected catchUp(): void {
    const { keys, values, changed } = this;
    if (!changed.size) return;
    for (const [key, raw] of changed) {
      const after = raw && this.convert(raw);
      const at = positionOf(key, keys);
      const before = keys[at] === key ? values[at] : undefined;
      if (before && after) values[at] = after;
      else if (after) {
        keys.splice(at, 0, key);
        values.splice(at, 0, after);
      } else if (before) {
        keys.splice(at, 1);
        values.splice(at, 1);
      }
      this.replaced?.(key, before, after);
    }
    changed.clear();
  }

  protected replaced?(key: string, before: T | undefined, after: T | undefined): void;
}
