import PostalMime from 'postal-mime';
import { decode } from './encodings.ts';

export const isMime = (text: string): boolean =>
  /^[\w-]+: /.test(text) && /^content-type: *multipart\//im.test(text.split('\n\n')[0] ?? '');

/** The texts of a multipart document's parts. */
export async function partsOf(text: string): Promise<string[]> {
  // People leave out the blank line after a part's headers, and cloud-init takes the first other line for the body.
  const { attachments, text: plain } = await PostalMime.parse(text.replace(/^(content-.*\n)(?=#)/gim, '$1\n'));
  const parts = attachments.map(({ content }) => decode(Buffer.from(content as ArrayBuffer)));
  return plain ? [...parts, plain.trimStart()] : parts;
}
