import { isMap, isNode, isScalar, isSeq, LineCounter, parseAllDocuments } from 'yaml';
import type * as z from 'zod';
import { InputError, messageOf } from '../support/errors.ts';
import { check, describeProblem, MOST_PROBLEMS } from './check.ts';
import { keepLabelsAsTyped, pastedMark, type Slip, slipsIn } from './slips.ts';

const MOST_CHARACTERS = 1_000_000;

/** Where the deepest part of `path` that exists is written. */
function offsetOf(root: unknown, path: readonly PropertyKey[]): number {
  let node = root;
  let offset = 0;
  for (const key of path) {
    const pair = isMap(node) ? node.items.find((it) => isScalar(it.key) && String(it.key.value) === key) : undefined;
    node = isSeq(node) ? node.items[Number(key)] : pair?.value;
    const written = pair?.key ?? node;
    if (isNode(written)) offset = written.range?.[0] ?? offset;
  }
  return offset;
}

/** A key with nothing after it, as when a list is commented out, counts as absent. */
const dropNulls = (_: unknown, value: unknown) =>
  value && typeof value === 'object' && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).filter(([, entry]) => entry !== null))
    : value;

/** Reads one YAML or JSON document that a person wrote, and reports all its problems at once, each with its line. */
export function parseDocument<T>(schema: z.ZodType<T>, text: string, file: string): T {
  if (text.length > MOST_CHARACTERS) throw new InputError(`${file}: is larger than the limit of 1 MB`);
  const lineCounter = new LineCounter();
  const at = (offset: number) => `${file}:${Math.max(1, lineCounter.linePos(offset).line)}`;
  const all = parseAllDocuments(text.replace(/\r(?!\n)/g, '\n'), {
    lineCounter,
    prettyErrors: false,
    merge: true,
    logLevel: 'silent',
  });

  const lineFor = ({ offset, cause }: Slip) => `${at(offset)}: ${cause}`;
  // A pasted mark is the cause of whatever else is found.
  const refuse = (problems: readonly Slip[]) => {
    const mark = pastedMark(text);
    return new InputError((mark ? [mark] : problems).slice(0, MOST_PROBLEMS).map(lineFor).join('\n'));
  };
  const walk = <Result>(through: () => Result): Result => {
    try {
      return through();
    } catch (error) {
      throw new InputError(`${file}: ${error instanceof RangeError ? 'is nested too deeply' : messageOf(error)}`);
    }
  };

  const errors = all.flatMap((document) => document.errors);
  // The parser's words for a tab are about what it then fails to find, and each tab brings several. In JSON, tabs are legal.
  const tab = errors.length && !/^\s*[{[]/.test(text) ? /^ *(?:- +)*\t(?=[ \t]*[^\s#])/m.exec(text) : null;
  if (tab) throw new InputError(`${at(tab.index)}: a tab indents this line, which YAML does not allow; use spaces`);
  const slips = walk(() => all.flatMap(slipsIn));
  if (slips.length) throw refuse(slips);
  if (errors.length) throw refuse(errors.map(({ pos, message }) => ({ offset: pos[0], cause: message })));
  const [document, second] = all.filter(({ contents }) => contents && !(isScalar(contents) && contents.value === null));
  if (second) throw new InputError(`${at(second.range[0])}: a second YAML document starts here; keep only one`);

  const value: unknown = walk(() => {
    if (document) keepLabelsAsTyped(document);
    return document?.toJS({ reviver: dropNulls }) ?? {};
  });
  const result = check(schema, value);
  if ('value' in result) return result.value;
  throw refuse(
    result.problems
      .map((problem) => ({ cause: describeProblem(problem), offset: offsetOf(document?.contents, problem.path) }))
      .sort((a, b) => a.offset - b.offset),
  );
}
