import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { parseConfig } from '../../../core/config/config.ts';
import { HOUR, MINUTE } from '../../../core/model/duration.ts';
import { parseScenario } from '../../../infra/simulator/scenarios/scenario-file.ts';
import { simulate } from '../../../infra/simulator/scenarios/simulate.ts';
import { configOf, NOW } from '../../support/builders.ts';
import { randomOf } from '../../support/random.ts';

const pools = [{ name: 'ci', type: 'm5.2xlarge', max: 50, bootTime: 2 * MINUTE }];

async function expectSameWithoutShortcuts(scenario, config) {
  const result = await simulate(scenario, config);
  expect(result.launches).toBeGreaterThan(0);
  expect(result).toEqual(await simulate({ ...scenario, withoutShortcuts: true }, config));
}

it.each([
  ['the defaults', {}],
  ['headroom', { pools: [{ name: 'ci', headroom: { pods: 1, cpu: 6 } }] }],
  ['a wait target', { pools: [{ name: 'ci', waitTarget: '20s' }] }],
  ['a window', { schedules: [{ name: 'tea', from: '16:07', to: '17:00', pools: { ci: { min: 5 } } }] }],
])('leaving out quiet passes changes nothing under %s', async (name, config) => {
  const random = randomOf(name.length);
  // Some outlast the hour that a closed node waits for them, which is a timer that no plan shows.
  const jobs = random
    .times(4, () => Math.round(random.next() * 5 * HOUR))
    .flatMap((at) =>
      random.times(6, () => ({
        at,
        duration: Math.round(MINUTE + 3 * HOUR * random.next() ** 3),
        requests: { cpu: 2500 },
      })),
    );
  await expectSameWithoutShortcuts({ name, start: NOW, pools, jobs }, configOf(config));
});

it('nor where spare room grows on the hour, and fades before anything else happens', async () => {
  // The time of day counts only from the second day, and few draws have a lull at just that moment.
  const random = randomOf(47);
  const jobs = random
    .times(60, () => Math.round((24 * random.int(0, 1) + 6 * random.next()) * HOUR))
    .flatMap((at) =>
      random.times(random.int(1, 12), () => ({
        at,
        duration: Math.round(MINUTE + 2 * HOUR * random.next() ** 6),
        requests: { cpu: 3500 },
      })),
    );
  const config = configOf({ pools: [{ name: 'ci', waitTarget: '15s' }] });
  await expectSameWithoutShortcuts({ name: 'two days', start: NOW, pools, jobs }, config);
});

it('nor in the order of the log, where one pass both grows a pool and keeps a closed node', async () => {
  const jobs = [{ at: 0, duration: MINUTE, requests: { cpu: 2500 } }];
  const schedules = [{ name: 'lunch', from: '12:07', to: '13:00', lead: '0s', pools: { ci: { min: 5 } } }];
  await expectSameWithoutShortcuts({ name: 'lunch', start: NOW, pools, jobs }, configOf({ schedules }));
});

it.each(['jenkins', 'spark'])('nor in the %s example', async (name) => {
  const read = (file, parse) => parse(readFileSync(`examples/${name}/${file}`, 'utf8'), `examples/${name}/${file}`);
  await expectSameWithoutShortcuts(read('scenario.yaml', parseScenario), read('lowtide.yaml', parseConfig));
});
