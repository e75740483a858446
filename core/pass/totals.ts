import type { Action } from '../model/action.ts';
import { poolNameOf } from '../model/family-names.ts';
import type { Plan } from '../model/plan.ts';
import type { Backoff, State } from '../stored/state.ts';
import { own } from '../support/collections.ts';

/** The counts with what this pass has done. Those of pools that have gone are dropped. */
export function totalsAfter(previous: State, state: State, plan: Plan, done: readonly Action[]): State['totals'] {
  const totals = new Map(
    plan.pools.map(({ name }) => [
      name,
      structuredClone(own(previous.totals ?? {}, name) ?? { launches: 0, backoffs: {}, disruptions: {} }),
    ]),
  );
  const count = (counts: Record<string, number> = {}, key: string) =>
    Object.assign(counts, { [key]: (counts[key] ?? 0) + 1 });
  for (const action of done) {
    const pool = 'pool' in action && action.pool ? totals.get(poolNameOf(action.pool)) : undefined;
    if (pool && action.type === 'resize') pool.launches += Math.max(0, action.to - action.from);
    if (action.type === 'terminate') count(pool?.disruptions, action.reason.code);
  }
  for (const [name, { cause }] of newBackoffs(previous, state)) count(totals.get(poolNameOf(name))?.backoffs, cause);
  return Object.fromEntries(totals);
}

/** By group. */
export const newBackoffs = (previous: State, state: State): [string, Backoff][] =>
  Object.entries(state.pools).flatMap(([name, { backoff }]): [string, Backoff][] =>
    backoff && backoff.failedAt !== own(previous.pools, name)?.backoff?.failedAt ? [[name, backoff]] : [],
  );
