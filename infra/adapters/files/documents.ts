import { InputError } from '../../../core/support/errors.ts';
import { parse } from './parse.ts';
import { formatBytes, textChunks } from './text.ts';

/** kubectl prints about 2 GiB of JSON for 5,000 nodes and 150,000 pods. */
const LIMITS = { fileBytes: 4 * 2 ** 30, documentBytes: 64 * 2 ** 20 };

export interface Piece {
  readonly value: unknown;
  /** Where it starts. */
  readonly line: number;
  /** It is one of a List's `items`. The List itself follows, without them. */
  readonly isItem: boolean;
}

function* linesOf(file: string): Generator<string> {
  let rest = '';
  for (const chunk of textChunks(file, LIMITS.fileBytes)) {
    const [first = '', ...lines] = chunk.split('\n');
    rest += first;
    for (const line of lines) {
      yield rest.endsWith('\r') ? rest.slice(0, -1) : rest;
      rest = line;
    }
    if (rest.length > LIMITS.documentBytes) break;
  }
  yield rest;
}

/** Below this a document is parsed whole. Above it, a List as kubectl lays it out is parsed item by item. */
const SPLIT_ABOVE = 4 * 2 ** 20;

/** How the line that opens a List's items looks, and then how each item starts and the List ends. */
function listLayout(opening: string, firstItem: string) {
  const indent = /^\s*/.exec(firstItem)?.[0] ?? '';
  if (/^items:\s*$/.test(opening) && firstItem.startsWith(`${indent}- `)) {
    return {
      startsItem: (line: string) => line.startsWith(`${indent}- `),
      ends: (line: string) => /^(---|[^\s#-])/.test(line),
      unwrap: (text: string) => text,
    };
  }
  if (!/^\s{0,4}"items": \[\s*$/.test(opening) || !firstItem.startsWith(`${indent}{`)) return undefined;
  const closing = `${/^\s*/.exec(opening)?.[0]}]`;
  return {
    startsItem: (line: string) => line.startsWith(`${indent}{`),
    ends: (line: string) => line.startsWith(closing),
    unwrap: (text: string) => `[${text.replace(/,\s*$/, '')}]`,
  };
}

/** Lines that wait to be parsed together. */
class LineBuffer {
  lines: string[] = [];
  size = 0;
  start = 1;

  add(line: string, number: number, file: string): void {
    if (!this.lines.length) this.start = number;
    this.lines.push(line);
    this.size += line.length + 1;
    if (this.size <= LIMITS.documentBytes) return;
    const limit = formatBytes(LIMITS.documentBytes);
    throw new InputError(
      `${file}:${this.start}: one document is larger than the limit of ${limit}. Lists may be larger as kubectl lays them out.`,
    );
  }

  /** The first line, if all the others are blank. */
  onlyLine(): string | undefined {
    return this.lines.some((line, i) => i > 0 && line.trim()) ? undefined : this.lines[0];
  }

  take(): string {
    const text = this.lines.join('\n');
    [this.lines, this.size] = [[], 0];
    return text;
  }
}

/** The JSON or YAML documents of a file, in bounded memory however large the file is. */
export function* piecesOf(file: string, splitAbove = SPLIT_ABOVE): Generator<Piece> {
  const document = new LineBuffer();
  const item = new LineBuffer();
  let layout: ReturnType<typeof listLayout>;
  let triedSplit = false;

  function* flushItem(): Generator<Piece> {
    const line = item.start;
    const values = item.lines.length && layout ? parse(layout.unwrap(item.take()), file, line).flat() : [];
    for (const value of values) yield { value, line, isItem: true };
  }
  function* flushDocument(): Generator<Piece> {
    const line = document.start;
    triedSplit = false;
    for (const value of parse(document.take(), file, line)) yield { value, line, isItem: false };
  }
  function* feed(line: string, number: number): Generator<Piece> {
    if (layout) {
      const ends = layout.ends(line);
      if (ends || layout.startsItem(line)) yield* flushItem();
      if (!ends) return item.add(line, number, file);
      layout = undefined;
    }
    // Or one JSON document on each line, as `jq -c` writes them.
    const followsJson = /^[{[]/.test(line) && /^[{[].*[}\]]\s*$/s.test(document.onlyLine() ?? '');
    if (/^---(\s|$)/.test(line) || followsJson) yield* flushDocument();
    if (document.lines.length || line.trim()) document.add(line, number, file);
    // Several JSON documents in a row, as a shell loop writes them.
    if (line === '}' && document.lines.find((it) => it.trim()) === '{') yield* flushDocument();
    if (triedSplit || document.size <= splitAbove) return;
    triedSplit = true;
    const opening = document.lines.findIndex((it, i) => listLayout(it, document.lines[i + 1] ?? ''));
    if (opening < 0) return;
    const held = document.lines.splice(opening + 1);
    layout = listLayout(document.lines[opening] ?? '', held[0] ?? '');
    document.size = 0;
    for (const [i, text] of held.entries()) yield* feed(text, document.start + opening + 1 + i);
  }

  let number = 0;
  for (const line of linesOf(file)) yield* feed(line, ++number);
  if (layout) throw new InputError(`${file}:${number}: the list does not end. Is the file cut short?`);
  yield* flushDocument();
}
