import { clamp, sum, sumBy } from 'es-toolkit';
import type { InstanceType } from '../model/catalog.ts';
import type { DaemonSet } from '../model/objects.ts';
import { GiB, MiB } from '../model/quantity.ts';
import type { Resources } from '../model/resources.ts';
import type { ImageFamily, Threshold, UserData } from '../model/user-data.ts';
import { pickBy } from '../support/collections.ts';

/** What a node will offer before one has been seen. It errs on the small side. */

const KUBELET_MAX_PODS = 110;
const HYPERVISOR_SHARE = 0.075;
const EVICTION: Readonly<Record<string, Threshold>> = {
  memory: { amount: 100 * MiB },
  'ephemeral-storage': { share: 0.1 },
};

/** How a node is set up. What is absent follows the instance type and the EKS images. */
export interface Setup {
  readonly vpcCni: DaemonSet['vpcCni'];
  /** EKS works out its pod slots. */
  readonly managed: boolean;
  readonly family?: ImageFamily;
  readonly userData?: UserData;
  readonly cpus?: number;
  /** The bytes that its kernel sees. */
  readonly memory?: number;
  readonly diskGiB?: number;
  readonly hugePages?: Resources;
}

const eniSlots = ({ enis, addressesPerEni }: InstanceType, spareEnis = 0) =>
  enis ? (enis - spareEnis) * (addressesPerEni - 1) + 2 : KUBELET_MAX_PODS;

function slotsUnderCni(type: InstanceType, vpcCni: Setup['vpcCni']): number {
  if (vpcCni === 'secondary-ips') return eniSlots(type);
  return vpcCni === 'custom-networking' ? eniSlots(type, 1) : KUBELET_MAX_PODS;
}

function defaultSlots(type: InstanceType, { family, managed, vpcCni, userData = {} }: Setup): number {
  if (family === 'windows') return KUBELET_MAX_PODS;
  if (family === 'kops') return Math.min(slotsUnderCni(type, vpcCni), KUBELET_MAX_PODS);
  // A script that works the number out at boot does so to suit the CNI.
  const scripted = userData.unknown?.includes('max pods') && userData.useMaxPods === false;
  if (!family || scripted) return slotsUnderCni(type, vpcCni);
  if (!managed) return userData.useMaxPods === false ? KUBELET_MAX_PODS : eniSlots(type);
  const cap = type.vcpus < 30 ? 110 : 250;
  // With prefixes, each of an ENI's addresses becomes sixteen.
  if (vpcCni === 'prefixes') return Math.min((eniSlots(type) - 2) * 16 + 2, cap);
  return Math.min(slotsUnderCni(type, vpcCni ?? 'secondary-ips'), cap);
}

function defaultReserved(type: InstanceType, { family, vpcCni }: Setup, cpus: number, pods: number): Resources {
  if (family === 'kops') return {};
  const cores = (from: number, to: number) => clamp(cpus - from, 0, to - from);
  // Amazon Linux reserves by the uncapped ENI figure, whatever the kubelet's own limit.
  let slots = family === 'eks' ? eniSlots(type) : pods;
  if (!family && vpcCni) slots = Math.max(eniSlots(type), pods);
  return {
    cpu: Math.ceil(60 * cores(0, 1) + 10 * cores(1, 2) + 5 * cores(2, 4) + 2.5 * cores(4, Infinity)),
    memory: (255 + 11 * slots) * MiB,
    'ephemeral-storage': GiB,
  };
}

export function estimateAllocatable(type: InstanceType, setup: Setup): Resources {
  const { userData = {}, cpus = type.vcpus, diskGiB = setup.family === 'windows' ? 50 : 20, hugePages = {} } = setup;
  const pods = Math.min(userData.maxPods ?? defaultSlots(type, setup), (userData.podsPerCore ?? Infinity) * cpus);
  const reserved = { ...defaultReserved(type, setup, cpus, pods), ...userData.kubeReserved };
  const left = (resource: string, capacity: number) => {
    const threshold = userData.evictionHard?.[resource] ?? EVICTION[resource] ?? { amount: 0 };
    const evicting = 'amount' in threshold ? threshold.amount : threshold.share * capacity;
    return capacity - (reserved[resource] ?? 0) - (userData.systemReserved?.[resource] ?? 0) - evicting;
  };
  const whole = (amount: number, unit = 1) => Math.max(0, Math.floor(amount / unit)) * unit;

  const visible = setup.memory ?? (type.memoryMiB - (type.arch === 'arm64' ? 64 : 0)) * (1 - HYPERVISOR_SHARE) * MiB;
  return {
    cpu: whole(userData.reservedCpus ? (cpus - userData.reservedCpus) * 1000 : left('cpu', cpus * 1000)),
    memory: whole(left('memory', visible) - sum(Object.values(hugePages)), MiB),
    pods,
    'ephemeral-storage': whole(left('ephemeral-storage', diskGiB * GiB)),
    ...type.accelerators,
  };
}

/** Dollars an hour, fitted to the m5 family in us-east-1. Good enough to rank pools, and always shown as an estimate. */
export function estimatePrice(name: string, type: InstanceType, spotShare: number): number {
  const machine = type.vcpus * 0.034 + (type.memoryMiB / 1024) * 0.0035;
  // Neuron devices are offered under three names, and paid for once.
  const devices = pickBy(type.accelerators, (_, resource) => !/neuron(core|device)$/.test(resource));
  const accelerators = sumBy(Object.values(devices), (count) => count * 0.5);
  const discount = (type.arch === 'arm64' ? 0.8 : 1) * (/^t\d/.test(name) ? 0.8 : 1) * (1 - 0.65 * spotShare);
  return Math.round((machine + accelerators) * discount * 1e4) / 1e4;
}
