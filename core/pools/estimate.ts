import { clamp, sumBy } from 'es-toolkit';
import type { InstanceType } from '../model/catalog.ts';
import type { DaemonSet } from '../model/objects.ts';
import { GiB, MiB } from '../model/quantity.ts';
import type { Resources } from '../model/resources.ts';
import { pickBy } from '../support/collections.ts';

/** What a node will offer before one has been seen, following the EKS AMIs' defaults. It errs on the small side. */

const KUBELET_MAX_PODS = 110;
const DEFAULT_DISK_GIB = 20;
const HYPERVISOR_SHARE = 0.075;

/** Nitro's 28 attachments, less the root volume and two ENIs. */
export const DEFAULT_EBS_ATTACHMENTS = 25;

function reservedCpu(vcpus: number): number {
  const cores = (from: number, to: number) => clamp(vcpus - from, 0, to - from);
  return Math.ceil(60 * cores(0, 1) + 10 * cores(1, 2) + 5 * cores(2, 4) + 2.5 * cores(4, Infinity));
}

export function estimateAllocatable(
  type: InstanceType,
  node: { vpcCni: DaemonSet['vpcCni']; managed: boolean; diskGiB?: number },
): Resources {
  const slotsOn = (enis: number) => enis * (type.addressesPerEni - 1) + 2;
  const eniSlots = type.enis ? slotsOn(type.enis) : KUBELET_MAX_PODS;
  let pods = KUBELET_MAX_PODS;
  if (node.vpcCni === 'secondary-ips') pods = eniSlots;
  if (node.vpcCni === 'custom-networking' && type.enis) pods = slotsOn(type.enis - 1);
  if (node.managed) pods = Math.min(pods, type.vcpus < 30 ? 110 : 250);

  const visibleMiB = (type.memoryMiB - (type.arch === 'arm64' ? 64 : 0)) * (1 - HYPERVISOR_SHARE);
  // Amazon Linux reserves by the uncapped ENI figure. The 100 MiB and 10% are the eviction thresholds.
  const reservedMiB = 255 + 11 * (node.vpcCni ? Math.max(eniSlots, pods) : pods) + 100;
  return {
    cpu: type.vcpus * 1000 - reservedCpu(type.vcpus),
    memory: Math.max(0, Math.floor(visibleMiB - reservedMiB)) * MiB,
    pods,
    'ephemeral-storage': Math.max(0, Math.floor(((node.diskGiB ?? DEFAULT_DISK_GIB) * 0.9 - 1) * GiB)),
    ...type.accelerators,
  };
}

/** Dollars an hour, fitted to the m5 family in us-east-1. Good enough to rank pools, and always shown as an estimate. */
export function estimatePrice(name: string, type: InstanceType, spot: boolean): number {
  const machine = type.vcpus * 0.034 + (type.memoryMiB / 1024) * 0.0035;
  // Neuron devices are offered under three names, and paid for once.
  const devices = pickBy(type.accelerators, (_, resource) => !/neuron(core|device)$/.test(resource));
  const accelerators = sumBy(Object.values(devices), (count) => count * 0.5);
  const discount = (type.arch === 'arm64' ? 0.8 : 1) * (/^t\d/.test(name) ? 0.8 : 1) * (spot ? 0.35 : 1);
  return Math.round((machine + accelerators) * discount * 1e4) / 1e4;
}
