import { once } from 'es-toolkit';
import type { BudgetsOf } from '../drain/budgets.ts';
import type { Action } from '../model/action.ts';
import { TEMPLATE_HASH } from '../model/names.ts';
import type { Budget, Workload } from '../model/objects.ts';
import type { Handover, Pod } from '../model/pod.ts';
import { isExpendable, isLive, qualifiedName } from '../model/pod.ts';
import type { Reason } from '../model/reason.ts';
import { reason } from '../model/reason.ts';
import { untolerated } from '../model/taint.ts';
import type { Snapshot } from '../snapshot.ts';
import { isFullRead } from '../snapshot.ts';
import { closedTaint } from '../stored/marks.ts';

/**
 * `startBeforeEvict`. Without its template's hash, a pod is let go by its ReplicaSet, which starts another, while
 * Services still send to it. The Deployment is never written, so there is nothing for an HPA or GitOps to undo.
 */
export class Handovers {
  private readonly snapshot: Snapshot;
  private readonly budgetsOf: BudgetsOf;
  private readonly deployments: () => Map<string, Workload>;
  /** The Deployments that have a pod on its way. Each has one at a time. */
  private readonly busy: () => Set<Workload | undefined>;

  constructor(snapshot: Snapshot, budgetsOf: BudgetsOf = () => []) {
    this.snapshot = snapshot;
    this.budgetsOf = budgetsOf;
    const deployments = () => snapshot.workloads.filter(({ kind }) => kind === 'Deployment');
    this.deployments = once(() => new Map(deployments().map((it) => [qualifiedName(it), it])));
    this.busy = once(
      () => new Set(snapshot.pods.filter((it) => it.handover && isLive(it)).map((it) => this.deploymentOf(it))),
    );
  }

  /** Whether an eviction would leave a gap or be refused for ever, and one replica more can do no harm. */
  isWanted(pod: Pod): boolean {
    if (pod.handover) return true;
    const deployment = this.deploymentOf(pod);
    if (!deployment?.surges || !pod.ready || !(TEMPLATE_HASH in pod.labels) || isExpendable(pod)) return false;
    // The successor of a pod that tolerates our taint might start on the very same node.
    if (!untolerated([closedTaint(0)], pod.spec.tolerations) || pod.claims.some((it) => !this.isShared(pod, it)))
      return false;
    const neverAllows = ({ disruptionsAllowed, currentHealthy, expectedPods }: Budget) =>
      disruptionsAllowed === 0 && currentHealthy >= expectedPods;
    return deployment.replicas === 1 || this.budgetsOf(pod).some(neverAllows);
  }

  /** Its Deployment has all its replicas ready without it. */
  isComplete(pod: Pod): boolean {
    const deployment = this.deploymentOf(pod);
    const serves = (it: Pod) =>
      it.namespace === pod.namespace && it.ready && isLive(it) && !it.handover && this.deploymentOf(it) === deployment;
    return !deployment || this.snapshot.pods.filter(serves).length >= deployment.replicas;
  }

  /** Nothing while another pod of its Deployment is on its way. */
  begin(pod: Pod, pool: string): Action[] {
    const { namespace, name, uid, owner, labels } = pod;
    const deployment = this.deploymentOf(pod);
    if (this.busy().has(deployment)) return [];
    this.busy().add(deployment);
    const handover = { replicaSet: owner?.name ?? '', hash: labels[TEMPLATE_HASH] ?? '' };
    const why = reason(
      'StartingFirst',
      `Deployment ${deployment?.name} cannot spare it, so it is evicted once its successor is ready.`,
    );
    return [{ type: 'hand-over', pool, pod: { namespace, name, uid }, handover, reason: why }];
  }

  /** The ReplicaSet takes such a pod back, and then deletes whichever it has too many. */
  handBack(pods: readonly Pod[], why: Reason): Action[] {
    // It is asked for every node that stays, and nearly always there is none in the whole cluster.
    if (!this.busy().size) return [];
    return pods
      .filter((pod) => pod.handover && isLive(pod))
      .map((pod): Action => {
        const { namespace, name, uid } = pod;
        const handover = pod.handover as Handover;
        const orphaned = this.hasLostItsReplicaSet(pod, handover);
        return {
          type: 'hand-back',
          pod: { namespace, name, uid },
          handover,
          ...(orphaned && { orphaned }),
          reason: why,
        };
      });
  }

  /** Its Deployment is gone, or is whole on another template. Only a complete read can tell. */
  private hasLostItsReplicaSet(pod: Pod, { replicaSet }: Handover): boolean {
    const { pods, gaps, problems } = this.snapshot;
    if (!isFullRead(this.snapshot) || gaps.length || problems.length) return false;
    const isSibling = (it: Pod) =>
      it.namespace === pod.namespace && it.owner?.name === replicaSet && !it.handover && isLive(it);
    return !this.deploymentOf(pod) || (this.isComplete(pod) && !pods.some(isSibling));
  }

  private deploymentOf({ namespace, owner, labels, handover }: Pod): Workload | undefined {
    if (owner?.kind !== 'ReplicaSet') return undefined;
    const suffix = `-${handover?.hash ?? labels[TEMPLATE_HASH]}`;
    return this.deployments().get(
      `${namespace}/${owner.name.endsWith(suffix) ? owner.name.slice(0, -suffix.length) : owner.name}`,
    );
  }

  private isShared({ namespace }: Pod, claim: string): boolean {
    return this.snapshot.claims.some((it) => it.namespace === namespace && it.name === claim && !it.singleNode);
  }
}
