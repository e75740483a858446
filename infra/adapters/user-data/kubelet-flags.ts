import type { UserData } from '../../../core/model/user-data.ts';
import { own } from '../../../core/support/collections.ts';
import * as settings from './settings.ts';

/** Stands in for text that only the booting machine knows. No label, taint or quantity can hold it. */
export const UNKNOWN = '\uFFFD';

const listIn = (value: string) => value.split(',').filter(Boolean);

const pairsIn = (value: string, separator = '='): settings.Pairs =>
  listIn(value).map((pair) => {
    const [key = '', ...rest] = pair.split(separator);
    return [key, rest.join(separator)];
  });

const FLAGS: Record<string, (value: string) => UserData> = {
  'node-labels': (value) => settings.labels(pairsIn(value)),
  'register-with-taints': (value) => settings.taints(listIn(value)),
  'max-pods': (value) => settings.podLimit('maxPods', value),
  'pods-per-core': (value) => settings.podLimit('podsPerCore', value),
  'kube-reserved': (value) => settings.reserved('kubeReserved', pairsIn(value)),
  'system-reserved': (value) => settings.reserved('systemReserved', pairsIn(value)),
  'reserved-cpus': settings.reservedCpus,
  'eviction-hard': (value) => settings.evictionHard(pairsIn(value, '<')),
};

const FLAG = new RegExp(`--(${Object.keys(FLAGS).join('|')})(?:=|\\s+(?!-))(\\S*)`, 'g');

export const hasKubeletFlags = (text: string): boolean => text.search(FLAG) >= 0;

/** The kubelet's flags in a line of arguments. Quotes may have survived the shell: systemd takes them off later. */
export function readKubeletFlags(line: string): UserData {
  const bare = line.replace(/\\?["']/g, '');
  return settings.merge([...bare.matchAll(FLAG)].map(([, name = '', value = '']) => own(FLAGS, name)?.(value) ?? {}));
}

/** The same for a line that is all the kubelet's, where a word that is not known may be any flag. */
export function readKubeletArguments(line: string): UserData {
  const hidesFlags = line.split(/\s+/).some((word) => word.startsWith(UNKNOWN));
  return settings.merge([readKubeletFlags(line), hidesFlags ? settings.UNREADABLE : {}]);
}
