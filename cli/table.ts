import { Table } from 'console-table-printer';
import { sum } from 'es-toolkit';
import { largest } from '../core/support/collections.ts';
import { printable, terminalWidth } from './output.ts';

const NO_RULE = { left: '', mid: '', right: '', other: '' };
const NO_BORDERS = { headerTop: NO_RULE, headerBottom: NO_RULE, tableBottom: NO_RULE, vertical: '' };
const GAP = 2;
const NARROWEST = 40;

/** Aligned columns, followed by an empty line. On a terminal the last column wraps. No rows, no table. */
export function table(
  header: readonly string[],
  rows: readonly (readonly (string | number)[])[],
  width = terminalWidth(),
): string[] {
  if (!rows.length) return [];
  // The library would obey a line break or a colour code in a name.
  const all = [header, ...rows].map((row) => row.map((cell) => printable(String(cell))));
  const leading = header.slice(0, -1).map((_, i) => largest(all, (row) => row[i]?.length ?? 0) + GAP);
  const room = width ? width - sum(leading) : undefined;
  const isCramped =
    room !== undefined &&
    room <
      Math.min(
        NARROWEST,
        largest(all, (row) => row.at(-1)?.length ?? 0),
      );
  if (isCramped && header.length > 1) {
    // The last column goes under its row, where `print` wraps it.
    const [head = '', ...lines] = table(
      header.slice(0, -1),
      rows.map((row) => row.slice(0, -1)),
      Infinity,
    );
    const under = (cell = '') => (cell ? [`    ${header.at(-1) === 'WHY' ? '' : `${header.at(-1)}: `}${cell}`] : []);
    return [head, ...rows.flatMap((_, i) => [lines[i] ?? '', ...under(all[i + 1]?.at(-1))]), ''];
  }
  const text = new Table({
    style: NO_BORDERS,
    shouldDisableColors: true,
    columns: header.map((title, i) => ({
      name: String(i),
      title: printable(title),
      alignment: 'left',
      maxLen: i === leading.length && room !== Infinity ? room : undefined,
    })),
    rows: all.slice(1).map((row) => ({ ...row })),
  }).render();
  // Without borders, the rules remain as empty lines and the margins as spaces.
  const lines = text.split('\n').filter(Boolean);
  return [...lines.map((line) => line.slice(1).trimEnd()), ''];
}
