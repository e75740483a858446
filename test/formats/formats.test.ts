import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { gzipSync } from 'node:zlib';
import { PutCommand } from '@aws-sdk/lib-dynamodb';
import { expect, onTestFinished, test } from 'vitest';
import { parseConfig } from '../../core/config/config.ts';
import { parseMemberName } from '../../core/model/family-names.ts';
import { followPolicy } from '../../core/pass/policy.ts';
import { initialState } from '../../core/stored/state.ts';
import { fingerprint } from '../../core/support/text.ts';
import { reportTotals } from '../../functions/console/report.ts';
import { dynamoStore } from '../../infra/adapters/dynamodb/store.ts';
import { ensureTable, openTable } from '../../infra/adapters/dynamodb/table.ts';
import { startAws } from '../support/aws-server.ts';
import { memberOf, podGroup } from '../support/batch.ts';
import { configOf, NOW, replica, Scene } from '../support/builders.ts';
import { lowtide } from '../support/cli.ts';

/** What version 1 stored must open in every later release. These fixtures and literals are never rewritten. */

test('a version 1 snapshot gives its plan', async () => {
  const { pools, nodes } = JSON.parse(
    (await lowtide(['plan', resolve('test/formats/v1/snapshot.json'), '--json'])).stdout,
  );
  expect(pools).toMatchObject([
    { name: 'agents', target: 3 },
    { name: 'web', target: 2 },
  ]);
  expect(nodes.filter(({ removable }) => removable)).toHaveLength(1);
});

test('a version 1 table keeps its back-off, protection, decision and hold', async () => {
  const aws = await startAws();
  onTestFinished(aws.stop);
  process.env.AWS_ENDPOINT_URL = aws.url;
  const table = openTable('version-1');
  await ensureTable(table);
  for (const item of JSON.parse(readFileSync('test/formats/v1/items.json', 'utf8'))) {
    const Item = item.body ? { ...item, body: gzipSync(JSON.stringify(item.body)) } : item;
    await table.client.send(new PutCommand({ TableName: table.TableName, Item }));
  }

  const store = dynamoStore(table);
  const scene = new Scene()
    .pool('spot', { nodes: 1 })
    .add('Namespace', { metadata: { name: 'kube-system', uid: 'uid-of-demo' } });
  const plan = await scene.plan({}, { state: await store.readState(), inbox: await store.inbox(), now: NOW + 120_000 });
  expect(plan.withheld).toBeUndefined();
  expect(plan.pools).toMatchObject([{ min: 2, max: 2 }]);
  expect(plan.state.pools.spot.backoff.cause).toBe('capacity');
  expect(plan.done('unprotect')).toMatchObject([{ instances: ['i-00000000000000001'] }]);
  expect(await store.history({ since: 0, limit: 9 })).toMatchObject([{ type: 'withdraw', outcome: 'done' }]);
});

test('version 1 taints and annotations are understood', async () => {
  const annotated = (name, key, value) => ({ name, namespace: 'default', annotations: { [key]: value } });
  const scene = new Scene().pool('ci', { nodes: 1 }).patch('Node', 'ci-1', {
    metadata: {
      annotations: { 'lowtide/closure': '{"version":1,"cause":"ceiling","drainingSince":2000,"excludedSince":3000}' },
    },
    spec: { taints: [{ key: 'lowtide/closed', value: 'v1.1781092800', effect: 'NoSchedule' }] },
  });
  scene.add('HorizontalPodAutoscaler', {
    metadata: annotated('web', 'lowtide/floor', '{"version":1,"owner":5,"floor":8,"applied":5}'),
    spec: { scaleTargetRef: { kind: 'Deployment', name: 'web' }, minReplicas: 8, maxReplicas: 9 },
  });
  scene.add('ResourceQuota', {
    metadata: annotated('team', 'lowtide/original', '{"version":1,"values":{"cpu":"2","memory":null}}'),
  });
  expect((await scene.plan()).snapshot).toMatchObject({
    nodes: [{ closure: { since: NOW, cause: 'ceiling', drainingSince: 2000, excludedSince: 3000 } }],
    hpas: [{ savedFloor: { owner: 5, floor: 8, applied: 5 } }],
    quotas: [{ original: { cpu: '2', memory: null } }],
  });
});

test('version 1 marks of sleep and of a handover are handed back', async () => {
  const marked = (key, value) => ({ metadata: { annotations: { [key]: value } } });
  const asleep = '{"version":1,"since":1781089200000,"replicas":3,"revision":"7","requests":{"cpu":600}}';
  const scene = new Scene()
    .pool('apps', { nodes: 1 })
    .deployment('web', { replicas: 0 })
    .patch('Deployment', 'default/web', marked('lowtide/asleep', asleep))
    .deployment('api', { replicas: 2 })
    .patch('Deployment', 'default/api', marked('lowtide/asleep', '{"version":1,"since":1000,"rousedAt":2000}'))
    .running('api-1', 'apps-1', {
      annotations: { 'lowtide/handover': '{"version":1,"replicaSet":"api-5d","hash":"5d"}' },
    });
  const plan = await scene.plan();
  expect(plan.done('wake').map(({ name, restore }) => [name, restore])).toEqual([
    ['api', undefined],
    ['web', { replicas: 3 }],
  ]);
  expect(plan.snapshot.pods.find(({ name }) => name === 'api-1').handover).toEqual({
    replicaSet: 'api-5d',
    hash: '5d',
  });
});

