import { CORE_SCHEMA, loadAll, Type, YAMLException } from 'js-yaml';
import { pastedMark } from '../../../core/config/slips.ts';
import { InputError } from '../../../core/support/errors.ts';

/** kubectl's objects are nested some 20 deep. */
const LIMITS = { depth: 100, values: 5_000_000 };

/** Times stay text, as they are in JSON. */
const schema = CORE_SCHEMA.extend({
  implicit: [new Type('tag:yaml.org,2002:merge', { kind: 'scalar', resolve: (key) => key === '<<' })],
});

/** A copy without nulls, which Kubernetes and AWS print for absent fields. It also bounds depth and alias expansion. */
export function withoutNulls(root: unknown, place: string): unknown {
  const fail = (cause: string) => {
    throw new InputError(`${place}: ${cause}`);
  };
  let values = 0;
  const copy = (value: unknown, depth: number): unknown => {
    if (++values > LIMITS.values) fail(`has more than the limit of ${LIMITS.values} values in one object`);
    if (typeof value !== 'object' || value === null) return value;
    if (depth > LIMITS.depth) fail(`is nested deeper than the limit of ${LIMITS.depth} levels`);
    if (Array.isArray(value)) return value.map((item) => copy(item, depth + 1));
    const result: Record<string, unknown> = {};
    for (const [key, item] of Object.entries(value)) {
      if (item !== null && key !== '__proto__') result[key] = copy(item, depth + 1);
    }
    return result;
  };
  return copy(root, 0);
}

/** For text that could not be read, and starts at `line` of its file. */
export function refusePasted(text: string, file: string, line: number): void {
  const mark = pastedMark(text);
  if (mark) throw new InputError(`${file}:${line + text.slice(0, mark.offset).split('\n').length - 1}: ${mark.cause}`);
}

/**
 * The JSON or YAML documents in `text`, which starts at `line` of its file. JSON keeps its nulls, since copying it
 * takes longer than parsing it, and only YAML has aliases to bound.
 */
export function parse(text: string, file: string, line: number): unknown[] {
  const fail = (cause: string, at = line): never => {
    throw new InputError(`${file}:${at}: ${cause}`);
  };
  let values: unknown[];
  try {
    const value: unknown = JSON.parse(text);
    return value === null ? [] : [value];
  } catch {
    // YAML reads JSON too, with comments, and says where it went wrong.
    try {
      values = loadAll(text, null, { schema });
    } catch (error) {
      const tooDeep = !(error instanceof YAMLException) || /depth|nest/i.test(error.reason);
      if (tooDeep) return fail(`is nested deeper than the limit of ${LIMITS.depth} levels`);
      const hint = error.reason.startsWith('unexpected end') ? '. Is the file cut short?' : '';
      if (!hint) refusePasted(text, file, line);
      return fail(error.reason + hint, line + Math.min(error.mark?.line ?? 0, text.trimEnd().split('\n').length - 1));
    }
  }
  return values
    .filter((value) => value !== null && value !== undefined)
    .map((value) => withoutNulls(value, `${file}:${line}`));
}
