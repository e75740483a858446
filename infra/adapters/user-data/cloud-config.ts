import { load } from 'js-yaml';
import { quote } from 'shell-quote';
import type { UserData } from '../../../core/model/user-data.ts';
import { decode } from './encodings.ts';
import { readKubeletConfig } from './kubelet-config.ts';
import { UNKNOWN } from './kubelet-flags.ts';
import { fieldsOf, itemsOf, merge, textOf } from './settings.ts';

/** It bounds what YAML aliases can multiply. */
const MOST_ENTRIES = 200;

export const isCloudConfig = (text: string): boolean => /^(## *template: *jinja\s+)?#cloud-config/.test(text);

function contentOf({ content, encoding }: Readonly<Record<string, unknown>>): string {
  if (content instanceof Uint8Array) return decode(Buffer.from(content));
  return decode(Buffer.from(textOf(content) ?? '', /b(ase)?64/.test(textOf(encoding) ?? '') ? 'base64' : 'utf8'));
}

function lineOf(command: unknown): string {
  if (!Array.isArray(command)) return textOf(command) ?? '';
  const words = command.slice(0, MOST_ENTRIES).map((word) => textOf(word) ?? '');
  return words[1] === '-c' ? (words[2] ?? '') : quote(words);
}

/** eksctl's own scripts turn its kubelet.env into these flags. */
const EKSCTL_FLAGS =
  'KUBELET_EXTRA_ARGS="--node-labels=$NODE_LABELS --register-with-taints=$NODE_TAINTS --max-pods=$MAX_PODS"';

const EKSCTL_LIFECYCLE = 'node-lifecycle';

/** The files that cloud-init writes and the commands that it runs, as texts to read in turn. */
export function readCloudConfig(text: string): { facts: UserData; texts: string[] } {
  const config = fieldsOf(load(text.startsWith('##') ? text.replace(/\{\{[^{}]*\}\}/g, UNKNOWN) : text));
  const entries = (key: string) => itemsOf(config[key]).slice(0, MOST_ENTRIES);
  const facts: UserData[] = [];
  const texts: string[] = [];
  for (const file of entries('write_files').map(fieldsOf)) {
    const path = textOf(file.path) ?? '';
    if (path === '/etc/eksctl/kubelet.env') {
      facts.push({ family: 'eks' });
      texts.unshift(`NODE_LABELS= NODE_TAINTS= MAX_PODS=0\n${contentOf(file)}\n${EKSCTL_FLAGS}`);
    } else if (/^\/etc\/eksctl\/kubelet(-extra\.json|\.yaml)$/.test(path)) {
      facts.push(readKubeletConfig(load(contentOf(file))));
    } else if (!path.includes('eksctl')) texts.push(contentOf(file));
    else if (contentOf(file).includes(`${EKSCTL_LIFECYCLE}=`)) facts.push({ lifecycleLabel: EKSCTL_LIFECYCLE });
  }
  const commands = [...entries('bootcmd'), ...entries('runcmd')].map(lineOf);
  return { facts: merge(facts), texts: [...texts, commands.join('\n')] };
}
