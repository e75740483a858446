import { difference, partition, pick } from 'es-toolkit';
import type { Config } from '../config/config.ts';
import type { decide } from '../decide.ts';
import { ACTION_RULES, isAllowed } from '../model/action-rules.ts';
import { SECOND } from '../model/duration.ts';
import type { Plan } from '../model/plan.ts';
import type { Decision, Lease, Ports, Wake } from '../ports.ts';
import { isFullRead } from '../snapshot.ts';
import type { State, Summary } from '../stored/state.ts';
import { groupBy } from '../support/collections.ts';
import { InputError } from '../support/errors.ts';
import { Actor } from './actor.ts';
import type { Result } from './carry-out.ts';
import { concluded } from './decisions.ts';
import { rememberOutcome } from './intents.ts';
import { Journal, keyOf } from './journal.ts';
import type { Draft } from './planning.ts';
import { Planning } from './planning.ts';
import type { ParseConfig } from './policy.ts';
import { followPolicy, refusalOf, tellOfPolicy } from './policy.ts';
import { isFullReadDue, readSnapshot } from './read.ts';
import type { RecordWriter } from './record/writer.ts';
import { eventsFor, leaveNotes, publishStatus } from './telling.ts';
import { newBackoffs, totalsAfter } from './totals.ts';

/** Longer than one request can take, with time left to save the outcomes. */
export const STOP_BEFORE_DEADLINE = 15 * SECOND;

/** A third of a function's time, so that there is warning long before passes stop acting. */
const SLOW_AFTER = 40 * SECOND;

export interface Invocation extends Wake {
  /** Unique to this invocation. */
  readonly owner: string;
  /** When the invocation ends at the latest, and its lease with it. */
  readonly deadline: number;
  /** Stands in for `decide`, to prove that the gate needs nothing of it. */
  readonly planner?: typeof decide;
  /** The config as it was written, which the state keeps for `plan --table`. */
  readonly configText?: string;
  readonly parseConfig?: ParseConfig;
  /** Whether to keep the status ConfigMap. */
  readonly publishes?: boolean;
  /** Keeps the record that `report` reads. */
  readonly recordWriter?: Pick<RecordWriter, 'note'>;
  onPass?(report: PassReport): void;
  /** Has another invocation run the pass that a caller asked for and this one has no time for. */
  passOn?(wake: Wake): Promise<void>;
}

export interface PassReport {
  readonly at: number;
  readonly light: boolean;
  readonly plan: Plan;
  /** What was written to the log. */
  readonly decisions: readonly Decision[];
  readonly errors: readonly string[];
  /** Pools that were backed off in this pass. */
  readonly failedLaunches: number;
}

/**
 * The plan, with the growth that has been carried out in first place. If later news changed that growth, the rest is
 * left to the next pass, which will have read what was done.
 */
export function afterGrowth(grown: Draft, final: Draft): { plan: Plan; state: State } {
  const { plan, state } = final.finish();
  if (!grown.urgent.length) return { plan, state };
  const stands = difference(grown.urgent.map(keyOf), final.urgent.map(keyOf)).length === 0;
  if (!stands) return { plan: { ...plan, actions: grown.urgent, notes: [] }, state: grown.state() };
  const done = new Set(grown.urgent.map(keyOf));
  const rest = plan.actions.filter((it) => !(final.urgent.includes(it) && done.has(keyOf(it))));
  return { plan: { ...plan, actions: [...grown.urgent, ...rest] }, state };
}

function summaryOf({ withheld, pools: rows, pods, warnings }: Plan, { cluster }: Config, last?: Summary): Summary {
  // A light read cannot tell these.
  const pools = rows.map((it) => {
    const before = it.outdated === undefined && last?.pools.find(({ name }) => name === it.name);
    return before ? { ...it, ...pick(before, ['outdated', 'requestedShare']) } : it;
  });
  const counts = [...groupBy(pods, ({ outcome }) => outcome)].map(([outcome, { length }]) => [outcome, length]);
  return { cluster, withheld, pools, pods: Object.fromEntries(counts), warnings: warnings.slice(0, 20) };
}

