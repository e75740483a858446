import type { DaemonSet } from '../../../../core/model/objects.ts';
import type { Raw } from '../schema/index.ts';
import type { RawContainer, RawPodSpec } from '../schema/pod.ts';

/** The few facts that are read from command lines and environments. A snapshot keeps the facts, not their sources. */

export const VPC_CNI_ANNOTATION = 'lowtide/vpc-cni';
export const PATCHES_HPA_ANNOTATION = 'lowtide/patches-hpa';

export const isAutoscaler = ({ image = '' }: RawContainer): boolean =>
  /(^|\/)cluster-autoscaler(-\w+)?([:@]|$)/.test(image);

/** Cluster Autoscaler's flags, each as `--name=value`. */
export function autoscalerFlagsOf(spec: RawPodSpec | undefined): string[] | undefined {
  const container = spec?.containers?.find(isAutoscaler);
  if (!container) return undefined;
  const words = [...(container.command ?? []), ...(container.args ?? [])].flatMap((word) => word.trim().split(/\s+/));
  const expand = (value: string) =>
    value.replace(/\$\((\w+)\)/g, (whole, name) => container.env?.find((it) => it.name === name)?.value ?? whole);
  return words.flatMap((word, i) => {
    if (!word.startsWith('-') || /token|secret|password/i.test(word.split('=')[0] ?? '')) return [];
    const next = words[i + 1];
    const flag = word.includes('=') ? word : `${word}=${next === undefined || next.startsWith('-') ? 'true' : next}`;
    // Only the flags that name groups may take values from the environment.
    return flag.replace(/^-+/, '--').replace(/^--(nodes|node-group-auto-discovery)=.*/, expand);
  });
}

export function vpcCniOf({ metadata, spec }: Raw<'DaemonSet'>): DaemonSet['vpcCni'] {
  if (metadata.name !== 'aws-node') return undefined;
  const noted = metadata.annotations?.[VPC_CNI_ANNOTATION];
  const env = spec?.template?.spec?.containers?.flatMap((container) => container.env ?? []) ?? [];
  const isOn = (name: string) => env.some((it) => it.name === name && it.value?.toLowerCase() === 'true');
  if (noted === 'prefixes' || isOn('ENABLE_PREFIX_DELEGATION')) return 'prefixes';
  return noted === 'custom-networking' || isOn('AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG')
    ? 'custom-networking'
    : 'secondary-ips';
}

/** What a CronJob does to an HPA, as `namespace/name=minReplicas`. Parts that cannot be told are empty. */
export function hpaPatchOf({ metadata, spec }: Raw<'CronJob'>): string | undefined {
  const containers = spec?.jobTemplate?.spec?.template?.spec?.containers ?? [];
  const line = containers.flatMap(({ command = [], args = [] }) => [...command, ...args]).join(' ');
  const target =
    /\b(?:hpa|horizontalpodautoscalers?)(?:\.[\w.]{1,40})?[ /]+(?:-\S+ (?:\S+ )??)*["']?([a-z0-9][a-z0-9.-]*)?/i.exec(
      line,
    );
  if (!target || !/patch|minReplicas/i.test(line)) return metadata.annotations?.[PATCHES_HPA_ANNOTATION];
  const namespace = /(?: -n|--namespace)[= ]([a-z0-9-]+)/.exec(line)?.[1] ?? metadata.namespace ?? 'default';
  return `${namespace}/${target[1] ?? ''}=${/minReplicas\D{1,20}(\d+)/.exec(line)?.[1] ?? ''}`;
}
