import { once } from 'es-toolkit';
import type { Launch } from '../groups/launch.ts';
import { formatDuration, HOUR, MINUTE } from '../model/duration.ts';
import { arrivalOf } from '../model/node.ts';
import type { Pod } from '../model/pod.ts';
import { reason } from '../model/reason.ts';
import type { Machine, World } from '../observe/world.ts';
import { holdsWork, isRunning } from '../observe/world.ts';
import type { Attempt } from '../stored/attempt.ts';
import type { State } from '../stored/state.ts';
import { groupBy, largest, own } from '../support/collections.ts';
import { fingerprint, truncate } from '../support/text.ts';
import type { Need } from './packing/need.ts';
import { bindingsSince, isKind, kindOf } from './pod-kind.ts';

/** Breaks runaways: pods that Lowtide believes it can help, and that the scheduler goes on refusing. */

/** The scheduler retries a pod as soon as a node changes, so this is ample. */
const BIND_WITHIN = 2 * MINUTE;
const STOP_FOR = HOUR;
/** How long an attempt outlives its last pod: longer than a stop, and than the gap between hourly runs. */
const REMEMBER_FOR = 2 * HOUR;
const TRIES = 2;
/** A group launches into its emptiest zone, so this many tries visit three zones. */
const ZONE_TRIES = 3;

/** One kind of pods in one pass. `attempt` is a copy of the stored one, which `provision` owns and writes into. */
interface Case {
  readonly attempt: Attempt;
  readonly needs: readonly Need[];
  readonly pods: readonly Pod[];
}

export type Attempts = ReadonlyMap<string, Case>;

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

function barIfStopped(needs: readonly Need[], attempt: Attempt): void {
  if (attempt.stoppedUntil !== undefined) for (const need of needs) need.barred ??= stopReason(need, attempt);
}

function strike(attempt: Attempt, now: number): void {
  attempt.awaiting = undefined;
  attempt.strikes++;
  if (attempt.strikes >= triesOf(attempt)) attempt.stoppedUntil = now + STOP_FOR;
}

/** Whether the last launch has turned up and stands unused. One that failed, or that other pods took, is not judged. */
function cameInVain({ attempt, pods }: Case, launches: readonly Launch[], machines: readonly Machine[]): boolean {
  const { awaiting, launchedAt = 0, gambles } = attempt;
  const awaited = launches.filter(({ pool }) => awaiting?.includes(pool.name));
  if (!awaited.length || awaited.some(({ phase }) => phase.name !== 'idle')) return false;
  const isSpare = (machine: Machine) =>
    awaited.some(({ pool }) => pool === machine.pool) &&
    arrivalOf(machine.node) >= launchedAt - 1000 &&
    isRunning(machine) &&
    !holdsWork(machine);
  // A pod that has gone since may have run between two passes, so only one that still waits shows a missed zone.
  return (gambles === true && pods.some(({ createdAt }) => createdAt <= launchedAt)) || machines.some(isSpare);
}

/** Applies what earlier passes found to a kind that has pending pods. */
function resumed(before: Attempt, now: number): Attempt {
  const attempt: Attempt = { ...before, absentSince: undefined };
  const { fitsSince, fittedFor = 0 } = attempt;
  if (fitsSince !== undefined && fittedFor + now - fitsSince >= BIND_WITHIN) {
    if (attempt.awaiting) strike(attempt, now);
    attempt.fitsSince = undefined;
    attempt.fittedFor = undefined;
    attempt.refusedBefore = now;
  }
  if (attempt.stoppedUntil !== undefined && now >= attempt.stoppedUntil) {
    attempt.stoppedUntil = undefined;
    attempt.strikes = triesOf(attempt) - 1;
  }
  return attempt;
}

/** The pods seemed to fit until `at`, and have since gone or lost that room to others. */
function stopClock(attempt: Attempt, at: number, now: number): void {
  const { fitsSince = at, fittedFor = 0 } = attempt;
  attempt.fitsSince = undefined;
  attempt.fittedFor = fittedFor + at - fitsSince;
  // A fit that ends sooner than BIND_WITHIN would otherwise cost two launches for each strike.
  if (!attempt.awaiting || attempt.fittedFor < BIND_WITHIN / 2) return;
  strike(attempt, now);
  attempt.fittedFor = undefined;
}

