import type * as z from 'zod';
import { InputError } from '../support/errors.ts';

export const MOST_PROBLEMS = 50;

export interface Problem {
  readonly path: readonly PropertyKey[];
  readonly message: string;
}

export const formatPath = (path: readonly PropertyKey[]): string =>
  path.map((key, i) => (typeof key === 'number' ? `[${key}]` : `${i ? '.' : ''}${String(key)}`)).join('');

const plainMessage: z.core.$ZodErrorMap = (issue) => {
  if (issue.code !== 'invalid_type') return undefined;
  if (issue.input === undefined) return 'is required';
  const wanted = { array: 'a list', object: 'a mapping', record: 'a mapping', int: 'a whole number' }[
    issue.expected as string
  ];
  const got = typeof issue.input === 'object' ? '' : `, not ${JSON.stringify(issue.input).slice(0, 60)}`;
  return `must be ${wanted ?? (issue.expected === 'boolean' ? 'true or false' : `a ${issue.expected}`)}${got}`;
};

export function check<T>(schema: z.ZodType<T>, value: unknown): { value: T } | { problems: Problem[] } {
  const result = schema.safeParse(value, { error: plainMessage });
  if (result.success) return { value: result.data };
  const problems = result.error.issues.flatMap((issue): Problem[] => {
    if (issue.code === 'invalid_key') return issue.issues.map(({ message }) => ({ path: issue.path, message }));
    if (issue.code !== 'unrecognized_keys') return [issue];
    const messages = issue.message.split('\n');
    return issue.keys.map((key, i) => ({ path: [...issue.path, key], message: messages[i] ?? issue.message }));
  });
  return { problems };
}

export const describeProblem = ({ path, message }: Problem) =>
  path.length ? `${formatPath(path)}: ${message}` : message;

/** Checks a value that has no file behind it, such as an event. */
export function parseValue<T>(schema: z.ZodType<T>, value: unknown, source: string): T {
  const result = check(schema, value);
  if ('value' in result) return result.value;
  const lines = result.problems.slice(0, MOST_PROBLEMS).map((problem) => `${source}: ${describeProblem(problem)}`);
  throw new InputError(lines.join('\n'));
}
