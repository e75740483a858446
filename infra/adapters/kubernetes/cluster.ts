import type {
  Edit,
  EventSubject,
  NodeRef,
  PodRef,
  SetHpaMinimum,
  SetStatus,
  SleepWorkload,
  WakeWorkload,
} from '../../../core/model/action.ts';
import type { Closure } from '../../../core/model/closure.ts';
import { EXCLUDE_FROM_LOAD_BALANCERS, TEMPLATE_HASH } from '../../../core/model/names.ts';
import type { Handover } from '../../../core/model/pod.ts';
import type { Reason } from '../../../core/model/reason.ts';
import { formatReason } from '../../../core/model/reason.ts';
import type { Labels } from '../../../core/model/selector.ts';
import type { Clock, Cluster, Listing, ListQuery, PodQuery } from '../../../core/ports.ts';
import type { ClusterObjects } from '../../../core/snapshot.ts';
import * as marks from '../../../core/stored/marks.ts';
import { messageOf, RefusedError, StaleDecision } from '../../../core/support/errors.ts';
import { fingerprint, timestamp, truncate } from '../../../core/support/text.ts';
import { collect, hasStatus, isKind, type KubeApi, KubeError, RESOURCES, type Ref } from './api.ts';
import { toNode } from './convert/node.ts';
import { PodReader } from './convert/pod.ts';
import { sleepPatch } from './convert/sleepers.ts';
import { LISTERS } from './listers.ts';
import type { Kind, Raw } from './schema/index.ts';

const CONFLICT_RETRIES = 5;

/** The load balancer label takes any value, so ours says whose it is. */
const OURS = 'lowtide';

/** Nothing may be created there, an Eviction included. The namespace's controller is deleting its pods anyway. */
const inTerminatingNamespace = (error: unknown) =>
  hasStatus(error, 403) && /in namespace \S+ because it is being terminated/.test(messageOf(error));

/** By RBAC, a webhook or an admission policy. */
const isRefusal = (error: unknown) => hasStatus(error, 400, 403, 422);

function closurePatch({ metadata, spec }: Raw<'Node'>, closure: Closure | undefined) {
  const others = (spec?.taints ?? []).filter(({ key }) => key !== marks.CLOSED_TAINT);
  const current = metadata.labels?.[EXCLUDE_FROM_LOAD_BALANCERS];
  const wanted = closure?.excludedSince === undefined ? null : OURS;
  return {
    metadata: {
      // A patch replaces the whole list of taints, so it must fail if anyone else has changed the node.
      resourceVersion: metadata.resourceVersion,
      annotations: { [marks.CLOSURE_ANNOTATION]: closure ? marks.closureMark.encode(closure) : null },
      ...((current ?? OURS) === OURS && { labels: { [EXCLUDE_FROM_LOAD_BALANCERS]: wanted } }),
    },
    spec: { taints: closure ? [...others, marks.closedTaint(closure.since)] : others },
  };
}

/**
 * The ReplicaSet stays the pod's owner, and only stops being its controller. So the pod goes with its Deployment, and
 * Argo CD does not take it for an object of its own. The ReplicaSet adopts it again when the label is back.
 */
function handoverPatch({ metadata }: Raw<'Pod'>, handover: Handover, begin: boolean) {
  return {
    metadata: {
      resourceVersion: metadata.resourceVersion,
      labels: { [TEMPLATE_HASH]: begin ? null : handover.hash },
      annotations: { [marks.HANDOVER_ANNOTATION]: begin ? marks.handoverMark.encode(handover) : null },
      ...(begin && { ownerReferences: metadata.ownerReferences?.map((it) => ({ ...it, controller: false })) }),
    },
  };
}

/** The Cluster port over any `KubeApi`. */
export class KubernetesCluster implements Cluster {
  private readonly api: KubeApi;
  private readonly clock: Pick<Clock, 'now'>;

  constructor(api: KubeApi, clock: Pick<Clock, 'now'>) {
    this.api = api;
    this.clock = clock;
  }

  list<K extends keyof ClusterObjects>(kind: K, options?: ListQuery): Promise<Listing<ClusterObjects[K]>> {
    const read = (api: KubeApi) => LISTERS[kind](api, options?.namespace);
    return options?.optional && this.api.optionally ? this.api.optionally(read) : read(this.api);
  }

  async pods({ node, ...options }: PodQuery = {}) {
    const problems: string[] = [];
    const reader = new PodReader((problem) => problems.push(problem));
    const fields = node === undefined ? undefined : { 'spec.nodeName': node };
    return {
      items: await collect(this.api, 'Pod', { ...options, fields }, (raw) => reader.read(raw)),
      problems,
    };
  }

  async node(name: string) {
    const raw = await this.api.get('Node', { name });
    return raw && toNode(raw);
  }

