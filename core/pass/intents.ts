import { nextBackoff } from '../groups/backoff.ts';
import { rememberLifted } from '../groups/protection.ts';
import type { Action, SleepWorkload, WakeWorkload } from '../model/action.ts';
import { objectKey, qualifiedName } from '../model/pod.ts';
import type { Snapshot } from '../snapshot.ts';
import type { SleepMemory } from '../stored/sleep.ts';
import { copyOf } from '../stored/sleep.ts';
import { memoryOf, type State } from '../stored/state.ts';
import { own } from '../support/collections.ts';
import { withWrite } from '../workloads/reverts.ts';
import type { Result } from './carry-out.ts';

/** What an action leaves in the state. The intent is saved before the call, so a pass that dies leaves it too. */

export function rememberIntent(state: State, action: Action, now: number): void {
  if (action.type === 'sleep' && action.workload && state.sleep)
    state.sleep.copies[action.workload] = copyOf(action.mark, action.workloadUid);
  if (action.type === 'reopen') memoryOf(state.nodes, action.node).reopenedAt = now;
  if (!('pool' in action) || action.pool === undefined) return;
  const pool = memoryOf(state.pools, action.pool);
  switch (action.type) {
    case 'resize':
      // A repeat keeps the first attempt's time, so that a request which never gets through times out.
      if (pool.resize?.to === action.to && !pool.resize.confirmed) break;
      pool.resize = { to: action.to, at: now, confirmed: false };
      pool.grewAt = now;
      pool.firstSeenAt ??= now;
      break;
    case 'withdraw':
      pool.resize = undefined;
      pool.expected = action.to;
      break;
    case 'terminate':
      state.terminating[action.instance] = { at: now, decrement: action.decrement };
      if (action.decrement) pool.expected = (pool.expected ?? 0) - action.weight;
      if (action.decrement) pool.shrankAt = now;
      if (action.expect === 'unregistered') pool.replacedAt = now;
      break;
    case 'suspend-az-rebalance':
      pool.suspendedAzRebalance = true;
      break;
  }
}

function rememberSleep(
  memory: SleepMemory | undefined,
  action: SleepWorkload | WakeWorkload,
  result: Result,
  now: number,
) {
  if (!memory) return;
  const key = objectKey(action);
  if (result.hindrance === 'refused') {
    memory.refused[key] = now;
    memory.refusal = result.detail;
  }
  const { workload, workloadUid, mark } = action;
  // A write that is turned down may have met the owner's own zero, which must not be woken.
  const isVoid = action.type === 'sleep' ? result.hindrance : result.outcome === 'done' && !mark;
  if (workload && isVoid) delete memory.copies[workload];
  else if (workload && mark && result.outcome === 'done') memory.copies[workload] = copyOf(mark, workloadUid);
  if (result.outcome === 'done' && action.type === 'sleep' && action.again)
    memory.reverts[key] = withWrite(memory.reverts[key] ?? [], now);
}

/** After a failure the intent stands, because the call may have worked and only its reply been lost. */
export function rememberOutcome(state: State, action: Action, result: Result, snapshot: Snapshot, now: number): void {
  const { outcome, hindrance, detail } = result;
  if (action.type === 'terminate') {
    if (hindrance) delete state.terminating[action.instance];
    // Reads lag behind the call, which may have come long after the decision.
    else state.terminating[action.instance] = { at: now, decrement: action.decrement };
  }
  if (action.type === 'resize' && hindrance === 'refused') {
    const pool = memoryOf(state.pools, action.pool);
    pool.resize = undefined;
    pool.backoff = nextBackoff(pool.backoff, 'refused', detail ?? '', now);
  }
  if ((action.type === 'unprotect' || action.type === 'resume-az-rebalance') && hindrance === 'refused')
    memoryOf(state.pools, action.pool).handBackRefusedAt = now;
  if (action.type === 'set-status' && hindrance === 'refused')
    state.statusDeniedAt = { ...state.statusDeniedAt, [action.kind]: now };
  if (action.type === 'set-hpa-minimum' && outcome === 'done' && action.to > action.from) {
    const hpa = qualifiedName(action);
    state.floorReverts[hpa] = withWrite(own(state.floorReverts, hpa) ?? [], now);
  }
  if (action.type === 'sleep' || action.type === 'wake') rememberSleep(state.sleep, action, result, now);
  if (outcome !== 'done' || !('pool' in action) || action.pool === undefined) return;
  const pool = memoryOf(state.pools, action.pool);
  if (action.type === 'resize' && pool.resize) pool.resize = { to: action.to, at: now, confirmed: true };
  if (action.type === 'terminate' && action.decrement && pool.resize)
    pool.resize = { ...pool.resize, to: pool.resize.to - action.weight };
  if (action.type === 'unprotect') rememberLifted(state, action, snapshot, now);
  if (action.type === 'resume-az-rebalance') pool.suspendedAzRebalance = undefined;
}
