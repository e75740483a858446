import { union } from 'es-toolkit';
import type { Config } from '../../../core/config/config.ts';
import { type decide, decideGrowth } from '../../../core/decide.ts';
import { DAY, MINUTE, SECOND } from '../../../core/model/duration.ts';
import type { Plan } from '../../../core/model/plan.ts';
import { isFullRead, type Snapshot } from '../../../core/snapshot.ts';
import type { State } from '../../../core/stored/state.ts';
import type { SimulatedWorld } from '../world/world.ts';

/** A pass that runs this shortly before a timer may sleep until it, so it is not left out. */
const BEFORE_TIMER = 30 * SECOND;

interface Decided {
  readonly snapshot: Snapshot;
  readonly config: Config;
  readonly plan: Plan;
  readonly state: State;
  readonly at: number;
  readonly version: number;
  /** When something next happens that is not a scheduled pass. */
  readonly calmUntil: number;
}

/** No result shows a node's reason annotation, and each new one would be a change that takes another pass. */
const decideUnannotated: typeof decide = (snapshot, ...given) => {
  const { urgent, finish } = decideGrowth(snapshot, ...given);
  const { plan, state } = finish();
  // As in a pass that has no stand-in for its planner, growth goes first.
  const actions = urgent.length && isFullRead(snapshot) ? union(urgent, plan.actions) : plan.actions;
  return { plan: { ...plan, actions, notes: plan.notes.filter(({ type }) => type !== 'node') }, state };
};

const isIdle = ({ actions, notes, pods }: Plan) => actions.length + notes.length + pods.length === 0;

/** All that a pass leaves behind, less the times that merely say that it ran. */
const traceOf = ({ plan, state }: Pick<Decided, 'plan' | 'state'>) => [
  plan.warnings,
  plan.withheld,

  // The record of an instance that has left is dropped by whichever pass comes next.
  Object.values(state.terminating).filter(({ left }) => !left),
  { ...state, terminating: 0, lastPassAt: 0, lastFullReadAt: 0, summary: 0, catalog: 0 },
];

/**
 * Finds the scheduled passes that would change nothing. After a pass that did nothing, and until the world next changes,
 * only time can make a difference. The stretch ends at the plan's next timer. A threshold of age is no timer, so the
 * planner is also asked about the stretch's last pass: one that was crossed anywhere in it shows there.
 */
export class QuietPasses {
  private readonly world: SimulatedWorld;
  private last?: Decided;
  private provenUntil = -Infinity;
  private disprovenAt = Infinity;

  constructor(world: SimulatedWorld) {
    this.world = world;
  }

  /** `decide`, watched. */
  readonly planner: typeof decide = (snapshot, previous, config, now) => {
    const { cluster, clock } = this.world;
    const decision = decideUnannotated(snapshot, previous, config, now);
    // With a reservation or a pending pod, a pass also reads the catalog again.
    const isQuiet =
      isFullRead(snapshot) && isIdle(decision.plan) && !snapshot.inbox.some(({ until = Infinity }) => until > now);
    this.last = isQuiet
      ? { ...decision, snapshot, config, at: now, version: cluster.version, calmUntil: clock.nextChangeAt() }
      : undefined;
    this.provenUntil = -Infinity;
    this.disprovenAt = Infinity;
    return decision;
  };

  /** Whether the scheduled pass of this instant would change nothing. */
  isQuiet(now: number): boolean {
    const { last } = this;
    if (!last || last.version !== this.world.cluster.version) return false;
    if (now <= this.provenUntil) return true;
    const end = Math.min(last.calmUntil, (last.plan.nextLook?.at ?? Infinity) - BEFORE_TIMER, now + DAY);
    if (now >= end) return false;
    const trace = JSON.stringify(traceOf(last));
    while (now < this.disprovenAt) {
      const passes = Math.ceil((Math.min(end, this.disprovenAt) - now) / MINUTE);
      // Most stretches are quiet to their end. In one that is not, halving finds the first pass that matters.
      const at = now + (this.disprovenAt < end ? Math.floor((passes - 1) / 2) : passes - 1) * MINUTE;
      const later = decideUnannotated(last.snapshot, last.state, last.config, at);
      if (isIdle(later.plan) && JSON.stringify(traceOf(later)) === trace) {
        this.provenUntil = at;
        return true;
      }
      this.disprovenAt = at;
    }
    return false;
  }
}
