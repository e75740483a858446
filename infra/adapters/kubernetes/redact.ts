import { NAMESPACE_NODE_SELECTOR } from '../../../core/model/names.ts';
import { pickBy } from '../../../core/support/collections.ts';
import { toAnnotations } from './convert/annotations.ts';
import * as facts from './convert/command-lines.ts';
import { appliedMinReplicasOf, LAST_APPLIED } from './convert/hpa.ts';
import { REVISION_ANNOTATION, ROLLOUT_REVISION_ANNOTATION } from './convert/objects.ts';
import { MIRROR_ANNOTATION } from './convert/pod.ts';
import { ARGOCD_TRACKING } from './convert/sleepers.ts';
import { SIZING_CONF } from './convert/spark.ts';
import { SELECTED_NODE_ANNOTATION, STORAGE_CLASS_ANNOTATION } from './convert/storage.ts';
import { AUTOSCALER_PRIORITIES, AUTOSCALER_STATUS, DNS_AUTOSCALERS } from './listers.ts';
import type { Kind, Raw } from './schema/index.ts';
import type { RawContainer, RawPodSpec, RawPodTemplate } from './schema/pod.ts';

const ANNOTATIONS = [
  NAMESPACE_NODE_SELECTOR,
  MIRROR_ANNOTATION,
  REVISION_ANNOTATION,
  ROLLOUT_REVISION_ANNOTATION,
  SELECTED_NODE_ANNOTATION,
  STORAGE_CLASS_ANNOTATION,
  ARGOCD_TRACKING,
];
export const CONFIG_MAPS = [AUTOSCALER_STATUS, AUTOSCALER_PRIORITIES, ...DNS_AUTOSCALERS];

function redactSpec(spec: RawPodSpec | undefined): void {
  const flags = facts.autoscalerFlagsOf(spec);
  const redactContainer = (container: RawContainer) => {
    const isAutoscaler = facts.isAutoscaler(container);
    Object.assign(container, { env: undefined, command: undefined, args: isAutoscaler ? flags : undefined });
    container.image = isAutoscaler ? 'cluster-autoscaler' : undefined;
  };
  for (const containers of [spec?.containers, spec?.initContainers]) containers?.forEach(redactContainer);
}

function redactTemplate(template: RawPodTemplate): void {
  if (template?.metadata) template.metadata.annotations = toAnnotations(template.metadata.annotations);
  redactSpec(template?.spec);
}

/** Each returns the facts to keep as annotations, or false for an object of no interest. */
const REDACTORS: { [K in Kind]?: (object: Raw<K>) => Record<string, string | undefined> | false | undefined } = {
  Pod({ spec, status }) {
    redactSpec(spec);
    // Only the scheduler's message is of use. Others may quote a container's output.
    for (const condition of status?.conditions ?? [])
      if (condition.type !== 'PodScheduled') condition.message = undefined;
    return undefined;
  },
  Deployment: ({ spec }) => void redactTemplate(spec?.template),
  StatefulSet: ({ spec }) => void redactTemplate(spec?.template),
  Rollout: ({ spec }) => void redactTemplate(spec?.template),
  PodTemplate: ({ template }) => void redactTemplate(template),
  DaemonSet(object) {
    const vpcCni = facts.vpcCniOf(object);
    redactTemplate(object.spec?.template);
    return { [facts.VPC_CNI_ANNOTATION]: vpcCni };
  },
  CronJob(object) {
    const patch = facts.hpaPatchOf(object);
    if (object.spec) object.spec.jobTemplate = undefined;
    return { [facts.PATCHES_HPA_ANNOTATION]: patch };
  },
  HorizontalPodAutoscaler(object) {
    const minReplicas = appliedMinReplicasOf(object);
    return { [LAST_APPLIED]: minReplicas === undefined ? undefined : JSON.stringify({ spec: { minReplicas } }) };
  },
  SparkApplication({ spec }) {
    if (spec?.sparkConf) spec.sparkConf = pickBy(spec.sparkConf, (_, key) => SIZING_CONF.test(key));
    for (const pod of [spec?.driver, spec?.executor]) redactTemplate(pod?.template);
    return undefined;
  },
  ConfigMap: ({ metadata }) => metadata.namespace === 'kube-system' && CONFIG_MAPS.includes(metadata.name) && {},
  Event: ({ reason, message }) => reason === 'FailedCreate' && / quota: /.test(message ?? '') && {},
};

/**
 * Finishes what the schema began: takes environments, command lines and foreign annotations out of a freshly parsed
 * object, in place. Undefined if Lowtide has no use for the object at all.
 */
export function redact<K extends Kind>(kind: K, object: Raw<K>): Raw<K> | undefined {
  const derived = REDACTORS[kind]?.(object);
  if (derived === false) return undefined;
  const { annotations = {} } = object.metadata;
  const kept = {
    ...toAnnotations(annotations),
    ...pickBy(annotations, (_, key) => ANNOTATIONS.includes(key)),
    ...derived,
  };
  const present = pickBy(kept, (value) => value !== undefined) as Record<string, string>;
  object.metadata.annotations = Object.keys(present).length ? present : undefined;
  return object;
}
