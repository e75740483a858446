import { gunzipSync } from 'node:zlib';

/** EC2 allows 16 KiB, which no real script compresses to from more than this. */
export const MOST_BYTES = 256 * 1024;

/** The text of bytes that may be gzipped. It throws if they are corrupt or too many. */
export function decode(bytes: Buffer): string {
  const isGzip = bytes[0] === 0x1f && bytes[1] === 0x8b;
  const plain = isGzip ? gunzipSync(bytes, { maxOutputLength: MOST_BYTES }) : bytes;
  if (plain.length > MOST_BYTES) throw new RangeError('too large');
  return new TextDecoder().decode(plain).replaceAll('\r\n', '\n').trimStart();
}

/** Tools that expect plain text are often given base64, and encode it again. */
export const isBase64 = (text: string): boolean => /^[A-Za-z0-9+/\n]{16,}={0,2}\s*$/.test(text);
