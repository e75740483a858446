import { pickBy as pickSome } from 'es-toolkit';

/**
 * What es-toolkit lacks. Its `groupBy` takes only strings as keys, and Node 20 has no `Map.groupBy`. Its `sortBy` works
 * each key out again at every comparison, a fifth slower on 5,000 nodes, its `maxBy` takes only arrays, and it has nothing that adds to a Map.
 */

/** Keys come from clusters, where "constructor" is a legal name. */
export function own<T>(record: Readonly<Record<string, T>>, key: string): T | undefined {
  return Object.hasOwn(record, key) ? record[key] : undefined;
}

export function upsert<K, V>(map: Map<K, V>, key: K, create: () => V): V {
  let value = map.get(key);
  if (value === undefined) {
    value = create();
    map.set(key, value);
  }
  return value;
}

/** Works each object's answer out once, and forgets it with the object. For objects that are never altered. */
export function cached<K extends object, V>(answer: (key: K) => V): (key: K) => V {
  const known = new WeakMap<K, V>();
  return (key) => {
    let value = known.get(key);
    if (value === undefined) {
      value = answer(key);
      known.set(key, value);
    }
    return value;
  };
}

/** Whether two objects have the very same values under the same keys. */
export function haveSameParts(a: object, b: object): boolean {
  const keys = Object.keys(a) as (keyof object)[];
  return keys.length === Object.keys(b).length && keys.every((key) => key in b && a[key] === b[key]);
}

/** Adds to a tally that holds no zeroes, and returns the new count. */
export function tally<K>(map: Map<K, number>, key: K, change: number): number {
  const count = (map.get(key) ?? 0) + change;
  if (count === 0) map.delete(key);
  else map.set(key, count);
  return count;
}

export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** The largest amount, or -Infinity. Unlike `Math.max(...)`, it takes lists of any length. */
export function largest<T>(items: Iterable<T>, amountOf: (item: T) => number): number {
  let most = -Infinity;
  for (const item of items) most = Math.max(most, amountOf(item));
  return most;
}

/** A sorted copy, ascending by each key in turn. False sorts before true. Keys are computed once an item. */
export function sortBy<T>(items: Iterable<T>, keysOf: (item: T) => readonly (number | string | boolean)[]): T[] {
  const list = [...items];
  if (list.length < 2) return list;
  const keyed = list.map((item) => ({ item, keys: keysOf(item) }));
  keyed.sort((a, b) => {
    for (let i = 0; i < a.keys.length; i++) {
      const left = a.keys[i] ?? 0;
      const right = b.keys[i] ?? 0;
      if (left !== right) return left < right ? -1 : 1;
    }
    return 0;
  });
  return keyed.map(({ item }) => item);
}

/** The library's, typed for a dictionary: one with fewer keys is still whole. */
export const pickBy = <T>(record: Readonly<Record<string, T>>, keep: (value: T, key: string) => boolean) =>
  pickSome(record, keep) as Record<string, T>;
