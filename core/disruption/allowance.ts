import { PROFILES } from '../config/profiles.ts';
import type { Launch } from '../groups/launch.ts';
import type { Pool } from '../groups/pool.ts';
import type { PoolSize } from '../groups/size.ts';
import { sizeAsRead } from '../groups/size.ts';
import { ZoneBalance } from '../groups/zone-balance.ts';
import type { Shortfall } from '../model/availability.ts';
import { Availability } from '../model/availability.ts';
import { hasBegunDrain } from '../model/closure.ts';
import type { DisruptionPolicy } from '../model/disruption.ts';
import type { Pod } from '../model/pod.ts';
import type { World } from '../observe/world.ts';
import { isClosed } from '../observe/world.ts';
import type { BudgetsOf } from './drain/budgets.ts';
import { DisruptionsAllowed } from './drain/budgets.ts';
import type { Handovers } from './handovers.ts';

/** Keeps a pass on a large cluster short. The next one goes on. */
const CLOSINGS_PER_PASS = 200;

export type Wait = Pick<Shortfall, 'message' | 'endsAt'>;

/** What one pass may still begin, and the pools' sizes as its nodes leave. `disrupt` owns it. */
export class Allowance {
  readonly world: World;
  readonly sizes: Map<Pool, PoolSize>;
  readonly handovers: Handovers;
  readonly balance = new ZoneBalance();
  private readonly disruptions: DisruptionsAllowed;
  private readonly availability: Availability;
  private readonly budgetsOf: BudgetsOf;
  private readonly left: Record<'closings' | 'drains' | 'terminations', number>;

  constructor(world: World, launches: readonly Launch[], budgetsOf: BudgetsOf, handovers: Handovers) {
    const { machines, config, snapshot, now } = world;
    this.world = world;
    this.handovers = handovers;
    const profile = PROFILES[config.profile];
    const draining = machines.filter((machine) => isClosed(machine) && hasBegunDrain(machine.node));
    const terminating = machines.filter(({ phase, instance }) => phase === 'terminating' && instance);
    this.sizes = new Map(launches.map(({ pool, size }) => [pool, size]));
    this.disruptions = new DisruptionsAllowed(budgetsOf);
    this.availability = new Availability(snapshot, now);
    this.budgetsOf = budgetsOf;
    this.left = {
      closings: CLOSINGS_PER_PASS,
      drains: profile.drains - draining.length,
      terminations: Math.max(profile.terminations, Math.floor(machines.length / 10)) - terminating.length,
    };
  }

  sizeOf(pool: Pool): PoolSize {
    return this.sizes.get(pool) ?? sizeAsRead(pool);
  }

  /** False if none is left. */
  takeOne(of: keyof Allowance['left']): boolean {
    return this.left[of]-- > 0;
  }

  /** Lets the pod go, or else says what it waits for. */
  takeDisruption(pod: Pod, { forcedBy, pods }: DisruptionPolicy): Wait | undefined {
    const { availability, disruptions } = this;
    if (pods === 'deleted') return undefined;
    const lacking = () => {
      if (pod.handover) return availability.gap(pod);
      return this.budgetsOf(pod).length ? undefined : availability.shortfall(pod);
    };
    const shortfall = forcedBy ? undefined : lacking();
    if (shortfall) return { message: "It waits for a pod's successor to be ready.", endsAt: shortfall.endsAt };
    if (disruptions.refusal(pod)) return { message: 'Its drain waits for a budget.' };
    disruptions.spend(pod);
    availability.remove(pod);
    return undefined;
  }
}
