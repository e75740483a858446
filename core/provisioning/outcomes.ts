import { uniq } from 'es-toolkit';
import type { Config } from '../config/config.ts';
import { cheapestHolding } from '../groups/family/common-types.ts';
import type { Launch } from '../groups/launch.ts';
import { describeChoice } from '../groups/new-node.ts';
import { wholeOf } from '../groups/pool.ts';
import { mayRunOn } from '../model/admission.ts';
import type { Demand, DemandOutcome } from '../model/demand.ts';
import { isInPool, poolNameOf } from '../model/family-names.ts';
import type { DemandPlan, PodOutcome, PodPlan } from '../model/plan.ts';
import { type Pod, qualifiedName } from '../model/pod.ts';
import { type Reason, reason } from '../model/reason.ts';
import { formatResources, sumResources } from '../model/resources.ts';
import type { Host } from '../scheduling/host.ts';
import type { Layout } from '../scheduling/layout.ts';
import { nodeRoom } from '../scheduling/layout.ts';
import { placePodGroup } from '../scheduling/pod-groups.ts';
import { roomByResources } from '../scheduling/predicates/resources.ts';
import { groupBy, sortBy } from '../support/collections.ts';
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

/** Why the pool, which is one group or a family's many, takes no more of the need. `holds` if a node of it could. */
function whyNotIn(
  launches: readonly Launch[],
  need: Need,
  { market, layout, config }: Aftermath,
): { why: string; holds: boolean } {
  const byPool = new Map(launches.map((it) => [it.pool, it]));
  // The largest node's objection is the one that no other size would lift.
  const offerings = sortBy(
    market().extra.filter(({ pool, prepaid }) => byPool.has(pool) && !prepaid),
    ({ pool, sample: { allocatable } }) => [pool.retired === true, -(allocatable.cpu ?? 0), -(allocatable.memory ?? 0)],
  );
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
  const suitable = offerings.findLast(({ pool }, i) => objections[i] === undefined && !pool.retired);
  if (objections[0] !== undefined && !suitable)
    return { why: `on a new node, ${truncate(objections[0], MOST_QUOTED)}`, holds: false };
  const { pool, phase, setback } = (suitable && byPool.get(suitable.pool)) ?? (launches[0] as Launch);
  const why =
    phase.hindrance?.replace(/\.$/, '') ??
    (setback?.bars ? setback.why : undefined) ??
    pool.launchRoom?.why ??
    suitable?.draws.find(({ stock, amount }) => stock.left < amount)?.why ??
    (suitable?.stock.left === 0 ? `at its ceiling of ${pool.ceiling.size} (${pool.ceiling.source})` : undefined) ??
    (market().overall.left === 0 ? `maxNodes (${config.maxNodes}) is reached` : 'kept for pods that need its GPUs');
  return { why, holds: true };
}

/** A sentence for a pod that is larger than any pool's nodes. */
function typeThatFits({ podClass }: Need, { market }: Aftermath): string {
  const samples = market().extra.map(({ sample }) => sample);
  if (!samples[0] || samples.some(({ free }) => roomByResources(podClass, free) > 0)) return '';
  const agents = [...samples[0].pods.keys()].map(({ spec }) => spec.requests);
  const type = cheapestHolding(sumResources([podClass.spec.requests, ...agents]));
  return type ? ` The cheapest common type that would hold it is ${type}.` : '';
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
  const launches = aftermath.launches.filter(({ pool }) => !demand.pool || isInPool(pool.name, demand.pool));
  const answers = Array.from(
    groupBy(launches, ({ pool }) => wholeOf(pool)),
    ([{ title }, its]) => ({
      title,
      ...whyNotIn(its, need, aftermath),
      selected: its.some(({ pool }) => pool.template && mayRunOn(podClass.spec, pool.template.shape)),
    }),
  );
  // The pool that came closest leads, and pools with the same objection share it.
  const byWhy = groupBy(
    sortBy(answers, ({ holds, selected }) => [!holds, !selected]),
    ({ why }) => why,
  );
  const whys = Array.from(byWhy, ([why, its]) => `${listOf(uniq(its.map(({ title }) => title)), 6)}: ${why}`);
  const message = whys.length
    ? `No pool can take it. ${whys.join('. ')}.${typeThatFits(need, aftermath)}`
    : 'No pool is managed.';
  return { outcome: 'unplaceable', reason: reason('NoPoolFits', message) };
}

function whyPlaced({ route, host }: Seats, { podClass }: Need, { launches }: Aftermath): PodPlacement {
  const pool = host.pool && poolNameOf(host.pool);
  const from = launches.find((it) => it.pool.name === host.pool)?.pool;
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
      reason: reason('NodeArriving', `A node${from ? ` of ${from.title}` : ''} is on its way.`),
    };
  }
  const size = truncate(formatResources(podClass.spec.requests), MOST_QUOTED) || 'a pod slot';
  return {
    outcome: 'launch',
    pool,
    reason: reason(
      'Launching',
      `It needs ${size}, which a new node of ${from?.title} has.${from?.family ? ` ${describeChoice(from)}` : ''}`,
    ),
  };
}

/** A placement for each pod of the need, in the order of its seats. */
function placementsOf(need: Need, aftermath: Aftermath): PodPlacement[] {
  const placed = need.seats.flatMap((it) => Array<PodPlacement>(it.count).fill(whyPlaced(it, need, aftermath)));
  return need.remaining ? [...placed, whyUnplaced(need, aftermath)] : placed;
}

export function describeNeeds(needs: readonly Need[], aftermath: Aftermath) {
  const pods = new Map<Pod, PodPlacement>();
  const demand: DemandPlan[] = [];
  const outcomes = new Map<Demand, DemandOutcome>();
  for (const need of needs) {
    const placements = placementsOf(need, aftermath);
    const last = placements.at(-1) as PodPlacement;
    for (const [i, pod] of need.demand.pods?.entries() ?? []) pods.set(pod, placements[i] ?? last);
    if (need.demand.pods) continue;
    const { source, count } = need.demand;
    const isReady = need.seats.every(({ route }) => route === 'running' || route === 'reopened');
    outcomes.set(need.demand, { room: need.remaining ? 'lacking' : isReady ? 'ready' : 'coming', reason: last.reason });
    const prefix = need.remaining ? `${plural(need.remaining, 'pod')} of ${count} have no room. ` : '';
    demand.push({
      source,
      pods: count,
      unplaced: need.remaining,
      reason: { ...last.reason, message: prefix + last.reason.message },
    });
  }
  return { placements: pods, demand, outcomes };
}

export const podPlan = (pod: Pod, { outcome, pool, reason: why }: PodPlacement, now: number): PodPlan => ({
  name: qualifiedName(pod),
  outcome,
  pool,
  pendingSeconds: Math.max(0, Math.floor((now - pod.createdAt) / 1000)),
  reason: why,
});
