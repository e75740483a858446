import { partition } from 'es-toolkit';
import type { Config } from '../config/config.ts';
import type { Demands } from '../model/demand.ts';
import type { Pod } from '../model/pod.ts';
import type { Reason } from '../model/reason.ts';
import { reason } from '../model/reason.ts';
import type { World } from '../observe/world.ts';
import { isFullRead } from '../snapshot.ts';
import type { State } from '../stored/state.ts';
import { DemandAllowance } from './allowance.ts';
import type { Asking } from './capacity-requests.ts';
import { capacityRequests } from './capacity-requests.ts';
import { Consumption } from './consumption.ts';
import { gangsOf } from './gangs.ts';
import { headroomDemand } from './headroom.ts';
import { hpaTargets } from './hpa-targets.ts';
import { hpaDemand } from './hpas.ts';
import { interruptionDemand } from './interruptions.ts';
import { sortPending } from './pending.ts';
import { bareTargets } from './replica-sets.ts';
import { reservationDemand } from './reservations.ts';
import { holdStartupSpikes } from './rollouts.ts';
import { sparkDemand } from './spark.ts';
import { waitTargetDemand } from './wait-target.ts';
import { wakingDemand } from './waking.ts';

export interface Wanted extends Demands {
  /** The pending pods that ask for no node, and why. */
  readonly ignored: ReadonlyMap<Pod, Reason>;
  readonly warnings: readonly Reason[];
  /** The objects whose status is to say what became of their demand. */
  readonly askings: readonly Asking[];
  readonly timers: readonly number[];
  readonly memory: Partial<Pick<State, 'consumed' | 'rollouts' | 'waits'>>;
}

/** Every source of demand for pods that do not exist yet, but for the wait targets, which build on the rest. */
function anticipate(world: World) {
  // A light read has the pods of pools with headroom. The other sources need a full one.
  if (!isFullRead(world.snapshot))
    return {
      anticipated: headroomDemand(world),
      held: new Map<Pod, Reason>(),
      askings: [],
      warnings: [],
      timers: [],
      memory: {},
    };

  const { targets, warnings } = hpaTargets(world.snapshot);
  const { starting, held, timers, rollouts } = holdStartupSpikes(targets, world);
  const consumption = new Consumption(world.state.consumed);
  const allowance = new DemandAllowance(world);
  // In the order in which they have a share of a quota.
  const waking = wakingDemand(world, allowance);
  const scaling = [...targets, ...bareTargets(world.snapshot)].flatMap((target) =>
    hpaDemand(target, starting.has(target), world, allowance),
  );
  const spark = sparkDemand(world, consumption, allowance);
  const reservations = reservationDemand(world, consumption, allowance);
  const asked = capacityRequests(world, allowance);
  return {
    anticipated: [
      ...interruptionDemand(world),
      ...scaling,
      ...waking,
      ...spark.demands,
      ...reservations.demands,
      ...asked.askings.flatMap(({ demands }) => demands),
      ...headroomDemand(world),
    ],
    held: new Map([...held, ...asked.held]),
    askings: asked.askings,
    warnings: [...warnings, ...asked.warnings, ...spark.warnings, ...reservations.warnings, ...allowance.warnings],
    timers: [...timers, ...asked.timers],
    memory: { consumed: consumption.next, rollouts },
  };
}

/** The second stage: which pods want room, whether they exist yet or not. */
export function demand(world: World): Wanted {
  const { anticipated: others, held, askings, warnings, timers, memory } = anticipate(world);
  const sorted = sortPending(world, held);
  const { consumed = {} }: Wanted['memory'] = memory;
  const spare = waitTargetDemand(world, { pending: sorted.wanting, others, consumed });
  const anticipated = [...others, ...spare.demands];
  return {
    pending: sorted.wanting,
    anticipated,
    gangs: gangsOf(sorted.wanting, world),
    askings,
    ignored: new Map([...held, ...sorted.ignored]),
    warnings: [...warnings, ...spare.warnings],
    timers: [...timers, ...sorted.timers, ...spare.timers],
    memory: { ...memory, waits: spare.waits },
  };
}

/** For a cluster that is on its way to having no worker. */
export function withoutSystemPods(wanted: Wanted, { systemNamespaces }: Config): Wanted {
  const [system, pending] = partition(wanted.pending, ({ namespace }) => systemNamespaces.includes(namespace));
  const why = reason('ClusterAsleep', 'System pods alone do not wake an empty cluster.');
  return { ...wanted, pending, ignored: new Map([...wanted.ignored, ...system.map((pod) => [pod, why] as const)]) };
}
