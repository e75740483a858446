import { memoize } from 'es-toolkit';
import * as z from 'zod';
import { check, formatPath, parseValue } from '../../../core/config/check.ts';
import { InputError, messageOf } from '../../../core/support/errors.ts';
import { type AwsRecords, noRecords, RECORD_KINDS, RECORDS, type RecordKind } from '../aws/records.ts';
import { isKind } from '../kubernetes/api.ts';
import { MemoryApi } from '../kubernetes/memory-api.ts';
import { redact } from '../kubernetes/redact.ts';
import { type Kind, type Raw, SCHEMAS } from '../kubernetes/schema/index.ts';
import { piecesOf } from './documents.ts';
import { withoutNulls } from './parse.ts';
import { refuseRecord } from './record.ts';

export const SNAPSHOT_KIND = 'LowtideSnapshot';
export const SNAPSHOT_VERSION = 1;

const CLUSTER_SCOPED =
  /^(Node|Namespace|PersistentVolume|StorageClass|CSINode|DeviceClass|ResourceSlice|APIService|\w+WebhookConfiguration)$/;

/** The API server checks little of these, so a true dump may hold one that makes no sense. */
const CUSTOM_RESOURCE = /^(SparkApplication|Rollout|ScaledObject|\w*PodGroup|ProvisioningRequest|CapacityBuffer)$/;

const snapshotHeader = z.object({
  version: z.number().pipe(z.literal(SNAPSHOT_VERSION, 'this snapshot is from a newer Lowtide; upgrade to read it')),
  cluster: z.string(),
  takenAt: z.iso.datetime({ offset: true, error: 'write it like 2026-06-10T12:00:00Z' }),
  gaps: z.array(z.string()).default([]),
  problems: z.array(z.string()).default([]),
  aws: z.record(z.string(), z.array(z.unknown())),
});

/** A cluster and an account as files describe them. */
export interface Dump {
  readonly kube: MemoryApi;
  readonly aws: AwsRecords;
  /** Why some objects were left out. */
  readonly problems: string[];
  /** From a snapshot file. */
  header?: Omit<z.infer<typeof snapshotHeader>, 'aws'>;
}

type Fields = Record<string, unknown>;

const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

function parseAt<T>(schema: z.ZodType<T>, value: unknown, place: string): T {
  const result = check(schema, value);
  if ('value' in result) return result.value;
  throw new InputError(
    result.problems
      .slice(0, 10)
      .map(({ path, message }) => `${place}: ${formatPath(path)}: ${message}`)
      .join('\n'),
  );
}

const compiledSchemaOf = memoize((kind: Kind) => z.compile(SCHEMAS[kind] as z.ZodType));

/** Checks an object, and keeps only what Lowtide reads and may pass on. */
export function trimObject<K extends Kind>(
  kind: K,
  value: unknown,
  place: string,
  problems: string[],
): Raw<K> | undefined {
  const schema = compiledSchemaOf(kind);
  let object: Raw<K>;
  try {
    // Nulls are seldom in the fields that are read, so only an object that fails is copied without them.
    object = (schema.safeParse(value).data ?? parseAt(schema, withoutNulls(value, place), place)) as Raw<K>;
  } catch (error) {
    if (!CUSTOM_RESOURCE.test(kind)) throw error;
    problems.push(messageOf(error).split('\n')[0] ?? place);
    return undefined;
  }
  if (!CLUSTER_SCOPED.test(kind)) object.metadata.namespace ??= 'default';
  return redact(kind, Object.assign(object, { kind }));
}

export function addRecords(records: AwsRecords, kind: RecordKind, values: unknown, place: string): void {
  const list: unknown[] = records[kind];
  for (const [i, value] of [values].flat().entries())
    list.push(parseAt(RECORDS[kind] as z.ZodType, value, `${place}: ${kind}[${i}]`));
}

function addObject(dump: Dump, value: unknown, place: string, listKind?: string): void {
  const fields: Fields = isFields(value) ? value : {};
  const isCoscheduling = String(fields.apiVersion).startsWith('scheduling.x-k8s.io/');
  const kind = isCoscheduling && fields.kind === 'PodGroup' ? 'CoschedulingPodGroup' : (fields.kind ?? listKind);
  if (typeof kind !== 'string') throw new InputError(`${place}: an item has no kind. Is the file cut short?`);
  const metadata: Fields = isFields(fields.metadata) ? fields.metadata : {};
  const [namespace, name] = [metadata.namespace, metadata.name ?? ''];
  if (!isKind(kind)) {
    // Other kinds are of no interest, but a mistyped Pod would make its node look empty.
    const letters = kind.normalize('NFKC').replace(/\W/g, '').toLowerCase();
    const meant = Object.keys(SCHEMAS).find((known) => known.toLowerCase() === letters);
    if (meant) throw new InputError(`${place}: the kind "${kind}" of ${name} is unknown; did you mean "${meant}"?`);
    return;
  }
  const object = trimObject(kind, value, `${place}: ${kind} ${namespace ? `${namespace}/` : ''}${name}`, dump.problems);
  if (object) dump.kube.put(kind, object);
}

