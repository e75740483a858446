import { afterAll, beforeEach, expect, test } from 'vitest';
import { readAndDecide } from '../../core/pass/planning.ts';
import { initialState } from '../../core/stored/state.ts';
import { AwsError } from '../../infra/adapters/aws/api.ts';
import { awsCloud } from '../../infra/adapters/aws/cloud.ts';
import { sdkApi } from '../../infra/adapters/aws/sdk-api.ts';
import { checkAwsAccess } from '../../infra/adapters/doctor/aws-access.ts';
import { takeSnapshot } from '../../infra/adapters/files/snapshot.ts';
import { startAws } from '../support/aws-server.ts';
import { configOf, NOW, Scene } from '../support/builders.ts';
import { lowtide, scratch } from '../support/cli.ts';
import { listPrices, productOf } from '../support/price-list.ts';

const scene = new Scene().withSystemNode().pool('web', { nodes: 1 });
listPrices(scene.aws, { 'm5.xlarge': 0.3, 'c5.xlarge': 0.2 });
listPrices(scene.aws, { 'm5.xlarge': 0.35 }, { regionCode: 'eu-west-1' });
for (const other of [
  { operatingSystem: 'Windows' },
  { preInstalledSw: 'SQL Std' },
  { capacitystatus: 'UnusedCapacityReservation' },
  { marketoption: 'CapacityBlock' },
  { tenancy: 'Dedicated' },
])
  listPrices(scene.aws, { 'm5.xlarge': 9 }, other);

const aws = await startAws({ records: scene.aws });
process.env.AWS_ENDPOINT_URL = aws.url;
afterAll(aws.stop);

const answerWith = (answer) => {
  aws.intercept = ({ operation, input }) => (operation === 'GetProducts' ? answer(input) : undefined);
};
const refuse = (code) => () => {
  throw new AwsError('GetProducts', code, 'No.');
};
beforeEach(() => {
  aws.calls.length = 0;
  answerWith(() => undefined);
});

const read = (location, ...types) => awsCloud(sdkApi()).listPrices(location, types);

test('one call gives the plain Linux price of each type, from the endpoint nearest to the region', async () => {
  expect(await read('us-east-1', 'm5.xlarge', 'c5.xlarge', 'r5.xlarge')).toEqual({
    'm5.xlarge': 0.3,
    'c5.xlarge': 0.2,
  });
  expect(await read('eu-west-1', 'm5.xlarge')).toEqual({ 'm5.xlarge': 0.35 });
  expect(aws.calls.map(({ service, region }) => `${service} ${region}`)).toEqual([
    'pricing us-east-1',
    'pricing eu-central-1',
  ]);
});

test.each(['us-gov-west-1', 'cn-north-1'])('%s is not asked about', async (region) => {
  expect([await read(region, 'm5.xlarge'), aws.calls]).toEqual([{}, []]);
});

test('pages are followed, and a type that is free or has two prices gets none', async () => {
  const pages = [[], [productOf('a', 0), productOf('b', 1)], [productOf('b', 2), productOf('c', 3)]];
  answerWith(({ NextToken = '0' }) => {
    const page = Number(NextToken);
    return { PriceList: pages[page], NextToken: page < 2 ? String(page + 1) : undefined };
  });
  expect(await read('us-east-1', 'a', 'b', 'c')).toEqual({ c: 3 });
});

test.each([
  ['denies the call', refuse('AccessDeniedException')],
  ['does not know the call', refuse('InternalFailure')],
  ['answers nonsense', () => ({ PriceList: ['<html>'] })],
  ['hangs', () => new Promise(() => undefined)],
])('an API that %s leaves a marked estimate, and is not asked by the next pass', async (_, answer) => {
  answerWith(answer);
  const pass = (state, now) => readAndDecide({ ...scene.sources(now), cloud: awsCloud(sdkApi()) }, configOf(), state);
  const startedAt = performance.now();
  const first = await pass(initialState(), NOW);
  expect(performance.now() - startedAt).toBeLessThan(7500);
  for (const { plan } of [first, await pass(first.state, NOW + 60_000)]) {
    expect(plan).toMatchObject({ pools: [{ price: 0.192, priceSource: 'estimate' }], warnings: [] });
    expect(plan.nodes.filter(({ removable }) => removable)).toHaveLength(1);
  }
  expect(aws.callsOf('GetProducts')).toHaveLength(1);
});

async function planOf(files) {
  const { stdout, stderr } = await lowtide(['plan', ...Object.keys(files), '--json'], { cwd: scratch(files) });
  return stderr || JSON.parse(stdout).pools;
}

test('a snapshot keeps the prices, and has no gap without them', async () => {
  const take = async () => (await takeSnapshot(scene.kube, sdkApi(), configOf(), NOW)).join('\n');
  expect(await planOf({ 'snapshot.json': await take() })).toMatchObject([{ price: 0.3, priceSource: 'list' }]);
  answerWith(refuse('AccessDeniedException'));
  expect(JSON.parse(await take())).toMatchObject({ gaps: [], aws: { PriceList: [] } });
});

test('the output of aws pricing get-products is read as a file, and a broken one is refused', async () => {
  const withPrices = (PriceList) =>
    planOf({ ...scene.files(), 'aws.json': { ...scene.aws, PriceList: [] }, 'prices.json': { PriceList } });
  expect(await withPrices([productOf('m5.xlarge', 0.25)])).toMatchObject([{ price: 0.25, priceSource: 'list' }]);
  expect(await withPrices(['{"product":'])).toMatch(/prices\.json:1: PriceList\[0\]/);
});

test('doctor names a denied price list where replacements depend on it, and not a missing one', async () => {
  const check = async (config) => (await checkAwsAccess(sdkApi(), configOf(config))).map(({ object }) => object);
  const cheaper = { replace: { cheaper: true } };
  answerWith(refuse('AccessDeniedException'));
  expect(await check(cheaper)).toEqual(['IAM pricing:GetProducts']);
  expect([await check({}), await check({ ...cheaper, pools: [{ name: 'web', price: 1 }] })]).toEqual([[], []]);
  answerWith(refuse('TimeoutError'));
  expect(await check(cheaper)).toEqual([]);
});
