import { EventEmitter } from 'node:events';
import { pick } from 'es-toolkit';
import { mayRunOn } from '../../../core/model/admission.ts';
import { controllerOf } from '../../../core/model/availability.ts';
import { SECOND } from '../../../core/model/duration.ts';
import { TEMPLATE_HASH } from '../../../core/model/names.ts';
import { hasReplacingOwner } from '../../../core/model/pod.ts';
import { shareOf } from '../../../core/model/resources.ts';
import { sortBy } from '../../../core/support/collections.ts';
import { timestamp } from '../../../core/support/text.ts';
import { KubeError, type Ref } from '../../adapters/kubernetes/api.ts';
import { conditionOf } from '../../adapters/kubernetes/convert/fields.ts';
import { MemoryApi } from '../../adapters/kubernetes/memory-api.ts';
import type { Kind, Raw } from '../../adapters/kubernetes/schema/index.ts';
import type { Timers } from './account.ts';
import { budgetStatus, isHealthy, selects } from './budgets.ts';
import { Mirror } from './mirror.ts';
import { condition, podOf } from './objects.ts';
import { cachedDaemonSet, cachedNode, cachedPod } from './pod-cache.ts';
import { PodIndex } from './pod-index.ts';
import { type Assignment, SimulatedScheduler } from './scheduler.ts';

type RawPod = Raw<'Pod'>;

const KEPT_EVENTS = 60;
export type Ending = 'finished' | 'evicted' | 'preempted' | 'deleted' | 'scaled-down' | 'node-lost';

const hasHash = ({ metadata }: RawPod) => metadata.labels?.[TEMPLATE_HASH] !== undefined;
const isControlled = ({ metadata }: RawPod) =>
  hasReplacingOwner({ owner: metadata.ownerReferences?.find(({ controller }) => controller) });

/** A ReplicaSet that has too many pods deletes from the end of this. */
export const inOrderOfKeeping = (pods: readonly RawPod[]): RawPod[] =>
  sortBy(pods, (it) => [!it.spec.nodeName, !isHealthy(it), it.metadata.creationTimestamp ?? '']);

/** A control plane and its kubelets: pods are scheduled, start, finish, are evicted under budgets, and are replaced. */
export class SimulatedCluster extends MemoryApi {
  readonly events = new EventEmitter<{
    unschedulable: [RawPod];
    bound: [RawPod];
    ready: [RawPod];
    ended: [RawPod, Ending];
    node: [Raw<'Node'>];
    patched: [Kind, Ref];
  }>();
  readonly delays = { ready: 15 * SECOND, shutdown: 5 * SECOND };
  /** How long a replica takes from its binding until it is ready. */
  readyAfter = (_pod: RawPod): number => this.delays.ready;
  readonly pods = new PodIndex();
  readonly nodes = new Mirror(cachedNode);
  private readonly timers: Timers;
  private readonly scheduler = new SimulatedScheduler(this, this.pods);
  private readonly durations = new Map<string | undefined, number>();

  private readonly created: Ref[] = [];
  private submitted = 0;
  private settledAt = -1;
  /** Since the last settling, a node has come or lost a taint, or a bound pod has gone. */
  private roomMade = false;

  constructor(timers: Timers) {
    super();
    this.timers = timers;
  }

  protected override changed(kind: Kind, key: string, object?: Raw): void {
    super.changed(kind, key, object);
    if (kind === 'Pod') this.pods.note(key, object as RawPod | undefined);
    if (kind === 'Node') this.nodes.note(key, object as Raw<'Node'> | undefined);
  }

  /** With a duration, the pod runs that long and is then deleted, as a Jenkins agent is. */
  submit(pod: RawPod, duration?: number): RawPod {
    const uid = `pod-${++this.submitted}`;
    const metadata = {
      ...pod.metadata,
      uid,
      creationTimestamp: timestamp(this.timers.now()),
      deletionTimestamp: undefined,
    };
    const created = { ...pod, metadata, status: { phase: 'Pending' } };
    if (duration !== undefined) this.durations.set(uid, duration);
    this.put('Pod', created);
    if (pod.spec.nodeName) this.start(created, pod.spec.nodeName);
    return created;
  }

  /** Submits another pod like this one, under a name of its own. */
  replicate(pod: RawPod): void {
    const name = `${pod.metadata.ownerReferences?.[0]?.name}-${this.submitted + 1}`;
    this.submit({ ...pod, metadata: { ...pod.metadata, name }, spec: { ...pod.spec, nodeName: undefined } });
  }

