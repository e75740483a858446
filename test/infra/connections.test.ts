import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { createServer } from 'node:tls';
import { afterAll, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { ThrottledError } from '../../core/support/errors.ts';
import { publishWake } from '../../events/publisher.ts';
import { CLIENT_SETTINGS, SINGLE_USE_SETTINGS } from '../../infra/adapters/aws/client-settings.ts';
import { awsCloud } from '../../infra/adapters/aws/cloud.ts';
import { sdkApi } from '../../infra/adapters/aws/sdk-api.ts';
import { dynamoStore } from '../../infra/adapters/dynamodb/store.ts';
import { ensureTable, openTable } from '../../infra/adapters/dynamodb/table.ts';
import { localConnection } from '../../infra/adapters/kubernetes/local-kubeconfig.ts';
import { liveSources } from '../../infra/adapters/live.ts';
import { startAws } from '../support/aws-server.ts';
import { scratch } from '../support/cli.ts';
import { startGateway } from '../support/gateway.ts';
import { loopbackIdentity, startHttps } from '../support/https-server.ts';
import { listen } from '../support/wait.ts';

const POD = { namespace: 'default', name: 'web', uid: 'u' };
const portOf = (url) => Number(new URL(url).port);
const many = (length, make) => Promise.all(Array.from({ length }, make));

/** The clock moves on, no timer fires, and every connection is lost. */
function freeze(gateway) {
  gateway.forgetAll();
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 60_000 });
  onTestFinished(vi.useRealTimers);
}

describe('the Kubernetes transport', () => {
  async function serve(handle = ({ reply }) => reply(200, { items: [] })) {
    const server = await startHttps(handle);
    const gateway = await startGateway(portOf(server.connection.server));
    onTestFinished(server.stop);
    onTestFinished(gateway.stop);
    const { cluster } = liveSources({ ...server.connection, server: `https://127.0.0.1:${gateway.port}` });
    const evictions = () => server.requests.filter(({ pathname }) => pathname.endsWith('eviction')).length;
    return { cluster, gateway, evictions };
  }

  test('reuses a connection, but not after a freeze', async () => {
    const { cluster, gateway } = await serve();
    await cluster.pods();
    await cluster.evict(POD);
    expect(gateway.connections).toBe(1);
    freeze(gateway);
    await cluster.evict(POD);
    expect(gateway).toMatchObject({ connections: 2, deadUses: 0 });
  });

  test('gets a write through, once, when all its connections have just died', async () => {
    const { cluster, gateway, evictions } = await serve();
    await many(10, () => cluster.pods());
    gateway.forgetAll();
    expect(await cluster.evict(POD)).toBe(true);
    expect([gateway.deadUses, evictions()]).toEqual([1, 1]);
  });

  test('tries a write again that found no connection', async () => {
    const { cluster, gateway, evictions } = await serve();
    gateway.turnAway = 2;
    expect(await cluster.evict(POD)).toBe(true);
    expect([gateway.connections, evictions()]).toEqual([3, 1]);
  });

  test('does not repeat a write that a new connection carried', async () => {
    const { cluster, gateway, evictions } = await serve(() => gateway.resetAll());
    await expect(cluster.evict(POD)).rejects.toThrow('ECONNRESET');
    expect(evictions()).toBe(1);
  });

  test('carries 600 evictions at once on 64 connections', async () => {
    const { cluster, gateway, evictions } = await serve();
    expect(await many(600, () => cluster.evict(POD))).toEqual(Array(600).fill(true));
    expect(evictions()).toBe(600);
    expect(gateway.connections).toBeLessThanOrEqual(64);
  });

  test('sits out five refusals by priority and fairness, and gives up on endless ones', async () => {
    const throttling = (times) =>
      serve(({ reply }) => (times-- > 0 ? reply(429, {}, { 'retry-after': '1' }) : reply(200, {})));
    const [brief, endless] = [await throttling(5), await throttling(Infinity)];
    await Promise.all([
      expect(brief.cluster.evict(POD)).resolves.toBe(true),
      expect(endless.cluster.evict(POD)).rejects.toThrow('429'),
    ]);
    expect(endless.evictions()).toBeLessThanOrEqual(9);
  });
});

