import type { InstanceType, LaunchTemplate } from '../../model/catalog.ts';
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

/** An EFA interface is a resource only through its device plugin. */
export const fromLaunchTemplate = ({ template }: Declaration, { hasEfaPlugin }: Surroundings): Layer => ({
  from: ['launch template'],
  allocatable: template.efaInterfaces && hasEfaPlugin ? { 'vpc.amazonaws.com/efa': template.efaInterfaces } : {},
});
