import { clamp } from 'es-toolkit';
import { MINUTE, SECOND } from '../../../core/model/duration.ts';
import { ROLLOUT_HASH, TEMPLATE_HASH } from '../../../core/model/names.ts';
import { matches } from '../../../core/model/selector.ts';
import { HANDOVER_ANNOTATION } from '../../../core/stored/marks.ts';
import { largest, sortBy } from '../../../core/support/collections.ts';
import type { Ref } from '../../adapters/kubernetes/api.ts';
import { toSelector } from '../../adapters/kubernetes/convert/selectors.ts';
import { toScaledObject } from '../../adapters/kubernetes/convert/sleepers.ts';
import type { Kind, Raw } from '../../adapters/kubernetes/schema/index.ts';
import { inOrderOfKeeping } from '../world/cluster.ts';
import { podOf } from '../world/objects.ts';
import type { SimulatedWorld } from '../world/world.ts';
import { admitted, fullName } from './pods.ts';
import type { Load } from './scenario.ts';

const SYNC_PERIOD = 15 * SECOND;
export const STABILIZATION = 5 * MINUTE;

const KINDS = ['Deployment', 'StatefulSet', 'Rollout'] as const;
type WorkloadKind = (typeof KINDS)[number];

/** The workload and HPA controllers. The cluster itself replaces the pods that are evicted or lost. */
export class Services {
  private readonly world: SimulatedWorld;
  private created = 0;

  constructor(world: SimulatedWorld) {
    this.world = world;
    world.cluster.events.on('patched', (kind, ref) => this.catchUp(kind, ref));
  }

  /** Follows a change of replicas. KEDA is modelled only so far as it honours a pause. Its triggers all fail. */
  private catchUp(kind: Kind, ref: Ref): void {
    const { cluster } = this.world;
    const scaled = kind === 'ScaledObject' ? cluster.find(kind, ref) : undefined;
    const { target = { kind, name: ref.name }, pausedAt } = scaled ? toScaledObject(scaled) : {};
    const known = KINDS.find((it) => it === target.kind);
    const workload = known && cluster.find(known, { namespace: ref.namespace, name: target.name });
    if (!known || !workload) return;
    this.scale(known, workload, pausedAt ?? workload.spec?.replicas ?? 1);
  }

  /** Gives each workload its pods. */
  createPods(isWanted = (_: Raw) => true): void {
    for (const kind of KINDS) {
      for (const workload of this.world.cluster.all(kind).filter(isWanted))
        this.scale(kind, workload, workload.spec?.replicas ?? 1);
    }
  }

  /** Keeps each HPA's target at its load, within the HPA's bounds. Until it has a load, it wants what it has now. */
  runHpas(loads: readonly Load[]): void {
    const { clock, cluster } = this.world;
    const start = clock.now();
    const histories = cluster.all('HorizontalPodAutoscaler').map((hpa) => {
      const initial = { at: -Infinity, replicas: this.targetOf(hpa)?.workload.spec?.replicas ?? 1 };
      const own = loads.filter((it) => it.hpa === fullName(hpa));
      return { metadata: hpa.metadata, steps: [initial, ...sortBy(own, ({ at }) => [at])] };
    });
    const sync = () => {
      const now = clock.now() - start;
      for (const { metadata, steps } of histories) {
        const recent = steps.filter(({ at }, i) => at <= now && (steps[i + 1]?.at ?? Infinity) > now - STABILIZATION);
        const hpa = cluster.find('HorizontalPodAutoscaler', metadata);
        const wanted = largest(recent, ({ replicas }) => replicas);
        if (hpa) this.follow(hpa, wanted);
      }
      clock.at(clock.now() + SYNC_PERIOD, sync);
    };
    // A real controller is not in step with Lowtide's schedule either.
    if (histories.length) clock.at(start + 7 * SECOND, sync);
  }

  private targetOf({ metadata, spec }: Raw<'HorizontalPodAutoscaler'>) {
    const kind = KINDS.find((it) => it === spec.scaleTargetRef.kind);
    const workload =
      kind && this.world.cluster.find(kind, { namespace: metadata.namespace, name: spec.scaleTargetRef.name });
    return kind && workload && { kind, workload };
  }

  private follow(hpa: Raw<'HorizontalPodAutoscaler'>, wanted: number): void {
    const target = this.targetOf(hpa);
    // An HPA leaves alone a workload that was set to zero.
    if (!target || target.workload.spec?.replicas === 0) return;
    const replicas = clamp(wanted, hpa.spec.minReplicas ?? 1, hpa.spec.maxReplicas);
    if (replicas !== (target.workload.spec?.replicas ?? 1)) this.scale(target.kind, target.workload, replicas);
    if (hpa.status?.currentReplicas === replicas && !hpa.status.currentMetrics) return;
    const status = { currentReplicas: replicas, desiredReplicas: replicas };
    this.world.cluster.put('HorizontalPodAutoscaler', { ...hpa, status });
  }

  private scale(kind: WorkloadKind, { metadata, spec }: Raw<WorkloadKind>, replicas: number): void {
    const { cluster } = this.world;
    const { name, namespace } = metadata;
    const source = spec?.workloadRef?.name && cluster.find('Deployment', { namespace, name: spec.workloadRef.name });
    const { template, selector: matching } = (source ? source.spec : spec) ?? {};
    const selector = toSelector(matching);
    const pods = cluster
      .all('Pod')
      .filter(
        ({ metadata: it }) =>
          it.namespace === namespace &&
          !it.deletionTimestamp &&
          !it.annotations?.[HANDOVER_ANNOTATION] &&
          ROLLOUT_HASH in (it.labels ?? {}) === (kind === 'Rollout') &&
          matches(selector, it.labels ?? {}),
      );
    cluster.update(kind, metadata, { spec: { replicas } });
    const owner = { kind: kind === 'StatefulSet' ? kind : 'ReplicaSet', name };
    const labels = {
      ...template?.metadata?.labels,
      ...(kind !== 'StatefulSet' && { [kind === 'Rollout' ? ROLLOUT_HASH : TEMPLATE_HASH]: 'simulated' }),
    };
    const options = { ...template?.spec, ...template?.metadata, labels, namespace, owner };
    for (let i = pods.length; i < replicas; i++) {
      cluster.submit(admitted(podOf(`${name}-r${++this.created}`, options), cluster));
    }
    for (const pod of inOrderOfKeeping(pods).slice(replicas)) cluster.end(pod, 'scaled-down');
  }
}