describe('the AWS clients', async () => {
  const aws = await startAws();
  const identity = await loopbackIdentity();
  const tls = createServer(identity, (socket) => {
    const plain = connect(portOf(aws.url), '127.0.0.1');
    socket.on('error', () => plain.destroy()).pipe(plain);
    plain.on('error', () => socket.destroy()).pipe(socket);
  });
  const gateway = await startGateway(await listen(tls));
  process.env.AWS_ENDPOINT_URL = `https://127.0.0.1:${gateway.port}`;
  CLIENT_SETTINGS.requestHandler.httpsAgent.options.ca = identity.cert;
  SINGLE_USE_SETTINGS.requestHandler.httpsAgent.ca = identity.cert;
  afterAll(() => {
    gateway.stop();
    tls.close();
    aws.stop();
  });

  const TERMINATE = 'TerminateInstanceInAutoScalingGroup';
  const accept = ({ service }) => (service === 'autoscaling' ? {} : undefined);
  beforeEach(() => {
    CLIENT_SETTINGS.requestHandler.httpsAgent.destroy();
    Object.assign(aws, { calls: [], intercept: accept });
    Object.assign(gateway, { connections: 0, deadUses: 0, turnAway: 0 });
  });
  const cloud = awsCloud(sdkApi());
  const table = openTable('connections');
  const pause = { kind: 'pause', id: 'all', createdAt: 0 };

  describe.each([
    ['PutItem', () => ensureTable(table), () => dynamoStore(table).post(pause)],
    ['PutEvents', () => undefined, () => publishWake('demo', ['requested'])],
    ['SetInstanceProtection', () => undefined, () => cloud.setProtection('ci', ['i-1'], true)],
  ])('%s', (operation, prepare, write) => {
    test('uses no connection from before a freeze', async () => {
      await prepare();
      await many(8, write);
      freeze(gateway);
      await write();
      expect([gateway.deadUses, aws.callsOf(operation).length]).toEqual([0, 9]);
    });

    test('is tried again when its connection has just died', async () => {
      await prepare();
      await write();
      gateway.forgetAll();
      await write();
      expect([gateway.deadUses, aws.callsOf(operation).length]).toEqual([1, 2]);
    });
  });

  describe.each([
    [TERMINATE, () => cloud.terminate('i-1', true)],
    ['SetDesiredCapacity', () => cloud.setDesiredCapacity('ci', 3)],
  ])('%s', (operation, write) => {
    test('never meets a dead connection', async () => {
      await write();
      gateway.forgetAll();
      await write();
      expect([gateway.connections, aws.callsOf(operation).length]).toEqual([2, 2]);
    });

    test('is tried again if the handshake is cut off', async () => {
      gateway.turnAway = 1;
      await write();
      expect([gateway.connections, aws.callsOf(operation).length]).toEqual([2, 1]);
    });

    test('is left to the next pass, as not made, while connections are refused', async () => {
      gateway.refuse();
      onTestFinished(gateway.accept);
      await expect(write()).rejects.toThrow(ThrottledError);
      expect(aws.calls).toEqual([]);
    });

    test('is not repeated, nor taken for not made, if the reply is lost', async () => {
      aws.intercept = () => gateway.resetAll() ?? {};
      const error = await write().catch((it) => it);
      expect(error.message).toContain('ECONNRESET');
      expect(error).not.toBeInstanceOf(ThrottledError);
      expect(aws.callsOf(operation)).toHaveLength(1);
    });
  });
});

test("requests that start together run a kubeconfig's exec plugin once, and a 401 runs it again", async () => {
  const folder = scratch();
  const plugin = `require('fs').appendFileSync(${JSON.stringify(join(folder, 'runs'))}, 'x'); console.log('{"status":{"token":"t"}}')`;
  const kubeconfig = {
    clusters: [{ name: 'c', cluster: { server: 'https://127.0.0.1:1' } }],
    users: [{ name: 'u', user: { exec: { command: process.execPath, args: ['-e', plugin] } } }],
    contexts: [{ name: 'x', context: { cluster: 'c', user: 'u' } }],
    'current-context': 'x',
  };
  const connection = await localConnection(join(scratch({ kubeconfig }), 'kubeconfig'));
  const answers = await Promise.all(Array.from({ length: 18 }, () => connection.credentials(false)));
  expect([answers[17].authorization, readFileSync(join(folder, 'runs'), 'utf8')]).toEqual(['Bearer t', 'x']);
  await connection.credentials(true);
  expect(readFileSync(join(folder, 'runs'), 'utf8')).toBe('xx');
});
