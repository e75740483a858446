import { HOUR, MINUTE, parseDuration, SECOND } from '../../../core/model/duration.ts';
import { MiB, parseAmount } from '../../../core/model/quantity.ts';
import { InputError } from '../../../core/support/errors.ts';
import { truncate } from '../../../core/support/text.ts';

/** Durations and sizes as spreadsheets write them. `unit` is the one that the column's header names, if any. */

export interface CellFormat {
  readonly unit?: string;
  /** Files with semicolons come from places where 1.234 may be a thousand and more. */
  readonly dotMayGroup: boolean;
}

/** The cell with its number in Kubernetes' spelling, and the header's unit if it has none of its own. */
function plain(cell: string, { unit = '', dotMayGroup }: CellFormat): string {
  if (/^\d+([.,]\d+)?e[+-]?\d+$/i.test(cell)) return Number(cell.replace(',', '.')) + unit;
  const [, digits, rest = ''] = /^\+?([\d.,](?:[\d.,'’\s]*\d)?)\s*(.*)$/.exec(cell) ?? [];
  if (!digits) return cell;
  const number = digits.replace(/['’\s](?=\d{3}(?!\d))/g, '');
  const [, mark] = /^[1-9]\d{0,2}([.,])\d{3}$/.exec(number) ?? [];
  if (mark === ',' || (mark && dotMayGroup)) {
    const readings = `${number.replace(mark, '')} or ${number.replace(mark, '.')}0`;
    throw new InputError(`"${truncate(cell, 40)}" is ambiguous; write it as ${readings}`);
  }
  const grouped = /^\d{1,3}([.,])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+|\1\d{3})$/.exec(number)?.[1];
  return (grouped ? number.replaceAll(grouped, '') : number).replace(',', '.') + (rest || unit);
}

export function readDuration(cell: string, format: CellFormat): number {
  const [, hours, minutes, seconds] = /^(\d+):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?$/.exec(cell) ?? [];
  if (hours && !seconds) {
    throw new InputError(`"${cell}" is ambiguous; write it as ${hours}h${minutes}m or ${hours}m${minutes}s`);
  }
  if (seconds) return Number(hours) * HOUR + Number(minutes) * MINUTE + Number(seconds.replace(',', '.')) * SECOND;
  if (!/^[\d.,+]/.test(cell)) return parseDuration(cell);
  const text = plain(cell, { ...format, unit: format.unit ?? 's' })
    .toLowerCase()
    .replace(/milliseconds?|millis/, 'ms')
    .replace(/(?<![a-z])(?:(s)ec(?:ond)?|(m)in(?:ute)?|(h)(?:ou)?r|(d)ay)s?/g, '$1$2$3$4');
  // A fraction of a day is cut off after some digits.
  return format.unit === 'd' ? Math.round(parseDuration(text) / SECOND) * SECOND : parseDuration(text);
}

export const readCpu = (cell: string, format: CellFormat): number =>
  parseAmount(
    'cpu',
    plain(cell, format)
      .replace(/milli(cores?)?$/i, 'm')
      .replace(/(cores?|v?cpus?)$/i, ''),
  );

export function readMemory(cell: string, format: CellFormat): number {
  const spelled = (_: string, size: string, binary = '') =>
    binary ? `${size.toUpperCase()}i` : size.toUpperCase().replace('K', 'k');
  const bytes = parseAmount(
    'memory',
    plain(cell, format)
      .replace(/([kmgt])(i)?b?$/i, spelled)
      .replace(/b(ytes)?$/i, ''),
  );
  if (bytes > 0 && bytes < MiB) throw new InputError(`"${cell}" would be ${bytes} bytes; give a unit, like 2Gi`);
  return bytes;
}
