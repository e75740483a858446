import type * as z from 'zod';
import { CATALOG_RECORDS } from './catalog-records.ts';
import { GROUP_RECORDS } from './group-records.ts';

/** What the AWS CLI prints, by the key of each list, cut down to the fields that Lowtide reads. */
export const RECORDS = { ...GROUP_RECORDS, ...CATALOG_RECORDS };

export type RecordKind = keyof typeof RECORDS;
export type AwsRecord<K extends RecordKind> = z.infer<(typeof RECORDS)[K]>;
export type AwsRecords = { [K in RecordKind]: AwsRecord<K>[] };

export const RECORD_KINDS = Object.keys(RECORDS) as RecordKind[];
export const noRecords = (): AwsRecords =>
  Object.fromEntries(RECORD_KINDS.map((kind) => [kind, []])) as unknown as AwsRecords;

export type GroupRecord = AwsRecord<'AutoScalingGroups'>;
export type InstanceRecord = NonNullable<GroupRecord['Instances']>[number];