  /** A kubelet that finds its old Node only reports itself ready. */
  addNode(node: Raw<'Node'>): void {
    const { name: nodeName } = node.metadata;
    if (this.find('Node', node.metadata)) this.update('Node', node.metadata, { status: node.status });
    else this.put('Node', node);
    for (const raw of this.all('DaemonSet')) {
      const { name, namespace, template } = cachedDaemonSet(raw);
      const shape = cachedNode(node);
      if (
        !mayRunOn(template.spec, shape) ||
        shareOf(pick(template.spec.requests, ['cpu', 'memory']), shape.allocatable) > 1
      )
        continue;
      const owner = { kind: 'DaemonSet', name };
      this.submit(
        podOf(`${name}-${nodeName}`, {
          ...raw.spec?.template?.spec,
          namespace,
          labels: template.labels,
          owner,
          nodeName,
        }),
      );
    }
    this.roomMade = true;
    this.events.emit('node', node);
  }

  /** The machine stops. Its Node turns unready at once, and is deleted a little later. */
  loseNode(name: string, lingerFor: number): void {
    const node = this.find('Node', { name });
    if (!node) return;
    this.update('Node', { name }, { status: { conditions: [condition('Ready', false, this.timers.now())] } });
    for (const pod of this.all('Pod')) if (pod.spec.nodeName === name) this.end(pod, 'node-lost', 0);
    if (lingerFor < Infinity) this.timers.at(this.timers.now() + lingerFor, () => this.remove('Node', { name }));
  }

  end(pod: RawPod, how: Ending, shutdown = this.delays.shutdown): void {
    const { metadata, spec } = pod;
    const now = this.timers.now();
    const remove = () =>
      this.ifSame(pod, () => {
        this.remove('Pod', metadata);
        if (spec.nodeName) this.roomMade = true;
      });
    if (!metadata.deletionTimestamp) this.events.emit('ended', pod, how);
    if (shutdown === 0 || !spec.nodeName) remove();
    else if (!metadata.deletionTimestamp) {
      const deletionTimestamp = timestamp(now + (spec.terminationGracePeriodSeconds ?? 30) * SECOND);
      this.update('Pod', metadata, { metadata: { deletionTimestamp } });
      this.timers.at(now + shutdown, remove);
    }
    const replaced = isControlled(pod) && how !== 'scaled-down';
    if (replaced && !metadata.deletionTimestamp) this.replicate(pod);
  }

  override async evict(ref: Ref & { uid: string }): Promise<void> {
    const pod = this.podFor(ref);
    const exempt = pod.metadata.deletionTimestamp || pod.status?.phase !== 'Running';
    const [budget, second] = exempt ? [] : this.all('PodDisruptionBudget').filter((it) => selects(it, pod));
    if (second) throw new KubeError(500, 'This pod has more than one PodDisruptionBudget', true);
    if (budget) {
      const { disruptionsAllowed, currentHealthy, desiredHealthy } = budgetStatus(budget, this.all('Pod'));
      const spare = budget.spec?.unhealthyPodEvictionPolicy === 'AlwaysAllow' || currentHealthy >= desiredHealthy;
      if (disruptionsAllowed === 0 && (isHealthy(pod) || !spare)) {
        throw new KubeError(429, "Cannot evict pod as it would violate the pod's disruption budget.", true);
      }
    }
    this.end(pod, 'evicted');
  }

  /** The ReplicaSet controller: it replaces a pod that has lost its template's hash, and adopts one that has it back. */
  override async patch(kind: Kind, ref: Ref, patch: object): Promise<void> {
    const before = kind === 'Pod' ? this.find(kind, ref) : undefined;
    const taints = () => (kind === 'Node' && this.find(kind, ref)?.spec?.taints?.length) || 0;
    const taintsBefore = taints();
    await super.patch(kind, ref, patch);
    if (taints() < taintsBefore) this.roomMade = true;
    this.events.emit('patched', kind, ref);
    const pod = before && this.find('Pod', ref);
    if (!before || !pod || pod.metadata.deletionTimestamp || hasHash(before) === hasHash(pod)) return;
    if (!hasHash(pod)) return this.replicate(before);
    const { owner } = cachedPod(before);
    const deployment = this.find('Deployment', controllerOf(cachedPod(before)) ?? ref);
    if (!deployment) return;
    this.update('Pod', ref, { metadata: { ownerReferences: [{ ...owner, controller: true }] } });
    const siblings = this.all('Pod').filter(
      ({ metadata: it }) =>
        it.namespace === ref.namespace && !it.deletionTimestamp && it.ownerReferences?.[0]?.name === owner?.name,
    );
    for (const extra of inOrderOfKeeping(siblings).slice(deployment.spec?.replicas ?? 1))
      this.end(extra, 'scaled-down');
  }

