import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { largest, sum } from '../core/support/collections.ts';
import { InputError, messageOf } from '../core/support/errors.ts';

/** Names and messages come from a cluster, and must not reach a terminal as escape sequences. */
export const printable = (text: string): string => text.replace(/\p{Cc}/gu, ' ');

export function print(lines: readonly string[]): void {
  process.stdout.write(`${lines.map(printable).join('\n')}\n`);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
}

export const warn = (error: unknown): void => console.error(printable(messageOf(error)));

function wrap(text: string, width: number): string[] {
  const lines = [''];
  for (const word of text.split(' ')) {
    const last = lines.at(-1) ?? '';
    if (last && last.length + word.length >= width) lines.push(word);
    else lines[lines.length - 1] = last ? `${last} ${word}` : word;
  }
  return lines;
}

/** Aligned columns, followed by an empty line. On a terminal the last column wraps. No rows, no table. */
export function table(header: readonly string[], rows: readonly (readonly (string | number)[])[]): string[] {
  if (!rows.length) return [];
  const all = [header, ...rows].map((row) => row.map(String));
  const widths = header.slice(0, -1).map((_, i) => largest(all, (row) => row[i]?.length ?? 0) + 2);
  const indent = ' '.repeat(sum(widths, (width) => width));
  const room = Math.max(40, (process.stdout.columns || Infinity) - indent.length);
  const lines = all.flatMap((row) => {
    const start = widths.map((width, i) => (row[i] ?? '').padEnd(width)).join('');
    return wrap(row.at(-1) ?? '', room).map((text, i) => ((i ? indent : start) + text).trimEnd());
  });
  return [...lines, ''];
}

/** Writes beside the file and then renames, so that a failure leaves what was there. */
export function saveFile(file: string, pieces: Iterable<string>): void {
  const temporary = `${file}.${process.pid}.tmp`;
  try {
    writeFileSync(temporary, '');
    let batch = '';
    for (const piece of pieces) {
      batch += piece;
      if (batch.length < 2 ** 22) continue;
      writeFileSync(temporary, batch, { flag: 'a' });
      batch = '';
    }
    writeFileSync(temporary, batch, { flag: 'a' });
    renameSync(temporary, file);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw new InputError(`${file}: cannot be written: ${messageOf(error).split(',')[0]}`);
  }
}