/** By a field that only it has, a record that `--query` or `jq` has taken out of its list. */
const BARE_RECORDS: Record<string, RecordKind> = {
  DesiredCapacity: 'AutoScalingGroups',
  LaunchTemplateData: 'LaunchTemplateVersions',
  VCpuInfo: 'InstanceTypes',
  SpotPrice: 'SpotPriceHistory',
};

/** Returns false for a document of no known sort. */
function addDocument(dump: Dump, value: unknown, place: string): boolean {
  if (Array.isArray(value)) return value.every((item) => addDocument(dump, item, place));
  if (!isFields(value)) return false;
  const { kind, items } = value;
  if (kind === SNAPSHOT_KIND) {
    const { aws, ...header } = parseValue(snapshotHeader, value, place);
    dump.header = header;
    dump.problems.push(...header.problems);
    addDocument(dump, aws, place);
  }
  if (typeof kind === 'string' && (kind === SNAPSHOT_KIND || kind.endsWith('List'))) {
    if (items !== undefined && !Array.isArray(items)) throw new InputError(`${place}: items must be a list`);
    for (const item of items ?? [])
      addObject(dump, item, place, kind === SNAPSHOT_KIND ? undefined : kind.slice(0, -4) || undefined);
    return true;
  }
  // kubectl prints `kind: List` after the items, so this is what a cut YAML dump looks like.
  if (items !== undefined || (kind === undefined && 'apiVersion' in value)) {
    const lack =
      isFields(value.metadata) && value.metadata.name
        ? `${value.metadata.name} has no kind`
        : 'the list has no "kind: List" after its items';
    throw new InputError(`${place}: ${lack}. Is the file cut short?`);
  }
  if (typeof kind === 'string' && isFields(value.metadata)) {
    addObject(dump, value, place);
    return true;
  }
  const [, bare] = Object.entries(BARE_RECORDS).find(([field]) => field in value) ?? [];
  if (bare) return addDocument(dump, { [bare]: [value] }, place);
  if ('AutoScalingGroupName' in value)
    throw new InputError(`${place}: holds only some fields of a group. Run the command again without --query.`);
  const present = RECORD_KINDS.filter((key) => key in value);
  if (present.includes('AutoScalingGroups') && value.NextToken) {
    throw new InputError(`${place}: holds only one page of groups. Run the command again without --max-items.`);
  }
  for (const key of present) addRecords(dump.aws, key, value[key], place);
  // An empty warm pool lists no instances.
  return present.length > 0 || 'WarmPoolConfiguration' in value;
}

/** A document without nulls. A list's items are nearly all of a dump, and are left to `trimObject`. */
function tidied(value: unknown, place: string): unknown {
  if (!isFields(value) || !Array.isArray(value.items)) return withoutNulls(value, place);
  return { ...(withoutNulls({ ...value, items: null }, place) as Fields), items: value.items };
}

/** Every cluster with nodes runs pods in kube-system, and one with workloads elsewhere runs theirs too. */
function oneNamespaceOnly({ kube, header }: Dump): string[] {
  const [only, second] = new Set(kube.all('Pod').map(({ metadata }) => metadata.namespace));
  if (header || !only || second || !kube.all('Node').length) return [];
  const runsElsewhere = kube.all('Deployment').some((it) => it.metadata.namespace !== only && it.spec?.replicas !== 0);
  if (only === 'kube-system' && !runsElsewhere) return [];
  return [`The files hold pods of ${only} alone, so nodes may look emptier than they are. Did kubectl run without -A?`];
}

/** Reads files of any of the accepted sorts, knowing each by its content. */
export function readDump(files: readonly string[]): Dump {
  const dump: Dump = { kube: new MemoryApi(), aws: noRecords(), problems: [] };
  for (const file of files) {
    refuseRecord(file);
    let empty = true;
    for (const { value, line, isItem } of piecesOf(file)) {
      empty = false;
      const place = `${file}:${line}`;
      if (isItem) addObject(dump, value, place);
      else if (!addDocument(dump, tidied(value, place), place)) {
        throw new InputError(
          `${place}: is not kubectl output, AWS CLI output or a Lowtide snapshot. A config goes after --config, and the AWS CLI must run without --query.`,
        );
      }
    }
    if (empty) throw new InputError(`${file}: is empty`);
  }
  dump.problems.push(...oneNamespaceOnly(dump));
  // A group that two files list counts once.
  dump.aws.AutoScalingGroups = [
    ...new Map(dump.aws.AutoScalingGroups.map((it) => [it.AutoScalingGroupName, it])).values(),
  ];
  return dump;
}
