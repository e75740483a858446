import { maxBy, sumBy } from 'es-toolkit';
import type { Config } from '../../../core/config/config.ts';
import { sortBy } from '../../../core/support/collections.ts';
import { replayConfig } from './groups.ts';
import type { Period } from './period.ts';
import { Player } from './player.ts';
import { restage } from './restage.ts';
import { bootTimesOf, coveredBy } from './simulated.ts';
import type { NodeLife, PodLife, Stretch } from './stretch.ts';

/** A period as one picture, in which each pool is as it was when its pods requested the most CPU. */

/** A pod with no request still counts. */
const cpuOf = ({ shape }: PodLife) => shape.spec.requests.cpu || 1;

function peakOf(pods: readonly PodLife[]): PodLife[] {
  const changes = pods.flatMap((pod) => [
    { at: pod.boundAt ?? 0, cpu: cpuOf(pod) },
    { at: pod.leftAt ?? Infinity, cpu: -cpuOf(pod) },
  ]);
  let load = 0;
  let peak = { at: 0, load: -Infinity };
  for (const { at, cpu } of sortBy(changes, ({ at, cpu }) => [at, cpu])) {
    load += cpu;
    if (load > peak.load) peak = { at, load };
  }
  return pods.filter(({ boundAt = 0, leftAt = Infinity }) => boundAt <= peak.at && peak.at < leftAt);
}

/** `usualShares` has, by pool, its mean size over the period as a share of its size in the picture. */
export function stageBusiest(period: Period, given: Config) {
  const { stretches } = period;
  const last = stretches.at(-1) as Stretch;
  const { start } = last;
  const copies = new Map<NodeLife, NodeLife>();
  const pods: PodLife[] = [];
  const usualShares = new Map<string, number>();
  for (const pool of last.pools.keys()) {
    const peaks = stretches.map((it) => peakOf(it.pods.filter(({ node }) => node?.pool === pool)));
    const peak = maxBy(peaks, (its) => sumBy(its, cpuOf)) ?? [];
    const nodes = new Set(peak.flatMap(({ node }) => node ?? []));
    for (const node of nodes)
      copies.set(node, {
        ...node,
        initial: true,
        from: start,
        readyAt: undefined,
        until: undefined,
        name: `node-${copies.size}`,
      });
    for (const { shape, node } of peak) {
      const times = { createdAt: start, firstSeenAt: start, boundAt: start, lastSeenAt: start };
      pods.push({ ...times, initial: true, shape, node: node && copies.get(node) });
    }
    const nodeTime = sumBy(stretches, (it) =>
      sumBy(it.nodes, (node) => (node.pool === pool ? node.weight * ((node.until ?? it.end) - node.from) : 0)),
    );
    if (nodes.size) usualShares.set(pool, nodeTime / coveredBy(stretches) / sumBy([...nodes], ({ weight }) => weight));
  }
  const stretch = { ...last, nodes: [...copies.values()], pods, requests: [] };
  const { world, names } = restage(stretch, period.cluster, bootTimesOf(period));
  new Player(world, stretch, names);
  return { world, usualShares, ...replayConfig(given, stretch, world.account.records.AutoScalingGroups) };
}
