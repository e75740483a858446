import { existsSync, statSync } from 'node:fs';
import { InputError } from '../core/support/errors.ts';
import { RECORD_KINDS } from '../infra/adapters/aws/records.ts';
import { parse, refusePasted } from '../infra/adapters/files/parse.ts';
import { refuseRecord } from '../infra/adapters/files/record.ts';
import { readText } from '../infra/adapters/files/text.ts';
import { isJobJson } from '../infra/simulator/scenarios/job-json.ts';
import { findHeader } from '../infra/simulator/scenarios/job-table.ts';

/** Only a dump is larger. */
const MOST_BYTES = 64 * 2 ** 20;
/** No scenario or config is longer. */
const PARSE_UP_TO = 2 ** 20;
const DUMP_KEYS = ['apiVersion', 'kind', 'items', ...RECORD_KINDS];

/** The top-level keys, if the text is a JSON or YAML mapping. */
function parsedKeys(text: string, file: string): string[] | undefined {
  try {
    const [value] = text.length > PARSE_UP_TO ? [] : parse(text, file, 1);
    return typeof value === 'object' && value && !Array.isArray(value) ? Object.keys(value) : undefined;
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** What look like keys in a file that is too long or too broken to parse, so that the right reader gets it. */
const apparentKeys = (text: string): string[] =>
  Array.from(text.slice(0, 2 ** 16).matchAll(/^[\s{[-]{0,20}"?(\w+)"?:/gm), ([, key = '']) => key);

/** Knows a file for `simulate` by its content. Several files are always a dump. */
export function classify([file = '', ...others]: readonly string[]) {
  refuseRecord(file);
  const isCsv = /\.[ct]sv$/i.test(file);
  const isLarge = existsSync(file) && statSync(file).size > MOST_BYTES;
  if (others.length || (isLarge && !isCsv)) return { sort: 'dump', file, text: '' } as const;
  const text = readText(file, MOST_BYTES);
  if (!text.trim()) throw new InputError(`${file}: is empty`);
  if (isJobJson(text)) return { sort: 'json-history', file, text } as const;
  // A document can hold words that read as a header, but a table never parses as a mapping.
  const parsed = isCsv ? undefined : parsedKeys(text, file);
  if (isCsv || (!parsed && findHeader(text))) return { sort: 'csv', file, text } as const;
  const keys = parsed ?? apparentKeys(text);
  if (keys.some((key) => DUMP_KEYS.includes(key))) return { sort: 'dump', file, text } as const;
  if (!parsed) refusePasted(text, file, 1);
  if (keys.includes('cluster')) throw new InputError(`${file}: is a config, not a scenario. It goes after --config.`);
  return { sort: 'scenario', file, text } as const;
}
