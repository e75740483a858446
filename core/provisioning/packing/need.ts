import type { Demand } from '../../model/demand.ts';
import { parseMemberName } from '../../model/family-names.ts';
import type { Reason } from '../../model/reason.ts';
import type { Host, PodClass } from '../../scheduling/host.ts';
import { type Layout, nodeRoom } from '../../scheduling/layout.ts';
import type { PodGroup } from '../../scheduling/pod-groups.ts';
import { NO_RULES } from '../../scheduling/topology.ts';

export type Route = 'running' | 'reopened' | 'arriving' | 'launch';

/** A host, and how pods come to have it. */
export interface Destination {
  readonly host: Host;
  readonly route: Route;
}

/** Some pods of a need on one host. */
export interface Seats extends Destination {
  readonly count: number;
}

/** A demand while it is being served. */
export interface Need {
  readonly demand: Demand;
  readonly podClass: PodClass;
  /** Higher is served first. Anticipated pods come after all real ones. */
  readonly priority: number;
  readonly seats: Seats[];
  remaining: number;
  /** The pod groups that some of its pods belong to, and that have no seats yet. */
  readonly podGroups: Set<PodGroup<Need>>;
  /** For executors: which pod of which need is their driver. */
  driver?: { readonly need: Need; readonly position: number };
  /** Nodes that were there by this time have already failed to take these pods. */
  refusedBefore?: number;
  /** Why no node may be launched for it. */
  barred?: Reason;
  /** It is spare room that smaller pods would break up, so the empty nodes that hold it are kept closed. */
  standsBy?: boolean;
  /** The most of its pods that a family buys one node for, so that losing a node does not take most of a service. */
  mostOnOne?: number;
  /** It is tied to a zone, and relies on a group that picks its own. */
  zoneUncertain?: boolean;
}

export function needOf(demand: Demand, layout: Layout): Need {
  const podClass = layout.classOf(demand.shape, demand.pool);
  const priority = demand.pods ? podClass.spec.priority : -Infinity;
  return { demand, podClass, priority, seats: [], remaining: demand.count, podGroups: new Set() };
}

export const limitOn = ({ mostOnOne }: Need, { route, sample }: { route: Route; sample: Host }): number =>
  mostOnOne && route === 'launch' && parseMemberName(sample.pool) ? mostOnOne : Infinity;

/** Places up to `most` of the need's pods on one host, and returns how many. */
export function serve(layout: Layout, need: Need, { host, route }: Destination, most = Infinity): number {
  const allowed = limitOn(need, { route, sample: host }) - (host.pods.get(need.podClass) ?? 0);
  const count = allowed > 0 ? layout.place(host, need.podClass, Math.min(most, need.remaining, allowed)) : 0;
  if (count === 0) return 0;
  layout.adjust(need, 'remaining', -count);
  need.seats.push({ host, route, count });
  layout.onUndo(() => need.seats.pop());
  return count;
}

/** First fit. Returns the destinations that might take more once other pods have been placed. */
export function serveFrom(layout: Layout, need: Need, destinations: readonly Destination[]): readonly Destination[] {
  const plain = layout.rulesOf(need.podClass) === NO_RULES;
  let roomy = destinations;
  // A spread fills its domains in turns, so go round until nothing more fits.
  for (let before = Infinity; need.remaining > 0 && need.remaining < before; ) {
    before = need.remaining;
    for (const destination of roomy) if (serve(layout, need, destination) && need.remaining === 0) return [];
    roomy = plain ? [] : roomy.filter(({ host }) => nodeRoom(need.podClass, host) > 0);
  }
  return roomy;
}
