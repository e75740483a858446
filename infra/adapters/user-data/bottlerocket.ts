import { parse } from 'smol-toml';
import type { UserData } from '../../../core/model/user-data.ts';
import * as settings from './settings.ts';
import { fieldsOf, itemsOf, type Pairs, pairsOf, textOf } from './settings.ts';

export const isBottlerocket = (text: string): boolean =>
  !text.startsWith('#!') && /^[ \t]*(\[ *"?settings"? *[.\]]|settings\.[\w".-]+ *=)/m.test(text);

/** A key with a dot that was left unquoted, such as `memory.available`, parses as a table. */
const dotted = (table: unknown): Pairs =>
  pairsOf(table).flatMap(([key, value]): Pairs => {
    const inner = pairsOf(value);
    return inner.length ? inner.map(([name, it]) => [`${key}.${name}`, it]) : [[key, value]];
  });

export function readBottlerocket(text: string): UserData {
  const document = settings.attempt(() => parse(text));
  if (!document) return { family: 'bottlerocket', ...settings.UNREADABLE };
  const { kubernetes, kernel } = fieldsOf(document.settings);
  const given = fieldsOf(kubernetes);
  // A key has one `value:Effect`, or a list of them.
  const taints = dotted(given['node-taints']).flatMap(([key, values]) =>
    itemsOf(values).map((value) => `${key}=${textOf(value)?.replace(/^(?=\w+$)/, ':')}`),
  );
  return settings.merge([
    { family: 'bottlerocket' },
    settings.labels(dotted(given['node-labels'])),
    settings.taints(taints),
    settings.podLimit('maxPods', given['max-pods']),
    settings.reserved('kubeReserved', pairsOf(given['kube-reserved'])),
    settings.reserved('systemReserved', pairsOf(given['system-reserved'])),
    settings.reservedCpus(given['reserved-cpus']),
    settings.evictionHard(dotted(given['eviction-hard'])),
    settings.hugePages(dotted(fieldsOf(kernel).sysctl).find(([key]) => key === 'vm.nr_hugepages')?.[1]),
  ]);
}