/** The attempt of a kind that has no pending pod just now, if it is worth keeping. Its clock stops meanwhile. */
function suspended(before: Attempt, { state, now }: World): Attempt | undefined {
  const { absentSince = state.lastPassAt ?? now } = before;
  if (before.launchedAt === undefined || now - absentSince >= REMEMBER_FOR) return undefined;
  const attempt = { ...before, absentSince };
  stopClock(attempt, absentSince, now);
  return attempt;
}

/** An attempt ends when some of the pods that it began with have gone, and a pod of their kind has got a node. */
function progressIn({ state, snapshot }: World): (kind: string, before: Attempt, pods: readonly Pod[]) => boolean {
  const earliest = -largest(Object.values(state.attempts), ({ at }) => -at);
  const bindings = once(() => bindingsSince(earliest, snapshot.pods));
  return (kind, { at, pending }, pods) =>
    pods.filter(({ createdAt }) => createdAt <= at).length < pending && bindings()(kind, at);
}

/** Carries each kind's attempt forward unless some of its pods have bound, and bars the needs that it has stopped. */
export function resumeAttempts(allNeeds: readonly Need[], world: World): Attempts {
  const { state, now } = world;
  const hasProgressed = progressIn(world);
  const refused = allNeeds.filter(({ demand }) => demand.pods && !demand.untried);
  const cases = new Map<string, Case>();
  for (const [kind, needs] of groupBy(refused, ({ podClass }) => kindOf(podClass))) {
    const pods = needs.flatMap(({ demand }) => demand.pods ?? []);
    // The first release named an attempt after its oldest pod.
    const before = own(state.attempts, kind) ?? own(state.attempts, fingerprint(pods[0]?.uid ?? ''));
    const attempt =
      before && !hasProgressed(kind, before, pods)
        ? resumed(before, now)
        : { at: largest(pods, ({ createdAt }) => createdAt), pending: pods.length, strikes: 0 };
    for (const need of needs) need.refusedBefore = attempt.refusedBefore;
    barIfStopped(needs, attempt);
    cases.set(kind, { attempt, needs, pods });
  }
  for (const [kind, before] of Object.entries(state.attempts)) {
    const attempt = isKind(kind) && !cases.has(kind) && suspended(before, world);
    if (attempt && !hasProgressed(kind, before, [])) cases.set(kind, { attempt, needs: [], pods: [] });
  }
  return cases;
}

/** Called once existing and arriving nodes have been tried, before anything more is launched. */
export function judgeAttempts(attempts: Attempts, launches: readonly Launch[], { machines, state, now }: World): void {
  for (const each of attempts.values()) {
    const { attempt, needs } = each;
    const stranded = needs.some(({ barred }) => !barred) && needs.every(({ seats }) => !seats.length);
    // A gang's nodes stand unused until the last has come, and it has a back-off of its own.
    if (!stranded || needs.some(({ demand }) => demand.gang)) continue;
    if (attempt.fitsSince !== undefined) stopClock(attempt, state.lastPassAt ?? now, now);
    if (cameInVain(each, launches, machines)) strike(attempt, now);
    barIfStopped(needs, attempt);
  }
}

/** The attempts as the next pass should find them. */
export function concludeAttempts(attempts: Attempts, { withheld, now }: World): State['attempts'] {
  const concluded = Array.from(attempts, ([kind, { attempt, needs }]): [string, Attempt] => {
    const seats = needs.flatMap((need) => need.seats);
    const gambles = needs.find((need) => need.zoneUncertain)?.zoneUncertain;
    const fits = seats.some(({ route }) => route === 'running' || (route === 'reopened' && !withheld));
    const isPartial =
      needs.some(({ demand }) => demand.gang) && seats.some(({ route }) => route === 'arriving' || route === 'launch');
    const fitsSince = fits && !isPartial ? (attempt.fitsSince ?? now) : undefined;
    const pools = new Set(seats.filter(({ route }) => route === 'launch').map(({ host }) => host.pool ?? ''));
    const launched = !withheld && pools.size > 0 && { awaiting: [...pools], launchedAt: now, gambles };
    return [kind, { ...attempt, fitsSince, ...launched }];
  });
  return Object.fromEntries(concluded);
}
