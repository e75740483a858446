import { existsSync, statSync } from 'node:fs';
import { partition, uniq } from 'es-toolkit';
import { InputError } from '../core/support/errors.ts';
import { listOf } from '../core/support/text.ts';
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

/** What an API answers past its last page. */
const EMPTY_PAGE = /^\s*(\[\s*\]|\{[^[]*"jobs"\s*:\s*\[\s*\]\s*\})\s*$/;

/** Knows a file for `simulate` by its content. */
function classifyFile(file: string) {
  refuseRecord(file);
  const isCsv = /\.[ct]sv$/i.test(file);
  const isLarge = existsSync(file) && statSync(file).size > MOST_BYTES;
  if (isLarge && !isCsv) return { sort: 'dump', file, text: '' } as const;
  const text = readText(file, MOST_BYTES);
  if (!text.trim()) throw new InputError(`${file}: is empty`);
  if (EMPTY_PAGE.test(text)) return { sort: 'nothing', file, text } as const;
  if (isJobJson(text)) return { sort: 'history', file, text } as const;
  // A document can hold words that read as a header, but a table never parses as a mapping.
  const parsed = isCsv ? undefined : parsedKeys(text, file);
  if (isCsv || (!parsed && findHeader(text))) return { sort: 'history', file, text } as const;
  const keys = parsed ?? apparentKeys(text);
  if (keys.some((key) => DUMP_KEYS.includes(key))) return { sort: 'dump', file, text } as const;
  if (!parsed) refusePasted(text, file, 1);
  if (keys.includes('cluster')) throw new InputError(`${file}: is a config, not a scenario. It goes after --config.`);
  return { sort: 'scenario', file, text } as const;
}

/** Several files are the parts of one history, or else of one dump. */
export function classify(names: readonly string[]) {
  const files = uniq(names)
    .map(classifyFile)
    .filter(({ sort }) => sort !== 'nothing');
  const [first] = files;
  if (!first) throw new InputError(`${listOf(names)}: holds no jobs`);
  const [histories, [other]] = partition(files, ({ sort }) => sort === 'history');
  if (histories[0] && other)
    throw new InputError(
      `${other.file}: is no CSV or JSON of jobs, as ${histories[0].file} is. Give one sort of file.`,
    );
  return { ...first, sort: other && files.length > 1 ? 'dump' : first.sort, histories };
}
