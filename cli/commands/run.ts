import { randomUUID } from 'node:crypto';
import { parseValue } from '../../core/config/check.ts';
import { parseConfig } from '../../core/config/config.ts';
import { duration } from '../../core/config/fields.ts';
import { MINUTE, SECOND } from '../../core/model/duration.ts';
import { withTitles } from '../../core/model/pool-names.ts';
import { formatReason } from '../../core/model/reason.ts';
import { type PassReport, reconcile } from '../../core/pass/pass.ts';
import { RecordWriter } from '../../core/pass/record/writer.ts';
import type { Store } from '../../core/ports.ts';
import type { Entry } from '../../core/stored/record.ts';
import { InputError, messageOf } from '../../core/support/errors.ts';
import { decisionLine } from '../../core/tools/explain/views.ts';
import { readIdentity } from '../../core/tools/operations/own-cluster.ts';
import { systemClock as clock } from '../../infra/adapters/clock.ts';
import { appendEntry } from '../../infra/adapters/dynamodb/record.ts';
import { dynamoStore } from '../../infra/adapters/dynamodb/store.ts';
import { ensureTable, openTable } from '../../infra/adapters/dynamodb/table.ts';
import { openRecordFile } from '../../infra/adapters/files/record.ts';
import { localConnection } from '../../infra/adapters/kubernetes/local-kubeconfig.ts';
import { liveSources } from '../../infra/adapters/live.ts';
import { MemoryStore } from '../../infra/simulator/world/memory-store.ts';
import { loadSource } from '../config.ts';
import type { InputOptions } from '../inputs.ts';
import { print, warn } from '../output.ts';
import { type Pass, runUntilStopped } from '../pass-loop.ts';

/** As long as the deployed function's timeout. */
const LEASE_FOR = 2 * MINUTE;

interface RunOptions extends InputOptions {
  readonly record?: string;
  readonly interval: string;
  readonly createTable?: boolean;
  readonly once?: boolean;
  readonly listen?: string;
  readonly dryRun?: boolean;
}

/** Prints each decision, and each warning when it first appears. */
function reporter(): (report: PassReport) => void {
  let shown = new Set<string>();
  return ({ plan, decisions, light }) => {
    const warnings = [...(plan.withheld ? [plan.withheld] : []), ...plan.warnings].map(formatReason);
    for (const warning of warnings) if (!shown.has(warning)) warn(warning);
    shown = new Set(light ? [...shown, ...warnings] : warnings);
    if (decisions.length) print(decisions.map(decisionLine).map(withTitles(plan.pools)));
  };
}

/** A dry run keeps its lease and state to itself, so that it cannot take a deployed stack's wake-ups or timers. */
async function shadowOf(store: Store): Promise<Store> {
  const shadow = new MemoryStore(await store.readState());
  return { ...store, acquire: (...args) => shadow.acquire(...args), readState: () => shadow.readState() };
}

/** With a file for the record, nothing else is written anywhere. */
async function openStorage({ record, table: name = '', createTable, dryRun }: RunOptions, cluster: string) {
  if (record !== undefined) {
    if (createTable) throw new InputError('--create-table: with --record there is no table');
    return { store: new MemoryStore(), append: openRecordFile(record, cluster) };
  }
  const table = openTable(name);
  if (createTable) await ensureTable(table);
  const store = dryRun ? await shadowOf(dynamoStore(table)) : dynamoStore(table);
  return { store, append: (entry: Entry) => appendEntry(table, entry) };
}

async function runOnce(pass: Pass): Promise<void> {
  const report = await pass(false);
  if (!report?.decisions.length)
    print([report ? 'Nothing to do.' : 'Another pass holds the lease, and will run again.']);
  const refused = report?.plan.withheld?.code === 'ClusterAutoscalerActive';
  if (refused || report?.decisions.some(({ outcome }) => outcome === 'failed')) process.exitCode = 1;
}

export async function run(options: RunOptions): Promise<void> {
  const interval = parseValue(
    duration.refine((it) => it >= SECOND, 'must be at least 1s'),
    options.interval,
    '--interval',
  );

  const { config: loaded, text: configText } = loadSource(options.config);
  const observes = options.dryRun === true || options.record !== undefined;
  // A dry run tries the file that it was given, and not the cluster's config.
  const config = observes ? { ...loaded, observeOnly: true, configMap: undefined } : loaded;
  const connection = await localConnection(options.kubeconfig);
  const { store, append } = await openStorage(options, config.cluster);
  // If the cluster cannot be read now, the passes say so, and each checks again.
  const identity = await readIdentity(liveSources(connection), await store.readState(), config).catch(() => undefined);
  if (identity?.mismatch) throw new InputError(identity.mismatch.message);
  const recordWriter = new RecordWriter({
    writer: randomUUID(),
    every: interval,
    append,
    onError: (error) => warn(`A pass is missing from the record: ${messageOf(error)}`),
  });
  const onPass = reporter();
  const pass: Pass = (light) => {
    const deadline = clock.now() + LEASE_FOR;
    return reconcile({ ...liveSources(connection, deadline), store, clock }, config, {
      owner: randomUUID(),
      deadline,
      light,
      onPass,
      recordWriter,
      configText,
      publishes: true,
      parseConfig: async (text, file) => parseConfig(text, file),
    });
  };
  const server =
    options.listen === undefined
      ? undefined
      : await (await import('../metrics-server.ts')).serveMetrics(options.listen, async () => [
          await store.readState(),
        ]);
  try {
    await (options.once ? runOnce(pass) : runUntilStopped(pass, connection, interval, config.configMap));
  } finally {
    server?.close();
    await recordWriter.flush();
  }
}
