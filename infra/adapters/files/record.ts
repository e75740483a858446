import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { appendFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { DAY } from '../../../core/model/duration.ts';
import { type Entry, KEEP_RECORD_FOR, RECORD_VERSION } from '../../../core/stored/record.ts';
import { InputError } from '../../../core/support/errors.ts';
import { textChunks } from './text.ts';

/** The record in a file: one entry on each line, as JSON. */

const MOST_BYTES = 2 ** 32;
const OPENING = /^\{"version":(\d+),"at":(\d+),"cluster":"([^"]*)"/;

/** A last line without its end was cut short, or is still being written, and is left out. */
function* linesOf(file: string): Generator<string> {
  let rest = '';
  for (const chunk of textChunks(file, MOST_BYTES)) {
    const lines = chunk.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    yield* lines;
  }
}

function openingOf(file: string) {
  const [chunk = ''] = textChunks(file, MOST_BYTES, 4096);
  const [, version, at, cluster] = OPENING.exec(chunk) ?? [];
  return version ? { version: Number(version), at: Number(at), cluster } : undefined;
}

const timeOf = (line: string) => Number(OPENING.exec(line)?.[2] ?? 0);

/** A pipe is not looked into, since it can be read only once. */
export const isRecordFile = (file: string): boolean =>
  existsSync(file) && statSync(file).isFile() && openingOf(file) !== undefined;

export function refuseRecord(file: string): void {
  if (isRecordFile(file)) throw new InputError(`${file}: is a record of passes. lowtide report replays it.`);
}

/** When its last entry was written. */
export function endOfRecord(file: string): number {
  if (existsSync(file) && statSync(file).isFIFO())
    throw new InputError(`${file}: is a pipe, and a record is read twice. Save it to a file first.`);
  if (!openingOf(file)) throw new InputError(`${file}: is not a record. "lowtide run --record FILE" writes one.`);
  let end = 0;
  for (const line of linesOf(file)) end = Math.max(end, timeOf(line));
  return end;
}

/** In the file's order, and not yet checked. */
export function* fileEntries(file: string): Generator<{ value: unknown; place: string }> {
  let number = 0;
  for (const line of linesOf(file)) {
    const place = `${file}:${++number}`;
    if (!line.trim()) continue;
    let value: unknown;
    try {
      value = JSON.parse(line);
    } catch {
      throw new InputError(`${place}: is not JSON`);
    }
    yield { value, place };
  }
}

export const lineOf = (entry: Entry): string => `${JSON.stringify(entry)}\n`;

/** Drops what has expired, and a line that was cut short. */
async function tidy(file: string, now: number): Promise<void> {
  const temporary = `${file}.${process.pid}.tmp`;
  function* kept() {
    for (const line of linesOf(file)) if (now - timeOf(line) < KEEP_RECORD_FOR) yield `${line}\n`;
  }
  try {
    await writeFile(temporary, kept(), { mode: statSync(file).mode });
    await rename(temporary, file);
  } finally {
    await rm(temporary, { force: true });
  }
}

function checkWritable(file: string, cluster: string): void {
  const exists = existsSync(file);
  try {
    accessSync(exists ? file : dirname(file), constants.W_OK);
  } catch {
    throw new InputError(`${file}: cannot be written. Check that its folder exists, and its permissions.`);
  }
  if (!exists || (statSync(file).isFile() && !statSync(file).size)) return;
  const opening = statSync(file).isFile() ? openingOf(file) : undefined;
  if (!opening) throw new InputError(`${file}: exists and is not a record, so it is left alone`);
  if (opening.version !== RECORD_VERSION)
    throw new InputError(`${file}: holds format version ${opening.version}, which a newer Lowtide wrote`);
  if (opening.cluster !== cluster)
    throw new InputError(`${file}: is the record of the cluster ${opening.cluster}, and not of ${cluster}`);
}

/** A way to add to the file, which need not exist yet. One process at a time may do so. */
export function openRecordFile(file: string, cluster: string): (entry: Entry) => Promise<void> {
  checkWritable(file, cluster);
  let tidiedAt = -Infinity;
  return async (entry) => {
    try {
      if (entry.at - tidiedAt >= DAY) {
        if (existsSync(file)) await tidy(file, entry.at);
        tidiedAt = entry.at;
      }
      await appendFile(file, lineOf(entry));
    } catch (error) {
      // A full disk may have left half a line.
      tidiedAt = -Infinity;
      throw error;
    }
  };
}
