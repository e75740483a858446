import { injectLambdaContext } from '@aws-lambda-powertools/logger/middleware';
import middy from '@middy/core';
import type { Context } from 'aws-lambda';
import { takeEvent, tellsOfDenial } from '../../events/intake.ts';
import { systemClock as clock } from '../../infra/adapters/clock.ts';
import { dynamoStore } from '../../infra/adapters/dynamodb/store.ts';
import { deployedConfig } from '../config.ts';
import { logger, table, withConnection } from '../environment.ts';

async function reconcile(event: unknown, context: Context) {
  const deadline = clock.now() + context.getRemainingTimeInMillis();
  const { config, text: configText } = await deployedConfig();
  const store = dynamoStore(table());
  const wake = await takeEvent(event, config.cluster, { store, clock });
  if (!wake) return { outcome: 'ignored', passes: 0, decisions: 0 };
  if (tellsOfDenial(event)) (await import('./telemetry.ts')).reportDenial(config.cluster);
  // A cold start loads the core while it waits to learn the cluster's endpoint. Other clusters' events never load it.
  const loading = import('./passes.ts');
  return withConnection(config.cluster, async (connection) =>
    (await loading).runPasses({ connection, store, config, configText, wake, deadline }),
  );
}

export const handler = middy(reconcile).use(injectLambdaContext(logger, { resetKeys: true }));
