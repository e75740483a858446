import { isDeepStrictEqual } from 'node:util';
import type { UserData } from '../../../core/model/user-data.ts';
import { pickBy } from '../../../core/support/collections.ts';
import { splitHereDocuments } from './here-documents.ts';
import { isKops, readKops } from './kops.ts';
import { readKubeletConfig } from './kubelet-config.ts';
import { hasKubeletFlags, readKubeletArguments, readKubeletFlags, UNKNOWN } from './kubelet-flags.ts';
import { isManifest, readManifests } from './manifests.ts';
import { hugePages, merge, UNREADABLE } from './settings.ts';
import { type Command, Shell } from './shell-commands.ts';

const isBootstrap = ({ words }: Command) =>
  words.slice(0, 3).some((word) => /(^|\/)bootstrap\.sh$/.test(word)) &&
  (/^(\/etc\/eks\/bootstrap\.sh|(\/bin\/)?(ba)?sh)$/.test(words[0] ?? '')
    ? words.includes('/etc/eks/bootstrap.sh')
    : words.includes('--kubelet-extra-args'));

/** bootstrap.sh takes each option from its arguments, or else from its environment. */
function readBootstrap(words: readonly string[], { variables }: Shell): UserData {
  const option = (name: string) => {
    const at = words.findLastIndex((word) => word === `--${name}` || word.startsWith(`--${name}=`));
    if (at < 0) return variables.get(name.replaceAll('-', '_').toUpperCase());
    return words[at] === `--${name}` ? words[at + 1] : words[at]?.slice(name.length + 3);
  };
  // An unknown word that is neither the cluster's name nor an option's value may be any option.
  const loose = words.some((word, i) => i > 1 && word === UNKNOWN && !words[i - 1]?.startsWith('--'));
  return merge([
    readKubeletArguments(option('kubelet-extra-args') ?? (loose ? UNKNOWN : '')),
    option('use-max-pods') === 'false' ? { useMaxPods: false } : {},
    option('local-disks') === 'raid0' ? { localDisks: true } : {},
  ]);
}

/** What `jq` or `yq` writes into the kubelet's config, as `.maxPods = 50` or `.kubeReserved.cpu = "1"`. */
function readConfigEdits(line: string): UserData {
  const edits = line
    .replaceAll('"', '')
    .matchAll(/[.{] ?(maxPods|kubeReserved|systemReserved)(?:\.([\w-]+))? ?[=:] ?([^\s|,}]+)/g);
  return merge(
    [...edits].map(([, field = '', resource = UNKNOWN, value]) =>
      readKubeletConfig({ [field]: field === 'maxPods' ? value : { [resource]: value } }),
    ),
  );
}

/** Managed node groups call bootstrap.sh themselves, so people patch it, or a file that it or systemd reads. */
function readPatch({ words, redirected }: Command): UserData {
  const line = words.join(' ');
  if (/^(echo|printf|logger|grep)$/.test(words[0] ?? '') && (!redirected || /\.log\b/.test(line))) return {};
  // A replacement in sed ends with its delimiter.
  const flags = words[0] === 'sed' ? words.map((word) => word.replace(/(?<=^s(.).*)\1g?$/s, '')).join(' ') : line;
  return merge([
    hasKubeletFlags(flags) ? readKubeletFlags(flags) : {},
    /\b[jy]q\b/.test(line) ? readConfigEdits(line) : {},
    /USE_MAX_PODS(=|:-)"?false/.test(line) ? { useMaxPods: false } : {},
    /setup-local-disks raid0/.test(line) ? { localDisks: true } : {},
    hugePages(
      (/\bvm\.nr_hugepages ?= ?(\d+)/.exec(line) ?? /^echo (\d+) .*(?:vm|2048kB)\/nr_hugepages/.exec(line))?.[1],
    ),
  ]);
}

/** What holds whichever of several calls is the one that runs. */
function agreed([first = {}, ...others]: readonly UserData[]): UserData {
  if (others.every((other) => isDeepStrictEqual(other, first))) return first;
  const labels = pickBy(first.labels ?? {}, (value, key) => others.every((it) => it.labels?.[key] === value));
  const taints = first.taints?.filter((taint) =>
    others.every((it) => it.taints?.some((other) => isDeepStrictEqual(other, taint))),
  );
  return merge([{ labels, taints }, UNREADABLE]);
}

/** Shell scripts that run one after another. */
export function readScripts(scripts: readonly string[]): UserData {
  const shell = new Shell();
  const pieces = scripts.flatMap(splitHereDocuments);
  const calls: UserData[] = [];
  const patches: UserData[] = [];
  for (const piece of pieces.filter((it) => !isManifest(it))) {
    for (const command of shell.commands(piece)) {
      if (isBootstrap(command)) calls.push(readBootstrap(command.words, shell));
      else patches.push(readPatch(command));
    }
  }
  // A line of a systemd unit looks like an assignment.
  const unit = readKubeletFlags(shell.variables.get('Environment') ?? '');
  const expand = (text: string) =>
    text.replace(/\$\{?(\w+)\}?/g, (_, name) => shell.variables.get(name)?.slice(0, 1024) ?? UNKNOWN);
  return merge([
    readManifests(pieces.filter(isManifest).map(expand)),
    unit,
    ...patches,
    calls.length ? { ...agreed(calls), family: 'eks' } : readBootstrap([], shell),
    ...scripts.filter(isKops).map(readKops),
  ]);
}
