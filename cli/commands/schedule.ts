import type { Schedule } from '../../core/config/schedule.ts';
import { wallTimeAt } from '../../core/config/time-zone.ts';
import { DAY, formatDuration } from '../../core/model/duration.ts';
import { formatReason } from '../../core/model/reason.ts';
import { formatSelector, selectorOf } from '../../core/model/selector.ts';
import { windowsOf } from '../../core/observe/windows.ts';
import { sortBy } from '../../core/support/collections.ts';
import { timestamp } from '../../core/support/text.ts';
import { floorsAsleep } from '../../core/workloads/sleep/overlap.ts';
import { loadConfig } from '../config.ts';
import { type InputOptions, parseNow } from '../inputs.ts';
import { print, printJson } from '../output.ts';
import { table } from '../table.ts';

function localTime({ timeZone }: Schedule, instant: number): string {
  const wall = new Date(wallTimeAt(timeZone, instant));
  return `${wall.toUTCString().slice(0, 3)} ${wall.toISOString().slice(0, 16).replace('T', ' ')}`;
}

function effectsOf({ pools, hpas, sleep, quiet }: Schedule): string[] {
  const onPools = Object.entries(pools).flatMap(([name, { min, max, headroom }]) => [
    ...(min === undefined ? [] : [`${name} min ${min}`]),
    ...(max === undefined ? [] : [`${name} max ${max}`]),
    ...(headroom
      ? [`${name} headroom ${headroom.percent === undefined ? `${headroom.pods} pods` : `${headroom.percent}%`}`]
      : []),
  ]);
  const sleepers = [...(sleep?.namespaces ?? []), ...(sleep?.labels ? [formatSelector(selectorOf(sleep.labels))] : [])];
  return [
    ...(quiet ? ['quiet'] : []),
    ...sleepers.map((it) => `${it} asleep`),
    ...onPools,
    ...Object.entries(hpas).map(([name, { minReplicas }]) => `${name} minReplicas ${minReplicas}`),
  ];
}

export function scheduleCommand(options: InputOptions & { json?: boolean }): void {
  const now = parseNow(options.now) ?? Date.now();
  const config = loadConfig(options.config);
  const warnings = floorsAsleep(config, [], now);
  const all = config.schedules.flatMap((schedule) =>
    windowsOf(schedule, now, now + 7 * DAY).map((span) => ({ schedule, ...span })),
  );
  const windows = sortBy(all, ({ start, schedule }) => [start, schedule.name]);
  if (options.json) {
    const entry = ({ schedule, start, end }: (typeof all)[number]) => ({
      schedule: schedule.name,
      start: timestamp(start),
      end: timestamp(end),
      open: start <= now,
      effects: effectsOf(schedule),
    });
    printJson({ windows: windows.map(entry), ...(warnings.length && { warnings }) });
    return;
  }
  const rows = windows.map(({ schedule, start, end }) => [
    schedule.name,
    start <= now ? 'open now' : localTime(schedule, start),
    localTime(schedule, end),
    schedule.timeZone,
    formatDuration(schedule.lead),
    effectsOf(schedule).join(', '),
  ]);
  print(
    rows.length
      ? table(['SCHEDULE', 'OPENS', 'CLOSES', 'ZONE', 'LEAD', 'SETS'], rows)
      : ['No window is open in the coming week.'],
  );
  if (warnings.length) print(warnings.map(formatReason));
}
