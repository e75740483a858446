import { once } from 'es-toolkit';
import type { Config } from './config/config.ts';
import { demand } from './demand/demand.ts';
import type { Action } from './model/action.ts';
import type { Plan } from './model/plan.ts';
import { retire } from './nodes/retire.ts';
import { observe } from './observe/observe.ts';
import { place } from './placement/place.ts';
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

/** Each stage returns a value and changes none of its arguments, except that `retire` is handed the board for good. */
export function decideGrowth(snapshot: Snapshot, previous: State, config: Config, now: number): Halfway {
  const world = observe(snapshot, previous, config, now);
  const wanted = demand(world);
  const { growth, board } = place(world, wanted);
  const finish = once(() => {
    const retirement = retire(world, wanted.emptying, growth, board);
    const { plan, state } = settle(world, wanted, growth, retirement);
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
