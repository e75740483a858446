import { mapValues } from 'es-toolkit';
import { SECOND } from '../../../../core/model/duration.ts';
import { NAMESPACE_NAME, NAMESPACE_NODE_SELECTOR } from '../../../../core/model/names.ts';
import type * as model from '../../../../core/model/objects.ts';
import { parseAmount } from '../../../../core/model/quantity.ts';
import type { Resources } from '../../../../core/model/resources.ts';
import { maxResources, parseResources, tighterLimits } from '../../../../core/model/resources.ts';
import { parseLabels } from '../../../../core/model/selector.ts';
import type { SleeperKind } from '../../../../core/model/sleeper.ts';
import { ORIGINAL_ANNOTATION, originalMark } from '../../../../core/stored/marks.ts';
import type { Raw } from '../schema/index.ts';
import { toAnnotations } from './annotations.ts';
import { vpcCniOf } from './command-lines.ts';
import { conditionOf, nameOf, toTime } from './fields.ts';
import { DAEMON_TOLERATIONS, toTemplate } from './pod-spec.ts';
import { toSelector } from './selectors.ts';
import { toSleeper } from './sleepers.ts';

export const REVISION_ANNOTATION = 'deployment.kubernetes.io/revision';
export const ROLLOUT_REVISION_ANNOTATION = 'rollout.argoproj.io/revision';
const LAST_UPDATED_ANNOTATION = 'cluster-autoscaler.kubernetes.io/last-updated';

function namespaceSelectorOf(text: string | undefined) {
  try {
    return text ? parseLabels(text) : undefined;
  } catch {
    // The admission plugin is usually off, so nothing has checked this, and the namespace must still be read.
    return undefined;
  }
}

export const toNamespace = ({ metadata }: Raw<'Namespace'>): model.Namespace => ({
  name: metadata.name,
  uid: metadata.uid,
  labels: { ...metadata.labels, [NAMESPACE_NAME]: metadata.name },
  annotations: toAnnotations(metadata.annotations),
  nodeSelector: namespaceSelectorOf(metadata.annotations?.[NAMESPACE_NODE_SELECTOR]),
});

export function toDaemonSet(raw: Raw<'DaemonSet'>): model.DaemonSet {
  const names = nameOf(raw.metadata);
  const template = toTemplate(raw.spec?.template, names.namespace);
  const spec = { ...template.spec, tolerations: [...template.spec.tolerations, ...DAEMON_TOLERATIONS] };
  return { ...names, template: { ...template, spec }, vpcCni: vpcCniOf(raw) };
}

export const toWorkload =
  (kind: SleeperKind) =>
  ({ metadata, spec, status }: Raw<'Deployment'>): model.Workload => {
    const names = nameOf(metadata);
    const failure = conditionOf(status?.conditions, 'ReplicaFailure');
    return {
      ...toSleeper(kind, metadata, spec?.replicas === 0),
      replicas: spec?.replicas ?? 1,
      selector: toSelector(spec?.selector),
      template: toTemplate(spec?.template, names.namespace),
      minReady: spec?.minReadySeconds && spec.minReadySeconds * SECOND,
      claims: spec?.template?.spec?.volumes?.flatMap((it) => it.persistentVolumeClaim?.claimName ?? []) ?? [],
      claimTemplates: spec?.volumeClaimTemplates?.flatMap((it) => it.metadata?.name ?? []) ?? [],
      deletesClaims:
        spec?.persistentVolumeClaimRetentionPolicy?.whenScaled === 'Delete' && !!spec.volumeClaimTemplates?.length,
      surges:
        kind === 'Deployment' &&
        spec?.strategy?.type !== 'Recreate' &&
        !/^0%?$/.test(String(spec?.strategy?.rollingUpdate?.maxSurge)),
      workloadRef: spec?.workloadRef?.name,
      revision:
        status?.updateRevision ??
        metadata.annotations?.[kind === 'Rollout' ? ROLLOUT_REVISION_ANNOTATION : REVISION_ANNOTATION],
      createFailure: failure?.status === 'True' ? failure.message : undefined,
    };
  };

export function toLimitRange({ metadata, spec }: Raw<'LimitRange'>): model.LimitRange {
  const ofType = (type: string) => (spec?.limits ?? []).filter((limit) => limit.type === type);
  const maxOf = (type: string) =>
    ofType(type)
      .map(({ max }) => parseResources(max))
      .reduce(tighterLimits, {});
  const minOf = (type: string) =>
    ofType(type)
      .map(({ min }) => parseResources(min))
      .reduce(maxResources, {});
  // An omitted defaultRequest inherits default, which inherits max; failing those, min.
  const requests = ofType('Container').map((it) => ({ ...it.min, ...it.max, ...it.default, ...it.defaultRequest }));
  const limits = ofType('Container').map((it) => ({ ...it.max, ...it.default }));
  return {
    ...nameOf(metadata),
    defaultRequest: parseResources(Object.assign({}, ...requests)),
    defaultLimit: parseResources(Object.assign({}, ...limits)),
    containerMin: minOf('Container'),
    containerMax: maxOf('Container'),
    podMin: minOf('Pod'),
    podMax: maxOf('Pod'),
  };
}

