import { sumBy } from 'es-toolkit';
import type { Labels } from './selector.ts';

export interface Instance {
  readonly id: string;
  readonly type?: string;
  readonly zone: string;
  readonly lifecycle: string;
  /** How much of the desired capacity it stands for. */
  readonly weight: number;
  readonly protected: boolean;
  /** The id of the `LaunchTemplate` it came from. */
  readonly template?: string;
}

/** One way in which a group may launch an instance. */
export interface LaunchOption {
  /** `lt-…:3`, `lt-…:$Latest`, `name/my-template:3` or `configuration/my-launch-configuration`. */
  readonly template: string;
  readonly type?: string;
  readonly weight?: number;
  /** EC2's InstanceRequirements, as JSON. */
  readonly requirements?: string;
  /** An AMI that takes the place of the template's. */
  readonly image?: string;
}

/** An Auto Scaling group. Its sizes count capacity units, which are instances unless it has weights. */
export interface Group {
  readonly name: string;
  readonly min: number;
  readonly max: number;
  readonly desired: number;
  readonly unit: string;
  readonly zones: readonly string[];
  readonly tags: Labels;
  readonly suspended: readonly string[];
  readonly spot: boolean;
  /** The share of its instances that are Spot, if it has both kinds. */
  readonly spotShare?: number;
  readonly subnets?: readonly string[];
  /** A family could have it, and creates it with its first launch. */
  readonly absent?: boolean;
  readonly deleting: boolean;
  /** AWS launches a replacement for a Spot instance that is at risk, and then terminates that. */
  readonly capacityRebalance?: boolean;
  /** How many instances its warm pool has, if it has one. */
  readonly warmPoolSize?: number;
  /** A terminated instance goes back to the warm pool. */
  readonly reusesInstances?: boolean;
  readonly options: readonly LaunchOption[];
  readonly instances: readonly Instance[];
}

export interface LaunchFailure {
  readonly at: number;
  readonly message: string;
  /** The zones in which launches have failed in a row, since when, and whether one has since succeeded. Absent if AWS names no zone. */
  readonly zonal?: { readonly zones: readonly string[]; readonly since: number; readonly outlived: boolean };
}

/** It is part of the desired capacity. Unknown lifecycle states are, so that they never look like missing launches. */
export const isMember = (instance: Instance): boolean =>
  isInService(instance) || !/^(Terminat|Detach|Warmed)|Standby/.test(instance.lifecycle);
export const isWarm = (instance: Instance): boolean => instance.lifecycle.startsWith('Warmed');
export const isInService = (instance: Instance): boolean => instance.lifecycle === 'InService';
export const capacityOf = (instances: readonly Instance[]): number =>
  sumBy(instances.filter(isMember), (instance) => instance.weight);

/** An instance refresh or a node group's update that is under way. */
export interface GroupUpdate {
  readonly what: string;
  readonly byEks?: boolean;
}

/** Why a zone is not to be relied on. */
export interface Impairment {
  /** A shift is certain. Silence and cordons are only signs, which a few nodes can give for other reasons. */
  readonly kind: 'shift' | 'sign';
  readonly what: string;
}
