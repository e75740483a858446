import { InputError } from '../../../core/support/errors.ts';
import type { CellFormat } from './cells.ts';

/** The columns of a job history, under the names that people, GitHub, GitLab, Buildkite and Jenkins give them. */

const COLUMNS = {
  start: /^(start(ed)?(at|time)?|timestamp)$/,
  duration: /^duration$/,
  cpu: /^(v?cpus?|cores)$/,
  memory: /^(mem(ory)?|ram)$/,
  pool: /^(pool|nodegroup)$/,
  created: /^(created|submitted|queued)(at|time)$|^(created|submitted)$/,
  runnable: /^runnable(at)?$/,
  queued: /^queuedduration$/,
  end: /^(completed|finished|end(ed)?)(at|time)?$/,
};
export type Column = keyof typeof COLUMNS;

/** A table that has `start` and `duration` by those names is in our own format, where these mean nothing. */
const OF_EXPORTS: readonly Column[] = ['created', 'runnable', 'queued', 'end'];
const UNIT = /[\s_]*[([](.*)[)\]]$|[\s_]+(ms|s|sec|seconds|min|minutes|hours|[kmgt]i?b|[kmgt]i|bytes|millicores)$/i;
/** As in `"cpu": 1` or `Duration: 300`, which give a value and head no column. */
const KEY_AND_VALUE = /:\s*\S/;

export function splitHeading(cell: string) {
  const [whole = '', bracketed, suffixed] = UNIT.exec(cell.trim()) ?? [];
  const label = cell.trim().replace(whole, '');
  const word = KEY_AND_VALUE.test(label) ? '' : label.toLowerCase().replace(/[^a-z]/g, '');
  const column = (Object.keys(COLUMNS) as Column[]).find((it) => COLUMNS[it].test(word));
  return { word, column, unit: bracketed ?? suffixed };
}

export interface Row {
  /** As a message names it, like `jobs.csv:12`. */
  readonly place: string;
  readonly cells: readonly string[];
}

/** Finds a row's cells by their meaning. */
export class Header {
  readonly row: Row;
  private readonly headings: ReturnType<typeof splitHeading>[];
  private readonly columns = new Map<Column, number>();
  private readonly dotMayGroup: boolean;

  constructor(row: Row, dotMayGroup = false) {
    this.row = row;
    this.dotMayGroup = dotMayGroup;
    this.headings = row.cells.map(splitHeading);
    const isOurs = this.names('start') && this.names('duration');
    for (const [index, { column }] of this.headings.entries()) {
      if (!column || (isOurs && OF_EXPORTS.includes(column))) continue;
      if (this.has(column)) {
        const both = `${this.nameOf(column)} and ${row.cells[index]}`;
        throw new InputError(`${row.place}: two columns stand for ${column}; keep one of ${both}`);
      }
      this.columns.set(column, index);
    }
  }

  has(column: Column): boolean {
    return this.columns.has(column);
  }

  /** Whether a heading is this word, case and punctuation aside. */
  names(word: string): boolean {
    return this.headings.some((it) => it.word === word);
  }

  nameOf(column: Column): string {
    return this.cellOf(this.row, column);
  }

  /** Empty if the row or the table lacks it. */
  cellOf({ cells }: Row, column: Column): string {
    return cells[this.columns.get(column) ?? -1] ?? '';
  }

  /** The same by a heading's word, in lower case. */
  fieldOf({ cells }: Row, word: string): string {
    return (cells[this.headings.findIndex((it) => it.word === word)] ?? '').toLowerCase();
  }

  formatOf(column: Column): CellFormat {
    return { unit: this.headings[this.columns.get(column) ?? -1]?.unit, dotMayGroup: this.dotMayGroup };
  }
}

export interface JobTable {
  readonly header: Header;
  readonly rows: readonly Row[];
}
