import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { parsePage } from '../../infra/adapters/kubernetes/page.ts';
import { liveSources } from '../../infra/adapters/live.ts';
import { podOf } from '../../infra/simulator/world/objects.ts';
import { startHttps } from '../support/https-server.ts';

async function serve(handle, deadline) {
  const server = await startHttps(handle);
  onTestFinished(server.stop);
  return { ...server, cluster: liveSources(server.connection, deadline).cluster };
}

const page = (names, token) => ({ metadata: { continue: token }, items: names.map((name) => podOf(name)) });
const namesOf = async (cluster) => (await cluster.pods()).items.map(({ name }) => name);
const POD = { namespace: 'default', name: 'web', uid: 'u' };

test('a list is paged to the end, past an empty page, and starts again if its token expires', async () => {
  const replies = [
    [200, page(['stale'], 'a')],
    [410, {}],
    [200, page(['one'], 'b')],
    [200, page([], 'c')],
    [200, page(['two'])],
  ];
  const { cluster, requests } = await serve(({ reply }) => reply(...replies.shift()));
  expect(await namesOf(cluster)).toEqual(['one', 'two']);
  expect(requests.map(({ searchParams }) => searchParams.get('continue'))).toEqual([null, 'a', null, 'b', 'c']);
});

test('a read survives throttling, a server error and an expired token, and takes gzip', async () => {
  const statuses = [401, 429, 503];
  const { cluster } = await serve(({ reply, request, response }) => {
    if (statuses.length) return reply(statuses.shift(), {});
    response
      .writeHead(200, { 'content-encoding': 'gzip' })
      .end(gzipSync(JSON.stringify(page([request.headers.authorization]))));
  });
  expect(await namesOf(cluster)).toEqual(['Bearer token-1']);
});

test('a reply that is cut short is an error that does not quote it, and never a short list', async () => {
  const { cluster } = await serve(({ response }) => response.end('{"items":[{"env":"hunter2"'));
  await expect(cluster.pods()).rejects.toThrow(/cut short or is not JSON$/);
});

test('a list starts again after a page that is cut short, and keeps nothing of it', async () => {
  const listOf = (...names) => JSON.stringify({ items: names.map((name) => ({ metadata: { name }, spec: {} })) });
  const replies = [listOf('stale', 'cut').slice(0, -9), listOf('one', 'two')];
  const { cluster } = await serve(({ response }) => response.end(replies.shift()));
  expect(await namesOf(cluster)).toEqual(['one', 'two']);
});

test('a page gives the same items wherever its chunks end, and nothing whole if its end is missing', () => {
  const lookalike = fc.constantFrom('},{"metadata":', [{}, { metadata: {} }], { items: [{}, { metadata: 1 }] }, 'é☃');
  const items = fc.array(fc.tuple(lookalike, fc.jsonValue()).map(([spec, status]) => ({ metadata: {}, spec, status })));
  let inPieces = 0;
  const sameItems = (list, size, tokenLast) => {
    const metadata = { continue: 'next' };
    const bytes = Buffer.from(JSON.stringify(tokenLast ? { items: list, metadata } : { metadata, items: list }));
    const chunksOf = ({ length }) =>
      Array.from({ length: Math.ceil(length / size) }, (_, i) =>
        bytes.subarray(i * size, Math.min(length, (i + 1) * size)),
      );
    const early = [];
    const page = parsePage(chunksOf(bytes), (some) => early.push(...some));
    expect({ ...page, items: [...early, ...page.items] }).toEqual(JSON.parse(bytes));
    expect(parsePage(chunksOf(bytes.subarray(0, -1)), () => undefined)).toBeUndefined();
    if (early.length) inPieces++;
  };
  fc.assert(fc.property(items, fc.integer({ min: 1, max: 300 }), fc.boolean(), sameItems), { seed: 1, numRuns: 300 });
  expect(inPieces).toBeGreaterThan(100);
});

test("a budget's 429 is an answer, throttling's is retried, and a failed write is not repeated", async () => {
  const replies = [
    [429, {}],
    [429, { details: { causes: [{ reason: 'DisruptionBudget' }] } }],
    [500, { message: 'broken' }],
  ];
  const { cluster, requests } = await serve(({ reply }) => reply(...replies.shift()));
  expect(await cluster.evict(POD)).toBe(false);
  await expect(cluster.evict(POD)).rejects.toThrow('500 broken');
  expect(requests).toHaveLength(3);
});

test("a taint write that conflicts is made again on top of the other writer's", async () => {
  const taints = [];
  let written;
  const { cluster } = await serve(({ request, reply }) => {
    if (request.method === 'GET')
      return reply(200, {
        metadata: { name: 'n', uid: 'u', resourceVersion: String(taints.length) },
        spec: { taints },
      });
    if (!taints.length) return reply(409, taints.push({ key: 'theirs', effect: 'NoSchedule' }));
    request.on('data', (data) => {
      written = JSON.parse(data);
      reply(200, {});
    });
  });
  await cluster.setClosure({ node: 'n', uid: 'u' }, { since: 0, cause: 'surplus' });
  expect(written).toMatchObject({
    metadata: { resourceVersion: '1' },
    spec: { taints: [{ key: 'theirs' }, { key: 'lowtide/closed' }] },
  });
});

test('an unknown certificate is refused, whatever the environment says', async () => {
  vi.stubEnv('NODE_TLS_REJECT_UNAUTHORIZED', '0');
  onTestFinished(vi.unstubAllEnvs);
  const { connection, requests } = await serve(({ reply }) => reply(200, page([])));
  await expect(liveSources({ ...connection, credentials: async () => ({}) }).cluster.pods()).rejects.toThrow(
    'certificate',
  );
  expect(requests).toEqual([]);
});

test('a server that never answers is given up on before the deadline', async () => {
  const { cluster } = await serve(() => undefined, Date.now() + 5200);
  await expect(cluster.pods()).rejects.toThrow('out of time');
});

test.each([
  [403, 'pods "web" is forbidden: User "lowtide" cannot patch resource "pods" in API group ""', true],
  [403, 'admission webhook "labels.example.com" denied the request: labels are fixed', false],
  [400, 'admission webhook "labels.example.com" denied the request: labels are fixed', false],
  [422, `pods "web" is forbidden: ValidatingAdmissionPolicy 'labels' denied request`, false],
])('a handover that gets %i "%s" is refused, and blames the role: %s', async (status, message, blamesRole) => {
  const { cluster } = await serve(({ reply }) => reply(status, { message }));
  const error = await cluster.setHandover(POD, { replicaSet: 'web-1', hash: '1' }, true).catch((it) => it);
  expect(error).toMatchObject({ name: 'RefusedError', message: expect.stringContaining(message) });
  expect(error.message.includes('rbac-start-before-evict.yaml')).toBe(blamesRole);
});
