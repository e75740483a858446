import { mapAsync } from 'es-toolkit';
import type { Action } from '../model/action.ts';
import { ACTION_RULES } from '../model/action-rules.ts';
import type { Decision } from '../ports.ts';
import { groupBy } from '../support/collections.ts';
import { messageOf, RefusedError, StaleDecision, ThrottledError } from '../support/errors.ts';
import { truncate } from '../support/text.ts';
import { execute } from './execute.ts';
import { type Execution, WRITES_AT_ONCE } from './execution.ts';

export interface Result extends Pick<Decision, 'outcome' | 'detail'> {
  /** Why nothing was changed. Absent if something was, or may have been. */
  readonly hindrance?: 'outdated' | 'throttled' | 'refused';
}

function resultOf(error: unknown): Result {
  const detail = truncate(messageOf(error), 1000);
  if (error instanceof StaleDecision) return { outcome: 'skipped', detail, hindrance: 'outdated' };
  if (error instanceof ThrottledError) return { outcome: 'skipped', detail, hindrance: 'throttled' };
  return { outcome: 'failed', detail, hindrance: error instanceof RefusedError ? 'refused' : undefined };
}

/**
 * Runs the actions type by type, but for those that have an `earlier` result. One pool's changes of size go in turn,
 * and stop at the first that goes wrong.
 */
export async function carryOut(
  actions: readonly Action[],
  execution: Execution,
  earlier?: ReadonlyMap<Action, Result>,
): Promise<Map<Action, Result>> {
  const results = new Map<Action, Result>();
  const unsafe = new Set<string>();
  const attempt = async (action: Action): Promise<Result> => {
    try {
      if (action.type === 'terminate' && unsafe.has(action.pool))
        throw new StaleDecision('An earlier change to the group failed.');
      return { outcome: 'done', detail: await execute(execution, action) };
    } catch (error) {
      return resultOf(error);
    }
  };
  const run = async (action: Action): Promise<Result> => {
    const result = earlier?.get(action) ?? (await attempt(action));
    // A termination that failed without a refusal may have happened.
    const onGroup = action.type === 'terminate' ? !result.hindrance : ACTION_RULES[action.type].guardsGroup;
    if (result.outcome !== 'done' && onGroup && 'pool' in action && action.pool) unsafe.add(action.pool);
    return result;
  };
  for (const stage of groupBy(actions, ({ type }) => type).values()) {
    const lanes = groupBy(stage, (action) =>
      ACTION_RULES[action.type].inTurn && 'pool' in action ? action.pool : action,
    );
    await mapAsync(
      [...lanes.values()],
      async (lane) => {
        for (const action of lane) results.set(action, await run(action));
      },
      { concurrency: WRITES_AT_ONCE },
    );
  }
  return results;
}
