import { sumBy } from 'es-toolkit';
import { controllerOf } from '../../../core/model/availability.ts';
import { SECOND } from '../../../core/model/duration.ts';
import type { Pod } from '../../../core/model/pod.ts';
import { objectKey } from '../../../core/model/pod.ts';
import { upsert } from '../../../core/support/collections.ts';
import { isKind } from '../../adapters/kubernetes/api.ts';
import { cachedPod } from '../world/pod-cache.ts';
import type { SimulatedWorld } from '../world/world.ts';

/** Adds up the time in which a workload that has been up, and that wants two or more pods, has none ready. */
export class Outages {
  private readonly world: SimulatedWorld;
  /** By workload: the UIDs of its ready pods. */
  private readonly ready = new Map<string, Set<string>>();
  private readonly downSince = new Map<string, number>();
  private ended = 0;

  constructor(world: SimulatedWorld) {
    this.world = world;
    world.cluster.events.on('ready', (raw) => this.note(cachedPod(raw), true));
    world.cluster.events.on('ended', (raw) => this.note(cachedPod(raw), false));
  }

  get seconds(): number {
    const now = this.world.clock.now();
    return Math.round((this.ended + sumBy([...this.downSince.values()], (since) => now - since)) / SECOND);
  }

  private note(pod: Pod, isReady: boolean): void {
    const { cluster, clock } = this.world;
    const workload = controllerOf(pod);
    if (!workload || !isKind(workload.kind)) return;
    const key = objectKey(workload);
    const ready = upsert(this.ready, key, () => new Set());
    if (isReady) {
      ready.add(pod.uid);
      this.ended += clock.now() - (this.downSince.get(key) ?? clock.now());
      this.downSince.delete(key);
    } else if (ready.delete(pod.uid) && !ready.size) {
      const { spec } = cluster.find(workload.kind as 'Deployment', workload) ?? {};
      if ((spec?.replicas ?? 1) > 1) this.downSince.set(key, clock.now());
    }
  }
}
