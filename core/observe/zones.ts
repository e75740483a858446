import { median } from 'es-toolkit';
import { DAY, MINUTE } from '../model/duration.ts';
import type { Impairment } from '../model/group.ts';
import { ZONE } from '../model/names.ts';
import type { Node } from '../model/node.ts';
import type { Reason } from '../model/reason.ts';
import { reason } from '../model/reason.ts';
import { CORDON } from '../model/taint.ts';
import { groupBy } from '../support/collections.ts';
import type { Machine } from './world.ts';
import { hasFallenSilent, isWitness } from './world.ts';

const ZONAL_SHIFT_TAINT = 'eks-arc-zonal-shift/impaired-zone';

/** Nodes that fall silent this close together have one cause. */
const TOGETHER = 5 * MINUTE;

/** After this, the nodes are more likely dead than their zone. */
const LONGEST_OUTAGE = DAY;

/** All of them, or most of a larger number. */
function haveGoneSilent(machines: readonly Machine[], now: number): boolean {
  const silent = machines.filter(hasFallenSilent).map(({ node }) => node.readySince);
  if (silent.length < (silent.length === machines.length ? 2 : 3)) return false;
  const middle = median(silent);
  const together = silent.filter((at) => Math.abs(at - middle) <= TOGETHER);
  return together.length > machines.length / 2 && now - middle < LONGEST_OUTAGE;
}

/** AWS documents only that a shift cordons the zone's nodes, and not its taint. */
const areAllCordoned = (machines: readonly Machine[]) =>
  machines.length > 1 && machines.every(({ node }) => node.taints.some(({ key }) => key === CORDON.key));

/** The zones that traffic has been shifted away from, or whose nodes have gone silent together. */
export function impairedZones(machines: readonly Machine[], now: number): Map<string, Impairment> {
  const byZone = groupBy(machines.filter(isWitness), ({ node }) => node.labels[ZONE]);
  const zones = new Map<string, Impairment>();
  for (const [zone, inZone] of byZone) {
    if (zone === undefined) continue;
    if (inZone.some(({ node }) => node.taints.some(({ key }) => key === ZONAL_SHIFT_TAINT)))
      zones.set(zone, { kind: 'shift', what: `a zonal shift is moving traffic away from ${zone}` });
    else if (byZone.size > 1 && haveGoneSilent(inZone, now))
      zones.set(zone, { kind: 'sign', what: `the nodes in ${zone} have gone silent together` });
    else if (byZone.size > 1 && areAllCordoned(inZone))
      zones.set(zone, { kind: 'sign', what: `every node in ${zone} is cordoned, as in a zonal shift` });
  }
  return zones;
}

export function zoneHolds(machines: readonly Machine[], zones: ReadonlyMap<string, Impairment>): [Node, Reason][] {
  return (zones.size ? machines : []).flatMap(({ node }): [Node, Reason][] => {
    const zone = zones.get(node.labels[ZONE] ?? '');
    return zone ? [[node, reason('ZoneImpaired', `Nothing is removed from its zone while ${zone.what}.`)]] : [];
  });
}
