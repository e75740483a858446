import { formatDuration, HOUR, MINUTE } from '../model/duration.ts';
import { reason } from '../model/reason.ts';
import type { Launch } from '../pools/launch.ts';
import type { Attempt } from '../stored/attempt.ts';
import type { State } from '../stored/state.ts';
import { own } from '../support/collections.ts';
import { fingerprint, truncate } from '../support/text.ts';
import type { Machine, World } from '../world.ts';
import { holdsWork, isRunning } from '../world.ts';
import type { Need } from './need.ts';

/** Breaks runaways: pods that Lowtide believes it can help, and that the scheduler goes on refusing. */

/** The scheduler retries a pod as soon as a node changes, so this is ample. */
const BIND_WITHIN = 2 * MINUTE;
const STOP_FOR = HOUR;
const TRIES = 2;
/** A group launches into its emptiest zone, so this many tries visit three zones. */
const ZONE_TRIES = 3;

/** Copies of the stored attempts, which `place` owns and writes into. */
type Attempts = ReadonlyMap<Need, { readonly key: string; readonly attempt: Attempt }>;

const triesOf = (attempt: Attempt) => (attempt.gambles ? ZONE_TRIES : TRIES);

function stopReason({ demand }: Need, attempt: Attempt) {
  const pause = `Nothing more is launched for it for ${formatDuration(STOP_FOR)}.`;
  if (attempt.gambles) {
    const message = `It needs a particular zone, and a multi-zone group launched elsewhere ${ZONE_TRIES} times. ${pause} Add a single-zone pool.`;
    return reason('WrongZone', message);
  }
  const said = truncate(demand.pods?.[0]?.unschedulable ?? '', 300);
  const message = `Nodes launched for it arrived twice and ${demand.shape.spec.schedulerName} did not bind it, so it has a rule that Lowtide does not model. ${pause} The scheduler says: ${said}`;
  return reason('Runaway', message);
}

function strike(attempt: Attempt, now: number): void {
  attempt.awaiting = undefined;
  attempt.strikes++;
  if (attempt.strikes >= triesOf(attempt)) attempt.stoppedUntil = now + STOP_FOR;
}

/** Whether the last launch has turned up and stands unused. One that failed, or that other pods took, is not judged. */
function cameInVain(attempt: Attempt, launches: readonly Launch[], machines: readonly Machine[]): boolean {
  const awaited = launches.filter(({ pool }) => attempt.awaiting?.includes(pool.name));
  if (!awaited.length || awaited.some(({ phase }) => phase.name !== 'idle')) return false;
  const isSpare = (machine: Machine) =>
    awaited.some(({ pool }) => pool === machine.pool) &&
    machine.node.createdAt >= (attempt.launchedAt ?? 0) - 1000 &&
    isRunning(machine) &&
    !holdsWork(machine);
  return attempt.gambles === true || machines.some(isSpare);
}

/** Carries each class's attempt forward unless some of its pods have bound, and applies what earlier passes found. */
export function resumeAttempts(needs: readonly Need[], { state, now }: World): Attempts {
  const attempts = new Map<Need, { key: string; attempt: Attempt }>();
  for (const need of needs) {
    const { pods, untried } = need.demand;
    const oldest = pods?.[0];
    if (!oldest || untried) continue;
    // The oldest pod names the attempt, so the attempt ends when that pod binds.
    const key = fingerprint(oldest.uid);
    const before = own(state.attempts, key);
    const stuck = before && pods.filter((pod) => pod.createdAt <= before.at).length >= before.pending;
    const newest = pods.at(-1)?.createdAt ?? now;
    const attempt: Attempt = stuck ? { ...before } : { at: newest, pending: pods.length, strikes: 0 };

    if (attempt.fitsSince !== undefined && now - attempt.fitsSince >= BIND_WITHIN) {
      if (attempt.awaiting) strike(attempt, now);
      attempt.fitsSince = undefined;
      attempt.refusedBefore = now;
    }
    if (attempt.stoppedUntil !== undefined && now >= attempt.stoppedUntil) {
      attempt.stoppedUntil = undefined;
      attempt.strikes = triesOf(attempt) - 1;
    }
    need.refusedBefore = attempt.refusedBefore;
    if (attempt.stoppedUntil !== undefined) need.barred = stopReason(need, attempt);
    attempts.set(need, { key, attempt });
  }
  return attempts;
}

/** Called once existing and arriving nodes have been tried, before anything more is launched. */
export function judgeAttempts(attempts: Attempts, launches: readonly Launch[], { machines, now }: World): void {
  for (const [need, { attempt }] of attempts) {
    if (need.barred || need.seats.length || !cameInVain(attempt, launches, machines)) continue;
    strike(attempt, now);
    if (attempt.stoppedUntil !== undefined) need.barred = stopReason(need, attempt);
  }
}

/** The attempts as the next pass should find them. */
export function concludeAttempts(attempts: Attempts, { withheld, now }: World): State['attempts'] {
  const concluded = Array.from(attempts, ([{ seats, gambles }, { key, attempt }]): [string, Attempt] => {
    const fitsSince = seats.some(({ route }) => route === 'running') ? (attempt.fitsSince ?? now) : undefined;
    const pools = new Set(seats.filter(({ route }) => route === 'launch').map(({ host }) => host.pool ?? ''));
    const launched = !withheld && pools.size > 0 && { awaiting: [...pools], launchedAt: now, gambles };
    return [key, { ...attempt, fitsSince, ...launched }];
  });
  return Object.fromEntries(concluded);
}
