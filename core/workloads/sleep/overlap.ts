import { memoize } from 'es-toolkit';
import type { Config } from '../../config/config.ts';
import type { Schedule } from '../../config/schedule.ts';
import { DAY } from '../../model/duration.ts';
import type { Namespace } from '../../model/objects.ts';
import { type Reason, reason } from '../../model/reason.ts';
import { namespacesByName, sleepSchedulesOf } from '../../observe/nights.ts';
import { windowsOf } from '../../observe/windows.ts';

/** A warning for each HPA floor whose window meets, in the coming week, one in which its namespace sleeps. */
export function floorsAsleep(config: Config, namespaces: readonly Namespace[], now: number): Reason[] {
  const namespaceOf = namespacesByName(namespaces);
  const week = memoize((schedule: Schedule) => windowsOf(schedule, now, now + 7 * DAY));
  const meet = (a: Schedule, b: Schedule) =>
    week(a).some((one) => week(b).some((other) => one.start < other.end && other.start < one.end));
  return config.schedules.flatMap((schedule) =>
    Object.keys(schedule.hpas).flatMap((hpa) => {
      const [name = ''] = hpa.split('/');
      const night = sleepSchedulesOf(namespaceOf(name), config).find((it) => meet(it, schedule));
      if (!night) return [];
      const message = `The schedule ${schedule.name} holds ${hpa} at a floor while ${night.name} puts ${name} to sleep. Sleep wins.`;
      return reason('FloorAsleep', message);
    }),
  );
}
