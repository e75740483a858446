import { sumBy } from 'es-toolkit';
import { pickBy } from '../support/collections.ts';
import type { PodResources, PodShape } from './pod.ts';
import type { Compute } from './resources.ts';
import { addResources, maxResources, type Resources } from './resources.ts';

const isPodLevel = (_: number, name: string) => name === 'cpu' || name === 'memory' || name.startsWith('hugepages-');

/** What the scheduler sets aside for a pod: its peak over start-up and running, plus the runtime's overhead. */
export function effectiveRequests({ containers, podRequests, overhead }: PodResources): Resources {
  let running: Resources = {};
  let sidecars: Resources = {};
  let starting: Resources = {};
  for (const { role, requests } of containers) {
    if (role === 'init') starting = maxResources(starting, addResources(sidecars, requests));
    else running = addResources(running, requests);
    if (role === 'sidecar') sidecars = addResources(sidecars, requests);
  }
  const peak = maxResources(running, starting);
  const total = podRequests ? { ...peak, ...pickBy(podRequests, isPodLevel) } : peak;
  return overhead ? addResources(total, overhead) : total;
}

export const computeOf = (pods: readonly PodShape[]): Compute => ({
  cpu: sumBy(pods, ({ spec }) => spec.requests.cpu ?? 0),
  memory: sumBy(pods, ({ spec }) => spec.requests.memory ?? 0),
});
