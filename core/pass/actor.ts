import type { Config } from '../config/config.ts';
import { rememberProtections } from '../groups/protection.ts';
import { auditPools } from '../groups/watched.ts';
import type { Action } from '../model/action.ts';
import { mayLaunch } from '../model/action.ts';
import type { Decision, Lease, Ports } from '../ports.ts';
import type { Snapshot } from '../snapshot.ts';
import type { State } from '../stored/state.ts';
import { carryOut, type Result } from './carry-out.ts';
import type { Execution } from './execution.ts';
import { gated, withIntended, withRequests } from './gated.ts';
import { rememberIntent } from './intents.ts';

/** What actions were decided on, and the state to save with them. */
interface Grounds {
  readonly snapshot: Snapshot;
  readonly state: State;
  readonly now: number;
}

interface Givens {
  readonly ports: Ports;
  readonly config: Config;
  readonly lease: Lease;
  readonly previous: State;
  readonly stopAt: number;
}

/** Acts for one pass: perhaps first on its growth alone, and then on its whole plan. Both go through one gate. */
export class Actor {
  private readonly givens: Givens;
  private execution?: Execution;
  private results: ReadonlyMap<Action, Result> = new Map();

  constructor(givens: Givens) {
    this.givens = givens;
  }

  /** Saves the actions' intent, logs the entries, and carries out what has not been. It writes into the state. */
  async act(actions: readonly Action[], { snapshot, state, now }: Grounds, entries: readonly Decision[]) {
    const { ports, config, lease, previous, stopAt } = this.givens;
    for (const action of actions) rememberIntent(state, action, now);
    const guarded = rememberProtections(state, actions, snapshot, now);
    // The gate's records are taken from the last state, and not from what the planner made of them.
    const unjoined = auditPools(previous, snapshot, config, now);
    const requests = actions.flatMap((action) => (mayLaunch(action) ? [[action.pool, now] as const] : []));
    state.unjoined = withRequests(unjoined, requests, { snapshot, config });
    state.written = withIntended(previous.written, actions, now);
    // Saving proves that the lease is still ours, so it comes before anything is written elsewhere.
    await lease.save(state);
    await ports.store.record(entries);

    this.execution ??= gated(ports, { config, snapshot, stopAt }, { unjoined, written: previous.written });
    const execution = { ...this.execution, snapshot, guarded };
    const results = await carryOut(actions, execution, this.results);
    state.unjoined = withRequests(unjoined, execution.gate.launchedAt, execution);
    state.written = execution.gate.written;
    // In the order of the actions, and not of their answers, so that their entries in the log keep their numbers.
    this.results = new Map(actions.map((action) => [action, results.get(action) as Result]));
    return results;
  }
}
