import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding-lite.js';
import { InputError, messageOf } from '../../../core/support/errors.ts';

/** A page of pods fits in one, and then need not be joined. */
const CHUNK_BYTES = 8 * 2 ** 20;

const CAUSES: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'is a directory',
  EACCES: 'may not be read',
};

export const formatBytes = (bytes: number): string =>
  bytes >= 2 ** 30 ? `${bytes / 2 ** 30} GiB` : `${bytes / 2 ** 20} MiB`;

/** A file's text in pieces, in the encoding that its byte order mark gives. Pipes work too. */
export function* textChunks(file: string, mostBytes: number, chunkBytes = CHUNK_BYTES): Generator<string> {
  const tooLarge = new InputError(`${file}: is larger than the limit of ${formatBytes(mostBytes)}`);
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file, 'r');
    const known = fstatSync(descriptor).size;
    if (known > mostBytes) throw tooLarge;
    const buffer = Buffer.alloc(Math.min(known || Infinity, chunkBytes));
    let decoder: InstanceType<typeof TextDecoder> | undefined;
    for (let total = 0, size = readSync(descriptor, buffer); size > 0; size = readSync(descriptor, buffer)) {
      total += size;
      if (total > mostBytes) throw tooLarge;
      // With Node's own decoder, a large dump takes twice as many full garbage collections.
      decoder ??= new TextDecoder(getBOMEncoding(buffer) ?? undefined);
      const text = decoder.decode(buffer.subarray(0, size), { stream: true });
      if (text.includes('\0')) throw new InputError(`${file}: is not a text file`);
      yield text;
    }
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new InputError(`${file}: ${CAUSES[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error)}`);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

export const readText = (file: string, mostBytes = 2 ** 20): string => [...textChunks(file, mostBytes)].join('');
