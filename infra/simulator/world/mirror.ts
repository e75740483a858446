/** Past this many changes at once, sorting afresh is cheaper than moving each into place. */
const MOST_MOVED = 200;

interface Sorted<T> {
  readonly keys: string[];
  readonly values: T[];
}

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

function update<T>({ keys, values }: Sorted<T>, key: string, value: T | undefined): void {
  const at = positionOf(key, keys);
  const isThere = keys[at] === key;
  if (isThere && value) values[at] = value;
  else if (value) {
    keys.splice(at, 0, key);
    values.splice(at, 0, value);
  } else if (isThere) {
    keys.splice(at, 1);
    values.splice(at, 1);
  }
}

/** The objects of one kind as the core sees them. Only those that have changed since the last read are converted. */
export class Mirror<R, T> {
  private readonly byKey = new Map<string, T>();
  private readonly changed = new Map<string, R | undefined>();
  private sorted?: Sorted<T>;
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
    if (!this.sorted) {
      const keys = [...this.byKey.keys()].sort();
      this.sorted = { keys, values: keys.map((key) => this.byKey.get(key) as T) };
    }
    return this.sorted.values.slice();
  }

  protected catchUp(): void {
    const { byKey, changed } = this;
    if (!changed.size) return;
    if (changed.size > MOST_MOVED) this.sorted = undefined;
    for (const [key, raw] of changed) {
      const value = raw && this.convert(raw);
      this.replaced?.(key, byKey.get(key), value);
      if (value) byKey.set(key, value);
      else byKey.delete(key);
      if (this.sorted) update(this.sorted, key, value);
    }
    changed.clear();
  }

  protected replaced?(key: string, before: T | undefined, after: T | undefined): void;
}