test("version 1 of a wait target's memory keeps its spare room", async () => {
  const waits = JSON.parse(readFileSync('test/formats/v1/waits.json', 'utf8'));
  const config = { pools: [{ name: 'ci', waitTarget: '5s' }] };
  const plan = await new Scene().pool('ci').plan(config, { state: { ...initialState(), waits } });
  expect(plan.demand).toMatchObject([{ source: 'the wait target of ci', pods: 6 }]);
});

test("version 1 of a gang's memory keeps it resting, and the totals stay", async () => {
  const stored = JSON.parse(readFileSync('test/formats/v1/gangs.json', 'utf8'));
  const plan = await new Scene()
    .pool('gpu')
    .add('PodGroup', podGroup('train', 2))
    .pending('train', memberOf('train', { count: 2 }))
    .plan({}, { state: { ...initialState(), ...stored } });
  expect([plan.targets.gpu, plan.pod('train-1').reason.code]).toEqual([0, 'GangIncomplete']);
  expect(plan.state).toMatchObject(stored);
});

test('version 1 of the last good config stays in force, and is what the commands read', async () => {
  const { configText, policy } = JSON.parse(readFileSync('test/formats/v1/policy.json', 'utf8'));
  const grants = configOf({ configMap: 'kube-system/lowtide' });
  // This part names the deployment, and no other's policy is kept.
  const state = { ...initialState(), policy: { ...policy, grants: fingerprint(JSON.stringify(grants)) } };
  const { config } = await followPolicy(new Scene().sources(), grants, state, false, parseConfig);
  for (const { pools } of [config, parseConfig(configText, 'stored')])
    expect(pools).toMatchObject([{ name: 'agents', min: 2 }]);
});

test('a version 1 maintenance notice gets its node replaced', async () => {
  const inbox = [{ kind: 'maintenance', id: 'i-00000000000000001', createdAt: NOW, until: NOW + 86_400_000 }];
  const plan = await new Scene()
    .pool('apps', { nodes: 1 })
    .running('web', 'apps-1', replica('web'))
    .plan({}, { inbox });
  expect(plan.replacements).toMatchObject([{ nodes: ['apps-1'], reason: { code: 'Maintenance' } }]);
});

test("version 1 of a group's name still tells its family", () => {
  expect(parseMemberName('lowtide.demo.general.8x16.spot.us-east-1a.k3x9ab')).toMatchObject({
    family: 'general',
    vcpus: 8,
    market: 'spot',
    zone: 'us-east-1a',
    generation: 'k3x9ab',
  });
});

test('a version 1 record gives its report, from a file and from the table', async () => {
  const file = resolve('test/formats/v1/record.jsonl');
  const expected = {
    coveredSeconds: 540,
    actual: { nodeMinutes: 24.5, podsMoved: 2, jobsLost: 1 },
    simulated: { jobsLost: 0, neverStarted: 0 },
  };
  expect(JSON.parse((await lowtide(['report', file, '--json'])).stdout)).toMatchObject({
    ...expected,
    evictions: [{ pod: 'default/build-1', by: 'autoscaler' }],
  });

  const aws = await startAws();
  onTestFinished(aws.stop);
  process.env.AWS_ENDPOINT_URL = aws.url;
  const table = openTable('version-1');
  await ensureTable(table);
  for (const line of readFileSync(file, 'utf8').trim().split('\n')) {
    const { at, chain, index } = JSON.parse(line);
    const sk = `${new Date(at).toISOString()}#${chain}#${String(index).padStart(5, '0')}#00000`;
    const Item = { pk: 'record', sk, version: 1, parts: 1, body: gzipSync(line) };
    await table.client.send(new PutCommand({ TableName: table.TableName, Item }));
  }
  const now = NOW + 600_000;
  const context = { table, config: configOf({}), clock: { now: () => now }, deadline: now + 1 };
  expect(await reportTotals(3_600_000, context)).toMatchObject(expected);
});

test('a version 1 state with nodes to merge, which no pass needs any more, still serves', async () => {
  const config = {
    replace: { cheaper: true },
    pools: [
      { name: 'small', price: 0.2 },
      { name: 'large', price: 0.5 },
    ],
  };
  const scene = new Scene().pool('small').pool('large', { type: 'm5.4xlarge' });
  const mergeable = JSON.parse(
    '{"large":[{"requests":{"cpu":2000,"memory":0,"pods":1},"price":0.4,"restarts":0.012}]}',
  );
  const plan = await scene.pending('web', replica('web')).plan(config, { state: { ...initialState(), mergeable } });
  expect(plan.done('resize')).toMatchObject([{ pool: 'small' }]);
});

test('version 1 of a replacement under way is resumed, with no second launch', async () => {
  const scene = new Scene()
    .pool('big', { type: 'm5.4xlarge', nodes: 1 })
    .pool('small', { desired: 1 })
    .running('web', 'big-1', replica('web'));
  const [{ uid }] = (await scene.plan()).snapshot.nodes;
  const replacements = JSON.parse(
    `[{"cause":"cheaper","reason":{"code":"Cheaper","message":"It saves."},"nodes":["${uid}"],"launch":{"small":1},"savesPerHour":0.5,"at":1781092790000}]`,
  );
  const plan = await scene.plan({ replace: { cheaper: true } }, { state: { ...initialState(), replacements } });
  expect([plan.replacements, plan.done('resize')]).toMatchObject([[{ nodes: ['big-1'], savesPerHour: 0.5 }], []]);
});
