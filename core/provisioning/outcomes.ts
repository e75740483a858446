import type { Config } from '../config/config.ts';
import type { Launch } from '../groups/launch.ts';
import type { DemandPlan, PodOutcome, PodPlan } from '../model/plan.ts';
import { type Pod, qualifiedName } from '../model/pod.ts';
import { type Reason, reason } from '../model/reason.ts';
import { formatResources } from '../model/resources.ts';
import type { Host } from '../scheduling/host.ts';
import type { Layout } from '../scheduling/layout.ts';
import { nodeRoom } from '../scheduling/layout.ts';
import { placePodGroup } from '../scheduling/pod-groups.ts';
import { listOf, plural, truncate } from '../support/text.ts';
import { awaitsDriver } from './packing/drivers.ts';
import type { Need, Seats } from './packing/need.ts';
import type { Market } from './packing/offering.ts';
import { hostFrom } from './packing/offering.ts';
import { sizeOf } from './packing/seating.ts';

/** Turns seats into the plan's account of each pod. */

export interface PodPlacement {
  readonly outcome: PodOutcome;
  readonly pool?: string;
  readonly reason: Reason;
}

/** What explains a need that was left over. */
interface Aftermath {
  market(): Market;
  readonly launches: readonly Launch[];
  readonly layout: Layout;
  readonly config: Config;
}

/** A reason quotes the pod's selectors and requests, which may be a megabyte long. */
const MOST_QUOTED = 600;

function whyNotIn({ pool, phase }: Launch, need: Need, { market, layout, config }: Aftermath): string {
  const offerings = market().extra.filter((offering) => offering.pool === pool);
  const [podGroup] = need.podGroups;
  const objectionOn = (host: Host) => {
    layout.add(host);
    if (podGroup && placePodGroup(podGroup, host, layout)) return undefined;
    if (!podGroup || nodeRoom(need.podClass, host) === 0)
      return layout.objection(need.podClass, host)?.explain(need.podClass, host, layout.rulesOf(need.podClass));
    const tie = podGroup.claim ? `share the ReadWriteOnce claim ${podGroup.claim}` : 'pod affinity keeps together';
    return `the ${sizeOf(podGroup)} pods that ${tie} do not all fit`;
  };
  const objections = offerings.map((offering) => layout.suppose(() => objectionOn(hostFrom(offering, '(trial)'))));
  if (offerings.length && !objections.includes(undefined))
    return `on a new node, ${truncate(objections[0] ?? '', MOST_QUOTED)}`;
  if (phase.hindrance) return phase.hindrance.replace(/\.$/, '');
  if (pool.launchRoom) return pool.launchRoom.why;
  if (offerings[0]?.stock.left === 0) return `at its ceiling of ${pool.ceiling.size} (${pool.ceiling.source})`;
  return market().overall.left === 0 ? `maxNodes (${config.maxNodes}) is reached` : 'kept for pods that need its GPUs';
}

function whyUnplaced(need: Need, aftermath: Aftermath): PodPlacement {
  const { podClass, demand } = need;
  if (demand.untried)
    return { outcome: 'ignored', reason: reason('NotTriedYet', 'The scheduler has not refused it yet.') };
  if (need.barred) return { outcome: 'unplaceable', reason: need.barred };
  if (podClass.volumes.blocked) {
    return {
      outcome: 'unplaceable',
      reason: reason('VolumeNotReady', `No node can help: ${podClass.volumes.blocked}.`),
    };
  }
  const { local } = podClass.volumes;
  if (local) {
    const where = local.nodes.length ? `${listOf(local.nodes)}, which cannot take the pod now` : 'a node that is gone';
    const message = `The volume of its claim ${local.claim} is on ${where}. A new node would not help.`;
    return { outcome: 'unplaceable', reason: reason('VolumeTiedToNode', message) };
  }
  if (awaitsDriver(need)) {
    const message = 'Their driver has no node yet, and they get none before it does.';
    return { outcome: 'unplaceable', reason: reason('DriverUnplaceable', message) };
  }
  const launches = aftermath.launches.filter(({ pool }) => (demand.pool ?? pool.name) === pool.name);
  const whys = launches.map((launch) => `${launch.pool.name}: ${whyNotIn(launch, need, aftermath)}`);
  const message = whys.length ? `No pool can take it. ${whys.join('. ')}.` : 'No pool is managed.';
  return { outcome: 'unplaceable', reason: reason('NoPoolFits', message) };
}

function whyPlaced({ route, host }: Seats, { podClass }: Need): PodPlacement {
  const { pool } = host;
  if (route === 'running') {
    return { outcome: 'fits', pool, reason: reason('FitsRunningNode', `It fits on ${host.name}.`) };
  }
  if (route === 'reopened') {
    return { outcome: 'fits', pool, reason: reason('NodeReopened', `It fits on ${host.name}, which is reopened.`) };
  }
  if (route === 'arriving') {
    return {
      outcome: 'arriving',
      pool,
      reason: reason('NodeArriving', `A node${pool ? ` of ${pool}` : ''} is on its way.`),
    };
  }
  const size = truncate(formatResources(podClass.spec.requests), MOST_QUOTED) || 'a pod slot';
  return { outcome: 'launch', pool, reason: reason('Launching', `It needs ${size}, which a new node of ${pool} has.`) };
}

/** A placement for each pod of the need, in the order of its seats. */
function placementsOf(need: Need, aftermath: Aftermath): PodPlacement[] {
  const placed = need.seats.flatMap((it) => Array<PodPlacement>(it.count).fill(whyPlaced(it, need)));
  return need.remaining ? [...placed, whyUnplaced(need, aftermath)] : placed;
}

export function describeNeeds(needs: readonly Need[], aftermath: Aftermath) {
  const pods = new Map<Pod, PodPlacement>();
  const demand: DemandPlan[] = [];
  for (const need of needs) {
    const placements = placementsOf(need, aftermath);
    const last = placements.at(-1) as PodPlacement;
    for (const [i, pod] of need.demand.pods?.entries() ?? []) pods.set(pod, placements[i] ?? last);
    if (need.demand.pods) continue;
    const { source, count } = need.demand;
    const prefix = need.remaining ? `${plural(need.remaining, 'pod')} of ${count} have no room. ` : '';
    demand.push({
      source,
      pods: count,
      unplaced: need.remaining,
      reason: { ...last.reason, message: prefix + last.reason.message },
    });
  }
  return { placements: pods, demand };
}

export const podPlan = (pod: Pod, { outcome, pool, reason: why }: PodPlacement, now: number): PodPlan => ({
  name: qualifiedName(pod),
  outcome,
  pool,
  pendingSeconds: Math.max(0, Math.floor((now - pod.createdAt) / 1000)),
  reason: why,
});
