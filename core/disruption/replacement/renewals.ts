import { isPartOf, wholeOf } from '../../groups/pool.ts';
import { MINUTE } from '../../model/duration.ts';
import type { Reason, ReasonCode } from '../../model/reason.ts';
import { reason } from '../../model/reason.ts';
import { priceOf } from '../../provisioning/packing/ranking.ts';
import { sortBy } from '../../support/collections.ts';
import type { Candidate } from '../candidates.ts';
import { LONGEST_WAIT } from '../candidates.ts';
import type { Disposition } from '../causes/cause.ts';
import { kept } from '../causes/cause.ts';
import { expiryOf } from '../causes/index.ts';
import { optOut } from '../drain/opt-out.ts';
import type { Selection } from '../selection.ts';
import type { Proposal } from './proposal.ts';
import { atOnce, holdAfterFailure } from './proposal.ts';
import type { Swap } from './swap.ts';
import { floorPassedBy, offeringsFor, price, prove, swapOf } from './swap.ts';

/** Nodes that are outdated or too old. They go one for one, in their own pool if it can launch. */

/** Proofs in one pass. Half are for the first nodes, and half go round the rest, since the first may stay blocked. */
const EFFORT = 100;

function hasTurn(position: number, nodes: number, now: number): boolean {
  const half = EFFORT / 2;
  const turn = Math.floor(position / half);
  return turn === 0 || turn === 1 + (Math.floor(now / MINUTE) % Math.ceil(nodes / half - 1));
}

const because = (code: ReasonCode, { message }: Reason, more: string) => reason(code, `${message} ${more}`);

/** The swap that holds, or why there is none. */
function renew(candidate: Candidate, selection: Selection): Swap | string {
  const { pool } = candidate;
  const offerings = offeringsFor([candidate], selection);
  const ownOfferings = sortBy(
    offerings.filter((it) => isPartOf(it.pool, pool)),
    (it) => [priceOf(it)],
  );
  if (selection.board.market().overall.left === 0) return 'maxNodes leaves no room to launch first.';
  let why = ownOfferings.length
    ? `No new node of ${pool.title} could take its pods.`
    : `${pool.title} cannot launch first: it is at its ceiling of ${wholeOf(pool).ceiling.size}, or backed off.`;
  for (const tried of [ownOfferings, offerings]) {
    const packed = tried.length ? price([candidate], tried, selection) : undefined;
    // Even if its pods fit elsewhere, something keeps the node, such as a floor or a zone.
    const swap = packed && (packed.bought.length ? packed : swapOf([candidate], ownOfferings.slice(0, 1), selection));
    if (!swap?.bought.length || floorPassedBy(swap, selection)) continue;
    const obstacle = prove(swap, selection);
    if (!obstacle) return swap;
    why = obstacle.message;
  }
  return why;
}

/** Gives a disposition to each node that has expired and would otherwise stay, and proposes the replacements that hold. */
export function planRenewals(staying: ReadonlyMap<Candidate, Reason | undefined>, selection: Selection) {
  const { world } = selection;
  const expired = [...staying].flatMap(([candidate, objection]) => {
    const expiry = expiryOf(candidate, world);
    return expiry ? [{ candidate, objection, ...expiry }] : [];
  });
  const dispositions = new Map<Candidate, Disposition>();
  const proposals: Proposal[] = [];
  let mayClose = atOnce(world);
  const queue = sortBy(expired, ({ candidate: { node } }) => [!node.closure, node.createdAt, node.name]);
  for (const [position, { candidate, objection, cause, reason: why }] of queue.entries()) {
    const { wait, node } = candidate;
    const blocked = (message: string) =>
      dispositions.set(candidate, kept(because('ReplacementBlocked', why, `It is not replaced: ${message}`)));
    const inLine = kept(because('AwaitingReplacement', why, 'It waits for its turn.'));
    const standing = optOut(node) ?? candidate.pin;
    const hold =
      standing ??
      (wait
        ? undefined
        : (objection ?? holdAfterFailure(candidate, world) ?? selection.holdOnDisruption(candidate, cause)));
    if (candidate.pool.reusesInstances)
      blocked('its warm pool would take the instance back, and start it again as it is. Use an instance refresh.');
    else if (hold) blocked(hold.message);
    else if (wait) {
      const closed = because(why.code, why, `It takes no new pods. ${wait.message}`);
      // A job that never ends must not hold up the other nodes.
      const overdue = node.closure?.cause === cause.name && world.now - node.closure.since > LONGEST_WAIT;
      dispositions.set(candidate, overdue || mayClose-- > 0 ? { is: 'kept-closed', cause, reason: closed } : inLine);
    } else if (world.overrides.quiet !== undefined || !hasTurn(position, queue.length, world.now))
      dispositions.set(candidate, inLine);
    else {
      const swap = renew(candidate, selection);
      if (typeof swap === 'string') blocked(swap);
      else {
        selection.exchange(
          swap.old,
          swap.bought.map(({ pool }) => pool),
        );
        proposals.push({ ...swap, cause, reason: why });
      }
    }
  }
  return { dispositions, proposals };
}
