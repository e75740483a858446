const haveSameItems = (a: readonly unknown[], b: readonly unknown[]) =>
  a.length === b.length && a.every((item, i) => isSameData(item, b[i]));

/** Whether they hold the same in the same order. The library's `isEqual` ignores order, and is several times slower. */
export function isSameData(a: unknown, b: unknown): boolean {
  if (Object.is(a, b)) return true;
  if (typeof a !== 'object' || typeof b !== 'object' || !a || !b) return false;
  if (Array.isArray(a)) return Array.isArray(b) && haveSameItems(a, b);
  const kind = Object.getPrototypeOf(a);
  if (kind !== Object.getPrototypeOf(b)) return false;
  if (a instanceof Map || a instanceof Set) return haveSameItems([...a], [...(b as Iterable<unknown>)]);
  return (
    kind === Object.prototype &&
    haveSameItems(Object.keys(a), Object.keys(b)) &&
    haveSameItems(Object.values(a), Object.values(b))
  );
}

/**
 * Gives a frozen subject its last answer again for as long as `given` holds the same. A simulation freezes what it hands
 * out for thousands of passes, and alters nothing. Any other caller gets each answer afresh.
 */
export function lastAnswer<S extends object, G, V>(answer: (subject: S, given: G) => V): (subject: S, given: G) => V {
  const known = new WeakMap<S, { given: G; value: V }>();
  return (subject, given) => {
    if (!Object.isFrozen(subject)) return answer(subject, given);
    const last = known.get(subject);
    if (last && isSameData(last.given, given)) return last.value;
    const value = answer(subject, given);
    known.set(subject, { given, value });
    return value;
  };
}