export const toBudget = ({ metadata, spec, status }: Raw<'PodDisruptionBudget'>): model.Budget => ({
  ...nameOf(metadata),
  selector: toSelector(spec?.selector),
  minAvailable: spec?.minAvailable,
  maxUnavailable: spec?.maxUnavailable,
  disruptionsAllowed: status?.disruptionsAllowed ?? 0,
  currentHealthy: status?.currentHealthy ?? 0,
  desiredHealthy: status?.desiredHealthy ?? 0,
  expectedPods: status?.expectedPods ?? 0,
  alwaysEvictUnhealthy: spec?.unhealthyPodEvictionPolicy === 'AlwaysAllow',
});

function toEditable(
  kind: model.Editable['kind'],
  { metadata }: Raw,
  values: Record<string, string | number> = {},
): model.Editable {
  return {
    ...nameOf(metadata),
    kind,
    resourceVersion: metadata.resourceVersion,
    values: Object.fromEntries(Object.entries(values).map(([key, value]) => [key, String(value)])),
    original: originalMark.decode(metadata.annotations?.[ORIGINAL_ANNOTATION])?.values,
  };
}

const quotaAmounts = (quantities: Record<string, string | number>): Resources =>
  mapValues(quantities, (quantity, key) => parseAmount(key.replace(/^(requests|limits)\./, ''), quantity));

export function toQuota(raw: Raw<'ResourceQuota'>): model.Quota {
  const { hard = {}, scopes = [], scopeSelector } = raw.spec ?? {};
  const matchExpressions = [
    ...scopes.map((key) => ({ key, operator: 'Exists' as const })),
    ...(scopeSelector?.matchExpressions ?? []).map(({ scopeName, ...rest }) => ({ key: scopeName, ...rest })),
  ];
  return {
    ...toEditable('ResourceQuota', raw, hard),
    hard: quotaAmounts(hard),
    used: raw.status?.used && quotaAmounts(raw.status.used),
    scopes: toSelector({ matchExpressions }),
  };
}
export const toConfigMap = (raw: Raw<'ConfigMap'>) => toEditable('ConfigMap', raw, raw.data);

export const toCreateFailure = ({
  metadata,
  involvedObject,
  message,
  lastTimestamp,
}: Raw<'Event'>): model.CreateFailure => ({
  namespace: nameOf(metadata).namespace,
  kind: involvedObject?.kind ?? '',
  name: involvedObject?.name ?? '',
  message: message ?? '',
  at: toTime(lastTimestamp ?? metadata.creationTimestamp) ?? 0,
});

export function toWebhooks({ metadata, webhooks }: Raw<'MutatingWebhookConfiguration'>): model.Webhook[] {
  return (webhooks ?? []).flatMap((webhook) => {
    const has = (values: string[] | undefined, wanted: string) =>
      values?.some((it) => [wanted, '*', '*/*'].includes(it));
    const guards = (resource: string) =>
      (webhook.rules ?? []).some(
        (it) => has(it.operations, 'CREATE') && has(it.apiGroups, '') && has(it.resources, resource),
      );
    if (webhook.failurePolicy === 'Ignore' || !webhook.clientConfig?.service || !(guards('pods') || guards('nodes')))
      return [];
    return {
      configuration: metadata.name,
      name: webhook.name,
      guardsNodes: guards('nodes'),
      namespaceSelector: toSelector(webhook.namespaceSelector ?? {}),
      objectSelector: toSelector(webhook.objectSelector ?? {}),
    };
  });
}

/** Cluster Autoscaler writes YAML since 1.30 and plain text before. Both have a time in Go's format and name each group. */
export function toAutoscalerStatus({ metadata, data }: Raw<'ConfigMap'>): model.AutoscalerStatus {
  const status = data?.status ?? '';
  const written = `${metadata.annotations?.[LAST_UPDATED_ANNOTATION]} ${status}`;
  const [, date, time, zone = '+0000'] =
    /(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d)[\d.]* ?([+-]\d{4})?/.exec(written) ?? [];
  return {
    updatedAt: Date.parse(`${date}T${time}${zone}`) || 0,
    groups: Array.from(status.matchAll(/^[ -]*name: +"?([^"\r\n]+?)"? *$/gim), ([, name = '']) => name),
  };
}
