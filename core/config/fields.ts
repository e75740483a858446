import { mapValues } from 'es-toolkit';
import * as z from 'zod';
import { parseDuration } from '../model/duration.ts';
import { MiB, parseAmount } from '../model/quantity.ts';
import { parseResources } from '../model/resources.ts';
import { InputError, messageOf } from '../support/errors.ts';
import { closest, plural, truncate } from '../support/text.ts';

/** Building blocks for everything that people write: the config, console actions and scenarios. */

/** Turns a parser that throws into a zod transform. */
export const parsedBy =
  <In, Out>(parse: (value: In) => Out) =>
  (value: In, context: z.RefinementCtx): Out => {
    try {
      return parse(value);
    } catch (error) {
      context.addIssue({ code: 'custom', message: messageOf(error) });
      return z.NEVER;
    }
  };

/** An object that answers an unknown key with the key that was probably meant, or else with all of them. */
export function strict<Shape extends z.ZodRawShape>(shape: Shape) {
  const known = Object.keys(shape);
  const describe = (key: string) => {
    const guess = closest(key, known);
    return `unknown key "${truncate(key, 60)}"; ${guess ? `did you mean "${guess}"?` : `use ${known.join(', ')}`}`;
  };
  return z.strictObject(shape, {
    error: (issue) => (issue.code === 'unrecognized_keys' ? issue.keys.map(describe).join('\n') : undefined),
  });
}

/** YAML reads `2` and `0.5` as numbers, and people do not quote them. */
export const scalar = (example: string) =>
  z.union([z.string(), z.number()], {
    error: (issue) => (issue.input === undefined ? 'is required' : `write it like ${example}`),
  });

export const name = z.string().min(1, 'is empty').max(255);
export const count = z.int().min(0).max(10_000_000);
export const duration = scalar('10m').transform(parsedBy((value) => parseDuration(String(value))));
export const lasting = (most: number, text: string) =>
  duration.refine((it) => it > 0 && it <= most, `must be more than 0 and at most ${text}`);
/** Kubernetes takes `2048` for bytes and `512m` for half of one, which nobody means. */
function checkUnit(resource: string, amount: number, written: unknown): number {
  if (!/memory|storage|hugepages/.test(resource) || amount === 0 || amount >= MiB) return amount;
  throw new InputError(
    `"${written}" would be ${plural(amount, 'byte')} of ${resource}; give a unit, like 512Mi or 2Gi`,
  );
}

export const amount = (resource: string) =>
  scalar('500m, 2 or 4Gi').transform(parsedBy((value) => checkUnit(resource, parseAmount(resource, value), value)));

export const resources = z
  .record(z.string(), scalar('500m, 2 or 4Gi'))
  .transform(parsedBy((given) => mapValues(parseResources(given), (it, name) => checkUnit(name, it, given[name]))));
export const labels = z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]).transform(String));

/** The keys that describe a pod's size, and the requests that they add up to. */
export const podSize = {
  cpu: amount('cpu').optional().describe('CPU for each pod.'),
  memory: amount('memory').optional().describe('Memory for each pod.'),
  resources: resources.optional().describe('Other requests of each pod, such as `nvidia.com/gpu`.'),
};

export const requestsOf = ({ cpu, memory, resources: rest }: z.infer<z.ZodObject<typeof podSize>>) => ({
  ...rest,
  ...(cpu !== undefined && { cpu }),
  ...(memory !== undefined && { memory }),
});
