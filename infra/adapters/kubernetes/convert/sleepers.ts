import type { SleepWorkload, WakeWorkload } from '../../../../core/model/action.ts';
import { MATCH_NOTHING, selectorOf } from '../../../../core/model/selector.ts';
import type { Backend, GitOps, ScaledObject, Service, Sleeper, SleeperKind } from '../../../../core/model/sleeper.ts';
import { SLEEP_ANNOTATION, sleepMark } from '../../../../core/stored/marks.ts';
import type { RawMetadata } from '../schema/common.ts';
import type { Raw } from '../schema/index.ts';
import { toAnnotations } from './annotations.ts';
import { nameOf, toTime } from './fields.ts';

export const ARGOCD_TRACKING = 'argocd.argoproj.io/tracking-id';
const KEDA_PAUSED = 'autoscaling.keda.sh/paused';
const KEDA_PAUSED_REPLICAS = 'autoscaling.keda.sh/paused-replicas';

export function gitOpsOf({ labels, annotations }: RawMetadata): GitOps | undefined {
  const keys = Object.keys({ ...labels, ...annotations });
  if (keys.some((key) => key.startsWith('argocd.argoproj.io/'))) return 'argocd';
  return keys.some((key) => key.includes('toolkit.fluxcd.io/')) ? 'flux' : undefined;
}

export function toSleeper(kind: SleeperKind, metadata: RawMetadata, stopped: boolean): Sleeper {
  // Not every operator marks itself as the controller.
  const owner = metadata.ownerReferences?.find(({ controller }) => controller) ?? metadata.ownerReferences?.[0];
  return {
    ...nameOf(metadata),
    kind,
    uid: metadata.uid,
    createdAt: toTime(metadata.creationTimestamp),
    resourceVersion: metadata.resourceVersion,
    annotations: toAnnotations(metadata.annotations),
    controller: owner && `${owner.kind} ${owner.name}`,
    gitOps: gitOpsOf(metadata),
    stopped,
  };
}

export const toCronJob = ({ metadata, spec }: Raw<'CronJob'>): Sleeper =>
  toSleeper('CronJob', metadata, spec?.suspend === true);

export function toScaledObject({ metadata, spec }: Raw<'ScaledObject'>): ScaledObject {
  const { [KEDA_PAUSED]: paused, [KEDA_PAUSED_REPLICAS]: replicas } = metadata.annotations ?? {};
  return {
    ...toSleeper('ScaledObject', metadata, replicas === '0'),
    target: { kind: spec?.scaleTargetRef?.kind ?? 'Deployment', name: spec?.scaleTargetRef?.name ?? '' },
    minReplicas: spec?.minReplicaCount ?? 0,
    pausedAt: replicas === undefined ? undefined : Number(replicas),
    paused: replicas !== undefined || (paused !== undefined && !/^(false|f|0)$/i.test(paused)),
  };
}

export const toWebhookBackends = ({ webhooks }: Raw<'MutatingWebhookConfiguration'>): Backend[] =>
  (webhooks ?? []).flatMap(({ name, failurePolicy, clientConfig }) => {
    const { namespace, name: service } = clientConfig?.service ?? {};
    return failurePolicy !== 'Ignore' && namespace && service
      ? { namespace, service, serves: `the fail-closed webhook ${name}` }
      : [];
  });

export function toApiBackends({ metadata, spec }: Raw<'APIService'>): Backend[] {
  const { namespace, name: service } = spec?.service ?? {};
  return namespace && service ? [{ namespace, service, serves: `the aggregated API ${metadata.name}` }] : [];
}

export const toService = ({ metadata, spec }: Raw<'Service'>): Service => ({
  ...nameOf(metadata),
  selector: Object.keys(spec?.selector ?? {}).length ? selectorOf(spec?.selector ?? {}) : MATCH_NOTHING,
});

/** The mark and the value change in one write, which fails if anyone has changed the object since it was read. */
export function sleepPatch(change: SleepWorkload | WakeWorkload) {
  const { kind, resourceVersion, mark } = change;
  const annotations = { [SLEEP_ANNOTATION]: mark ? sleepMark.encode(mark) : null };
  const metadata = { resourceVersion, annotations };
  const restore = change.type === 'wake' ? change.restore : undefined;
  const stops = change.type === 'sleep';
  if (!stops && !restore) return { metadata };
  if (kind === 'CronJob') return { metadata, spec: { suspend: stops } };
  if (kind !== 'ScaledObject') return { metadata, spec: { replicas: stops ? 0 : restore?.replicas } };
  const pause = stops ? '0' : (restore?.pausedAt?.toString() ?? null);
  return { metadata: { resourceVersion, annotations: { ...annotations, [KEDA_PAUSED_REPLICAS]: pause } } };
}
