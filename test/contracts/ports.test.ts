import { afterAll, describe, onTestFinished } from 'vitest';
import { awsCloud } from '../../infra/adapters/aws/cloud.ts';
import { sdkApi } from '../../infra/adapters/aws/sdk-api.ts';
import { dynamoStore } from '../../infra/adapters/dynamodb/store.ts';
import { ensureTable, openTable } from '../../infra/adapters/dynamodb/table.ts';
import { MemoryStore } from '../../infra/simulator/world/memory-store.ts';
import { VirtualClock } from '../../infra/simulator/world/virtual-clock.ts';
import { SimulatedWorld } from '../../infra/simulator/world/world.ts';
import { startAws } from '../support/aws-server.ts';
import { NOW } from '../support/builders.ts';
import { cloudContract } from './cloud.ts';
import { clusterContract } from './cluster.ts';
import { storeContract } from './store.ts';

// The SDK's clients keep the endpoint that they first saw, so one server lasts for the whole file.
const clock = new VirtualClock(NOW);
const aws = await startAws({ timers: clock });
process.env.AWS_ENDPOINT_URL = aws.url;
aws.groupsPerPage = 2;
afterAll(aws.stop);

describe('the simulated store', () => storeContract(async () => new MemoryStore()));

describe('the DynamoDB store', () => {
  let tables = 0;
  storeContract(async () => {
    const table = openTable(`table-${++tables}`);
    await ensureTable(table);
    return dynamoStore(table);
  });
});

describe('the simulated cloud', () =>
  cloudContract(async () => {
    const world = new SimulatedWorld('demo', NOW);
    return { cloud: world.ports.cloud, account: world.account.removeAllListeners(), clock: world.clock };
  }));

describe('the cloud behind the real SDK', () =>
  cloudContract(async () => {
    onTestFinished(() => {
      for (const records of Object.values(aws.account.records)) records.length = 0;
    });
    return { cloud: awsCloud(sdkApi()), account: aws.account, clock };
  }));

describe('the simulated cluster', () =>
  clusterContract(async () => {
    const { cluster, ports } = new SimulatedWorld('demo', NOW);
    return {
      cluster: ports.cluster,
      add: (kind, object) => (kind === 'Pod' ? cluster.submit(object) : cluster.put(kind, object)),
    };
  }));
