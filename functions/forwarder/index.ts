import { randomUUID } from 'node:crypto';
import { injectLambdaContext } from '@aws-lambda-powertools/logger/middleware';
import middy from '@middy/core';
import type { Context } from 'aws-lambda';
import { messageOf } from '../../core/support/errors.ts';
import type { Cause } from '../../events/contract.ts';
import { forwardUntilRelieved } from '../../events/forwarder/handover.ts';
import { publishWake } from '../../events/publisher.ts';
import { watchHolder } from '../../infra/adapters/dynamodb/watch-holder.ts';
import { logger, setting, table, withConnection } from '../environment.ts';

/** Time to send what is still waiting before Lambda ends the run. */
const WRAP_UP = 5000;

async function holdWatch(_: unknown, context: Context) {
  const cluster = setting('LOWTIDE_CLUSTER');
  const signal = AbortSignal.timeout(Math.max(0, context.getRemainingTimeInMillis() - WRAP_UP));
  let sent = 0;
  const send = async (causes: Cause[]) => {
    await publishWake(cluster, causes);
    sent++;
  };
  const onError = (error: unknown) => logger.warn(messageOf(error));
  await withConnection(cluster, (connection) =>
    forwardUntilRelieved(
      { connection, signal, send, onError, configMap: process.env.LOWTIDE_CONFIG_MAP },
      watchHolder(table()),
      randomUUID(),
    ),
  );
  return { sent, relieved: !signal.aborted };
}

export const handler = middy(holdWatch).use(injectLambdaContext(logger, { resetKeys: true }));
