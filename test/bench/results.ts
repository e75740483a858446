import { readFileSync } from 'node:fs';

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** A process's peak resident memory in MiB, or with `VmRSS` its present one. */
export const memoryOf = ({ pid }, field = 'VmHWM') =>
  Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;

/** A figure, and the most that it may be. */
export const result = (what, value, unit, most = undefined) => ({ what, value, unit, most });

const shown = (value) => Number(value.toPrecision(value >= 1000 ? 4 : 3));

export function format({ what, value, unit, most }, rival) {
  const verdict = most === undefined ? '' : `target ${most}: ${value <= most ? 'met' : 'MISSED'}`;
  const beside = rival ? `  Cluster Autoscaler ${shown(rival.value)}, ratio ${shown(rival.value / value)}` : '';
  return `  ${what.padEnd(58)}${`${shown(value)} ${unit}`.padEnd(22)}${verdict}${beside}`;
}
