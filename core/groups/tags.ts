import { parseDuration } from '../model/duration.ts';
import type { Group } from '../model/group.ts';
import { TEMPLATE_TAG } from '../model/names.ts';
import { parseAmount } from '../model/quantity.ts';
import { parseTaint, type Taint } from '../model/taint.ts';
import { cached } from '../support/collections.ts';
import { InputError, messageOf } from '../support/errors.ts';

/** What a group says of itself in Cluster Autoscaler's `node-template` tags. */
export interface TemplateTags {
  readonly labels: Record<string, string>;
  readonly taints: Taint[];
  readonly resources: Record<string, number>;
  readonly options: {
    idleAfter?: number;
    unreadyAfter?: number;
    joinTimeout?: number;
    threshold?: number;
    gpuThreshold?: number;
    ignoreDaemonSets?: boolean;
  };
  /** Tags that could not be read, and are left out. */
  readonly problems: string[];
}

function parseShare(text: string): number {
  const share = text.trim() ? Number(text) : Number.NaN;
  if (!(share >= 0 && share <= 1)) throw new InputError(`"${text}" is not a number from 0 to 1`);
  return share;
}

function readOption(options: TemplateTags['options'], name: string, value: string): void {
  if (name === 'scaledownunneededtime') options.idleAfter = parseDuration(value);
  if (name === 'scaledownunreadytime') options.unreadyAfter = parseDuration(value);
  if (name === 'maxnodeprovisiontime') options.joinTimeout = parseDuration(value);
  if (name === 'scaledownutilizationthreshold') options.threshold = parseShare(value);
  if (name === 'scaledowngpuutilizationthreshold') options.gpuThreshold = parseShare(value);
  if (name === 'ignoredaemonsetsutilization') options.ignoreDaemonSets = value.toLowerCase() === 'true';
}

export const readTemplateTags = cached((group: Group): TemplateTags => {
  const tags: TemplateTags = { labels: {}, taints: [], resources: {}, options: {}, problems: [] };
  const keys = Object.keys(group.tags).filter((key) => key.startsWith(TEMPLATE_TAG));
  for (const key of keys.sort()) {
    const value = group.tags[key] ?? '';
    const [kind, ...rest] = key.slice(TEMPLATE_TAG.length).split('/');
    const name = rest.join('/');
    try {
      if (kind === 'label') tags.labels[name] = value;
      if (kind === 'taint') tags.taints.push(parseTaint(`${name}=${value.includes(':') ? value : `:${value}`}`));
      if (kind === 'resources') tags.resources[name] = parseAmount(name, value);
      if (kind === 'autoscaling-options') readOption(tags.options, name, value);
    } catch (error) {
      tags.problems.push(`The tag ${key} of ${group.name} is ignored: ${messageOf(error)}.`);
    }
  }
  return tags;
});
