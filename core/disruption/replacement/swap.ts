import { countBy, mean, sumBy } from 'es-toolkit';
import type { Pool } from '../../groups/pool.ts';
import { isPartOf, unitOf, wholeOf } from '../../groups/pool.ts';
import type { Catalog } from '../../model/catalog.ts';
import { ZONE } from '../../model/names.ts';
import type { Reason } from '../../model/reason.ts';
import type { Need } from '../../provisioning/packing/need.ts';
import { needOf } from '../../provisioning/packing/need.ts';
import type { Offering } from '../../provisioning/packing/offering.ts';
import { hostFrom, isInStock, takeOne } from '../../provisioning/packing/offering.ts';
import { Packer } from '../../provisioning/packing/packer.ts';
import { rankNeeds } from '../../provisioning/packing/ranking.ts';
import type { Host, PodClass } from '../../scheduling/host.ts';
import { groupBy, largest, own, upsert } from '../../support/collections.ts';
import type { Candidate } from '../candidates.ts';
import type { Displaced } from '../relocation/displaced.ts';
import type { Obstacle } from '../relocation/relocation.ts';
import type { Selection } from '../selection.ts';
import { mayCover } from './cover.ts';

/** A pass prices many sets, so the exact search gets far less for each than it does for pending pods. */
const PRICING_EFFORT = 3000;

/** What one of a pool's nodes costs in a zone. Growth goes by the mean over the zones, so that like pools stay equal. */
function priceIn({ template }: Pool, zone: string, { spotPrices, zonalSpotPrices }: Catalog): number {
  if (template?.priceSource !== 'spot') return template?.price ?? 0;
  const ratios = [...template.byType.keys()].map((type) => {
    const [here, everywhere] = [zonalSpotPrices?.[type]?.[zone], own(spotPrices, type)];
    return here && everywhere ? here / everywhere : 1;
  });
  return template.price * mean(ratios);
}

/** Old nodes, and the new ones that would have to be launched for their pods. */
export interface Swap {
  readonly old: readonly Candidate[];
  readonly bought: readonly Offering[];
  readonly savesPerHour: number;
}

export const launchOf = ({ bought }: Swap): Record<string, number> => countBy(bought, ({ pool }) => pool.name);

/** The offerings that may take a node's place: of no lower priority, in good health, and where their group would launch next. */
export function offeringsFor(old: readonly Candidate[], { board, world }: Selection): Offering[] {
  const priority = largest(old, ({ pool }) => pool.settings.priority);
  const isWell = ({ pool, sample, doubtful }: Offering) =>
    !doubtful && !pool.update && !pool.launchRoom && !world.impaired.has(sample.labels[ZONE] ?? '');
  const isNext = ({ population, siblings }: Offering) =>
    siblings.every((it) => it.population.nodes >= population.nodes);
  return board
    .market()
    .extra.filter((it) => isInStock(it) && it.pool.settings.priority >= priority && isWell(it) && isNext(it));
}

const reserve = (old: readonly Candidate[], { relocation, board }: Selection) => {
  for (const { node } of old) relocation.reserve(board.hosts.get(node) as Host);
};

/** Gives the old nodes' pods what room there is on the others. Returns those that are left, with the zones that each must avoid. */
export function takeRoom(old: readonly Candidate[], selection: Selection): Map<Need, string[]> {
  const { layout } = selection.board;
  const needs = new Map<PodClass, Need>();
  const avoided = new Map<Need, string[]>();
  const onDropped = ({ podClass, within }: Displaced, count: number, zones: readonly string[] = []) => {
    const demand = { source: 'a replacement', shape: { ...podClass, claims: [] }, count: 0, pool: within?.name };
    const need = upsert(needs, podClass, () => ({ ...needOf(demand, layout), ...(!within && { podClass }) }));
    need.remaining += count;
    upsert(avoided, need, () => []).push(...zones);
  };
  reserve(old, selection);
  for (const candidate of old) selection.vacate(candidate, { limitFill: true, force: () => true, onDropped });
  return avoided;
}

