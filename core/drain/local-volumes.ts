import type { Node } from '../model/node.ts';
import { qualifiedName } from '../model/pod.ts';
import { type Reason, reason } from '../model/reason.ts';
import { localVolumeFinder } from '../scheduling/local-volumes.ts';
import type { Snapshot } from '../snapshot.ts';

/** By node name: why a node that has a claim's data on its own disks must stay, whether or not a pod uses it now. */
export function localVolumePins({ nodes, claims, volumes }: Snapshot): Map<string, Reason> {
  const homesOf = localVolumeFinder(nodes);
  const homes = new Map<string, readonly Node[]>();
  for (const volume of volumes) {
    const found = homesOf(volume);
    if (found) homes.set(volume.name, found);
  }
  const pins = new Map<string, Reason>();
  for (const claim of homes.size ? claims : []) {
    if (claim.disposable) continue;
    for (const { name } of homes.get(claim.volumeName ?? '') ?? []) {
      const message = `It holds the local volume ${claim.volumeName} of the claim ${qualifiedName(claim)}. Delete the claim once its data may go.`;
      if (!pins.has(name)) pins.set(name, reason('LocalVolume', message));
    }
  }
  return pins;
}