  /** A real cluster drops Events after an hour. Every pass lists them, so only the latest are kept. */
  override async create(kind: Kind, object: Raw): Promise<void> {
    await super.create(kind, object);
    if (kind === 'Event') this.created.push(object.metadata);
    for (const old of this.created.splice(0, this.created.length - KEPT_EVENTS)) this.remove('Event', old);
  }

  override async deletePod(ref: Ref & { uid: string }): Promise<void> {
    this.end(this.podFor(ref), 'deleted');
  }

  /** Lets the scheduler and the disruption controller catch up with what has changed. */
  settle(): void {
    if (this.settledAt === this.version) return;
    const waiting = [...this.pods.unbound.values()].some(({ status }) => status?.phase === 'Pending');
    for (const [pod, assignment] of waiting ? this.scheduler.schedule(this.timers.now(), this.roomMade) : []) {
      if (assignment && !assignment.victims) this.start(pod, assignment.node);
      else this.refuse(pod, assignment);
    }
    for (const budget of this.all('PodDisruptionBudget')) {
      const status = budgetStatus(budget, this.all('Pod'));
      if (JSON.stringify(status) !== JSON.stringify(budget.status))
        this.update('PodDisruptionBudget', budget.metadata, { status });
    }
    this.settledAt = this.version;
    this.roomMade = false;
  }

  private refuse(pod: RawPod, nomination: Assignment | undefined): void {
    if (pod.status?.nominatedNodeName !== nomination?.node)
      this.update('Pod', pod.metadata, { status: { nominatedNodeName: nomination?.node ?? null } });
    for (const victim of nomination?.victims ?? []) this.ifSame(victim, (current) => this.end(current, 'preempted'));
    if (pod.status?.conditions?.length) return;
    const refusal = {
      ...condition('PodScheduled', false, this.timers.now()),
      reason: 'Unschedulable',
      message: 'No node fits.',
    };
    this.update('Pod', pod.metadata, { status: { conditions: [refusal] } });
    this.events.emit('unschedulable', pod);
  }

  private start(pod: RawPod, nodeName: string): void {
    const now = this.timers.now();
    const running = (ready: boolean) => ({
      phase: 'Running',
      nominatedNodeName: null,
      startTime: timestamp(now),
      conditions: [condition('Ready', ready, this.timers.now())],
    });
    const duration = this.durations.get(pod.metadata.uid);
    const warmsUp = isControlled(pod);
    this.update('Pod', pod.metadata, { spec: { nodeName }, status: running(!warmsUp) });
    this.events.emit('bound', this.find('Pod', pod.metadata) as RawPod);
    // A kubelet that has gone silent reports nothing.
    const isHeard = () =>
      conditionOf(this.find('Node', { name: nodeName })?.status?.conditions, 'Ready')?.status === 'True';
    const becomeReady = () => {
      if (!isHeard()) return;
      this.update('Pod', pod.metadata, { status: running(true) });
      this.events.emit('ready', this.find('Pod', pod.metadata) as RawPod);
    };
    if (warmsUp) this.timers.at(now + this.readyAfter(pod), () => this.ifSame(pod, becomeReady));
    if (duration !== undefined)
      this.timers.at(now + duration, () => this.ifSame(pod, (current) => this.end(current, 'finished', 0)));
  }

  private ifSame({ metadata }: RawPod, run: (current: RawPod) => void): void {
    const current = this.find('Pod', metadata);
    if (current && current.metadata.uid === metadata.uid) run(current);
  }

  private podFor(ref: Ref & { uid: string }): RawPod {
    const pod = this.find('Pod', ref);
    if (!pod) throw new KubeError(404, `pods "${ref.name}" not found`);
    if (pod.metadata.uid !== ref.uid) throw new KubeError(409, 'Precondition failed: the UID differs');
    return pod;
  }
}
