import type { DaemonSet } from '../../../../core/model/objects.ts';
import type { Raw } from '../schema/index.ts';
import type { RawContainer, RawPodSpec } from '../schema/pod.ts';

/** The few facts that are read from command lines and environments. A snapshot keeps the facts, not their sources. */

export const VPC_CNI_ANNOTATION = 'lowtide/vpc-cni';
export const PATCHES_HPA_ANNOTATION = 'lowtide/patches-hpa';

/** Mirrors rename images, so the program's own name counts too. */
export const isAutoscaler = ({ image = '', command = [] }: RawContainer): boolean =>
  /(^|[/_.-])cluster-autoscaler(-\w+)?([:@]|$)/.test(image) || /(^|\/)cluster-autoscaler$/.test(command[0] ?? '');

/** An environment may hold secrets, so only these flags, and numbers, durations and switches, take values from it. */
const MAY_EXPAND =
  /^--((nodes|node-group-auto-discovery|expander|cluster-name)=|[\w-]+=(([\d.]{1,7}[hms]?){1,3}|true|false)$)/;

/** Cluster Autoscaler's flags, each as `--name=value`. */
export function autoscalerFlagsOf(spec: RawPodSpec | undefined): string[] | undefined {
  const container = spec?.containers?.find(isAutoscaler);
  if (!container) return undefined;
  const words = [...(container.command ?? []), ...(container.args ?? [])].flatMap((word) => word.trim().split(/\s+/));
  const env = new Map(container.env?.map(({ name, value }) => [name, value]));
  const expand = (flag: string) => flag.replace(/\$[({]?(\w+)[)}]?/g, (whole, name) => env.get(name) ?? whole);
  return words.flatMap((word, i) => {
    if (!word.startsWith('-') || /token|secret|password/i.test(word.split('=')[0] ?? '')) return [];
    const next = words[i + 1];
    const flag = word.includes('=') ? word : `${word}=${next === undefined || next.startsWith('-') ? 'true' : next}`;
    const written = flag.replace(/^-+/, '--');
    return MAY_EXPAND.test(expand(written)) ? expand(written) : written;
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
