import { sumBy } from 'es-toolkit';
import { pickBy } from '../support/collections.ts';
import type { PodResources, PodShape } from './pod.ts';
import type { Compute } from './resources.ts';
import { addResources, maxResources, type Resources, sumResources } from './resources.ts';

const isPodLevel = (_: number, name: string) => name === 'cpu' || name === 'memory' || name.startsWith('hugepages-');

/** What the scheduler sets aside for a pod: its peak over start-up and running, plus the runtime's overhead. */
export function effectiveRequests({ containers, podRequests, overhead }: PodResources): Resources {
  const running = sumResources(containers.filter(({ role }) => role !== 'init').map(({ requests }) => requests));
  const sidecars: Record<string, number> = {};
  const starting: Record<string, number> = {};
  for (const { role, requests } of containers) {
    if (role === 'app') continue;
    for (const [name, amount] of Object.entries(requests)) {
      const besideSidecars = (sidecars[name] ?? 0) + amount;
      if (role === 'sidecar') sidecars[name] = besideSidecars;
      else starting[name] = Math.max(starting[name] ?? 0, besideSidecars);
    }
  }
  const peak = maxResources(running, starting);
  const total = podRequests ? { ...peak, ...pickBy(podRequests, isPodLevel) } : peak;
  return overhead ? addResources(total, overhead) : total;
}

export const computeOf = (pods: readonly PodShape[]): Compute => ({
  cpu: sumBy(pods, ({ spec }) => spec.requests.cpu ?? 0),
  memory: sumBy(pods, ({ spec }) => spec.requests.memory ?? 0),
});
