import { randomUUID } from 'node:crypto';
import type { Config } from '../../core/config/config.ts';
import { reconcileAndFollowUp } from '../../core/pass/follow-up.ts';
import type { PassReport } from '../../core/pass/pass.ts';
import { RecordWriter } from '../../core/pass/record/writer.ts';
import type { Store, Wake } from '../../core/ports.ts';
import { messageOf } from '../../core/support/errors.ts';
import { systemClock as clock } from '../../infra/adapters/clock.ts';
import { appendEntry } from '../../infra/adapters/dynamodb/record.ts';
import type { Connection } from '../../infra/adapters/kubernetes/connection.ts';
import { liveSources } from '../../infra/adapters/live.ts';
import { parsePolicy } from '../config.ts';
import { logger, table } from '../environment.ts';
import { reportBrokenPools, reportPass } from './telemetry.ts';

/** At most: three writes may be waiting, and each is given up after three seconds. */
const FLUSH_TAKES = 10_000;

/** It outlives the invocation, so that a warm function writes only what has changed. */
const recordWriter = new RecordWriter({
  writer: randomUUID(),
  append: (entry) => appendEntry(table(), entry),
  onError: (error) => logger.warn('A pass is missing from the record.', { cause: messageOf(error) }),
});

/** Runs one invocation's passes on the real cluster and account, and says what came of them. */
export async function runPasses(inputs: {
  connection: Connection;
  store: Store;
  config: Config;
  configText: string;
  wake: Wake;
  deadline: number;
}) {
  const { connection, store, config, configText, wake, deadline } = inputs;
  const counts = { passes: 0, decisions: 0 };
  let failedLaunches = 0;
  const onPass = (report: PassReport) => {
    reportPass(report, config.cluster);
    failedLaunches += report.failedLaunches;
    counts.passes++;
    counts.decisions += report.decisions.length;
  };
  const passOn = async () => (await import('../../events/publisher.ts')).publishWake(config.cluster, ['requested']);
  // Not the request id, which Lambda gives to a duplicate delivery too.
  const invocation = {
    ...wake,
    owner: randomUUID(),
    deadline,
    onPass,
    passOn,
    recordWriter,
    configText,
    parseConfig: parsePolicy,
    publishes: true,
  };
  try {
    await reconcileAndFollowUp({ ...liveSources(connection, deadline), store, clock }, config, invocation);
  } finally {
    // The record must never make an invocation time out. What is left unwritten goes on when the function thaws.
    if (deadline - clock.now() > FLUSH_TAKES) await recordWriter.flush();
    // Only the state says why a pool is backed off.
    if (failedLaunches) reportBrokenPools(await store.readState(), clock.now(), config.cluster);
  }
  return { outcome: counts.passes ? 'ran' : 'deferred', ...counts };
}
