import { escapeRegExp } from 'es-toolkit';
import { MARKET_LABELS } from '../../../core/groups/family/blueprint.ts';
import { decode } from './encodings.ts';

/** Takes out of AL2023's and Bottlerocket's user data what is true of only some types or of one market. */

const LABELS = [...MARKET_LABELS, 'eks.amazonaws.com/sourceLaunchTemplateVersion'].map(escapeRegExp).join('|');

const REWRITES: [RegExp, string][] = [
  // A line of a NodeConfig or of Bottlerocket's settings.
  [/^[ \t]*(maxPods[ \t]*:|"?(settings\.kubernetes\.)?max-pods"?[ \t]*=)[ \t]*\d+[ \t]*\r?\n?/gm, ''],
  [new RegExp(`^[ \\t]*(settings\\.kubernetes\\.node-labels\\.)?"(${LABELS})"[ \\t]*=.*\\r?\\n?`, 'gm'), ''],
  // A kubelet flag, as an item of its own or among others.
  [/^[ \t]*- *["']?--max-pods[= ]\d+["']?[ \t]*\r?\n?/gm, ''],
  [/ *--max-pods[= ]\d+/g, ''],
  [new RegExp(`(${LABELS})=[\\w-]+,|,(${LABELS})=[\\w-]+`, 'g'), ''],
];

/** Takes and returns base64. It is edited as text, so all else stays as it was, and the caller reads the result again. */
export function loosenUserData(encoded: string): string {
  const text = decode(Buffer.from(encoded, 'base64'));
  return Buffer.from(REWRITES.reduce((rest, [pattern, by]) => rest.replace(pattern, by), text)).toString('base64');
}
