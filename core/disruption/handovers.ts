import { once } from 'es-toolkit';
import { isIrreplaceable } from '../gate/work.ts';
import type { Pool } from '../groups/pool.ts';
import type { Action } from '../model/action.ts';
import { Availability } from '../model/availability.ts';
import type { DisruptionPolicy } from '../model/disruption.ts';
import { TEMPLATE_HASH } from '../model/names.ts';
import type { Budget, Workload } from '../model/objects.ts';
import type { Handover, Pod } from '../model/pod.ts';
import { isExpendable, isLive } from '../model/pod.ts';
import type { Reason } from '../model/reason.ts';
import { reason } from '../model/reason.ts';
import { untolerated } from '../model/taint.ts';
import type { Snapshot } from '../snapshot.ts';
import { isFullRead } from '../snapshot.ts';
import { closedTaint } from '../stored/marks.ts';
import type { BudgetsOf } from './drain/budgets.ts';

/**
 * `startBeforeEvict`. Without its template's hash, a pod is let go by its ReplicaSet, which starts another, while
 * Services still send to it. The Deployment is never written, so there is nothing for an HPA or GitOps to undo.
 */
export class Handovers {
  private readonly snapshot: Snapshot;
  private readonly budgetsOf: BudgetsOf;
  private readonly availability: Availability;
  /** The Deployments that have a pod on its way. Each has one at a time. */
  private readonly busy: () => Set<Workload | undefined>;

  constructor(snapshot: Snapshot, now: number, budgetsOf: BudgetsOf = () => []) {
    this.snapshot = snapshot;
    this.budgetsOf = budgetsOf;
    this.availability = new Availability(snapshot, now);
    this.busy = once(
      () => new Set(snapshot.pods.filter((it) => it.handover && isLive(it)).map((it) => this.deploymentOf(it))),
    );
  }

  /** Whether an eviction would leave a gap or be refused for ever, and one replica more can do no harm. */
  startsFirst(pod: Pod, { handsOver }: Pick<DisruptionPolicy, 'handsOver'>, { settings }: Pool): boolean {
    if (!handsOver || !(settings.startBeforeEvict || pod.handover)) return false;
    if (pod.handover) return true;
    const deployment = this.deploymentOf(pod);
    if (!deployment?.surges || !pod.ready || !(TEMPLATE_HASH in pod.labels) || isExpendable(pod)) return false;
    // The successor of a pod that tolerates our taint might start on the very same node.
    if (!untolerated([closedTaint(0)], pod.spec.tolerations) || pod.claims.some((it) => !this.isShared(pod, it)))
      return false;
    const neverAllows = ({ disruptionsAllowed, currentHealthy, expectedPods }: Budget) =>
      disruptionsAllowed === 0 && currentHealthy >= expectedPods;
    return deployment.replicas === 1 || (deployment.replicas > 1 && this.budgetsOf(pod).some(neverAllows));
  }

  /** Its Deployment has all its replicas available without it. */
  isComplete(pod: Pod): boolean {
    return !this.availability.gap(pod);
  }

  /** It was handed over, and its Deployment has since been deleted or scaled to zero, so no successor will come. */
  isAbandoned(pod: Pod): boolean {
    return pod.handover !== undefined && this.seesAll() && !this.deploymentOf(pod)?.replicas;
  }

  /** Nothing while another pod of its Deployment is on its way. */
  begin(pod: Pod, pool: string): Action[] {
    const { owner, labels } = pod;
    const deployment = this.deploymentOf(pod);
    if (this.busy().has(deployment)) return [];
    this.busy().add(deployment);
    const handover = { replicaSet: owner?.name ?? '', hash: labels[TEMPLATE_HASH] ?? '' };
    const why = reason(
      'StartingFirst',
      `Deployment ${deployment?.name} cannot spare it, so it is evicted once its successor is available.`,
    );
    return [{ type: 'hand-over', pool, ...placeOf(pod), handover, reason: why }];
  }

  /** The ReplicaSet takes such a pod back, and then deletes whichever it has too many. */
  handBack(pods: readonly Pod[], why: Reason): Action[] {
    // It is asked for every node that stays, and nearly always there is none in the whole cluster.
    if (!this.busy().size) return [];
    return pods
      .filter((pod) => pod.handover && isLive(pod))
      .map((pod): Action => {
        const handover = pod.handover as Handover;
        const orphaned = !isIrreplaceable(pod) && this.hasLostItsReplicaSet(pod, handover);
        return { type: 'hand-back', ...placeOf(pod), handover, ...(orphaned && { orphaned }), reason: why };
      });
  }

  /** Its Deployment is gone, or is whole on another template. One that is at zero still has its ReplicaSet. */
  private hasLostItsReplicaSet(pod: Pod, { replicaSet }: Handover): boolean {
    if (!this.seesAll()) return false;
    const isSibling = (it: Pod) =>
      it.namespace === pod.namespace && it.owner?.name === replicaSet && !it.handover && isLive(it);
    const deployment = this.deploymentOf(pod);
    return !deployment || (deployment.replicas > 0 && this.isComplete(pod) && !this.snapshot.pods.some(isSibling));
  }

  /** A Deployment that the snapshot lacks is really gone. */
  private seesAll(): boolean {
    const { gaps, problems } = this.snapshot;
    return isFullRead(this.snapshot) && !gaps.length && !problems.length;
  }

  private deploymentOf(pod: Pod): Workload | undefined {
    return pod.owner?.kind === 'ReplicaSet' ? this.availability.workloadOf(pod) : undefined;
  }

  private isShared({ namespace }: Pod, claim: string): boolean {
    return this.snapshot.claims.some((it) => it.namespace === namespace && it.name === claim && !it.singleNode);
  }
}

const placeOf = ({ namespace, name, uid, nodeName = '' }: Pod) => ({ pod: { namespace, name, uid }, node: nodeName });
