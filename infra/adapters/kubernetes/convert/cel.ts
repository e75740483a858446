import { Environment } from '@marcbachmann/cel-js';
import { attempt } from 'es-toolkit';
import type { DeviceSelector } from '../../../../core/model/devices.ts';
import { parseAmount } from '../../../../core/model/quantity.ts';
import { upsert } from '../../../../core/support/collections.ts';

/** Device selectors, with Kubernetes' quantities. One that uses any other of its extensions selects nothing. */

class Quantity {
  readonly value: number;

  constructor(text: string) {
    this.value = parseAmount('memory', text);
  }
}

/** A selector is a tenant's text, and loops within loops could take for ever. */
const LOOPS = /\.\s*(all|exists|exists_one|map|filter)\s*\(|matches\s*\(/;

const environment = new Environment()
  .registerVariable('device', 'map')
  .registerType('Quantity', Quantity)
  .registerFunction('quantity(string): Quantity', (text: string) => new Quantity(text))
  .registerFunction('Quantity.compareTo(Quantity): int', (a: Quantity, b: Quantity) =>
    BigInt(Math.sign(a.value - b.value)),
  )
  .registerFunction('Quantity.isGreaterThan(Quantity): bool', (a: Quantity, b: Quantity) => a.value > b.value)
  .registerFunction('Quantity.isLessThan(Quantity): bool', (a: Quantity, b: Quantity) => a.value < b.value);

/** A name without a domain is in its driver's. */
function byDomain<T>(values: Readonly<Record<string, T>>, driver: string, convert: (value: T) => unknown) {
  const domains = new Map([[driver, new Map<string, unknown>()]]);
  for (const [key, value] of Object.entries(values)) {
    const [name = '', domain = driver] = key.split('/').reverse();
    upsert(domains, domain, () => new Map()).set(name, convert(value));
  }
  return domains;
}

export const compile =
  (selectors: readonly { cel?: { expression: string } }[] = []): DeviceSelector =>
  (device) => {
    const { driver, attributes = {}, capacity = {} } = device;
    const [, selected] = attempt(() => {
      const seen = {
        driver,
        attributes: byDomain(attributes, driver, (it) => (typeof it === 'number' ? BigInt(it) : it)),
        capacity: byDomain(capacity, driver, (it) => new Quantity(it)),
      };
      return selectors.every(
        ({ cel }) =>
          !cel || (!LOOPS.test(cel.expression) && environment.evaluate(cel.expression, { device: seen }) === true),
      );
    });
    return selected === true;
  };
