import { sumBy } from 'es-toolkit';
import { TEMPLATE_HASH } from '../../../../core/model/names.ts';
import { isNodeAgent, PLAIN_SPEC, type Pod, type PodResources, type PodSpec } from '../../../../core/model/pod.ts';
import { effectiveRequests } from '../../../../core/model/requests.ts';
import { maxResources, parseResources } from '../../../../core/model/resources.ts';
import type { Labels } from '../../../../core/model/selector.ts';
import { HANDOVER_ANNOTATION, handoverMark } from '../../../../core/stored/marks.ts';
import { upsert } from '../../../../core/support/collections.ts';
import { messageOf } from '../../../../core/support/errors.ts';
import type { Raw } from '../schema/index.ts';
import type { RawPodSpec } from '../schema/pod.ts';
import { toAnnotations } from './annotations.ts';
import { autoscalerFlagsOf } from './command-lines.ts';
import { conditionOf, toTime } from './fields.ts';
import { toPodResources, toPodSpec } from './pod-spec.ts';

export const MIRROR_ANNOTATION = 'kubernetes.io/config.mirror';

const NOTHING: readonly never[] = [];

/** During an in-place resize a container holds the largest of what it asks for, was given and runs with. */
function asRunning(resources: PodResources, { status }: Raw<'Pod'>): PodResources {
  const statuses = [...(status?.containerStatuses ?? []), ...(status?.initContainerStatuses ?? [])];
  const byName = new Map(statuses.map((it) => [it.name, it]));
  const infeasible = conditionOf(status?.conditions, 'PodResizePending')?.reason === 'Infeasible';
  const containers = resources.containers.map((container) => {
    // The API server fills a missing request from the limit, but a hand-written file has not been through it.
    const asked = { ...container.limits, ...container.requests };
    const state = container.role === 'init' ? undefined : byName.get(container.name);
    if (!state?.resources) return { ...container, requests: asked };
    const held = maxResources(parseResources(state.resources.requests), parseResources(state.allocatedResources));
    return { ...container, requests: infeasible ? held : maxResources(asked, held) };
  });
  return { ...resources, containers };
}

function ownerOf({ ownerReferences, annotations }: Raw<'Pod'>['metadata'], nodeName = ''): Pod['owner'] {
  if (annotations?.[MIRROR_ANNOTATION] !== undefined) return { kind: 'Node', name: nodeName };
  const owner = ownerReferences?.find(({ controller }) => controller);
  return owner && { kind: owner.kind, name: owner.name };
}

/** What Istio and Linkerd inject for their proxy, which fills it again whenever it starts. */
const MESH_SCRATCH =
  /^(istio-(data|envoy)|(workload|credential)-socket|workload-certs|linkerd-(proxy-init-xtables-lock|identity-end-entity))$/;

const isMeshScratch = (volume: string, { containers = [], initContainers = [] }: RawPodSpec) =>
  MESH_SCRATCH.test(volume) &&
  [...containers, ...initContainers].some(({ name = '' }) => /^(istio|linkerd)-proxy$/.test(name));

/** Anyone can write the mark, so it counts only on a pod that may have been that ReplicaSet's. */
function handoverOf({ metadata, spec }: Raw<'Pod'>, controller: Pod['owner']): Pod['handover'] {
  const mark = handoverMark.decode(metadata.annotations?.[HANDOVER_ANNOTATION]);
  if (!mark || (spec.restartPolicy ?? 'Always') !== 'Always') return undefined;
  const isLetGo = controller?.kind === 'ReplicaSet' && metadata.labels?.[TEMPLATE_HASH] === undefined;
  return !controller || isLetGo ? mark : undefined;
}

/** The API server always gives the policy. Where a file leaves it out, the owner's kind is the only clue. */
const alwaysRestarts = ({ restartPolicy }: RawPodSpec, owner: Pod['owner']): boolean =>
  restartPolicy
    ? restartPolicy === 'Always'
    : owner !== undefined && !/Job|Workflow|Run|Spark|Build|^Pod$/.test(owner.kind);

/**
 * Cuts pods down to the model. Equal specs, labels, owners and names become one object. That saves memory, and a
 * decision goes through all pods several times, where it mostly waits for memory.
 */
