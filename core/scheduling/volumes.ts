import { once } from 'es-toolkit';
import type { Claim } from '../model/objects.ts';
import { isLive, type Pod, type PodShape } from '../model/pod.ts';
import { NODE_NAME_FIELD, type NodeSelector, selectorOf } from '../model/selector.ts';
import type { Snapshot } from '../snapshot.ts';
import { upsert } from '../support/collections.ts';
import type { Attachment, SharedClaim, VolumeNeeds } from './host.ts';
import { localVolumeFinder } from './local-volumes.ts';

export const NO_VOLUMES: VolumeNeeds = { selectors: [], attachments: [], shared: [] };

interface ResolvedClaim extends Pick<VolumeNeeds, 'selectors' | 'local'> {
  readonly driver?: string;
  readonly singleNode: boolean;
}

interface Use {
  claim?: Claim;
  users: number;
  /** The pod that has the claim, or else the one that has waited longest for it. */
  holder?: Pod;
}

/** Follows a pod's claims to where its volumes can be used and what they attach. */
export function volumeResolver(snapshot: Snapshot, podsWithClaims: readonly Pod[]): (pod: PodShape) => VolumeNeeds {
  const follower = once(() => claimFollower(snapshot, podsWithClaims));
  return (pod) => (pod.claims.length ? follower()(pod) : NO_VOLUMES);
}

function claimFollower(snapshot: Snapshot, podsWithClaims: readonly Pod[]): (pod: PodShape) => VolumeNeeds {
  // By namespace and then by name, which spares joining the two for each of thousands of pods.
  const uses = new Map<string, Map<string, Use>>();
  const useOf = (namespace: string, name: string) =>
    upsert(
      upsert(uses, namespace, () => new Map<string, Use>()),
      name,
      (): Use => ({ users: 0 }),
    );
  for (const claim of snapshot.claims) useOf(claim.namespace, claim.name).claim = claim;
  const volumes = new Map(snapshot.volumes.map((volume) => [volume.name, volume]));
  const classes = new Map(snapshot.storageClasses.map((storageClass) => [storageClass.name, storageClass]));
  const homesOf = localVolumeFinder(snapshot.nodes);
  const comesFirst = (pod: Pod, other: Pod | undefined) =>
    pod.nodeName || (isLive(pod) && !pod.gated && (!other || (!other.nodeName && pod.createdAt < other.createdAt)));
  for (const pod of podsWithClaims) {
    for (const claim of new Set(pod.claims)) {
      const use = useOf(pod.namespace, claim);
      use.users++;
      if (comesFirst(pod, use.holder)) use.holder = pod;
    }
  }

  function resolve(pod: PodShape, name: string, { claim, holder }: Use): ResolvedClaim | string {
    if (!claim) return `its claim ${name} was not found`;
    if (claim.singlePod && (holder ?? pod) !== pod) return `another pod holds its claim ${name}`;
    if (claim.volumeName) {
      const volume = volumes.get(claim.volumeName);
      if (!volume) return `the volume ${claim.volumeName} of its claim ${name} was not found`;
      const { nodeSelectors, driver, singleNode = claim.singleNode } = volume;
      const nodes = homesOf(volume)?.map((node) => node.name);
      if (!nodes) return { selectors: nodeSelectors, driver, singleNode };
      // By name too, so that no label that a pool's next node is thought to have can make it seem to fit.
      const byName: NodeSelector = [[{ key: NODE_NAME_FIELD, operator: 'In', values: nodes }]];
      return { selectors: [...nodeSelectors, byName], driver, singleNode, local: { claim: name, nodes } };
    }
    const storageClass = classes.get(claim.storageClass ?? '');
    if (!storageClass?.waitsForConsumer || !storageClass.driver) {
      return `its claim ${name} is not bound, and no storage class will provision it for a new node`;
    }
    const selectors = storageClass.allowedTopologies ? [storageClass.allowedTopologies] : [];
    if (claim.selectedNode) selectors.push([selectorOf({ [NODE_NAME_FIELD]: claim.selectedNode })]);
    return { selectors, driver: storageClass.driver, singleNode: claim.singleNode };
  }

  return (pod) => {
    const selectors: NodeSelector[] = [];
    const attachments: Attachment[] = [];
    const shared: SharedClaim[] = [];
    let blocked: string | undefined;
    let local: VolumeNeeds['local'];
    for (const claim of new Set(pod.claims)) {
      const name = `${pod.namespace}/${claim}`;
      const use = useOf(pod.namespace, claim);
      const found = resolve(pod, name, use);
      if (typeof found === 'string') {
        blocked ??= found;
        continue;
      }
      const { driver } = found;
      selectors.push(...found.selectors);
      local ??= found.local;
      const sharedClaim = use.users > 1 ? name : undefined;
      if (driver) attachments.push({ driver, sharedClaim });
      if (sharedClaim && found.singleNode && !use.claim?.singlePod) shared.push({ claim: name, driver });
    }
    return { selectors, attachments, shared, blocked, local };
  };
}