/** What the packer would launch for the pods that have no other room. It changes nothing. Undefined if it finds no way for `most`. */
export function price(
  old: readonly Candidate[],
  offerings: readonly Offering[],
  selection: Selection,
  most = Infinity,
): Swap | undefined {
  const { layout } = selection.board;
  const market = selection.board.market();
  const bought = layout.suppose(() => {
    const avoided = takeRoom(old, selection);
    const needs = [...avoided.keys()];
    if (needs.length && most < Infinity && !mayCover(needs, offerings, most)) return undefined;
    const ranked = rankNeeds(needs, { ...market, upcoming: [], extra: offerings }, layout);
    // Priority has had its say in the choice of offerings, so here only the price counts.
    const byPrice = ranked.map((it) => {
      const usable = [...it.fits].filter(([{ sample }]) => !avoided.get(it.need)?.includes(sample.labels[ZONE] ?? ''));
      return { ...it, fits: new Map(usable.map(([offering, fit]) => [offering, { ...fit, rank: 0 }])) };
    });
    const packer = new Packer(layout, PRICING_EFFORT);
    packer.packByPriority(byPrice, offerings, market.overall);
    return needs.every(({ remaining }) => remaining === 0) ? packer.planned.map(({ offering }) => offering) : undefined;
  });
  return bought && swapOf(old, bought, selection);
}

export function swapOf(old: readonly Candidate[], bought: readonly Offering[], { world }: Selection): Swap {
  const { catalog } = world.snapshot;
  const before = sumBy(
    old,
    ({ pool, instance }) =>
      (priceIn(pool, instance.zone, catalog) * instance.weight * (1 - (world.prepaid.shares.get(instance.id) ?? 0))) /
      unitOf(pool),
  );
  const after = sumBy(bought, ({ pool, sample, prepaid }) =>
    prepaid ? 0 : priceIn(pool, sample.labels[ZONE] ?? '', catalog),
  );
  return { old, bought, savesPerHour: Math.round((before - after) * 1e4) / 1e4 };
}

/** The pool that the swap would take below its floor. */
export const floorPassedBy = ({ old, bought }: Pick<Swap, 'old' | 'bought'>, selection: Selection): Pool | undefined =>
  old
    .map(({ pool }) => pool)
    .find((pool) => {
      const leaving = sumBy(old, (it) => (isPartOf(it.pool, pool) ? it.instance.weight : 0));
      return (
        selection.capacityOf(pool) - leaving + bought.filter((it) => isPartOf(it.pool, pool)).length * unitOf(pool) <
        wholeOf(pool).floor.size
      );
    });

/** The proof of a removal, for all the old nodes together and with the new ones added. If it fails, nothing has changed. */
export function prove(
  { old, bought }: Pick<Swap, 'old' | 'bought'>,
  selection: Selection,
  { rehearse = false } = {},
): Reason | undefined {
  const { relocation, board, balance } = selection;
  for (const [pool, leaving] of groupBy(old, (it) => it.pool)) {
    const instances = leaving.map(({ instance }) => instance);
    const uneven = balance.hold(pool, instances, bought.filter((it) => it.pool === pool).length);
    if (uneven) return uneven;
  }
  const planned = bought.map((offering, i) => ({
    pool: offering.pool,
    host: hostFrom(offering, `(for ${old[0]?.node.name} ${i})`),
  }));
  let obstacle: Obstacle | undefined;
  board.layout.trial(() => {
    reserve(old, selection);
    relocation.addPlanned(planned);
    for (const candidate of old)
      obstacle ??= selection.vacate(candidate, { limitFill: false, rehearse, handsOver: true });
    for (const { host } of planned) relocation.reserve(host);
    for (const offering of bought) takeOne(offering, board.market().overall, board.layout);
    return !obstacle;
  });
  return obstacle?.reason;
}
