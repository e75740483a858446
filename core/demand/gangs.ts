import { countBy } from 'es-toolkit';
import { gangNameOf } from '../model/batch.ts';
import type { Gang } from '../model/demand.ts';
import type { Pod } from '../model/pod.ts';
import { isLive, qualifiedName } from '../model/pod.ts';
import type { World } from '../observe/world.ts';
import { groupBy, own } from '../support/collections.ts';

/** By pending pod: its gang, while that has fewer pods running than it needs. */
export function gangsOf(pending: readonly Pod[], { snapshot }: World): Map<Pod, Gang> {
  if (!snapshot.gangs.length) return new Map();
  const keyOf = (pod: Pod) => `${pod.namespace}/${gangNameOf(pod)}`;
  const started = countBy(
    snapshot.pods.filter((pod) => pod.nodeName && (isLive(pod) || pod.phase === 'Succeeded')),
    keyOf,
  );
  const waiting = groupBy(pending, keyOf);
  return new Map(
    snapshot.gangs.flatMap((spec) => {
      const key = qualifiedName(spec);
      const [pods = [], least] = [waiting.get(key), spec.minMember - (own(started, key) ?? 0)];
      const gang = { name: `PodGroup ${key}`, least, createdAt: pods[0]?.createdAt ?? 0 };
      return least > 1 ? pods.map((pod) => [pod, gang] as const) : [];
    }),
  );
}