  async setClosure({ node: name, uid }: NodeRef, closure: Closure | undefined): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      const raw = await this.api.get('Node', { name });
      // Node names are addresses, which a new instance may have taken over.
      if (raw?.metadata.uid !== uid) return;
      try {
        return await this.api.patch('Node', { name }, closurePatch(raw, closure));
      } catch (error) {
        if (hasStatus(error, 404)) return;
        if (!hasStatus(error, 409) || attempt === CONFLICT_RETRIES) throw error;
      }
    }
  }

  async labelNode({ node: name, uid }: NodeRef, labels: Labels): Promise<void> {
    // With its UID in the patch, another node that has taken over the name refuses it.
    await unless([404, 409, 422], this.api.patch('Node', { name }, { metadata: { uid, labels } }));
  }

  async setNodeReason({ node: name }: NodeRef, reason: Reason | undefined): Promise<void> {
    const annotations = { [marks.REASON_ANNOTATION]: reason ? formatReason(reason) : null };
    await this.tryPatch('Node', { name }, { metadata: { annotations } });
  }

  async evict(pod: PodRef): Promise<boolean> {
    try {
      await this.api.evict(pod);
    } catch (error) {
      if (error instanceof KubeError && error.byBudget) return false;
      if (inTerminatingNamespace(error)) return true;
      // A conflict means that the name now belongs to another pod.
      if (!hasStatus(error, 404, 409)) throw error;
    }
    return true;
  }

  async setHandover(pod: PodRef, handover: Handover, begin: boolean): Promise<void> {
    // A list, because Lowtide may not get a pod.
    const query = { namespace: pod.namespace, fields: { 'metadata.name': pod.name } };
    try {
      for (let attempt = 1; ; attempt++) {
        const [raw] = await collect(this.api, 'Pod', query, (it) => it);
        if (!raw || (raw.metadata.uid ?? pod.uid) !== pod.uid) return;
        if (await this.tryPatch('Pod', pod, handoverPatch(raw, handover, begin))) return;
        if (attempt === CONFLICT_RETRIES) throw new StaleDecision('It keeps changing.');
      }
    } catch (error) {
      if (!isRefusal(error)) throw error;
      // A webhook may answer 403 too, and no role would help there.
      const lacksRole = messageOf(error).includes('cannot patch resource');
      const hint = lacksRole ? 'startBeforeEvict needs the role in rbac-start-before-evict.yaml: ' : '';
      throw new RefusedError(hint + messageOf(error));
    }
  }

  async deletePod(pod: PodRef): Promise<void> {
    await unless([404, 409], this.api.deletePod(pod));
  }

  async recordEvent(object: EventSubject, reason: Reason, isWarning = false): Promise<void> {
    const { kind, namespace = 'default', name, uid } = object;
    const now = timestamp(this.clock.now());
    // The name makes a repeat a conflict, and not a second Event.
    const ref = { namespace, name: `lowtide.${fingerprint((uid ?? `${kind}/${name}`) + reason.code)}` };
    const latest = { message: truncate(reason.message, 1000), lastTimestamp: now };
    const event = {
      metadata: ref,
      involvedObject: { apiVersion: isKind(kind) ? RESOURCES[kind][0] : undefined, ...object },
      type: isWarning ? 'Warning' : 'Normal',
      reason: reason.code,
      source: { component: OURS },
      reportingComponent: OURS,
      firstTimestamp: now,
      count: 1,
      ...latest,
    };
    try {
      if (await unless([409], this.api.create('Event', event))) return;
      const [first] = await collect(
        this.api,
        'Event',
        { namespace, fields: { 'metadata.name': ref.name } },
        (it) => it,
      );
      // The right to count repeats is optional.
      await unless([403, 404], this.api.patch('Event', ref, { ...latest, count: (first?.count ?? 1) + 1 }));
    } catch (error) {
      if (!inTerminatingNamespace(error)) throw error;
    }
  }

  async configMap(ref: Ref): Promise<Labels | undefined> {
    return (await this.api.get('ConfigMap', ref))?.data;
  }

  async putConfigMap(metadata: Ref, data: Labels): Promise<void> {
    try {
      const object: Raw<'ConfigMap'> = { metadata, data };
      if (!(await this.tryPatch('ConfigMap', metadata, { data }))) await this.api.create('ConfigMap', object);
    } catch (error) {
      throw isRefusal(error) ? new RefusedError(messageOf(error)) : error;
    }
  }

  setHpaMinimum({ resourceVersion, saved, to, ...ref }: SetHpaMinimum): Promise<boolean> {
    const annotations = { [marks.FLOOR_ANNOTATION]: saved ? marks.floorMark.encode(saved) : null };
    return this.tryPatch('HorizontalPodAutoscaler', ref, {
      metadata: { resourceVersion, annotations },
      spec: { minReplicas: to },
    });
  }

  edit({ kind, resourceVersion, values, original, ...ref }: Edit): Promise<boolean> {
    const annotations = {
      [marks.ORIGINAL_ANNOTATION]: original ? marks.originalMark.encode({ values: original }) : null,
    };
    const body = kind === 'ConfigMap' ? { data: values } : { spec: { hard: values } };
    return this.tryPatch(kind, ref, { metadata: { resourceVersion, annotations }, ...body });
  }

  async setStatus({ kind, namespace, name, resourceVersion, status }: SetStatus): Promise<boolean> {
    const patch = this.api.patch(
      kind,
      { namespace, name, subresource: 'status' },
      { metadata: { resourceVersion }, status },
    );
    return unless([404, 409], patch).catch((error) => {
      throw hasStatus(error, 403) ? new RefusedError(messageOf(error)) : error;
    });
  }

  async setSleep(change: SleepWorkload | WakeWorkload): Promise<boolean> {
    try {
      return await this.tryPatch(change.kind, change, sleepPatch(change));
    } catch (error) {
      throw isRefusal(error) ? new RefusedError(messageOf(error)) : error;
    }
  }

  private tryPatch(kind: Kind, { namespace, name }: Ref, patch: object): Promise<boolean> {
    return unless([404, 409], this.api.patch(kind, { namespace, name }, patch));
  }
}

/** False if the call failed with one of the statuses. */
async function unless(statuses: number[], call: Promise<void>): Promise<boolean> {
  try {
    await call;
    return true;
  } catch (error) {
    if (hasStatus(error, ...statuses)) return false;
    throw error;
  }
}
