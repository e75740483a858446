import { InputError } from '../support/errors.ts';
import { truncate } from '../support/text.ts';

export const MiB = 2 ** 20;
export const GiB = 2 ** 30;

const BINARY = ['Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];
const DECIMAL: Record<string, number> = { n: -9, u: -6, m: -3, '': 0, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };
const QUANTITY = /^([+-]?(?:\d+(?:\.\d*)?|\.\d+))(?:[eE]([+-]?\d+)|([KMGTPE]i|[numkMGTPE])?)$/;

export const isQuantity = (quantity: string | number): boolean => QUANTITY.test(String(quantity));

export const notAQuantity = (text: string): string =>
  `"${truncate(text, 40)}" is not a quantity${isQuantity(text) ? ' that can be counted' : ''}; write it like 500m, 2 or 4Gi`;

/** A Kubernetes quantity times 10^scale. Shifting the exponent in text keeps 0.1 × 1000 exact. */
export function parseQuantity(quantity: string | number, scale = 0): number {
  const [, digits, exponent, suffix = ''] = QUANTITY.exec(String(quantity)) ?? [];
  const power = scale + (exponent ? Number(exponent) : (DECIMAL[suffix] ?? 0));
  const value = Number(`${digits}e${power}`) * 1024 ** (BINARY.indexOf(suffix) + 1);
  if (!Number.isFinite(value)) throw new InputError(notAQuantity(String(quantity)));
  return value;
}

/** In the scheduler's units, rounded up as it does: millicores for CPU, bytes or pieces for the rest. */
export function parseAmount(resource: string, quantity: string | number): number {
  const amount = Math.ceil(parseQuantity(quantity, resource === 'cpu' ? 3 : 0));
  if (amount < 0) throw new InputError(`"${quantity}" is negative`);
  return amount;
}

/** For people: sizes are rounded. */
export function formatAmount(resource: string, amount: number): string {
  if (resource === 'cpu') return amount % 1000 === 0 ? String(amount / 1000) : `${Math.round(amount)}m`;
  if (!/memory|storage|hugepages/.test(resource) || amount < MiB) return String(amount);
  return amount % GiB === 0 ? `${amount / GiB}Gi` : `${Math.floor(amount / MiB)}Mi`;
}
