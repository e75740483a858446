import { wholeOf } from '../groups/pool.ts';
import type { ZoneBalance } from '../groups/zone-balance.ts';
import { POLICIES } from '../model/disruption.ts';
import type { Reason } from '../model/reason.ts';
import { reason } from '../model/reason.ts';
import type { VainSearch } from '../stored/replacement.ts';
import type { NodeMemory } from '../stored/state.ts';
import type { Candidate } from './candidates.ts';
import { inOrderOfRemoval } from './candidates.ts';
import type { Disposition } from './causes/cause.ts';
import { kept } from './causes/cause.ts';
import { removalOf } from './causes/index.ts';
import { maintenance } from './causes/repair.ts';
import { review } from './objections.ts';
import type { Proposal } from './replacement/proposal.ts';
import { holdAfterFailure } from './replacement/proposal.ts';
import { planRenewals } from './replacement/renewals.ts';
import type { Resumed } from './replacement/resume.ts';
import { awaiting, resume } from './replacement/resume.ts';
import { findSavings, mayGoForCheaper, whyNotCheaper } from './replacement/savings.ts';
import type { Givens } from './selection.ts';
import { Selection } from './selection.ts';

function dispositionInTurn(candidate: Candidate, selection: Selection): Disposition {
  const { wait } = candidate;
  const pool = wholeOf(candidate.pool);
  if (selection.capacityWithout(candidate) < pool.floor.size) {
    const message = `${pool.title} is at its floor of ${pool.floor.size} (${pool.floor.source}). ${wait?.message ?? ''}`;
    return kept(reason('AtMinimum', message.trim()));
  }
  return removalOf(candidate, selection);
}

/** Puts off each node that would leave its group uneven, since a removal in another zone may yet let it go. */
function* evenly(order: readonly Candidate[], balance: ZoneBalance): Generator<Candidate> {
  const putOff: Candidate[] = [];
  for (const it of order) {
    if (balance.hold(it.pool, [it.instance])) putOff.push(it);
    else yield it;
  }
  yield* putOff.length < order.length ? evenly(putOff, balance) : putOff;
}

export interface Choice {
  readonly dispositions: ReadonlyMap<Candidate, Disposition>;
  /** The replacements that go on, and those that could begin. */
  readonly resumed: readonly Resumed[];
  readonly proposals: readonly Proposal[];
  readonly searchedInVain?: VainSearch;

  readonly proveFrom?: string;
}

/** The replacements that hold on top of every removal, among the nodes that would otherwise stay or wait for jobs. */
function propose(
  staying: ReadonlyMap<Candidate, Reason | undefined>,
  dispositions: Map<Candidate, Disposition>,
  selection: Selection,
) {
  const { world } = selection;
  const renewals = planRenewals(staying, selection);
  const renewed = new Set(renewals.proposals.flatMap(({ old }) => old));
  const others = [...staying].flatMap(([it, objection]) =>
    mayGoForCheaper(it) &&
    !objection &&
    !renewed.has(it) &&
    !holdAfterFailure(it, world) &&
    !selection.holdOnDisruption(it, POLICIES.cheaper)
      ? it
      : [],
  );
  const savings = findSavings(others, selection);
  const proposals = [...renewals.proposals, ...savings.proposals];
  for (const [candidate, disposition] of renewals.dispositions) {
    // A node that is winding down anyway is not reopened to wait for its turn.
    if (disposition.is !== 'kept' || dispositions.get(candidate)?.is !== 'leaving')
      dispositions.set(candidate, disposition);
  }
  for (const { old, cause, reason: why } of proposals)
    for (const candidate of old)
      dispositions.set(
        candidate,
        awaiting(candidate, cause, why, 'It stays until its turn has come and the new nodes are ready.'),
      );
  for (const candidate of others) {
    const before = dispositions.get(candidate);
    const why = whyNotCheaper(candidate, savings.inVain);
    if (why && before?.is === 'kept')
      dispositions.set(candidate, { ...before, reason: reason(before.reason.code, `${before.reason.message} ${why}`) });
  }
  return { proposals, searchedInVain: savings.inVain };
}

/** Chooses which of the candidates leave, one after another: replacements under way, removals, and new replacements. */
export function choose(candidates: readonly Candidate[], givens: Givens): Choice {
  const { world } = givens;
  const objections = new Map<Candidate, Reason | undefined>();
  const dispositions = new Map<Candidate, Disposition>();
  const memories = new Map<Candidate, NodeMemory>();
  const remember = (it: Candidate, more: NodeMemory | undefined) =>
    more && memories.set(it, { ...memories.get(it), ...more });
  for (const candidate of candidates) {
    const reviewed = review(candidate, world);
    objections.set(candidate, reviewed.objection);
    if (reviewed.objection) dispositions.set(candidate, kept(reviewed.objection));
    remember(candidate, reviewed.remember);
  }
  const order = inOrderOfRemoval(
    candidates.filter((it) => !objections.get(it)),
    world,
  );
  const selection = new Selection(givens, order);

  const spares = new Set<Candidate>();
  const resumed = (world.state.replacements ?? []).map((record) => resume(record, objections, spares, selection));
  for (const [candidate, memory] of resumed.flatMap((it) => it.memories ?? [])) remember(candidate, memory);
  const taken = new Map(resumed.flatMap((it) => it.dispositions));
  for (const [candidate, disposition] of taken) dispositions.set(candidate, disposition);
  for (const candidate of evenly(
    order.filter((it) => !taken.has(it)),
    selection.balance,
  )) {
    const disposition = dispositionInTurn(candidate, selection);
    if (disposition.is === 'leaving') selection.remove(candidate);
    remember(candidate, disposition.remember);
    dispositions.set(candidate, disposition);
  }

  const replacing = new Set(world.pools.filter(({ settings }) => Object.values(settings.replace).some(Boolean)));
  const replaces = (it: Candidate) => replacing.has(it.pool) || maintenance(it, { world }) !== undefined;
  const stays = (it: Candidate) =>
    !taken.has(it) &&
    !memories.get(it)?.replacement &&
    (dispositions.get(it)?.is === 'kept' || (it.wait && dispositions.get(it)?.reason.code === 'WaitingForJobs'));
  const staying = new Map(candidates.filter((it) => replaces(it) && stays(it)).map((it) => [it, objections.get(it)]));
  const proposed = staying.size ? propose(staying, dispositions, selection) : { proposals: [] };
  for (const [candidate, memory] of memories)
    dispositions.set(candidate, { ...(dispositions.get(candidate) as Disposition), remember: memory });
  return { dispositions, resumed, ...proposed, proveFrom: selection.proveFrom };
}
