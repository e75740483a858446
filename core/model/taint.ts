import { InputError } from '../support/errors.ts';

export interface Taint {
  readonly key: string;
  readonly value?: string;
  readonly effect: string;
}

export interface Toleration {
  readonly key?: string;
  readonly operator?: string;
  readonly value?: string;
  readonly effect?: string;
}

export const CORDON: Taint = { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' };

function toleratesOne({ key, operator, value, effect }: Toleration, taint: Taint): boolean {
  if (effect && effect !== taint.effect) return false;
  if (key && key !== taint.key) return false;
  return operator === 'Exists' || (value ?? '') === (taint.value ?? '');
}

/** The first taint that keeps the pod off. PreferNoSchedule is a soft rule. */
export function untolerated(taints: readonly Taint[], tolerations: readonly Toleration[]): Taint | undefined {
  for (const taint of taints) {
    if (taint.effect !== 'PreferNoSchedule' && !tolerations.some((one) => toleratesOne(one, taint))) return taint;
  }
  return undefined;
}

export const formatTaint = ({ key, value, effect }: Taint): string => `${key}${value ? `=${value}` : ''}:${effect}`;

/** A node has at most one taint of a key and effect. */
export const taintId = ({ key, effect }: Taint): string => `${key}:${effect}`;

export function parseTaint(text: string): Taint {
  const [, key, value, effect] = /^([^=:\s]+)(?:=([^:]*))?:(NoSchedule|NoExecute|PreferNoSchedule)$/.exec(text) ?? [];
  if (!key || !effect) throw new InputError(`"${text}" is not a taint; write it like dedicated=ci:NoSchedule`);
  return value ? { key, value, effect } : { key, effect };
}

const STARTUP =
  /^(node\.kubernetes\.io\/(not-ready|network-unavailable)|node\.cloudprovider\.kubernetes\.io\/uninitialized)$|\/agent-not-ready$|^cni\.istio\.io\/not-ready$|^(startup|ignore)-taint\.cluster-autoscaler\.kubernetes\.io\//;
const STATUS =
  /^(node\.kubernetes\.io|node\.cloudprovider\.kubernetes\.io|status-taint\.cluster-autoscaler\.kubernetes\.io|aws-node-termination-handler|eks-arc-zonal-shift|lowtide)\/|ClusterAutoscaler$|^eks\.amazonaws\.com\/nodegroup$/;

const ROLE = /^(CriticalAddonsOnly|node-role\.kubernetes\.io\/.+|(nvidia|amd)\.com\/gpu|aws\.amazon\.com\/neuron)$/;

/** It says what a whole pool is for, so nodes register with it. */
export const isRoleTaint = (taint: Taint): boolean => ROLE.test(taint.key);

/** A new node sheds it by itself once its agents run. */
export const isStartupTaint = (taint: Taint): boolean => STARTUP.test(taint.key);

/** It says how one node is doing, so the pool's next node will not have it. */
export const isTransientTaint = (taint: Taint): boolean => isStartupTaint(taint) || STATUS.test(taint.key);
