import { compact, mapValues, once } from 'es-toolkit';
import type { DeviceClaim, DeviceClass, DeviceSelector, ResourceSlice } from '../../../../core/model/devices.ts';
import type { Raw } from '../schema/index.ts';

type Selectors = NonNullable<Raw<'DeviceClass'>['spec']>['selectors'];
export type Compile = (selectors: Selectors) => DeviceSelector;

/** Only a cluster that has device classes pays for the evaluator. */
export const loadCel = once(async (): Promise<Compile> => (await import('./cel.ts')).compile);

export const toDeviceClass =
  (compile: Compile) =>
  ({ metadata, spec }: Raw<'DeviceClass'>): DeviceClass => ({
    name: metadata.name,
    selects: compile(spec?.selectors),
  });

function toClaim(
  { metadata }: Raw,
  spec: Raw<'ResourceClaim'>['spec'],
  compile: Compile,
): Omit<DeviceClaim, 'isTemplate' | 'allocated'> {
  const { requests = [], constraints = [] } = spec?.devices ?? {};
  const exact = requests.flatMap(({ exactly }) => exactly ?? []);
  const unmodelled = compact([
    exact.length < requests.length && 'devices from a list of alternatives',
    constraints.length > 0 && 'devices under a constraint',
    exact.some((it) => it.allocationMode === 'All' || it.adminAccess) && "all of a node's devices",
    exact.some((it) => it.capacity) && 'a share of a device',
  ]);
  return {
    namespace: metadata.namespace ?? 'default',
    name: metadata.name,
    requests: exact.map((it) => ({
      className: it.deviceClassName,
      count: it.count ?? 1,
      selects: compile(it.selectors),
    })),
    unmodelled: unmodelled[0],
  };
}

export const toDeviceClaim =
  (compile: Compile) =>
  (raw: Raw<'ResourceClaim'>): DeviceClaim => ({
    ...toClaim(raw, raw.spec, compile),
    isTemplate: false,
    allocated: raw.status?.allocation?.devices?.results?.filter((it) => !it.adminAccess) ?? [],
  });

export const toClaimTemplate =
  (compile: Compile) =>
  (raw: Raw<'ResourceClaimTemplate'>): DeviceClaim => ({
    ...toClaim(raw, raw.spec?.spec, compile),
    isTemplate: true,
    allocated: [],
  });

/** Partitions, shares and tainted devices are left out, so nothing is said to fit on them. */
export function toResourceSlice({ spec }: Raw<'ResourceSlice'>): ResourceSlice {
  const { driver, nodeName, pool, devices = [] } = spec;
  const whole = devices.filter(
    (it) => !it.consumesCounters?.length && !it.taints?.length && !it.allowMultipleAllocations,
  );
  return {
    node: nodeName,
    driver,
    pool: { name: pool.name, generation: pool.generation ?? 0, slices: pool.resourceSliceCount ?? 1 },
    devices: whole.map(({ attributes = {}, capacity = {} }) => ({
      driver,
      attributes: mapValues(attributes, (it) => it.string ?? it.int ?? it.bool ?? it.version ?? ''),
      capacity: mapValues(capacity, ({ value }) => String(value)),
    })),
  };
}
