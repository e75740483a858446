import { uniq } from 'es-toolkit';
import { groupBy, pickBy } from '../support/collections.ts';
import type { InstanceType } from './catalog.ts';
import type { Resources } from './resources.ts';
import type { Labels } from './selector.ts';

/** Dynamic Resource Allocation, as far as it is modelled: whole devices that belong to one node. */

/** What a selector sees of a device. Capacities are quantities. */
export interface Device {
  readonly driver: string;
  readonly attributes?: Readonly<Record<string, string | number | boolean>>;
  readonly capacity?: Readonly<Record<string, string>>;
}

export type DeviceSelector = (device: Device) => boolean;

export interface DeviceClass {
  readonly name: string;
  readonly selects: DeviceSelector;
}

export interface ResourceSlice {
  /** Absent if its devices belong to no single node, or cannot be counted as whole ones. */
  readonly node?: string;
  readonly driver: string;
  readonly pool: { readonly name: string; readonly generation: number; readonly slices: number };
  readonly devices: readonly Device[];
}

/** A ResourceClaim, or a template for them. */
export interface DeviceClaim {
  readonly namespace: string;
  readonly name: string;
  readonly isTemplate: boolean;
  readonly requests: readonly {
    readonly className: string;
    readonly count: number;
    readonly selects: DeviceSelector;
  }[];
  /** What it uses that is not modelled. */
  readonly unmodelled?: string;
  readonly allocated: readonly { readonly driver: string; readonly pool: string }[];
}

const LABEL = 'devices.lowtide/';

/** A node's devices become an amount and a label, which exist only inside Lowtide. So the usual rules place their pods. */
export const deviceResource = (driver: string): string => `${driver}/devices`;
export const deviceLabel = (driver: string): string => LABEL + driver;
export const isDeviceLabel = (key: string): boolean => key.startsWith(LABEL);

/** These tell one device from the next of its kind. */
const IDENTIFYING = /(uuid|index|minor|id|address|pcieRoot|numa\w*)$/i;

export function describeDevices(devices: readonly Device[]): { labels: Labels; allocatable: Resources } {
  const kindOf = ({ driver, attributes = {}, capacity }: Device) =>
    JSON.stringify({ driver, attributes: pickBy(attributes, (_, key) => !IDENTIFYING.test(key)), capacity });
  const byDriver = [...groupBy(devices, ({ driver }) => driver)];
  return {
    labels: Object.fromEntries(
      byDriver.map(([driver, its]) => [deviceLabel(driver), `[${uniq(its.map(kindOf)).sort()}]`]),
    ),
    allocatable: Object.fromEntries(byDriver.map(([driver, { length }]) => [deviceResource(driver), length])),
  };
}

/** What NVIDIA's and Neuron's drivers will publish for a type, of those that the cluster has a class for. */
export function devicesOfType({ accelerators, gpu }: InstanceType, classes: readonly DeviceClass[]): Device[] {
  const nvidia: Device = {
    driver: 'gpu.nvidia.com',
    attributes: {
      type: 'gpu',
      ...(gpu && { productName: `${/^(T4|V100)$/.test(gpu.name) ? 'Tesla' : 'NVIDIA'} ${gpu.name}` }),
    },
    capacity: gpu?.memoryMiB ? { memory: `${gpu.memoryMiB}Mi` } : undefined,
  };
  const counts: [Device, number | undefined][] = [
    [nvidia, accelerators['nvidia.com/gpu']],
    [{ driver: 'neuron.aws.com' }, accelerators['aws.amazon.com/neurondevice']],
  ];
  return counts.flatMap(([device, count]) =>
    count && classes.some(({ selects }) => selects(device)) ? Array<Device>(count).fill(device) : [],
  );
}

export const statedDevices = (stated: readonly (Device & { readonly count: number })[] = []): Device[] =>
  stated.flatMap(({ count, ...device }) => Array<Device>(count).fill(device));
