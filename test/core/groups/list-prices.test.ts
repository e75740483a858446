import { expect, test } from 'vitest';
import { AwsError } from '../../../infra/adapters/aws/api.ts';
import { NOW, replica, Scene } from '../../support/builders.ts';
import { listPrices } from '../../support/price-list.ts';
import { Simulation } from '../../support/simulation.ts';

const MINUTE = 60_000;
const pricesIn = ({ pools }) => Object.fromEntries(pools.map((it) => [it.name, `${it.price} ${it.priceSource}`]));

test('a pool has the list price of its own location, unless the config, Spot or Windows says otherwise', async () => {
  const scene = new Scene()
    .pool('listed')
    .pool('stated')
    .pool('local', { zones: ['us-east-1-bos-1a'] })
    .pool('spanning', { zones: ['us-east-1a', 'us-east-1-bos-1a'] })
    .pool('spot', { spot: true })
    .pool('windows')
    .pool('unlisted', { type: 'r5.xlarge' })
    .pool('mixed', { weights: { 'm5.xlarge': 1, 'c5.xlarge': 1 } })
    .pool('partly', { weights: { 'm5.xlarge': 1, 'r5.xlarge': 1 } });
  const { LaunchTemplateId } = scene.group('windows').LaunchTemplate;
  scene.aws.LaunchTemplateVersions.find((it) => it.LaunchTemplateId === LaunchTemplateId).LaunchTemplateData.ImageId =
    'resolve:ssm:/aws/service/ami-windows-latest/Windows_Server-2022-English-Core-EKS_Optimized-1.33/image_id';
  listPrices(scene.aws, { 'm5.xlarge': 0.3, 'c5.xlarge': 0.2 });
  listPrices(scene.aws, { 'm5.xlarge': 0.4 }, { regionCode: 'us-east-1-bos-1' });
  expect(pricesIn(await scene.plan({ pools: [{ name: 'stated', price: 1 }] }))).toEqual({
    listed: '0.3 list',
    stated: '1 config',
    local: '0.4 list',
    spanning: '0.192 estimate',
    spot: '0.0672 estimate',
    windows: '0.192 estimate',
    unlisted: '0.248 estimate',
    mixed: '0.25 list',
    partly: '0.274 estimate',
  });
});

test('a saving that is too small by estimates is enough by list prices', async () => {
  const scene = new Scene()
    .pool('big', { nodes: 1 })
    .pool('small', { type: 'c5.xlarge' })
    .running('web', 'big-1', replica('web', { requests: { cpu: '1' }, createdAt: NOW - 3 * 3_600_000 }));
  const replacements = async () => (await scene.plan({ replace: { cheaper: true } })).replacements;
  expect(await replacements()).toEqual([]);
  listPrices(scene.aws, { 'm5.xlarge': 0.192, 'c5.xlarge': 0.17 });
  expect(await replacements()).toMatchObject([{ nodes: ['big-1'], launch: { small: 1 }, savesPerHour: 0.022 }]);
});

/** `asked` has the minute of each call. */
function watched(pools, config = {}) {
  const sim = new Simulation(pools, config);
  listPrices(sim.account.records, { 'm5.xlarge': 0.3, 'm5.4xlarge': 0.31 });
  const { clock } = sim.world;
  const [start, answer] = [clock.now(), sim.account.handlers.GetProducts];
  const api = { asked: [], denied: false };
  sim.account.handlers.GetProducts = (input) => {
    api.asked.push(Math.floor((clock.now() - start) / MINUTE));
    if (api.denied) throw new AwsError('GetProducts', 'AccessDeniedException', 'No.');
    return answer(input);
  };
  return { sim, api };
}

test('prices are read once a day, also for a type that is not listed, and outlive a failure', async () => {
  const { sim, api } = watched([{ name: 'web' }, { name: 'other', type: 'r5.xlarge' }]);
  await sim.run(60);
  api.denied = true;
  await sim.run(23 * 60 + 5);
  expect([api.asked, pricesIn(sim.plan)]).toEqual([[0, 1440], { web: '0.3 list', other: '0.248 estimate' }]);
});

test('without the API it estimates, warns of nothing, asks ever more rarely, and recovers', async () => {
  const { sim, api } = watched([{ name: 'web', desired: 1 }]);
  api.denied = true;
  await sim.run(300);
  expect([api.asked, pricesIn(sim.plan), sim.plan.warnings, sim.desired('web')]).toEqual([
    [0, 15, 75],
    { web: '0.192 estimate' },
    [],
    0,
  ]);
  api.denied = false;
  await sim.run(20);
  expect(pricesIn(sim.plan)).toEqual({ web: '0.3 list' });
});

test('nothing is asked for pools that are priced by the config or as Spot', async () => {
  const { sim, api } = watched([{ name: 'web' }, { name: 'spot', spot: true }], { pools: [{ name: 'web', price: 1 }] });
  await sim.run(5);
  expect(api.asked).toEqual([]);
});

test.each([
  ['a pending pod', {}, 1],
  ['a floor', { pools: [{ name: 'web', min: 1 }] }, 0],
])('the launch for %s is made before any price is asked for', async (_, config, pods) => {
  const { sim } = watched([{ name: 'web' }], config);
  const [answer, sizesWhenAsked] = [sim.account.handlers.GetProducts, []];
  sim.account.handlers.GetProducts = (input) => {
    sizesWhenAsked.push(sim.desired('web'));
    return answer(input);
  };
  sim.submit('build', pods);
  sim.cluster.settle();
  await sim.run(5);
  expect([sizesWhenAsked, pricesIn(sim.plan)]).toEqual([[1], { web: '0.3 list' }]);
});

test('no replacement begins on estimates that the list would refute', async () => {
  const { sim, api } = watched([{ name: 'big', type: 'm5.4xlarge', desired: 1 }, { name: 'small' }]);
  sim.submit('web', 2, replica('web', { requests: { cpu: '1' } }));
  api.denied = true;
  await sim.run(74.5);
  // The first pass with the cause on is the one at which prices are due again.
  api.denied = false;
  sim.configure({ replace: { cheaper: true } });
  await sim.run(30);
  expect([api.asked, sim.decisions('resize')]).toEqual([[0, 15, 75], []]);
});
