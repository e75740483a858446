import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { chunk } from 'es-toolkit';
import { dynamoStore } from '../../infra/adapters/dynamodb/store.ts';
import { ensureTable, openTable } from '../../infra/adapters/dynamodb/table.ts';
import { RESOURCES } from '../../infra/adapters/kubernetes/api.ts';
import { condition } from '../../infra/simulator/world/objects.ts';
import { Lambda } from '../e2e/support/lambda.ts';
import { startAws } from '../support/aws-server.ts';
import { replica, Scene } from '../support/builders.ts';
import { scratch } from '../support/cli.ts';
import { startHttps } from '../support/https-server.ts';
import { sleep, until } from '../support/wait.ts';
import { clusterOf } from './decide.ts';
import { heavy } from './heavy-pod.ts';
import { median, memoryOf, result, timed } from './results.ts';

/** A kind's objects as the API server's pages, with pods of a real size. */
export function* pagesOf(scene, kind, size = 500) {
  const batches = chunk(scene.kube.all(kind), size);
  for (const [i, items] of (batches.length ? batches : [[]]).entries()) {
    yield JSON.stringify({
      kind: `${kind}List`,
      metadata: { resourceVersion: '1', continue: i + 1 < batches.length ? String(i + 1) : '' },
      // The API server names the kind on the list, and not on each item.
      items: items.map(({ apiVersion, kind: _, ...item }) => (kind === 'Pod' ? heavy(item) : item)),
    });
  }
}

/** Runs a function against a server that replays a scene's objects, and hands watches to `onWatch`. */
export async function withReplay(scene, { name, shipped = false, flags = [], onWatch = () => undefined }, measure) {
  const lists = new Map();
  for (const [kind, [, plural]] of Object.entries(RESOURCES)) {
    const pages = pagesOf(scene, kind, kind === 'Pod' || name === 'reconcile' ? 500 : 100);
    lists.set(
      plural,
      Array.from(pages, (page) => gzipSync(page, { level: 1 })),
    );
  }
  const server = await startHttps(({ request, response, url, reply }) => {
    const plural = url.pathname.split('/').at(-1);
    if (url.searchParams.has('watch')) return onWatch(plural, response);
    if (request.method !== 'GET') return reply(200, {});
    const page = lists.get(plural)?.[Number(url.searchParams.get('continue'))];
    return page ? response.writeHead(200, { 'content-encoding': 'gzip' }).end(page) : reply(404, {});
  });
  const aws = await startAws({ records: scene.aws });
  aws.eksCluster = {
    endpoint: server.connection.server,
    certificateAuthority: { data: Buffer.from(server.ca).toString('base64') },
  };
  process.env.AWS_ENDPOINT_URL = aws.url;
  await ensureTable(openTable('lowtide'));
  const LOWTIDE_CONFIG = shipped ? '' : join(scratch({ 'config.json': { cluster: 'demo' } }), 'config.json');
  const lambda = new Lambda(name, { LOWTIDE_TABLE: 'lowtide', LOWTIDE_CLUSTER: 'demo', LOWTIDE_CONFIG }, flags);
  try {
    return await measure(lambda, aws);
  } finally {
    lambda.kill();
    aws.stop();
    server.stop();
  }
}

export function fiveThousand() {
  const scene = clusterOf(
    5000,
    (pool, node, app) => replica(`${pool}-${Math.floor(node / 20)}-${app}`, { requests: { cpu: '260m' } }),
    { apps: 5 },
  );
  const podBytes = JSON.stringify(heavy(scene.kube.all('Pod')[0])).length;
  return withReplay(scene, { name: 'reconcile' }, async (lambda) => {
    const time = await timed(() => lambda.invoke({}, 120_000));
    return [
      result(`full pass, 5,000 nodes, 150,000 pods of ${podBytes} bytes`, time / 1000, 's'),
      result('  peak memory', lambda.memory.peakMiB, 'MiB', 1024),
    ];
  });
}

/** With the config that the build put in the bundle. Each invocation has a new process. */
export function idlePass() {
  const scene = new Scene();
  for (let i = 0; i < 20; i++) scene.pool(`p${i}`, { min: 1, nodes: 1 });
  return withReplay(scene, { name: 'reconcile', shipped: true }, async (lambda, aws) => {
    const times = [];
    for (let i = 0; i < 11; i++) {
      aws.calls = [];
      times.push(await timed(() => lambda.invoke()));
      lambda.kill();
    }
    const { summary } = await dynamoStore(openTable('lowtide')).readState();
    if (summary.pools.length !== 20) throw new Error('The config in the bundle is not for the cluster demo');
    const calls = aws.calls.filter(({ service }) => service !== 'dynamodb');
    return [
      result('idle pass, 20 pools, cold start: calls besides DynamoDB', calls.length, 'calls', 3),
      result('  from starting Node to the end of the pass', median(times), 'ms'),
    ];
  });
}

/** An hour of a 1,000-node cluster: ten new pods a second, each refused once and then bound, and a status from each node every five minutes. */
export function forwarderChurn() {
  const scene = clusterOf(1000, () => ({ count: 0 }));
  const nodes = scene.kube.all('Node');
  const [template] = new Scene({ daemonSets: [] }).pending('pod').kube.all('Pod');
  const watches = {};
  const onWatch = (plural, response) => {
    watches[plural] = response;
  };
  const send = (plural, type, object) =>
    new Promise((done) => watches[plural].write(`${JSON.stringify({ type, object })}\n`, done));

  return withReplay(scene, { name: 'forwarder', onWatch }, async (lambda) => {
    lambda.invoke({}, 900_000).catch(() => undefined);
    await until('the watches are open', () => watches.pods && watches.nodes);
    const [child] = lambda.all;
    const samples = [];
    for (let minute = 0; minute < 60; minute++) {
      for (let i = 0; i < 600; i++) {
        const pod = heavy({ ...template, metadata: { ...template.metadata, uid: `${minute}-${i}` } });
        await send('pods', 'ADDED', { ...pod, status: {} });
        for (const type of ['MODIFIED', 'DELETED']) await send('pods', type, pod);
        if (i % 3 === 0)
          await send('nodes', 'MODIFIED', {
            ...nodes[(minute * 200 + i / 3) % 1000],
            status: { conditions: [condition('Ready', true, minute)] },
          });
      }
      await sleep(100);
      samples.push(memoryOf(child, 'VmRSS'));
    }
    return [
      result("forwarder over an hour's churn: peak memory", memoryOf(child), 'MiB', 128),
      result(
        '  peak of the last 20 minutes over that of the 20 before',
        Math.max(...samples.slice(40)) / Math.max(...samples.slice(20, 40)),
        'times',
        1.05,
      ),
    ];
  });
}