/** Read, grow, act, disrupt, act. */
async function runPass(ports: Ports, grants: Config, lease: Lease, previous: State, invocation: Invocation) {
  const { store } = ports;
  const startedAt = ports.clock.now();
  const stopAt = invocation.deadline - STOP_BEFORE_DEADLINE;
  const staysLight = invocation.light && !isFullReadDue(previous, startedAt);
  const policy = await followPolicy(ports, grants, previous, staysLight, invocation.parseConfig);
  const { config } = policy;
  const actor = new Actor({ ports, config, lease, previous, stopAt });
  const author = `${invocation.owner} ${previous.lastPassAt}`;

  const read = await readSnapshot(ports, config, previous, { light: invocation.light, inbox: store.inbox() });
  const planning = new Planning(ports, config, previous, invocation.planner);
  const { now } = planning;

  // No pod waits for a consolidation to be worked out.
  const grown = await planning.grow(read);
  if (grown.urgent.length) {
    const state = grown.state();
    const entries = new Journal(state, now, author).intend(grown.urgent);
    await actor.act(grown.urgent, { snapshot: grown.snapshot, state, now }, entries);
  }

  const final = await planning.disrupt(grown, { acts: true });
  const { snapshot } = final;
  const { plan: decided, state } = afterGrowth(grown, final);
  const plan = { ...decided, warnings: [...refusalOf(policy.memory), ...decided.warnings] };
  if (plan.withheld?.code === 'WrongCluster') throw new InputError(plan.withheld.message);
  state.summary = summaryOf(plan, config, previous.summary);
  state.policy = policy.memory;
  state.configText = policy.memory?.text ?? invocation.configText;
  const [actions, withheld] = partition(plan.actions, (action) => isAllowed(action, plan.withheld));
  const light = !isFullRead(snapshot);
  const took = ports.clock.now() - startedAt;
  if (!light) state.slowPass = took > SLOW_AFTER ? took : undefined;
  const journal = new Journal(state, now, author);
  const told = policy.news && tellOfPolicy(policy.news, grants, now, author);
  const observed = [...(told ? [told.decision] : []), ...journal.observe(withheld, plan.withheld?.message, light)];
  const intended = journal.intend(actions);
  const results = await actor.act(actions, { snapshot, state, now }, [...observed, ...intended]);
  const decisions = concluded(intended, actions, results);
  const news = actions.flatMap((action, i) => {
    const result = results.get(action) as Result;
    rememberOutcome(state, action, result, snapshot, ports.clock.now());
    return journal.conclude(action, intended[i] as Decision, result) ? [result] : [];
  });
  const done = actions.filter((it) => results.get(it)?.outcome === 'done');
  state.totals = totalsAfter(previous, state, plan, done);
  const notes = [...(told ? [told.note] : []), ...eventsFor(done, snapshot), ...(plan.withheld ? [] : plan.notes)];
  const errors = config.observeOnly ? [] : await leaveNotes(notes, ports, state, stopAt);
  if (invocation.publishes && !light && !config.observeOnly && ports.clock.now() < stopAt)
    errors.push(...(await publishStatus(ports, state, snapshot.inbox)));
  await lease.save(state);
  await store.record(decisions);
  const terminated = done.flatMap((it) => (it.type === 'terminate' ? it.instance : []));
  invocation.recordWriter?.note({ snapshot, config, state, plan, now, terminated });

  // What has only just gone wrong deserves a second look at once. The same failure again can wait for the schedule.
  const soon = news.some(({ hindrance }) => hindrance) ? { at: now + 2 * SECOND, light: false } : plan.nextLook;
  const stuck = !news.length && actions.some(({ type }) => ACTION_RULES[type].waitsForSchedule);
  const report: PassReport = {
    at: now,
    light,
    plan: { ...plan, nextLook: stuck ? undefined : soon },
    decisions: [...observed, ...decisions],
    errors,
    failedLaunches: newBackoffs(previous, state).length,
  };
  return { state, report };
}

/**
 * Runs a pass under the lease, and again for as long as other callers ask for one meanwhile. Returns the last pass's
 * report, or undefined if someone else holds the lease: they will run again in our place.
 */
export async function reconcile(ports: Ports, config: Config, invocation: Invocation): Promise<PassReport | undefined> {
  const { store, clock } = ports;
  const { owner, deadline } = invocation;
  const lease = await store.acquire(owner, clock.now(), deadline, { light: invocation.light });
  if (!lease) return undefined;
  let { state } = lease;
  let light = invocation.light && (lease.inherited?.light ?? true);
  try {
    for (;;) {
      const startedAt = clock.now();
      const pass = await runPass(ports, config, lease, state, { ...invocation, light });
      invocation.onPass?.(pass.report);
      const timeForAnother = clock.now() + 2 * (clock.now() - startedAt) < deadline - 2 * STOP_BEFORE_DEADLINE;
      const again = await lease.release();
      if (!again) return pass.report;
      if (!timeForAnother) {
        await lease.abandon();
        await invocation.passOn?.(again);
        return pass.report;
      }
      ({ state } = pass);
      ({ light } = again);
    }
  } catch (error) {
    // If this fails too, the lease runs out by itself.
    await lease.abandon().catch(() => undefined);
    throw error;
  }
}
