import { mapAsync } from 'es-toolkit';
import type { Config } from '../../config/config.ts';
import { Handovers } from '../../disruption/handovers.ts';
import { withWeights } from '../../groups/launch-types.ts';
import { protectedByUs } from '../../groups/protection.ts';
import type { Action } from '../../model/action.ts';
import { SECOND } from '../../model/duration.ts';
import { capacityOf } from '../../model/group.ts';
import { objectKey } from '../../model/pod.ts';
import { reason } from '../../model/reason.ts';
import type { Subject } from '../../observe/sleepers.ts';
import { isMarked, isWaking, subjectsOf, wakeAction } from '../../observe/sleepers.ts';
import { carryOut } from '../../pass/carry-out.ts';
import { concluded, decisionsOf } from '../../pass/decisions.ts';
import { WRITES_AT_ONCE } from '../../pass/execution.ts';
import { gated } from '../../pass/gated.ts';
import { rememberOutcome } from '../../pass/intents.ts';
import { STOP_BEFORE_DEADLINE } from '../../pass/pass.ts';
import { readFully } from '../../pass/read-cluster.ts';
import { readSleep } from '../../pass/read-sleep.ts';
import type { Decision, Lease, Ports } from '../../ports.ts';
import { EMPTY_SNAPSHOT, type Snapshot } from '../../snapshot.ts';
import { CLOSURE_ANNOTATION, REASON_ANNOTATION, SLEEP_ANNOTATION } from '../../stored/marks.ts';
import type { State } from '../../stored/state.ts';
import { own } from '../../support/collections.ts';
import { InputError } from '../../support/errors.ts';
import { listOf } from '../../support/text.ts';
import { restore } from '../../workloads/edits.ts';
import { ownerMinimum, setMinimum } from '../../workloads/hpa-floors.ts';
import { readIdentity } from './own-cluster.ts';

const RELEASED = reason('Released', 'Lowtide is handing the cluster back.');

/** What undoes every mark that Lowtide has left on the cluster and its groups. */
function undoActions(snapshot: Snapshot, state: State, sleepers: readonly Subject[], now: number): Action[] {
  const marked = snapshot.nodes.filter(({ closure, annotations }) => closure || CLOSURE_ANNOTATION in annotations);
  const onGroups = snapshot.groups.flatMap(({ name: pool, desired, instances }): Action[] => {
    const memory = own(state.pools, pool) ?? {};
    const ours = protectedByUs(memory);
    const capacity = capacityOf(instances);
    const actions: Action[] = [];
    // Without its protection, a group that has more than it wants would terminate something.
    if (ours && capacity > desired)
      actions.push({ type: 'resize', pool, from: desired, to: capacity, reason: RELEASED });
    if (ours) actions.push({ type: 'unprotect', pool, instances: ours, reason: RELEASED });
    if (memory.suspendedAzRebalance) actions.push({ type: 'resume-az-rebalance', pool, reason: RELEASED });
    return actions;
  });
  return [
    ...marked.map(({ name, uid }): Action => ({ type: 'reopen', node: name, uid, reason: RELEASED })),
    ...new Handovers(snapshot, now).handBack(snapshot.pods, RELEASED),
    ...sleepers.flatMap((it) => (it.mark ? wakeAction(it, RELEASED, now) : [])),
    ...snapshot.hpas.filter(({ savedFloor }) => savedFloor).map((hpa) => setMinimum(hpa, ownerMinimum(hpa), RELEASED)),
    ...[...snapshot.quotas, ...snapshot.dnsAutoscalers].flatMap((object) => restore(object, RELEASED)),
    ...onGroups.filter(({ type }) => type === 'resize'),
    ...onGroups.filter(({ type }) => type !== 'resize'),
  ];
}

const KEDA_ACTS_WITHIN = 30 * SECOND;

