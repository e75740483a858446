import { sumBy } from 'es-toolkit';
import * as z from 'zod';
import { checkBounds, namespacedName, whateverElseFails } from '../../../core/config/bounds.ts';
import { count, duration, labels, name, parsedBy, podSize, scalar, strict } from '../../../core/config/fields.ts';
import { DAY, parseDuration } from '../../../core/model/duration.ts';
import { parseTaint } from '../../../core/model/taint.ts';
import { InputError } from '../../../core/support/errors.ts';
import { closest } from '../../../core/support/text.ts';
import { reservationFields } from '../../../core/tools/operations/reserve.ts';
import { describeType } from '../world/instance-types.ts';
import { parseTime } from './dates.ts';
import { DEFAULT_BOOT_TIME, DEFAULT_START, DEFAULT_TYPE, SCENARIO_LIMITS } from './scenario.ts';

const span = duration.refine((it) => it <= SCENARIO_LIMITS.days * DAY, `must be at most ${SCENARIO_LIMITS.days}d`);
const at = span.prefault('0s');
const size = count.max(5000);

function parseRange(value: string | number): [shortest: number, longest: number] {
  const [shortest = 0, longest = shortest, extra] = String(value)
    .split('..')
    .map((part) => parseDuration(part.trim()));
  if (extra !== undefined || longest < shortest) throw new InputError('write it like 5m, or as a range like 2m..15m');
  if (longest > SCENARIO_LIMITS.days * DAY) throw new InputError(`must be at most ${SCENARIO_LIMITS.days}d`);
  return [shortest, longest];
}

const pool = strict({
  name,
  type: z
    .string()
    .transform(parsedBy((type) => describeType(type).InstanceType))
    .prefault(DEFAULT_TYPE),
  min: size.default(0),
  max: size.default(100),
  nodes: size.optional(),
  bootTime: span.prefault(DEFAULT_BOOT_TIME),
  zones: z.array(name).min(1).optional(),
  warmPool: strict({ size: size.min(1), bootTime: span.prefault('30s'), reuse: z.boolean().optional() }).optional(),
  spot: z.boolean().optional(),
  labels: labels.optional(),
  taints: z.array(z.string().transform(parsedBy(parseTaint))).optional(),
})
  .superRefine(checkBounds, whateverElseFails)
  .refine(({ min, max, nodes }) => nodes === undefined || (min <= nodes && nodes <= max), {
    path: ['nodes'],
    message: 'must be from min to max',
  });

const pod = { ...podSize, pool: name.optional(), namespace: name.default('default') };

const jobs = strict({
  name: name.default('job'),
  at,
  count: count.min(1).default(1),
  over: span.prefault('0s'),
  duration: scalar('5m or 2m..15m').transform(parsedBy(parseRange)),
  ...pod,
  labels: labels.optional(),
});

const service = strict({
  name,
  replicas: size.default(1),
  ...pod,
  hpa: strict({ min: size.min(1), max: size.min(1) })
    .superRefine(checkBounds, whateverElseFails)
    .optional(),
});

const optionalList = <T extends z.ZodType>(item: T) => z.array(item).default([]);

const fields = strict({
  name: name.optional(),
  start: z
    .string()
    .transform(parsedBy((text) => parseTime(text)))
    .prefault(DEFAULT_START),
  duration: span.refine((it) => it > 0, 'must be more than 0').optional(),
  seed: z.int().default(1),
  systemNode: z.boolean().optional(),
  pools: z.array(pool).min(1, 'list at least one pool'),
  manifests: optionalList(z.string()),
  jobs: optionalList(jobs),
  services: optionalList(service),
  reservations: optionalList(strict({ at, ...reservationFields })),
  spark: optionalList(strict({ at, application: namespacedName, duration: span })),
  loads: optionalList(strict({ at, hpa: namespacedName, replicas: size })),
  deploys: optionalList(strict({ at, hpa: namespacedName })),
});

export type ScenarioFile = z.infer<typeof fields>;

/** The names that a scenario's manifests define, once those have been read. */
export interface Defined {
  readonly hpas: readonly string[];
  readonly applications: readonly string[];
}

function checkReferences(file: ScenarioFile, defined: Defined | undefined, context: z.RefinementCtx): void {
  const problem = (message: string, ...path: (string | number)[]) =>
    context.addIssue({ code: 'custom', message, path });
  const refer = (used: string | undefined, known: readonly string[], what: string, ...path: (string | number)[]) => {
    if (used === undefined || known.includes(used)) return;
    const guess = closest(used, known);
    problem(`"${used}" is not ${what} of this scenario${guess ? `; did you mean "${guess}"?` : ''}`, ...path);
  };
  const pools = file.pools.map((it) => it.name);
  for (const [i, it] of pools.entries()) if (pools.indexOf(it) < i) problem(`"${it}" is listed twice`, 'pools', i);
  for (const key of ['jobs', 'services', 'reservations'] as const) {
    for (const [i, entry] of file[key].entries()) refer(entry.pool, pools, 'a pool', key, i, 'pool');
  }
  for (const [i, { cpu, memory, resources, namespace }] of file.reservations.entries()) {
    if ((cpu ?? memory ?? resources ?? namespace) === undefined) {
      problem('give cpu or memory, or a namespace whose LimitRange has defaults', 'reservations', i);
    }
  }
  if (sumBy(file.jobs, (it) => it.count) > SCENARIO_LIMITS.jobs) {
    problem(`there are more than the limit of ${SCENARIO_LIMITS.jobs} jobs`, 'jobs');
  }
  if (!defined) return;
  for (const key of ['loads', 'deploys'] as const) {
    for (const [i, { hpa }] of file[key].entries()) refer(hpa, defined.hpas, 'an HPA', key, i, 'hpa');
  }
  for (const [i, { application }] of file.spark.entries()) {
    refer(application, defined.applications, 'a SparkApplication', 'spark', i, 'application');
  }
}

export const scenarioSchema = (defined?: Defined) =>
  fields.superRefine((file, context) => checkReferences(file, defined, context));
