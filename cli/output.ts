import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import wrapAnsi from 'wrap-ansi';
import { InputError, messageOf } from '../core/support/errors.ts';

/** Names and messages come from a cluster, and must not reach a terminal as escape sequences. */
export const printable = (text: string): string => text.replace(/\p{Cc}/gu, ' ');

/** Output that is piped has none, unless COLUMNS gives one. */
export const terminalWidth = (): number | undefined =>
  process.stdout.columns || Number(process.env.COLUMNS) || undefined;

function wrapped(line: string, width = Infinity): string[] {
  if (line.length <= width) return [line];
  const indent = /^ {0,8}/.exec(line)?.[0] ?? '';
  const parts = wrapAnsi(line.trimStart(), Math.max(20, width - indent.length - 2), { hard: true }).split('\n');
  return parts.map((part, i) => (i ? `${indent}  ` : indent) + part);
}

/** Prose, wrapped to the terminal. */
export const print = (lines: readonly string[]): void =>
  printAsIs(lines.flatMap((line) => wrapped(printable(line), terminalWidth())));

/** For what people paste. */
export function printAsIs(lines: readonly string[]): void {
  process.stdout.write(`${lines.map(printable).join('\n')}\n`);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
}

export const warn = (error: unknown): void => console.error(printable(messageOf(error)));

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

export const DEFAULT_REPORT = 'lowtide-report.html';

/** Beside JSON, a page is written only if it was asked for, and nothing is said of it. */
export function saveReport({ output, json }: { output?: string; json?: boolean }, holds: string, render: () => string) {
  if (json && output === undefined) return;
  const file = output ?? DEFAULT_REPORT;
  saveFile(file, [render()]);
  if (!json) print([`${holds} in ${file}.`]);
}

/** With no terminal the answer is empty. */
export async function ask(question: string): Promise<string> {
  process.stderr.write(question);
  const lines = createInterface({ input: process.stdin });
  const { value = '' } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  return value.trim();
}
