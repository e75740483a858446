import { CsvError, parse } from 'csv-parse/sync';
import { partition } from 'es-toolkit';
import { InputError } from '../../../core/support/errors.ts';
import { Header, type JobTable, type Row, splitHeading } from './job-columns.ts';

/** Finds the header and rows in a CSV of jobs. What the cells mean is left to `job-rows.ts`. */

const HEADER_WITHIN = 30;
const HASH = /^\s*#/;
/** To the parser, every line that begins with its mark is a comment. Some rows begin with #, so comments get this one. */
const COMMENT = '\0';
const SPREADSHEET_ERROR = /^\s*#(?:N\/A|[A-Z/0]+[!?]|#{3,}(?=[,;\t|]))/;

/** The first line that names two of the columns, and the delimiter between them. Titles above it are skipped. */
export function findHeader(text: string) {
  const lines = [...text.split(/\r\n|\r|\n/, HEADER_WITHIN).entries()];
  // A comment may list the columns too, so it is the header only if there is no other.
  for (const [index, line] of partition(lines, ([, it]) => !HASH.test(it)).flat()) {
    for (const delimiter of [',', ';', '\t', '|']) {
      const cells = line.slice(0, 10_000).split(delimiter);
      const named = cells.filter((cell) => cell.length < 100 && splitHeading(cell.replaceAll('"', '')).column);
      if (named.length >= 2) return { skipped: index, delimiter };
    }
  }
  return undefined;
}

const tidy = (cell: string) => cell.normalize('NFKC').replace(/\s+/g, ' ').trim();

/** Whether a line that begins with # is a row. `#12` is a build's name, unless other rows begin with a bare number. */
function hashedRowsIn(lines: readonly string[], delimiter: string): (line: string) => boolean {
  const numbered = lines.some((line) => /^\s*\d/.test(line));
  return (line) => line.includes(delimiter) && (SPREADSHEET_ERROR.test(line) || (!numbered && /^\s*#\d/.test(line)));
}

function rowsOf(text: string, file: string, skipped: number, delimiter: string): Row[] {
  // Emptying the titles keeps the line numbers, and keeps a stray quote in one from the parser.
  const lines = text.split(/\r\n|\r|\n/).fill('', 0, skipped);
  const isRow = hashedRowsIn(lines, delimiter);
  const body = lines.map((line, i) => (i === skipped || isRow(line) ? line : line.replace(HASH, COMMENT))).join('\n');
  const rows: Row[] = [];
  let lastLine = 0;
  try {
    parse(body, {
      delimiter,
      trim: true,
      relax_column_count: true,
      relax_quotes: true,
      comment: COMMENT,
      comment_no_infix: true,
      on_record(cells: string[], { lines }) {
        if (!cells.some((cell) => cell.trim())) return null;
        rows.push({ place: `${file}:${lines}`, cells: cells.map(tidy) });
        lastLine = lines;
        return null;
      },
    });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const cause = error.code === 'CSV_QUOTE_NOT_CLOSED' ? 'a quote is never closed' : error.message;
    throw new InputError(`${file}:${lastLine + 1}: ${cause}`);
  }
  return rows;
}

/** Without repeated headers and totals. */
export function readJobTable(text: string, file: string): JobTable {
  const found = findHeader(text);
  const [first, ...rows] = found ? rowsOf(text, file, found.skipped, found.delimiter) : [];
  if (!first) throw new InputError(`${file}: has no header row like start,duration,cpu,memory,pool`);
  const header = new Header(first, found?.delimiter === ';');
  // Files that were joined end to end repeat their header, and spreadsheets end with a sum.
  const column = header.has('start') ? 'start' : 'created';
  const isJob = (row: Row) => {
    const time = header.cellOf(row, column);
    return time !== header.nameOf(column) && !/^(grand )?(totals?|sum):?$/i.test(time || (row.cells[0] ?? ''));
  };
  return { header, rows: rows.filter(isJob) };
}
