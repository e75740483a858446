import { EBS_DRIVER, ZONE, ZONE_LABELS } from '../../../../core/model/names.ts';
import type { Claim, StorageClass, Volume } from '../../../../core/model/objects.ts';
import type { NodeSelector } from '../../../../core/model/selector.ts';
import type { ClusterObjects } from '../../../../core/snapshot.ts';
import { upsert } from '../../../../core/support/collections.ts';
import type { Raw } from '../schema/index.ts';
import { nameOf } from './fields.ts';
import { toNodeSelector } from './selectors.ts';

export const SELECTED_NODE_ANNOTATION = 'volume.kubernetes.io/selected-node';
/** Older than `storageClassName`, and Kubernetes still reads it first. */
export const STORAGE_CLASS_ANNOTATION = 'volume.beta.kubernetes.io/storage-class';

const isForOneNode = (accessModes: readonly string[] | undefined) =>
  accessModes?.every((mode) => mode.startsWith('ReadWriteOnce'));

export const toClaim = ({ metadata, spec }: Raw<'PersistentVolumeClaim'>): Claim => ({
  ...nameOf(metadata),
  volumeName: spec?.volumeName || undefined,
  storageClass: metadata.annotations?.[STORAGE_CLASS_ANNOTATION] ?? spec?.storageClassName,
  selectedNode: metadata.annotations?.[SELECTED_NODE_ANNOTATION],
  singlePod: spec?.accessModes?.includes('ReadWriteOncePod') ?? false,
  singleNode: isForOneNode(spec?.accessModes) ?? false,
  disposable:
    metadata.deletionTimestamp !== undefined ||
    (metadata.ownerReferences ?? []).some(({ kind, controller }) => controller && kind === 'Pod'),
});

export function toVolume({ metadata, spec }: Raw<'PersistentVolume'>): Volume {
  const nodeSelectors: NodeSelector[] = spec?.nodeAffinity?.required
    ? [toNodeSelector(spec.nodeAffinity.required)]
    : [];
  // Older volumes give their zones in a label.
  const zones = ZONE_LABELS.slice(0, 2).flatMap((label) => metadata.labels?.[label]?.split('__') ?? []);
  if (zones.length) nodeSelectors.push([[{ key: ZONE, operator: 'In', values: zones }]]);
  return {
    name: metadata.name,
    driver: spec?.awsElasticBlockStore ? EBS_DRIVER : spec?.csi?.driver,
    nodeSelectors,
    singleNode: isForOneNode(spec?.accessModes),
    onNodeDisk: Boolean(spec?.local ?? spec?.hostPath),
  };
}

/** Like `toVolume`, but the volumes of one zone get one list of selectors, so that a decision looks into it only once. */
export function volumeReader(): typeof toVolume {
  const lists = new Map<string, Volume['nodeSelectors']>();
  return (raw) => {
    const { nodeSelectors, ...volume } = toVolume(raw);
    return { ...volume, nodeSelectors: upsert(lists, JSON.stringify(nodeSelectors), () => nodeSelectors) };
  };
}

export function toStorageClass(raw: Raw<'StorageClass'>): StorageClass {
  const driver = raw.provisioner === 'kubernetes.io/aws-ebs' ? EBS_DRIVER : raw.provisioner;
  const terms = raw.allowedTopologies?.map(({ matchLabelExpressions = [] }) => ({
    matchExpressions: matchLabelExpressions.map((it) => ({ ...it, operator: 'In' as const })),
  }));
  return {
    name: raw.metadata.name,
    driver: driver === 'kubernetes.io/no-provisioner' ? undefined : driver,
    waitsForConsumer: raw.volumeBindingMode === 'WaitForFirstConsumer',
    allowedTopologies: terms?.length ? toNodeSelector({ nodeSelectorTerms: terms }) : undefined,
  };
}

export const toAttachLimits = ({ metadata, spec }: Raw<'CSINode'>): ClusterObjects['attachLimits'] => ({
  node: metadata.name,
  limits: Object.fromEntries(
    (spec?.drivers ?? []).flatMap(({ name, allocatable }) =>
      allocatable?.count === undefined ? [] : [[name, allocatable.count]],
    ),
  ),
});
