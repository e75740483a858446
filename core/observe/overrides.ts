import type { Config } from '../config/config.ts';
import { poolConfigOf } from '../groups/managed.ts';
import type { Limits } from '../groups/pool.ts';
import type { Group } from '../model/group.ts';
import type { Snapshot } from '../snapshot.ts';
import type { State } from '../stored/state.ts';
import { namespacesByName, nightsAt, putsToSleep } from './nights.ts';
import { limitsOf } from './pool-limits.ts';
import type { ActiveSchedule } from './windows.ts';
import { activeSchedules, nextLeadTime } from './windows.ts';
import type { HpaFloor, Overrides } from './world.ts';

function highestFloors(windows: readonly ActiveSchedule[]): Map<string, HpaFloor> {
  const floors = new Map<string, HpaFloor>();
  for (const { schedule } of windows) {
    for (const [hpa, { minReplicas: replicas }] of Object.entries(schedule.hpas)) {
      if (replicas > (floors.get(hpa)?.replicas ?? -1))
        floors.set(hpa, { replicas, source: `schedule ${schedule.name}` });
    }
  }
  return floors;
}

/** The one place that looks up which windows, holds and pauses are in force. */
export function overridesAt(now: number, config: Config, snapshot: Snapshot, { sleep }: Pick<State, 'sleep'>) {
  const { inbox } = snapshot;
  const inUse = [
    ...inbox.flatMap((item) => (item.kind === 'sleep' && !item.asleep ? item.id : [])),
    ...(sleep?.namespaces ?? []).flatMap(({ name, roused }) => (roused ? name : [])),
  ].map(namespacesByName(snapshot.namespaces));
  const windows = activeSchedules(config.schedules, now).map((it) =>
    inUse.some((namespace) => putsToSleep(it.schedule, namespace)) ? { ...it, waking: true } : it,
  );
  const holds = inbox.filter((item) => item.kind === 'hold');
  const pauses = inbox.filter((item) => item.kind === 'pause').map(({ id }) => id);
  const overrides: Overrides = {
    pause: pauses.includes('all') ? 'all' : pauses[0],
    quiet: windows.find(({ open, schedule }) => open && schedule.quiet)?.schedule.name,
    heldFloors: highestFloors(windows.filter(({ open }) => open)),
    expectedFloors: highestFloors(windows),
    nightOf: nightsAt(now, config, snapshot),
    timers: [...windows.map(({ changesAt }) => changesAt), ...config.schedules.map((it) => nextLeadTime(it, now))],
  };
  const limitsFor = (group: Group, as = group.name): Limits =>
    limitsOf(
      group,
      poolConfigOf(config, group),
      windows,
      holds.find(({ id }) => id === as),
    );
  return { overrides, limitsFor };
}
