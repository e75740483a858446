import type { Resources } from './resources.ts';
import type { Labels } from './selector.ts';
import type { Taint } from './taint.ts';

/** The kinds of node whose defaults are known. `eks` is Amazon Linux or Ubuntu, as built for EKS. */
export const FAMILIES = ['eks', 'bottlerocket', 'windows', 'kops'] as const;
export type ImageFamily = (typeof FAMILIES)[number];

export const SETTINGS = ['labels', 'taints', 'max pods', 'reservations'] as const;
export type Setting = (typeof SETTINGS)[number];

/** An amount, or a share of the capacity. */
export type Threshold = { readonly amount: number } | { readonly share: number };

/** What user data tells the kubelet. The text holds secrets, so nothing else of it is ever kept. */
export interface UserData {
  /** Present if it starts the node in a known way. */
  readonly family?: ImageFamily;
  readonly labels?: Labels;
  /** A label that is set at boot to `spot` or `on-demand`. */
  readonly lifecycleLabel?: string;
  readonly taints?: readonly Taint[];
  readonly maxPods?: number;
  readonly podsPerCore?: number;
  /** False turns the image's ENI formula off. */
  readonly useMaxPods?: boolean;
  readonly kubeReserved?: Resources;
  readonly systemReserved?: Resources;
  /** How many whole CPUs are set aside, in place of both reservations of CPU. */
  readonly reservedCpus?: number;
  /** By resource. */
  readonly evictionHard?: Readonly<Record<string, Threshold>>;
  readonly hugePages?: Resources;
  /** Pods live on the instance store. */
  readonly localDisks?: boolean;
  /** What it may set in a way that only the booting machine can work out. */
  readonly unknown?: readonly Setting[];
}
