import { once } from 'es-toolkit';
import type { Config } from './config/config.ts';
import { demand, withoutSystemPods } from './demand/demand.ts';
import { disrupt } from './disruption/disrupt.ts';
import { emptyingOf } from './disruption/emptying.ts';
import type { Action } from './model/action.ts';
import type { Plan } from './model/plan.ts';
import { observe } from './observe/observe.ts';
import { provision } from './provisioning/provision.ts';
import { settle, stateAfterGrowth, urgentActions } from './settle.ts';
import type { Snapshot } from './snapshot.ts';
import type { State } from './stored/state.ts';

/** A decision that has got as far as growth. */
export interface Halfway {
  /** The reopenings and launches that the plan will hold, whatever is retired. */
  readonly urgent: readonly Action[];
  /** What to save before they are carried out. */
  state(): State;
  finish(): { plan: Plan; state: State };
}

/** Each stage returns a value and changes none of its arguments, except that `disrupt` is handed the board for good. */
export function decideGrowth(snapshot: Snapshot, previous: State, config: Config, now: number): Halfway {
  const world = observe(snapshot, previous, config, now);
  const all = demand(world);
  const emptying = emptyingOf(world, all);
  const wanted = emptying.underWay ? withoutSystemPods(all, config) : all;
  const { growth, board } = provision(world, wanted);
  const finish = once(() => {
    const disruption = disrupt(world, emptying, growth, board);
    const { plan, state } = settle(world, wanted, growth, disruption);
    return { plan, state: world.withheld?.code === 'WrongCluster' ? previous : state };
  });
  return { urgent: urgentActions(world, growth), state: () => stateAfterGrowth(world, wanted, growth), finish };
}

/**
 * The whole decision, as a pure function. The state that comes back holds what was observed; what the actions do to it
 * is added by the pass as it carries them out.
 */
export function decide(snapshot: Snapshot, previous: State, config: Config, now: number): { plan: Plan; state: State } {
  return decideGrowth(snapshot, previous, config, now).finish();
}
