import type { Closure } from '../../../../core/model/closure.ts';
import type { Node } from '../../../../core/model/node.ts';
import { parseResources } from '../../../../core/model/resources.ts';
import { CORDON, type Taint } from '../../../../core/model/taint.ts';
import { CLOSED_TAINT, CLOSURE_ANNOTATION, closedSince, closureMark } from '../../../../core/stored/marks.ts';
import type { Raw } from '../schema/index.ts';
import { toAnnotations } from './annotations.ts';
import { conditionOf, toTime } from './fields.ts';

function closureOf({ metadata, spec }: Raw<'Node'>): Closure | undefined {
  const taint = spec?.taints?.find(({ key }) => key === CLOSED_TAINT);
  const since = taint && closedSince(taint);
  if (since === undefined) return undefined;
  return { since, cause: 'surplus', ...closureMark.decode(metadata.annotations?.[CLOSURE_ANNOTATION]) };
}

/** Put together anew, since a slice of a longer string is several times slower as a key. */
function instanceIdIn(providerId = ''): string | undefined {
  const number = /^aws:\/\/.*\/i-([\w-]+)$/.exec(providerId)?.[1];
  return number && `i-${number}`;
}

/** The conditions of EKS's node monitoring agent. */
const PARTS = /^(AcceleratedHardware|Networking|Storage|Kernel|ContainerRuntime)Ready$/;

export function toNode(raw: Raw<'Node'>, readAllocatable = parseResources): Node {
  const { metadata, spec, status } = raw;
  const closure = closureOf(raw);
  const faults = status?.conditions?.filter((it) => it.status === 'False' && PARTS.test(it.type)) ?? [];
  const ready = conditionOf(status?.conditions, 'Ready');
  const createdAt = toTime(metadata.creationTimestamp) ?? 0;
  const taints = (spec?.taints ?? [])
    .filter(({ key }) => !closure || key !== CLOSED_TAINT)
    .map(({ key, value, effect }): Taint => (value ? { key, value, effect } : { key, effect }));
  return {
    name: metadata.name,
    uid: metadata.uid ?? metadata.name,
    instanceId: instanceIdIn(spec?.providerID),
    labels: metadata.labels ?? {},
    annotations: toAnnotations(metadata.annotations),
    taints: spec?.unschedulable ? [...taints, CORDON] : taints,
    allocatable: readAllocatable(status?.allocatable),
    memoryCapacity: parseResources(status?.capacity).memory,
    createdAt,
    ready: ready?.status === 'True',
    readySince: toTime(ready?.lastTransitionTime) ?? createdAt,
    attachedVolumes: status?.volumesAttached?.length ?? 0,
    ...(faults.length > 0 && {
      faults: Object.fromEntries(faults.map((it) => [it.type, toTime(it.lastTransitionTime) ?? createdAt])),
    }),
    closure,
    ...(/^(?!aws:)[\w-]+:\/\//.test(spec?.providerID ?? '') && { elsewhere: true }),
  };
}
