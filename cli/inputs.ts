import { existsSync } from 'node:fs';
import { z } from 'zod';
import { parseConfig } from '../core/config/config.ts';
import { readAndDecide } from '../core/pass/planning.ts';
import type { Sources } from '../core/pass/read.ts';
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
import { attempt } from '../infra/adapters/user-data/settings.ts';
import { configFor, DEFAULT_CONFIG, loadConfig } from './config.ts';
import { warn } from './output.ts';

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

/** The table, and the config that its passes run with unless `file` names another. It says which. */
export async function openDeployed(table: string, file: string | undefined) {
  const given = file === undefined ? undefined : loadConfig(file);
  // Only for its region, so its mistakes do not matter here.
  if (!given && existsSync(DEFAULT_CONFIG)) attempt(loadConfig);
  const store = await openStore(table);
  const state = await store.readState();
  const deployed = !given && state.configText && parseConfig(state.configText, `the config in ${table}`);
  const config = given ?? (deployed || configFor(undefined, undefined));
  if (deployed) warn(`Using the deployed config, from the table ${table}. --config tries another.`);
  else
    warn(
      `Using ${file ?? DEFAULT_CONFIG}, ${given ? 'and not' : 'since the table does not hold'} the deployed config.`,
    );
  return { store, state, config };
}

/** Decides once. Live and with a table, it knows what the deployed stack remembers. */
export async function planFor(files: readonly string[], options: InputOptions) {
  const deployed = options.table && !files.length ? await openDeployed(options.table, options.config) : undefined;
  const inputs = deployed
    ? { ...(await openApis([], options)), config: deployed.config }
    : await openInputs(files, options);
  const { state = initialState(), store } = deployed ?? {};
  return {
    ...inputs,
    store,
    ...(await readAndDecide(sourcesOf(inputs), inputs.config, state, { inbox: store?.inbox() })),
  };
}
