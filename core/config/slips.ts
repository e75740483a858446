import { type Document, isMap, isNode, isPair, isScalar, visit } from 'yaml';
import { truncate } from '../support/text.ts';

/** Slips of typing and pasting that YAML reads as something else, or refuses in words that do not name them. */

export interface Slip {
  readonly offset: number;
  readonly cause: string;
}

const PASTED: readonly [RegExp, string][] = [
  [/^```/m, 'this line is a Markdown fence; remove it'],
  [/(?:^|[,{[] )[ \t]*\/\/(?: |$)/m, 'JSON and YAML have no // comments; remove it, or begin it with #'],
  [/^[ -]*(?:[\w./-]+:)?\u00a0/m, 'this line has a no-break space, as from a web page; type a plain one'],
];

/** Only for text that could not be read, since any of these may also stand inside a string. */
export function pastedMark(text: string): Slip | undefined {
  for (const [pattern, cause] of PASTED) {
    const offset = text.search(pattern);
    if (offset >= 0) return { offset, cause };
  }
  return undefined;
}

const causeOfBareKey = (key: string) =>
  key.includes(':')
    ? `"${key}" needs a space after its colon`
    : `"${key}" has no value. Inside { } a comma ends a value, so quote one that has commas, and write decimals with a point`;

/** In a broken document most nodes are the parser's guesses, so only its aliases are judged. */
export function slipsIn(document: Document): Slip[] {
  const isWhole = document.errors.every(({ code }) => code === 'DUPLICATE_KEY');
  const slips: Slip[] = [];
  const anchors = new Set<string | undefined>();
  const add = (node: unknown, cause: string) =>
    void slips.push({ offset: (isNode(node) && node.range?.[0]) || 0, cause });
  visit(document, {
    Alias(_, node) {
      if (!anchors.has(node.source))
        add(node, `YAML takes "*${truncate(node.source, 40)}" for an alias; put a value that begins with * in quotes`);
    },
    Value(_, node) {
      anchors.add(node.anchor);
      if (isWhole && isScalar(node) && node.type === 'PLAIN' && /^[“„‘].*[”“’]$/.test(String(node.value)))
        add(
          node,
          `${truncate(String(node.value), 40)} is in curly quotes, which would be part of it; type straight ones`,
        );
    },
    // `{ days: sat,sun }` is Saturday and an empty key, which would count as absent.
    Pair(_, { key, value }) {
      if (isWhole && value === null && isScalar(key)) add(key, causeOfBareKey(truncate(key.source ?? '', 40)));
    },
  });
  return slips;
}

const keyOf = (node: unknown) => (isPair(node) && isScalar(node.key) ? node.key.value : undefined);

/** Labels are text: `1.10` is not `1.1`, and an empty one that counted as absent would widen a selector. */
export function keepLabelsAsTyped(document: Document): void {
  visit(document, {
    Pair(_, pair, path) {
      // Under a schedule's `pools`, the keys are names.
      if (keyOf(pair) !== 'labels' || keyOf(path.at(-2)) === 'pools' || !isMap(pair.value)) return;
      for (const { value } of pair.value.items) {
        if (isScalar(value) && value.value === null) value.value = '';
        if (isScalar(value) && typeof value.value === 'number') value.value = value.source;
      }
    },
  });
}
