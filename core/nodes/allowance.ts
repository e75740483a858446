import { PROFILES } from '../config/profiles.ts';
import type { BudgetsOf } from '../drain/budgets.ts';
import { DisruptionsAllowed } from '../drain/budgets.ts';
import { hasBegunDrain } from '../model/closure.ts';
import type { Pod } from '../model/pod.ts';
import type { Launch } from '../pools/launch.ts';
import type { Pool } from '../pools/pool.ts';
import type { PoolSize } from '../pools/size.ts';
import { sizeAsRead } from '../pools/size.ts';
import type { World } from '../world.ts';
import { isClosed } from '../world.ts';
import type { Handovers } from './handovers.ts';

/** Keeps a pass on a large cluster short. The next one goes on. */
const CLOSINGS_PER_PASS = 200;

/** What one pass may still begin, and the pools' sizes as its nodes leave. `retire` owns it. */
export class Allowance {
  readonly sizes: Map<Pool, PoolSize>;
  readonly handovers: Handovers;
  private readonly disruptions: DisruptionsAllowed;
  private readonly left: Record<'closings' | 'drains' | 'terminations', number>;

  constructor({ machines, config }: World, launches: readonly Launch[], budgetsOf: BudgetsOf, handovers: Handovers) {
    this.handovers = handovers;
    const profile = PROFILES[config.profile];
    const draining = machines.filter((machine) => isClosed(machine) && hasBegunDrain(machine.node));
    const terminating = machines.filter(({ phase, instance }) => phase === 'terminating' && instance);
    this.sizes = new Map(launches.map(({ pool, size }) => [pool, size]));
    this.disruptions = new DisruptionsAllowed(budgetsOf);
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

  takeDisruption(pod: Pod): boolean {
    if (this.disruptions.refusal(pod)) return false;
    this.disruptions.spend(pod);
    return true;
  }
}
