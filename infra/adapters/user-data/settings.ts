import { MiB, parseAmount } from '../../../core/model/quantity.ts';
import { formatTaint, parseTaint } from '../../../core/model/taint.ts';
import { SETTINGS, type Setting, type UserData } from '../../../core/model/user-data.ts';
import { own, pickBy } from '../../../core/support/collections.ts';

/** Every value passes one of these checks, so no other text of the user data can get out. */

export type Pairs = readonly (readonly [string, unknown])[];

export const UNREADABLE: UserData = { unknown: SETTINGS };

const KEY = /^([a-z0-9][a-z0-9.-]{0,252}\/)?[A-Za-z0-9][\w.-]{0,62}$/;
const VALUE = /^([A-Za-z0-9][\w.-]{0,62})?$/;
const RESERVABLE = ['cpu', 'memory', 'ephemeral-storage'];
const SIGNALS = { 'memory.available': 'memory', 'nodefs.available': 'ephemeral-storage' };

export const textOf = (value: unknown): string | undefined =>
  /^(string|number|boolean)$/.test(typeof value) ? String(value) : undefined;

export const fieldsOf = (value: unknown): Readonly<Record<string, unknown>> =>
  typeof value === 'object' && value !== null && !Array.isArray(value) ? (value as Record<string, unknown>) : {};

export const pairsOf = (value: unknown): Pairs => Object.entries(fieldsOf(value));
export const itemsOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : value ? [value] : []);

/** A parser's error quotes its input, so it is dropped. */
export function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** The items that can be read, and a note if any cannot. */
function readEach<I, T>(setting: Setting, items: readonly I[], read: (item: I) => T | undefined) {
  const found = items.map((item) => attempt(() => read(item))).filter((it) => it !== undefined);
  return { found, unknown: found.length < items.length ? [setting] : [] };
}

export function labels(pairs: Pairs): UserData {
  const { found, unknown } = readEach('labels', pairs, ([key, written]) => {
    const value = textOf(written);
    return value !== undefined && KEY.test(key) && VALUE.test(value) ? ([key, value] as const) : undefined;
  });
  return { labels: Object.fromEntries(found), unknown };
}

/** Each is `key=value:Effect`. */
export function taints(written: readonly unknown[]): UserData {
  const { found, unknown } = readEach('taints', written, (text) => {
    const taint = parseTaint(textOf(text) ?? '');
    return KEY.test(taint.key) && VALUE.test(taint.value ?? '') ? taint : undefined;
  });
  return { taints: found, unknown };
}

export function podLimit(name: 'maxPods' | 'podsPerCore', written: unknown): UserData {
  if (written === undefined) return {};
  const text = textOf(written) ?? '';
  if (!/^\d{1,5}$/.test(text)) return { unknown: ['max pods'] };
  // To the kubelet, zero means its default.
  return Number(text) ? { [name]: Number(text) } : {};
}

export function reserved(name: 'kubeReserved' | 'systemReserved', pairs: Pairs): UserData {
  const relevant = pairs.filter(([resource]) => resource !== 'pid');
  const { found, unknown } = readEach('reservations', relevant, ([resource, quantity]) =>
    RESERVABLE.includes(resource) ? ([resource, parseAmount(resource, textOf(quantity) ?? '')] as const) : undefined,
  );
  return { [name]: Object.fromEntries(found), unknown };
}

/** A CPU set, such as `0-1,4`. */
export function reservedCpus(written: unknown): UserData {
  const ranges = (textOf(written) ?? '').split(',').filter(Boolean);
  const { found, unknown } = readEach('reservations', ranges, (range) => {
    const [, from, to = from] = /^(\d{1,4})(?:-(\d{1,4}))?$/.exec(range) ?? [];
    return Number(to) >= Number(from) ? Number(to) - Number(from) + 1 : undefined;
  });
  return found.length && !unknown.length ? { reservedCpus: found.reduce((a, b) => a + b) } : { unknown };
}

export function evictionHard(pairs: Pairs): UserData {
  const relevant = pairs.filter(([signal]) => own(SIGNALS, signal));
  const { found, unknown } = readEach('reservations', relevant, ([signal, written]) => {
    const text = textOf(written) ?? '';
    const percent = /^(\d{1,2}(?:\.\d+)?)%$/.exec(text)?.[1];
    const threshold = percent ? { share: Number(percent) / 100 } : { amount: parseAmount('memory', text) };
    return [own(SIGNALS, signal), threshold] as const;
  });
  return { evictionHard: Object.fromEntries(found), unknown };
}

/** The kernel's `vm.nr_hugepages`, which counts pages of the default size. */
export function hugePages(count: unknown): UserData {
  const text = textOf(count) ?? '';
  return /^\d{1,8}$/.test(text) ? { hugePages: { 'hugepages-2Mi': Number(text) * 2 * MiB } } : {};
}

/** Later settings override earlier ones, and lists and maps add up. */
export function merge(parts: readonly UserData[]): UserData {
  const maps = <T>(of: (part: UserData) => Readonly<Record<string, T>> | undefined) =>
    Object.fromEntries(parts.flatMap((part) => Object.entries(of(part) ?? {})));
  const allTaints = parts.flatMap((part) => part.taints ?? []);
  const merged = {
    ...Object.fromEntries(parts.flatMap((part) => Object.entries(part).filter(([, value]) => value !== undefined))),
    labels: maps((part) => part.labels),
    taints: [...new Map(allTaints.map((taint) => [formatTaint(taint), taint])).values()],
    kubeReserved: maps((part) => part.kubeReserved),
    systemReserved: maps((part) => part.systemReserved),
    evictionHard: maps((part) => part.evictionHard),
    hugePages: maps((part) => part.hugePages),
    unknown: SETTINGS.filter((setting) => parts.some((part) => part.unknown?.includes(setting))),
  };
  return pickBy<unknown>(merged, (value) => typeof value !== 'object' || Object.keys(value ?? {}).length > 0);
}