export class PodReader {
  private readonly specs = new Map<string, PodSpec>();
  private readonly labels = new Map<string, Labels>();
  private readonly owners = new Map<string, Pod['owner']>();
  private readonly texts = new Map<string, string>();
  private readonly onProblem: (problem: string) => void;

  constructor(onProblem: (problem: string) => void) {
    this.onProblem = onProblem;
  }

  read(raw: Raw<'Pod'>): Pod {
    const { metadata, spec, status } = raw;
    const { name } = metadata;
    const namespace = this.shared(metadata.namespace ?? 'default');
    const labels = upsert(this.labels, JSON.stringify(metadata.labels ?? {}), () => metadata.labels ?? {});
    const controller = ownerOf(metadata, spec.nodeName);
    const handover = handoverOf(raw, controller);
    const owner = controller ?? (handover && { kind: 'ReplicaSet', name: handover.replicaSet });
    const ready = conditionOf(status?.conditions, 'Ready');
    const scheduled = conditionOf(status?.conditions, 'PodScheduled');
    const claims = (spec.volumes ?? []).flatMap(
      (volume) => volume.persistentVolumeClaim?.claimName ?? (volume.ephemeral ? `${name}-${volume.name}` : []),
    );
    const localVolumes = (spec.volumes ?? []).flatMap(({ name, emptyDir, hostPath }): Pod['localVolumes'] => {
      if (hostPath) return [{ name, kind: 'hostPath' }];
      return emptyDir && emptyDir.medium !== 'Memory' && !isMeshScratch(name, spec) ? [{ name, kind: 'emptyDir' }] : [];
    });
    const annotations = toAnnotations(metadata.annotations);
    const { podSpec, memoryLimit } = this.readSpec(raw, namespace, labels, isNodeAgent({ owner, annotations }));
    return {
      namespace,
      name,
      uid: metadata.uid ?? `${namespace}/${name}`,
      labels,
      annotations,
      owner: owner && this.sharedOwner(owner),
      handover,
      spec: podSpec,
      claims: claims.length ? claims : NOTHING,
      localVolumes: localVolumes.length ? localVolumes : NOTHING,
      nodeName: spec.nodeName ? this.shared(spec.nodeName) : undefined,
      nominatedNodeName: status?.nominatedNodeName || undefined,
      phase: status?.phase ?? 'Pending',
      ready: ready?.status === 'True',
      readySince: toTime(ready?.lastTransitionTime),
      alwaysRestarts: alwaysRestarts(spec, owner),
      createdAt: toTime(metadata.creationTimestamp) ?? 0,
      startedAt: toTime(status?.startTime),
      deletedAt: toTime(metadata.deletionTimestamp),

      gated: Boolean(spec.schedulingGates?.length) || scheduled?.reason === 'SchedulingGated',
      unschedulable:
        scheduled?.status === 'False' && scheduled.reason === 'Unschedulable' ? (scheduled.message ?? '') : undefined,
      memoryLimit,
      autoscalerFlags: autoscalerFlagsOf(spec),
    };
  }

  private shared(text: string): string {
    return upsert(this.texts, text, () => text);
  }

  private sharedOwner(owner: NonNullable<Pod['owner']>): Pod['owner'] {
    return upsert(this.owners, `${owner.kind}/${owner.name}`, () => owner);
  }

  protected readSpec(raw: Raw<'Pod'>, namespace: string, labels: Labels, isAgent: boolean) {
    try {
      const resources = asRunning(toPodResources(raw.spec), raw);
      const spec = toPodSpec(raw.spec, namespace, labels, effectiveRequests(resources));
      // Each agent selects its own node by name, which would make each a class of its own.
      const shared = isAgent ? { ...spec, nodeSelectors: NOTHING } : spec;
      const running = resources.containers.filter(({ role }) => role !== 'init');
      return {
        podSpec: upsert(this.specs, JSON.stringify(shared), () => shared),
        memoryLimit: sumBy(running, ({ limits, requests }) => limits.memory ?? requests.memory ?? 0),
      };
    } catch (error) {
      // Dropping the pod would make its node look empty, so it stays, fits nowhere, and pins the node.
      this.onProblem(`Pod ${namespace}/${raw.metadata.name}: ${messageOf(error)}`);
      return { podSpec: { ...PLAIN_SPEC, nodeSelectors: [[]], unmodelled: 'could not be read' }, memoryLimit: 0 };
    }
  }
}
