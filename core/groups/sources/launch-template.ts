import type { InstanceType, LaunchTemplate } from '../../model/catalog.ts';
import { MiB } from '../../model/quantity.ts';
import type { Resources } from '../../model/resources.ts';
import type { Declaration } from './declaration.ts';
import type { Layer, Source } from './layer.ts';
import type { Surroundings } from './surroundings.ts';

/** The CPUs that the kernel sees, under the template's CPU options. */
export function cpusOf(type: InstanceType, { cores, threadsPerCore }: LaunchTemplate): number {
  const usual = type.threadsPerCore ?? (type.arch === 'arm64' || type.vcpus === 1 ? 1 : 2);
  // One template may serve several types, and EC2 refuses options that a type cannot meet.
  return Math.min(type.vcpus, (cores ?? type.vcpus / usual) * (threadsPerCore ?? usual));
}

/** The size of the volume that pods use, if anything gives it. */
export function diskOf(declaration: Declaration, type: InstanceType): [from: Source, GiB?: number] {
  const { template, nodegroup, image, family } = declaration;
  const sizes: [Source, number | undefined][] = [
    ['user data', template.userData?.localDisks ? type.instanceStoreGiB : undefined],
    ['launch template', family === 'bottlerocket' ? template.dataDiskGiB : template.diskGiB],
    ['node group', nodegroup?.diskGiB],
    ['image', image?.diskGiB],
  ];
  return sizes.find(([, size]) => size) ?? ['default'];
}

/** The EFA software of Amazon Linux sets 5,128 pages of 2 MiB aside, unless the user data chooses its own. */
export const efaHugePages = ({ template, family }: Declaration): Resources =>
  template.efaInterfaces && family === 'eks' && !template.userData?.hugePages
    ? { 'hugepages-2Mi': 5128 * 2 * MiB }
    : {};

/** An EFA interface is a resource only through its device plugin. */
export function fromLaunchTemplate(declaration: Declaration, { hasEfaPlugin }: Surroundings): Layer {
  const { efaInterfaces } = declaration.template;
  const devices: Resources = efaInterfaces && hasEfaPlugin ? { 'vpc.amazonaws.com/efa': efaInterfaces } : {};
  return { from: ['launch template'], allocatable: { ...devices, ...efaHugePages(declaration) } };
}
