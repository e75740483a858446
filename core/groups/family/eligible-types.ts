import type { Catalog, Range } from '../../model/catalog.ts';
import { matchesPattern } from '../../model/pool-names.ts';
import { hasAccelerator } from '../../model/resources.ts';
import { own } from '../../support/collections.ts';

/** Which instance types a family may use. A broad pattern never reaches a type that could surprise a workload. */

/** Older ones lack the network and storage devices that today's images expect, and cost more for less. */
const OLDEST_GENERATION = 5;

export function partsOfType(name: string) {
  const [family = '', size = ''] = name.split('.');
  const [, category = '', generation = '0'] = /^([a-z]+)-?(\d*)/.exec(family) ?? [];
  return { family, size, category, generation: Number(generation) };
}

export const isBurstable = (name: string): boolean => partsOfType(name).category === 't';

/** Whether the pattern means this type, and spells out whatever is unusual about it. */
export function isNamedBy(pattern: string, name: string): boolean {
  if (!matchesPattern(pattern, name)) return false;
  const { family, size, category, generation } = partsOfType(name);
  const isPlainCategory = /^[cmr]$/.test(category);
  return (
    (isPlainCategory || pattern.startsWith(category)) &&
    (!isPlainCategory || generation >= OLDEST_GENERATION || pattern.startsWith(`${category}${generation}`)) &&
    (!family.includes('flex') || pattern.includes('flex')) &&
    (!size.includes('metal') || pattern.includes('metal'))
  );
}

/** What the family's image can run. */
export interface Abilities {
  readonly arch: string;
  readonly accelerated?: boolean;
}

export function eligibleTypes(patterns: readonly string[], range: Range, image: Abilities, catalog: Catalog): string[] {
  return range.types.filter((name) => {
    const type = own(catalog.instanceTypes, name);
    if (type?.arch !== image.arch || (hasAccelerator(type.accelerators) && image.accelerated === false)) return false;
    // The kubelet and the DaemonSets leave little of a smaller node.
    const isTiny = type.vcpus < 2 || type.memoryMiB < 3072;
    return patterns.some((it) => (isTiny ? it === name : isNamedBy(it, name)));
  });
}
