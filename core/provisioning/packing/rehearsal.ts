import { chunk, intersection, maxBy, range, sumBy, uniq } from 'es-toolkit';
import type { Host, PodClass } from '../../scheduling/host.ts';
import type { Layout } from '../../scheduling/layout.ts';
import { scoreOn } from '../../scheduling/score.ts';
import { sortBy } from '../../support/collections.ts';
import type { Need } from './need.ts';
import type { Offering } from './offering.ts';
import { hostFrom } from './offering.ts';
import type { Effort } from './patterns.ts';

/**
 * Nodes that were asked for together become ready one by one, in pairs or all at once. Mostly all have registered by
 * then. If not, a spread overlooks the zones that are still to come.
 */
const PACES = [
  { atOnce: 1, registered: true },
  { atOnce: Infinity, registered: true },
  { atOnce: 1, registered: false },
  { atOnce: 2, registered: true },
];

/** Each pace with five orders of the nodes. The oldest pod is mostly tried first, but back-off can let others overtake. */
const WAYS = range(5)
  .flatMap(() => PACES)
  .map((pace, seed, { length }) => ({ ...pace, seed, overtaken: seed >= length - 2 }));

type Way = (typeof WAYS)[number];

/** Another order for each seed, and the same in every pass. */
function shuffled(hosts: readonly Host[], seed: number): Host[] {
  const hash = (i: number) => Math.imul((i + 1) ** 3 * (seed + 1) ** 2 + seed, 0x9e3779b1);
  return sortBy(hosts.entries(), ([i]) => [hash(i)]).map(([, host]) => host);
}

/**
 * Plays the arrival of new nodes as kube-scheduler would, which knows nothing of the packing that they were bought for.
 * It takes the pods in its queue's order, and gives each the best of the nodes that are ready by then.
 */
export class Rehearsal {
  private readonly layout: Layout;
  private readonly effort: Effort;
  /** The seats on nodes that are on their way. The scheduler may give those to other pods. */
  private readonly promised: readonly { podClass: PodClass; host: Host; count: number }[];
  private readonly oldestFirst: readonly PodClass[];
  private readonly newestFirst: readonly PodClass[];

  constructor(needs: readonly Need[], arriving: ReadonlySet<Host>, layout: Layout, effort: Effort) {
    this.layout = layout;
    this.effort = effort;
    this.promised = needs.flatMap(({ podClass, seats }) =>
      seats.filter(({ host }) => arriving.has(host)).map(({ host, count }) => ({ podClass, host, count })),
    );
    const waiting = needs.flatMap(({ podClass, seats, demand: { pods = [] } }) => {
      const elsewhere = sumBy(seats, ({ host, count }) => (arriving.has(host) ? 0 : count));
      return pods.slice(elsewhere).map((pod) => ({ pod, podClass }));
    });
    const byAge = sortBy(waiting, ({ pod }) => [pod.createdAt, pod.namespace, pod.name]).map((it) => it.podClass);
    this.oldestFirst = sortBy(byAge, ({ spec }) => [-spec.priority]);
    this.newestFirst = sortBy(byAge.toReversed(), ({ spec }) => [-spec.priority]);
  }

  /** The share of the ways that leave a pod without a node. It stops counting at `enough`, and changes nothing. */
  riskOf(nodes: readonly Offering[], enough = 1): number {
    let failures = 0;
    for (const way of WAYS) {
      if (failures / WAYS.length >= enough) break;
      if (this.strands(nodes, way)) failures++;
    }
    return failures / WAYS.length;
  }

  private strands(nodes: readonly Offering[], { atOnce, registered, seed, overtaken }: Way): boolean {
    const { layout, promised } = this;
    const earlier = uniq(promised.map(({ host }) => host));
    const later = nodes.map((offering, i) => hostFrom(offering, `(rehearsed ${i})`));
    const waves = [earlier, later].flatMap((it) => chunk(shuffled(it, seed), Math.min(atOnce, it.length || 1)));
    let waiting = overtaken ? this.newestFirst : this.oldestFirst;
    layout.suppose(() => {
      for (const { host, podClass, count } of promised) layout.put(host, podClass, -count);
      if (registered) for (const host of later) layout.add(host);
      const ready: Host[] = [];
      for (const wave of waves) {
        if (!registered) for (const host of intersection(wave, later)) layout.add(host);
        ready.push(...wave);
        // One pod's binding can let in another that was refused for a spread or an affinity.
        for (let before = Infinity; waiting.length < before; ) {
          before = waiting.length;
          waiting = this.bind(waiting, ready);
        }
      }
    });
    return waiting.length > 0;
  }

  /** Tries each pod once, and returns those that found no node. */
  private bind(queue: readonly PodClass[], ready: readonly Host[]): PodClass[] {
    const { layout } = this;
    const refused: PodClass[] = [];
    let justRefused: PodClass | undefined;
    for (const podClass of queue) {
      const tried = podClass === justRefused ? [] : ready;
      this.effort.left -= tried.length;
      const feasible = tried.filter((host) => !layout.objection(podClass, host));
      const best = maxBy(feasible, (host) => scoreOn(host, podClass.spec));
      if (best) layout.put(best, podClass, 1);
      else refused.push(podClass);
      justRefused = best ? undefined : podClass;
    }
    return refused;
  }
}
