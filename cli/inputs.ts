import { z } from 'zod';
import { readAndDecide, type Sources } from '../core/pass/read.ts';
import { initialState } from '../core/stored/state.ts';
import { InputError } from '../core/support/errors.ts';
import type { AwsApi } from '../infra/adapters/aws/api.ts';
import { awsCloud } from '../infra/adapters/aws/cloud.ts';
import { apiOf, readHandlers } from '../infra/adapters/aws/recorded-api.ts';
import { sdkApi } from '../infra/adapters/aws/sdk-api.ts';
import { type Dump, readDump } from '../infra/adapters/files/dump.ts';
import type { KubeApi } from '../infra/adapters/kubernetes/api.ts';
import { KubernetesCluster } from '../infra/adapters/kubernetes/cluster.ts';
import { HttpApi } from '../infra/adapters/kubernetes/http-api.ts';
import { localConnection } from '../infra/adapters/kubernetes/local-kubeconfig.ts';
import { Transport } from '../infra/adapters/kubernetes/transport.ts';
import { configFor } from './config.ts';

export interface InputOptions {
  readonly config?: string;
  readonly kubeconfig?: string;
  readonly now?: string;
  readonly table?: string;
}

export function parseNow(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const [, date] = /^(\d{4}-\d\d-\d\d)[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)$/.exec(text) ?? [];
  const time = Date.parse(text);
  // Date.parse takes 30 February for a day in March.
  if (z.iso.date().safeParse(date).success && !Number.isNaN(time)) return time;
  throw new InputError(`--now: "${text}" is not a time with a zone; write it like 2026-06-10T12:00:00Z`);
}

export interface Apis {
  readonly kube: KubeApi;
  readonly aws: AwsApi;
  readonly now: number;
  /** Absent when reading live. */
  readonly dump?: Dump;
}

/** The files if there are any, with no network; otherwise the live cluster and account. */
export async function openApis(files: readonly string[], options: InputOptions): Promise<Apis> {
  const now = parseNow(options.now);
  if (!files.length) {
    return {
      kube: new HttpApi(new Transport(await localConnection(options.kubeconfig))),
      aws: sdkApi(),
      now: now ?? Date.now(),
    };
  }
  const dump = readDump(files);
  const takenAt = dump.header && Date.parse(dump.header.takenAt);
  return { kube: dump.kube, aws: apiOf(readHandlers(dump.aws)), now: now ?? takenAt ?? Date.now(), dump };
}

export function sourcesOf({ kube, aws, now, dump }: Apis): Sources {
  const clock = { now: () => now };
  return {
    cluster: new KubernetesCluster(kube, clock),
    cloud: awsCloud(aws),
    clock,
    gaps: dump?.header?.gaps,
    problems: dump?.problems,
  };
}

export async function openInputs(files: readonly string[], options: InputOptions) {
  // A bad config is reported before a large dump is read or a cluster is called.
  const early = options.config || !files.length ? configFor(undefined, options.config) : undefined;
  const apis = await openApis(files, options);
  return { ...apis, config: early ?? configFor(apis.dump, undefined) };
}

export async function openStore(name: string) {
  const [{ dynamoStore }, { openTable }] = await Promise.all([
    import('../infra/adapters/dynamodb/store.ts'),
    import('../infra/adapters/dynamodb/table.ts'),
  ]);
  return dynamoStore(openTable(name));
}

/** Decides once. Live and with a table, it knows what the deployed stack remembers. */
export async function planFor(files: readonly string[], options: InputOptions) {
  const inputs = await openInputs(files, options);
  const store = options.table && !files.length ? await openStore(options.table) : undefined;
  const state = (await store?.readState()) ?? initialState();
  return { ...inputs, ...(await readAndDecide(sourcesOf(inputs), inputs.config, state, { inbox: store?.inbox() })) };
}
