import { mapValues } from 'es-toolkit';
import { largest } from '../support/collections.ts';
import { InputError, messageOf } from '../support/errors.ts';
import { formatAmount, parseAmount } from './quantity.ts';

/** Amounts by resource name, in the units of `parseAmount`. */
export type Resources = Readonly<Record<string, number>>;

export type Compute = Record<'cpu' | 'memory', number>;

export function parseResources(quantities: Readonly<Record<string, string | number>> = {}): Resources {
  const resources: Record<string, number> = {};
  for (const [name, quantity] of Object.entries(quantities)) {
    try {
      resources[name] = parseAmount(name, quantity);
    } catch (error) {
      throw new InputError(`${name}: ${messageOf(error)}`);
    }
  }
  return resources;
}

function combine(a: Resources, b: Resources, merge: (x: number, y: number) => number): Resources {
  const result = { ...a };
  for (const name in b) result[name] = merge(a[name] ?? 0, b[name] ?? 0);
  return result;
}

export const addResources = (a: Resources, b: Resources): Resources => combine(a, b, (x, y) => x + y);
export const maxResources = (a: Resources, b: Resources): Resources => combine(a, b, Math.max);

export function sumResources(all: readonly Resources[]): Resources {
  const total: Record<string, number> = {};
  for (const resources of all) for (const name in resources) total[name] = (total[name] ?? 0) + (resources[name] ?? 0);
  return total;
}

export const subtractResources = (a: Resources, b: Resources): Resources =>
  mapValues(a, (amount, name) => Math.max(0, amount - (b[name] ?? 0)));

/** What all of them offer. */
export const minResources = (all: readonly Resources[]): Resources =>
  mapValues(all[0] ?? {}, (first, name) => all.reduce((least, it) => Math.min(least, it[name] ?? 0), first));

/** The lower of each limit. Unlike an amount on offer, a limit that is missing is no limit. */
export const tighterLimits = (a: Resources, b: Resources): Resources =>
  minResources([
    { ...b, ...a },
    { ...a, ...b },
  ]);

/** A device plugin or a controller adds it to a node, some time after the kubelet has registered. */
export const isExtended = (resource: string): boolean => resource.includes('/');

export const isAccelerator = (resource: string): boolean => /gpu|neuron|gaudi|^nvidia\.com\/mig/.test(resource);

export const hasAccelerator = (resources: Resources): boolean =>
  Object.keys(resources).some((name) => isAccelerator(name) && (resources[name] ?? 0) > 0);

export const formatResources = (resources: Resources): string =>
  Object.entries(resources)
    .sort()
    .map(([name, amount]) => `${formatAmount(name, amount)} ${name}`)
    .join(', ');

/** The share of a node that such a pod takes, by the resource that it needs most of. */
export const shareOf = (requests: Resources, usable: Resources): number =>
  largest(Object.entries({ ...requests, pods: 1 }), ([name, amount]) => (amount ? amount / (usable[name] ?? 0) : 0));