/** No later pass will end the pauses that wake KEDA's workloads, so this waits until KEDA has set their counts. */
async function endPauses({ cluster, clock }: Ports, state: State, until: number): Promise<Action[]> {
  for (;;) {
    await clock.sleep(SECOND);
    const [{ items: workloads }, lists] = await Promise.all([cluster.list('workloads'), readSleep(cluster, state)]);
    if (lists.sleepGap) throw new Error(`Lowtide is paused, but KEDA's workloads are not released: ${lists.sleepGap}`);
    const waking = subjectsOf({ ...EMPTY_SNAPSHOT, ...lists, workloads }, undefined, () => false).filter(isWaking);
    const stopped = waking.flatMap(({ object, workload }) => (workload?.stopped ? objectKey(object) : []));
    if (!stopped.length) return waking.map((it) => wakeAction(it, RELEASED, clock.now()));
    if (clock.now() >= until)
      throw new Error(
        `Lowtide is paused, but KEDA has not started the pods of ${listOf(stopped)}. Run this again once it runs.`,
      );
  }
}

async function waitForLease({ store, clock }: Ports, owner: string, deadline: number): Promise<Lease> {
  while (clock.now() < deadline - 4 * STOP_BEFORE_DEADLINE) {
    const lease = await store.acquire(owner, clock.now(), deadline, { light: true });
    if (lease) return lease;
    await clock.sleep(2000);
  }
  throw new Error('A pass is still holding the lease. Try again.');
}

/** The clean way out. It pauses Lowtide first, so that the next pass does not put everything back. */
export async function release(ports: Ports, config: Config, owner: string, deadline: number): Promise<Decision[]> {
  const { cluster, cloud, store, clock } = ports;
  const stored = await store.readState();
  const { uid, mismatch } = await readIdentity(ports, stored, config);
  if (mismatch) throw new InputError(mismatch.message);
  if (stored.lastPassAt === undefined || uid === undefined)
    throw new InputError(
      `Nothing shows yet that the table is this cluster's, so nothing was released. That takes ${stored.lastPassAt === undefined ? 'a pass' : 'a node in one of its pools'}.`,
    );
  await store.post({ kind: 'pause', id: 'all', createdAt: clock.now() });
  const lease = await waitForLease(ports, owner, deadline);
  try {
    const { state } = lease;
    const { catalog = EMPTY_SNAPSHOT.catalog } = state;
    const found = await cloud.groups({ names: Object.keys(state.pools), discovery: false });
    const groups = found.map((group) => withWeights(group, catalog));
    const snapshot = {
      ...EMPTY_SNAPSHOT,
      ...(await readFully(cluster, config)),
      ...(await readSleep(cluster, state)),
      groups,
      catalog,
    };
    const gap = snapshot.gaps[0] ?? (state.sleep?.marked ? snapshot.sleepGap : undefined);
    if (gap) throw new Error(`Lowtide is paused, but nothing was released: ${gap}`);
    const sleepers = subjectsOf(snapshot, state.sleep, () => false);
    const stopAt = deadline - STOP_BEFORE_DEADLINE;
    const undo = async (actions: readonly Action[]) => {
      const intended = decisionsOf(actions, 'intended', clock.now(), owner);
      await store.record(intended);
      const results = await carryOut(actions, gated(ports, { config, snapshot, stopAt }, { written: state.written }));
      for (const [action, result] of results) rememberOutcome(state, action, result, snapshot, clock.now());
      const outcomes = concluded(intended, actions, results);
      await lease.save(state);
      await store.record(outcomes);
      return outcomes;
    };
    const actions = undoActions(snapshot, state, sleepers, clock.now());
    const decisions = await undo(actions);
    if (actions.some((it) => it.type === 'wake' && it.mark))
      decisions.push(
        ...(await undo(await endPauses(ports, state, Math.min(clock.now() + KEDA_ACTS_WITHIN, stopAt - 10 * SECOND)))),
      );
    const annotated = snapshot.nodes.filter(({ annotations }) => REASON_ANNOTATION in annotations);
    await mapAsync(annotated, ({ name, uid }) => cluster.setNodeReason({ node: name, uid }, undefined), {
      concurrency: WRITES_AT_ONCE,
    });
    const unreadable = sleepers.flatMap((it) => (it.mark || !isMarked(it.object) ? [] : objectKey(it.object)));
    if (unreadable.length)
      throw new Error(
        `All is released but ${listOf(unreadable)}, whose ${SLEEP_ANNOTATION} cannot be read. Wake that by hand.`,
      );
    return decisions;
  } finally {
    await lease.abandon();
  }
}
