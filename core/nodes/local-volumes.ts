import { qualifiedName } from '../model/pod.ts';
import { type Reason, reason } from '../model/reason.ts';
import { localVolumeFinder } from '../placement/scheduling/local-volumes.ts';
import type { Snapshot } from '../snapshot.ts';

/** By node name: why a node that has a claim's data on its own disks must stay, whether or not a pod uses it now. */
export function localVolumePins({ nodes, claims, volumes }: Snapshot): Map<string, Reason> {
  const homesOf = localVolumeFinder(nodes);
  const byName = new Map(volumes.map((volume) => [volume.name, volume]));
  const pins = new Map<string, Reason>();
  for (const claim of claims) {
    const volume = claim.disposable ? undefined : byName.get(claim.volumeName ?? '');
    if (!volume) continue;
    for (const { name } of homesOf(volume) ?? []) {
      const message = `It holds the local volume ${volume.name} of the claim ${qualifiedName(claim)}. Delete the claim once its data may go.`;
      if (!pins.has(name)) pins.set(name, reason('LocalVolume', message));
    }
  }
  return pins;
}
