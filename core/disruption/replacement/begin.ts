import type { Launch } from '../../groups/launch.ts';
import type { Pool } from '../../groups/pool.ts';
import type { PoolSize } from '../../groups/size.ts';
import { grownBy, request, sizeAsRead } from '../../groups/size.ts';
import type { Action } from '../../model/action.ts';
import { hasBegunDrain } from '../../model/closure.ts';
import { reason } from '../../model/reason.ts';
import type { World } from '../../observe/world.ts';
import { isRunning } from '../../observe/world.ts';
import type { Offering } from '../../provisioning/packing/offering.ts';
import type { Replacement } from '../../stored/replacement.ts';
import { groupBy } from '../../support/collections.ts';
import { listOf, plural } from '../../support/text.ts';
import type { Proposal } from './proposal.ts';
import { atOnce } from './proposal.ts';
import { launchOf } from './swap.ts';

/** Asks for the new nodes of as many proposals as may begin. Call it last, when each pool's other changes are known. */
export function beginReplacements(
  proposals: readonly Proposal[],
  underWay: readonly Replacement[],
  launches: readonly Launch[],
  sizes: Map<Pool, PoolSize>,
  world: World,
): { begun: Map<Proposal, Replacement>; actions: Action[] } {
  if (!proposals.length) return { begun: new Map(), actions: [] };
  const { machines, now } = world;
  const replacing = new Set(underWay.flatMap(({ nodes }) => nodes));
  let busy = machines.filter((it) => isRunning(it) && (replacing.has(it.node.uid) || hasBegunDrain(it.node))).length;
  // Pending pods come first, and a new node must be known for what it is, so the pool has to be at rest.
  const atRest = new Set(
    launches.flatMap(({ pool, phase, countInDoubt }) => {
      const size = sizes.get(pool);
      const booting = pool.members.some(({ bootingSince }) => bootingSince !== undefined);
      const unchanged = size?.target === pool.desired && size.capacity === pool.capacity;
      return phase.name === 'idle' && !countInDoubt && !booting && unchanged ? pool : [];
    }),
  );
  const mayAsk = ({ pool }: Offering) => atRest.has(pool) || !sizes.has(pool);
  const begun = new Map<Proposal, Replacement>();
  for (const proposal of proposals) {
    const { old, bought, cause, savesPerHour } = proposal;
    if ((busy > 0 && busy + old.length > atOnce(world)) || !bought.every(mayAsk)) continue;
    busy += old.length;
    const nodes = old.map(({ node }) => node.uid);
    begun.set(proposal, {
      cause: cause.name,
      reason: proposal.reason,
      nodes,
      launch: launchOf(proposal),
      savesPerHour,
      at: now,
    });
  }

  const purchases = [...begun.keys()].flatMap((proposal) => proposal.bought.map(({ pool }) => ({ pool, proposal })));
  const actions = Array.from(
    groupBy(purchases, ({ pool }) => pool),
    ([pool, list]) => {
      const served = [...new Set(list.map(({ proposal }) => proposal))];
      const { code, message } = (served[0] as Proposal).reason;
      const names = listOf(served.flatMap(({ old }) => old.map(({ node }) => node.name)));
      const why = reason(code, `${plural(list.length, 'node')} to replace ${names}. ${message}`);
      const { size, action } = request(pool, grownBy(pool, sizes.get(pool) ?? sizeAsRead(pool), list.length), why);
      sizes.set(pool, size);
      return action;
    },
  );
  return { begun, actions };
}
