import { agentsOn, newNodes } from '../groups/new-node.ts';
import { EBS_DRIVER, HOSTNAME } from '../model/names.ts';
import { isLive, type Pod, type PodShape, qualifiedName } from '../model/pod.ts';
import { reason } from '../model/reason.ts';
import { isRunning, type World } from '../observe/world.ts';
import type { Host, SharedClaim } from '../scheduling/host.ts';
import type { Layout } from '../scheduling/layout.ts';
import { type PodGroup, placePodGroup, podGroupsAmong } from '../scheduling/pod-groups.ts';
import type { Need } from './packing/need.ts';

/** Finds the waiting pods that must share a host. */

/** Network file systems take ReadWriteOnce claims and mount them anywhere, so only EBS may deny a pod a launch. */
const attachesOnce = ({ driver }: SharedClaim) => driver === EBS_DRIVER;

/** A next node of each pool and zone, with its DaemonSets. None is in the layout. */
function nextHosts({ pools, unmade, snapshot }: World, daemons: readonly PodShape[], layout: Layout): Host[] {
  return [...pools, ...unmade()]
    .filter(({ ceiling }) => ceiling.size > 0)
    .flatMap((pool) =>
      newNodes(pool, snapshot).map(({ shape }) => {
        const agents = agentsOn(shape, daemons).map((daemon) => layout.classOf(daemon));
        const labels = { ...shape.labels, [HOSTNAME]: '(new)' };
        return layout.createHost('(new)', { ...shape, labels }, pool.name, agents);
      }),
    );
}

const wouldHold = (podGroup: PodGroup<Need>, host: Host, layout: Layout): boolean =>
  layout.suppose(() => {
    layout.add(host);
    return placePodGroup(podGroup, host, layout);
  });

/** The scheduler would bind such a pod to a new node, where its volume could not be attached. */
function barBehindHolders(needs: readonly Need[], { census, machines }: World): void {
  const sharing = needs.filter(({ demand, podClass }) => demand.pods && podClass.volumes.shared.some(attachesOnce));
  if (!sharing.length) return;
  const staying = new Set(machines.filter((it) => isRunning(it) && !it.notice).map(({ node }) => node.name));
  const holders = new Map<string, Pod>();
  for (const pod of census.withClaims) {
    if (!isLive(pod) || !staying.has(pod.nodeName ?? '')) continue;
    for (const claim of pod.claims) holders.set(`${pod.namespace}/${claim}`, pod);
  }
  for (const need of sharing) {
    for (const { claim } of need.podClass.volumes.shared.filter(attachesOnce)) {
      const holder = holders.get(claim);
      if (!holder) continue;
      const message = `Its claim ${claim} is ReadWriteOnce, and ${qualifiedName(holder)} has it attached to ${holder.nodeName}, so a new node would not help.`;
      need.barred ??= reason('VolumeTiedToNode', message);
    }
  }
}

/** Gives each need its pod groups. Pods with affinity that no new node could hold together are left to go one by one. */
export function formPodGroups(
  needs: readonly Need[],
  world: World,
  daemons: readonly PodShape[],
  layout: Layout,
): void {
  barBehindHolders(needs, world);
  const refused = needs.filter(({ demand, barred }) => demand.pods && !demand.untried && !barred);
  const anticipated = needs.filter(({ demand }) => !demand.pods);
  // No real pod waits for one that may never come.
  const podGroups = [refused, anticipated].flatMap((it) =>
    podGroupsAmong(it, (need) => need.remaining, layout, attachesOnce),
  );
  const hosts = podGroups.length ? nextHosts(world, daemons, layout) : [];
  for (const podGroup of podGroups) {
    if (!podGroup.claim && !hosts.some((host) => wouldHold(podGroup, host, layout))) continue;
    for (const need of podGroup.members.keys()) need.podGroups.add(podGroup);
  }
}
