import { once } from 'es-toolkit';
import type { Config } from '../../../core/config/config.ts';
import { judge } from '../../../core/disruption/drain/rules/index.ts';
import type { Pod } from '../../../core/model/pod.ts';
import { qualifiedName } from '../../../core/model/pod.ts';
import type { Reason } from '../../../core/model/reason.ts';
import { STRICTEST } from '../../../core/pass/record/pods.ts';
import { groupBy } from '../../../core/support/collections.ts';
import { configuredFor } from './groups.ts';
import type { PodLife, Stretch } from './stretch.ts';
import { ownerKey } from './work.ts';

/** A pod that was running when its node was taken, and that Lowtide would have left alone. */
export interface Eviction {
  readonly at: number;
  readonly pod: string;
  readonly pool: string;
  readonly node?: string;
  /** `autoscaler` if the node had its taint. `unknown` if it went between two passes, perhaps by another's hand. */
  readonly by: 'autoscaler' | 'unknown';
  /** Why Lowtide would have waited. */
  readonly reason: Reason;
}

const asPod = ({ shape, createdAt }: PodLife, name: string): Pod => ({
  ...shape,
  name,
  uid: name,
  annotations: shape.annotations ?? {},
  localVolumes: shape.localVolumes ?? [],
  claims: [],
  phase: 'Running',
  ready: true,
  gated: false,
  memoryLimit: 0,
  createdAt,
});

/** Judged by the drain rules themselves, under the given config. */
export function evictionsIn(stretch: Stretch, config: Config): Map<PodLife, Eviction> {
  const siblings = once(() => groupBy(stretch.pods, ownerKey));
  const found = new Map<PodLife, Eviction>();
  for (const life of stretch.pods) {
    const { name, node, takenBy: by, leftAt: at, lastSeenAt } = life;
    const pool = node && stretch.pools.get(node.pool);
    if (!name || !node || !pool || at === undefined || (by !== 'autoscaler' && by !== 'unknown')) continue;
    const pod = asPod(life, name);
    const wasThere = ({ firstSeenAt, leftAt = Infinity }: PodLife) => firstSeenAt <= lastSeenAt && lastSeenAt < leftAt;
    const verdict = judge(pod, {
      ...STRICTEST,
      systemNamespaces: config.systemNamespaces,
      evictLocalStorage: configuredFor(node.pool, pool, config)?.evictLocalStorage ?? config.evictLocalStorage ?? false,
      replicasOf: () => siblings().get(ownerKey(life))?.filter(wasThere).length ?? 1,
    });
    if ('reason' in verdict)
      found.set(life, { at, pod: qualifiedName(pod), pool: node.pool, node: node.name, by, reason: verdict.reason });
  }
  return found;
}
