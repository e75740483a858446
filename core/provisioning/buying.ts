import { MINUTE } from '../model/duration.ts';
import { ZONE } from '../model/names.ts';
import type { World } from '../observe/world.ts';
import type { Market, Offering } from './packing/offering.ts';
import { buyForOneRound } from './packing/one-round.ts';
import type { Packer } from './packing/packer.ts';
import type { RankedNeed } from './packing/ranking.ts';

/** An update's surge has room for the pods that it moves. One that still waits after this needs a node of its own. */
const STAND_BACK_FOR = 10 * MINUTE;

/** Chooses new nodes for the needs: from the pools and zones that are well, and only then from the others. */
export function buyNodes(
  packer: Packer,
  needs: readonly RankedNeed[],
  { extra, overall }: Market,
  { impaired, snapshot, now }: World,
): void {
  const buy = (offerings: readonly Offering[], buyers: readonly RankedNeed[]) =>
    packer.packByPriority(
      buyers.filter(({ need }) => need.remaining > 0 && !need.barred),
      offerings,
      overall,
    );
  const notUpdating = extra.filter(({ pool }) => !pool.updatedByEks);
  const well = notUpdating.filter(({ sample }) => !impaired.has(sample.labels[ZONE] ?? ''));
  buyForOneRound(packer, needs, well, overall);
  buy(well, needs);
  if (well.length < notUpdating.length) buy(notUpdating, needs);
  const seenAt = now - (snapshot.readTook ?? 0);
  if (notUpdating.length < extra.length)
    buy(
      extra,
      needs.filter(({ need }) => seenAt - (need.demand.pods?.[0]?.createdAt ?? now) >= STAND_BACK_FOR),
    );
}
