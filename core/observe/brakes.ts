import type { Reason } from '../model/reason.ts';
import { reason } from '../model/reason.ts';
import type { Snapshot } from '../snapshot.ts';
import { isFullRead } from '../snapshot.ts';
import type { Machine } from '../world.ts';
import { hasFallenSilent, isWitness } from '../world.ts';

/** Cluster Autoscaler's share. */
const MOST_UNREADY = 0.45;

/** Why no node may take a step towards removal in this pass. */
export function clusterBrake(snapshot: Snapshot, machines: readonly Machine[]): Reason | undefined {
  if (!isFullRead(snapshot)) return reason('LightRead', 'Only a full read may remove a node.');
  if (snapshot.gaps.length)
    return reason('IncompleteSnapshot', `Nothing is removed while a read fails: ${snapshot.gaps[0]}`);
  const witnesses = machines.filter(isWitness);
  const unready = witnesses.filter(hasFallenSilent).length;
  if (unready < 2 || unready <= witnesses.length * MOST_UNREADY) return undefined;
  const message = `${unready} of ${witnesses.length} nodes are unready, which suggests a wider fault, so nothing is removed.`;
  return reason('ClusterUnready', message);
}
