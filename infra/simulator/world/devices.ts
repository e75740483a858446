import type { InstanceTypeInfo } from '@aws-sdk/client-ec2';
import { mapValues } from 'es-toolkit';
import { devicesOfType } from '../../../core/model/devices.ts';
import { INSTANCE_TYPE } from '../../../core/model/names.ts';
import { withDevices } from '../../../core/observe/devices.ts';
import type { Snapshot } from '../../../core/snapshot.ts';
import { initialState } from '../../../core/stored/state.ts';
import { groupBy } from '../../../core/support/collections.ts';
import { toInstanceType } from '../../adapters/aws/convert-catalog.ts';
import type { AwsRecords } from '../../adapters/aws/records.ts';
import { compile } from '../../adapters/kubernetes/convert/cel.ts';
import {
  toClaimTemplate,
  toDeviceClaim,
  toDeviceClass,
  toResourceSlice,
} from '../../adapters/kubernetes/convert/devices.ts';
import type { MemoryApi } from '../../adapters/kubernetes/memory-api.ts';
import type { Raw } from '../../adapters/kubernetes/schema/index.ts';

/** Stands in for the drivers of Dynamic Resource Allocation, and for the scheduler's allocation. */

const classesIn = (api: MemoryApi) => api.all('DeviceClass').map(toDeviceClass(compile));

/** A new node gets the slices of another of its type, or else those that the type implies. */
export function publishDevices(api: MemoryApi, records: AwsRecords, { metadata }: Raw<'Node'>): void {
  const classes = classesIn(api);
  if (!classes.length) return;
  const type = metadata.labels?.[INSTANCE_TYPE];
  const slices = groupBy(api.all('ResourceSlice'), ({ spec }) => spec.nodeName);
  const like = api
    .all('Node')
    .find((it) => it.metadata.labels?.[INSTANCE_TYPE] === type && slices.has(it.metadata.name));
  const implied = records.InstanceTypes.filter((it) => it.InstanceType === type).flatMap((it) =>
    devicesOfType(toInstanceType(it as InstanceTypeInfo), classes),
  );
  const specs =
    (like && slices.get(like.metadata.name)?.map(({ spec }) => spec)) ??
    Array.from(
      groupBy(implied, ({ driver }) => driver),
      ([driver, its]) => ({
        driver,
        devices: its.map(({ attributes = {}, capacity = {} }) => ({
          attributes: mapValues(attributes, (it) => ({ string: String(it) })),
          capacity: mapValues(capacity, (value) => ({ value })),
        })),
      }),
    );
  const { name } = metadata;
  for (const [i, spec] of specs.entries())
    api.put('ResourceSlice', { metadata: { name: `${name}-${i}` }, spec: { ...spec, nodeName: name, pool: { name } } });
}

/** Its pods, in the same order, ask for their claims' devices, and its nodes offer them. */
export const withClaims = (api: MemoryApi, snapshot: Snapshot): Snapshot =>
  withDevices(
    {
      ...snapshot,
      deviceClasses: classesIn(api),
      resourceSlices: api.all('ResourceSlice').map(toResourceSlice),
      deviceClaims: [
        ...api.all('ResourceClaim').map(toDeviceClaim(compile)),
        ...api.all('ResourceClaimTemplate').map(toClaimTemplate(compile)),
      ],
    },
    initialState(),
    { pools: [] },
  );
