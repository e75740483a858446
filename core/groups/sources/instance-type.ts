import type { InstanceType } from '../../model/catalog.ts';
import { EBS_DRIVER, INSTANCE_TYPE } from '../../model/names.ts';
import type { Declaration } from './declaration.ts';
import type { Layer } from './layer.ts';

/** Nitro's 28 attachments, less the first ENI, which is how EC2 counts them. */
const USUAL_ATTACHMENTS = { most: 27, shared: true };

export function typeLabels(name: string, type: InstanceType | undefined): Layer {
  const arch = type && { 'kubernetes.io/arch': type.arch, 'beta.kubernetes.io/arch': type.arch };
  return {
    from: ['instance type'],
    labels: { [INSTANCE_TYPE]: name, 'beta.kubernetes.io/instance-type': name, ...arch },
  };
}

export function typeDevices({ family }: Declaration, type: InstanceType | undefined): Layer {
  // Each Windows pod requests one of the secondary addresses of the node's only ENI.
  const addresses = family === 'windows' && type?.addressesPerEni ? type.addressesPerEni - 1 : 0;
  return {
    from: ['instance type'],
    allocatable: { ...type?.accelerators, ...(addresses && { 'vpc.amazonaws.com/PrivateIPv4Address': addresses }) },
  };
}

/** The node's own volumes count against the limit, and so does a second ENI where it is shared. */
export function typeAttachments({ template }: Declaration, type: InstanceType | undefined): Layer {
  const { most, shared } = type?.ebsAttachments ?? USUAL_ATTACHMENTS;
  return {
    from: [type?.ebsAttachments ? 'instance type' : 'default'],
    attachLimits: { [EBS_DRIVER]: Math.max(0, most - (template.volumes ?? 1) - (shared ? 1 : 0)) },
  };
}
