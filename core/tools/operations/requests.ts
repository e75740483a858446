import * as z from 'zod';
import { parseValue } from '../../config/check.ts';
import { count, duration, lasting, name, strict } from '../../config/fields.ts';
import { DAY } from '../../model/duration.ts';
import { KEEP_RECORD_FOR } from '../../stored/record.ts';
import { InputError } from '../../support/errors.ts';
import { closest, truncate } from '../../support/text.ts';
import { reservationFields } from './reserve.ts';

/** What the console function and the CLI can be asked. */

const scope = z.enum(['all', 'scale-down']).default('all');

const action = <Name extends string, Shape extends z.ZodRawShape>(it: Name, shape: Shape) =>
  strict({ action: z.literal(it), ...shape });

/** Zero ends what the action began. */
const upToAMonth = duration.refine((it) => it <= 30 * DAY, 'must be at most 30d');

const overriding = {
  namespace: z.string().regex(/^[a-z0-9-]{1,63}$/, 'is not the name of a namespace'),
  for: upToAMonth.prefault('2h'),
};

const REQUESTS = {
  help: action('help', {}),
  status: action('status', {}),
  plan: action('plan', {}),
  explain: action('explain', {
    name: name.optional(),
    pod: name.optional(),
    node: name.optional(),
    pool: name.optional(),
  }).refine(
    (it) => [it.name, it.pod, it.node, it.pool].filter(Boolean).length === 1,
    'give one of pod, node, pool or name',
  ),
  history: action('history', {
    pool: name.optional(),
    namespace: name.optional(),
    node: name.optional(),
    since: lasting(30 * DAY, '30d').prefault('24h'),
    limit: count.min(1).max(1000).default(50),
  }),
  report: action('report', { since: lasting(KEEP_RECORD_FOR, '30d').prefault('24h') }),
  reconcile: action('reconcile', {}),
  scale: action('scale', {
    pool: name,
    size: count,
    for: upToAMonth.prefault('1h'),
  }),
  prewarm: action('prewarm', reservationFields),
  pause: action('pause', { scope, for: lasting(30 * DAY, '30d').optional() }),
  resume: action('resume', { scope }),
  wake: action('wake', overriding),
  sleep: action('sleep', overriding),
};

export type Request = z.infer<(typeof REQUESTS)[keyof typeof REQUESTS]>;
export type RequestOf<Name extends Request['action']> = Extract<Request, { action: Name }>;

export const EXAMPLES: Record<Exclude<Request['action'], 'help'>, { does: string; with?: object }> = {
  status: { does: 'The pools, pauses, holds and warnings as of the last pass.' },
  plan: { does: 'What a pass would do now. Changes nothing.' },
  explain: {
    does: 'Why a pod is pending, a node is still here, a pool has its size, or a workload sleeps.',
    with: { pod: 'ci/agent-7' },
  },
  history: { does: 'The latest decisions.', with: { pool: 'agents', since: '24h', limit: 50 } },
  report: { does: 'The totals of what happened, beside what Lowtide would have done.', with: { since: '24h' } },
  reconcile: { does: 'Runs a pass now.' },
  scale: { does: 'Holds a pool at a size. A time of 0s ends the hold.', with: { pool: 'agents', size: 5, for: '2h' } },
  prewarm: {
    does: 'Reserves room for pods to come.',
    with: { id: 'build-41', pool: 'agents', pods: 80, cpu: 1, memory: '2Gi', within: '5m' },
  },
  pause: {
    does: 'Stops all changes, or only scale-down, and reopens closed nodes.',
    with: { scope: 'scale-down', for: '2h' },
  },
  resume: { does: 'Ends a pause.' },
  wake: {
    does: 'Keeps a namespace awake. A time of 0s goes back to the calendar.',
    with: { namespace: 'staging', for: '2h' },
  },
  sleep: {
    does: 'Puts a namespace to sleep. A time of 0s goes back to the calendar.',
    with: { namespace: 'staging', for: '2h' },
  },
};

/** The keys of the Lambda console's stock test event. */
const isStockKey = (key: string) => /^key[123]$/.test(key);

const schemaOf = (wanted: unknown) => Object.entries(REQUESTS).find(([key]) => key === wanted)?.[1];

export function parseRequest(value: unknown): Request {
  const fields: Record<string, unknown> = typeof value === 'object' ? { ...value } : { action: value };
  if (Object.keys(fields).every(isStockKey)) return { action: 'help' };
  const schema = schemaOf(fields.action);
  if (schema) return parseValue<Request>(schema, fields, String(fields.action));
  const guess = typeof fields.action === 'string' ? closest(fields.action, Object.keys(REQUESTS)) : undefined;
  const problem =
    fields.action === undefined
      ? 'There is no "action".'
      : `${truncate(JSON.stringify(fields.action), 60)} is not an action.`;
  throw new InputError(
    `${problem} ${guess ? `Did you mean "${guess}"? ` : ''}The actions are ${Object.keys(EXAMPLES).join(', ')}.`,
  );
}

export const fieldsOf = (it: string): string[] | undefined => {
  const schema = schemaOf(it);
  return schema && Object.keys(schema.shape);
};
