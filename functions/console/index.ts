import { injectLambdaContext } from '@aws-lambda-powertools/logger/middleware';
import middy from '@middy/core';
import type { Context } from 'aws-lambda';
import { InputError } from '../../core/support/errors.ts';
import { perform } from '../../core/tools/operations/perform.ts';
import { EXAMPLES, fieldsOf, parseRequest } from '../../core/tools/operations/requests.ts';
import { publishWake } from '../../events/publisher.ts';
import { systemClock as clock } from '../../infra/adapters/clock.ts';
import { dynamoStore } from '../../infra/adapters/dynamodb/store.ts';
import { liveSources } from '../../infra/adapters/live.ts';
import { deployedConfig, parsePolicy } from '../config.ts';
import { logger, table, withConnection } from '../environment.ts';

async function answer(event: unknown, context: Context): Promise<object> {
  const deadline = clock.now() + context.getRemainingTimeInMillis();
  const { config: grants } = await deployedConfig();
  const store = dynamoStore(table());
  const followed = grants.configMap && (await store.readState()).policy?.text;
  const config = followed ? await parsePolicy(followed, 'the last good config') : grants;
  try {
    return await perform(parseRequest(event), {
      store,
      clock,
      author: `the console (request ${context.awsRequestId})`,
      wake: (cluster) => publishWake(cluster, ['requested']),
      // No other action pays for loading the simulator.
      report: async (since) =>
        (await import('./report.ts')).reportTotals(since, { table: table(), config, clock, deadline }),
      live: () =>
        withConnection(config.cluster, async (connection) => ({ sources: liveSources(connection, deadline), config })),
    });
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    // A mistyped request is an answer, not a failure of the function.
    const validFields = fieldsOf(String((event as { action?: unknown } | null)?.action));
    return {
      error: error.message.split('\n'),
      changed: false,
      ...(validFields ? { validFields } : { validActions: Object.keys(EXAMPLES) }),
    };
  }
}

export const handler = middy(answer).use(injectLambdaContext(logger, { resetKeys: true }));
