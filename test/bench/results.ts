import { readFileSync } from 'node:fs';

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The main thread's CPU time: what `timed` gives on an idle machine, and it changes less on a busy one. */
export function timedOnCpu(work) {
  const start = process.threadCpuUsage();
  work();
  const { user, system } = process.threadCpuUsage(start);
  return (user + system) / 1000;
}

/** A process's peak resident memory in MiB, or with `VmRSS` its present one. */
export const memoryOf = ({ pid }, field = 'VmHWM') =>
  Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;

/** The seconds of CPU that a process has used, on all its threads. */
export function cpuOf({ pid }) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ').slice(11, 13);
  return (Number(user) + Number(system)) / 100;
}

/** A figure, and the most that it may be. */
export const result = (what, value, unit, most = undefined) => ({ what, value, unit, most });

const shown = (value) => Number(value.toPrecision(value >= 1000 ? 4 : 3));

export function format({ what, value, unit, most }, rival) {
  const verdict = most === undefined ? '' : `target ${most}: ${value <= most ? 'met' : 'MISSED'}`;
  const beside = rival ? `  Cluster Autoscaler ${shown(rival.value)}, ratio ${shown(rival.value / value)}` : '';
  return `  ${what.padEnd(58)}${`${shown(value)} ${unit}`.padEnd(22)}${verdict}${beside}`;
}
