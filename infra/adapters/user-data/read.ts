import type { UserData } from '../../../core/model/user-data.ts';
import { isBottlerocket, readBottlerocket } from './bottlerocket.ts';
import { isCloudConfig, readCloudConfig } from './cloud-config.ts';
import { decode, isBase64, MOST_BYTES } from './encodings.ts';
import { splitHereDocuments } from './here-documents.ts';
import { isManifest, readManifests } from './manifests.ts';
import { isMime, partsOf } from './mime.ts';
import { isPowerShell, readPowerShell } from './powershell.ts';
import { readScripts } from './script.ts';
import { merge, UNREADABLE } from './settings.ts';

/** Each wrapper counts, so this leaves room for a few around the largest text, and bounds their nesting too. */
const MOST_UNWRAPPED = 4 * MOST_BYTES;

async function read(encoded: string): Promise<UserData> {
  const facts: UserData[] = [];
  const manifests: string[] = [];
  const scripts: string[] = [];
  let unwrapped = 0;
  async function visit(text: string): Promise<void> {
    unwrapped += text.length;
    if (unwrapped > MOST_UNWRAPPED) throw new RangeError('too large');
    if (isBase64(text)) await visit(decode(Buffer.from(text, 'base64')));
    else if (isMime(text)) for (const part of await partsOf(text)) await visit(part);
    else if (isCloudConfig(text)) {
      const config = readCloudConfig(text);
      facts.push(config.facts);
      for (const part of config.texts) await visit(part);
    } else if (isPowerShell(text)) facts.push(readPowerShell(text));
    else if (isBottlerocket(text)) facts.push(readBottlerocket(text));
    else if (isManifest(text) && isManifest(splitHereDocuments(text)[0] ?? '')) manifests.push(text);
    else scripts.push(text);
  }
  await visit(decode(Buffer.from(encoded, 'base64')));
  return merge([readManifests(manifests), ...facts, readScripts(scripts)]);
}

/** Reads user data as EC2 returns it. It never fails, since a parser's error would quote the text. */
export const readUserData = (encoded: string): Promise<UserData> => read(encoded).catch(() => UNREADABLE);
