import { median } from 'es-toolkit';
import { MINUTE } from '../model/duration.ts';
import { ZONE } from '../model/names.ts';
import type { Node } from '../model/node.ts';
import type { Reason } from '../model/reason.ts';
import { reason } from '../model/reason.ts';
import { groupBy } from '../support/collections.ts';
import type { Impairment, Machine } from '../world.ts';
import { isSettled } from '../world.ts';

const ZONAL_SHIFT_TAINT = 'eks-arc-zonal-shift/impaired-zone';

/** Nodes that fall silent this close together have one cause. */
const TOGETHER = 5 * MINUTE;

/** All of them, or most of them at once. */
function haveGoneSilent(machines: readonly Machine[]): boolean {
  const silent = machines.filter(({ phase }) => phase === 'unready').map(({ node }) => node.readySince);
  if (silent.length === machines.length) return silent.length > 1;
  if (silent.length <= Math.max(2, machines.length / 2)) return false;
  const middle = median(silent);
  return silent.filter((at) => Math.abs(at - middle) <= TOGETHER).length > machines.length / 2;
}

/** The zones that traffic has been shifted away from, or whose nodes have gone silent together. */
export function impairedZones(machines: readonly Machine[]): Map<string, Impairment> {
  const byZone = groupBy(machines.filter(isSettled), ({ node }) => node.labels[ZONE]);
  const zones = new Map<string, Impairment>();
  for (const [zone, inZone] of byZone) {
    if (zone === undefined) continue;
    if (inZone.some(({ node }) => node.taints.some(({ key }) => key === ZONAL_SHIFT_TAINT)))
      zones.set(zone, { kind: 'shift', what: `a zonal shift is moving traffic away from ${zone}` });
    else if (byZone.size > 1 && haveGoneSilent(inZone))
      zones.set(zone, { kind: 'silence', what: `the nodes in ${zone} have gone silent together` });
  }
  return zones;
}

export function zoneHolds(machines: readonly Machine[], zones: ReadonlyMap<string, Impairment>): [Node, Reason][] {
  return (zones.size ? machines : []).flatMap(({ node }): [Node, Reason][] => {
    const zone = zones.get(node.labels[ZONE] ?? '');
    return zone ? [[node, reason('ZoneImpaired', `Nothing is removed from its zone while ${zone.what}.`)]] : [];
  });
}
