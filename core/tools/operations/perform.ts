import type { Config } from '../../config/config.ts';
import { SECOND } from '../../model/duration.ts';
import { isNodeCalled } from '../../model/node.ts';
import { labelOf, poolsCalled, withTitles } from '../../model/pool-names.ts';
import { observe } from '../../observe/observe.ts';
import { readAndDecide } from '../../pass/planning.ts';
import type { Sources } from '../../pass/read.ts';
import { statusView } from '../../pass/status.ts';
import type { Decision } from '../../ports.ts';
import type { State } from '../../stored/state.ts';
import { InputError, messageOf } from '../../support/errors.ts';
import { timestamp } from '../../support/text.ts';
import { explainWithHistory } from '../explain/explain.ts';
import { decisionLine, planView } from '../explain/views.ts';
import { change } from './change.ts';
import type { Requester } from './requester.ts';
import { EXAMPLES, type Request, type RequestOf } from './requests.ts';

const WAIT_FOR_PASS = 20 * SECOND;

export interface RequestContext extends Requester {
  /** Asks the deployed stack for a pass. */
  wake(cluster: string): Promise<void>;
  /** Only `plan` and `explain` need the cluster and the account. */
  live?(): Promise<{ sources: Sources; config: Config }>;
  /** Replays that much of the record, which takes the simulator. */
  report?(since: number): Promise<object>;
}

function poolsNamed(name: string, { summary }: State): string[] {
  const pools = poolsCalled(name, summary?.pools ?? []);
  if (pools.length) return pools.map((it) => it.name);
  const known = summary
    ? `The managed pools are ${summary.pools.map(labelOf).join(', ') || 'none'}.`
    : 'No pass has run yet.';
  throw new InputError(`"${name}" is not a managed pool. ${known}`);
}

/** The table cannot filter by namespace or node, so so many decisions are looked through. */
const MOST_SEARCHED = 10_000;

async function history(request: RequestOf<'history'>, { store, clock }: Requester) {
  const { namespace, node, limit } = request;
  const { pools: all = [] } = (await store.readState()).summary ?? {};
  const known = request.pool ? poolsCalled(request.pool, all) : [];
  // A pool that is no longer managed still has its history, and a reservation is logged under the name that it gave.
  const pools = new Set([request.pool, ...known.map(({ name }) => name)]);
  const query = { since: clock.now() - request.since, limit: (namespace ?? node) ? MOST_SEARCHED : limit };
  const found = await Promise.all([...pools].map((pool) => store.history({ ...query, pool })));
  const isWanted = (it: Decision) =>
    (!node || isNodeCalled(it.node ?? it.subject.split(' ')[0] ?? '', node)) &&
    (!namespace ||
      it.subject === namespace ||
      it.objects?.some((name) => name.startsWith(`${namespace}/`)) ||
      it.reason.message.includes(` ${namespace}/`));
  const newest = found
    .flat()
    .filter(isWanted)
    .sort((a, b) => (a.id < b.id ? 1 : -1))
    .slice(0, limit);
  return {
    decisions: newest.map(decisionLine).map(withTitles(all)),
    details: newest.map((it) => ({ ...it, at: timestamp(it.at) })),
  };
}

async function reconcileNow(state: State, { store, clock, wake }: RequestContext) {
  if (!state.summary) throw new InputError('No pass has run yet, so the table does not say which cluster to wake.');
  const since = clock.now();
  const failure = await wake(state.summary.cluster).catch(messageOf);
  if (failure) return { done: `No pass could be asked for: ${failure}` };
  while (clock.now() < since + WAIT_FOR_PASS) {
    await clock.sleep(SECOND);
    const { lastPassAt = 0 } = await store.readState();
    if (lastPassAt === state.lastPassAt) continue;
    const decisions = await store.history({ since: Math.min(since, lastPassAt), limit: 100 });
    return { done: 'A pass has run.', decisions: decisions.reverse().map(decisionLine) };
  }
  return {
    done: 'A pass was asked for, but none ran within 20 seconds. Check status and the logs of the reconcile function.',
  };
}

/** Carries out one request of the console function or the CLI, and answers with plain JSON. */
export async function perform(request: Request, context: RequestContext): Promise<object> {
  const { store, clock } = context;
  if (request.action === 'help') {
    const actions = Object.entries(EXAMPLES).map(([action, it]) => [
      action,
      { does: it.does, example: { action, ...it.with } },
    ]);
    return { help: 'Send one of these examples as the test event.', actions: Object.fromEntries(actions) };
  }
  if (request.action === 'history') return history(request, context);
  if (request.action === 'report') {
    if (!context.report) throw new InputError('report needs the record, and not only the state.');
    return context.report(request.since);
  }
  const state = await store.readState();
  if (request.action === 'status') return statusView(state, await store.inbox(), clock.now());
  if (request.action === 'reconcile') return reconcileNow(state, context);
  if (request.action === 'plan' || request.action === 'explain') {
    if (!context.live) throw new InputError(`${request.action} needs the cluster, and not only the table.`);
    const { sources, config } = await context.live();
    const { plan, snapshot, state: next, now } = await readAndDecide(sources, config, state, { inbox: store.inbox() });
    if (request.action === 'plan') return planView(plan);
    return explainWithHistory(request, { plan, state: next, world: observe(snapshot, state, config, now) }, store);
  }
  const pools = 'pool' in request && request.pool ? poolsNamed(request.pool, state) : [];
  const parts = request.action === 'scale' ? pools.map((pool) => ({ ...request, pool })) : [request];
  const done = (await Promise.all(parts.map((part) => change(part, context)))).join(' ');
  try {
    if (state.summary) await context.wake(state.summary.cluster);
    return { done };
  } catch (error) {
    return {
      done,
      note: `It takes effect within a minute, because no pass could be asked for now: ${messageOf(error)}`,
    };
  }
}
