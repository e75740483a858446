import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { EXAMPLES, parseRequest } from '../../core/tools/operations/requests.ts';
import { takeEvent } from '../../events/intake.ts';
import { Simulation } from '../support/simulation.ts';

const sample = (name) => JSON.parse(readFileSync(`events/samples/${name}.json`, 'utf8'));

async function stack() {
  const sim = new Simulation([{ name: 'agents', min: 1 }]);
  await sim.run(0.1);
  return { sim, take: (event, cluster = 'demo') => takeEvent(event, cluster, sim.world.ports) };
}

test.each([
  ['schedule', false, []],
  ['wake', true, []],
  ['launch-failed', true, []],
  ['reservation', false, ['reservation']],
  ['spot-interruption', false, ['interruption']],
  ['spot-rebalance', false, ['rebalance']],
])('the %s sample wakes a pass, and stores what cannot be read again, once', async (name, light, kinds) => {
  const { sim, take } = await stack();
  expect(await take(sample(name))).toEqual({ light });
  const inbox = await sim.store.inbox();
  expect(inbox.map(({ kind }) => kind)).toEqual(kinds);
  await sim.run(0.1);
  await take(sample(name));
  expect(await sim.store.inbox()).toEqual(inbox);
});

test("another cluster's events are dropped, and a bad reservation names its field", async () => {
  const { sim, take } = await stack();
  for (const name of ['wake', 'reservation']) expect(await take(sample(name), 'other')).toBeUndefined();
  const event = sample('reservation');
  await expect(take({ ...event, detail: { ...event.detail, cpu: 'lots' } })).rejects.toThrow(
    'cpu: "lots" is not a quantity',
  );
  expect(await sim.store.inbox()).toEqual([]);
});

test.each([
  ['wake', null, 'cluster: is required'],
  ['launch-failed', { AutoScalingGroupName: 7 }, 'AutoScalingGroupName: must be a string'],
  ['spot-interruption', {}, 'instance-id: is required'],
])('a %s event with the detail %j names its field', async (name, detail, message) => {
  const { take } = await stack();
  await expect(take({ ...sample(name), detail })).rejects.toThrow(message);
});

test.each([[null], ['text'], [{ 'detail-type': 'Lowtide Wake', detail: { cluster: 'demo', causes: ['new'] } }]])(
  'the unknown event %j gets a full pass',
  async (event) => {
    const { take } = await stack();
    expect(await take(event)).toEqual({ light: false });
  },
);

test('every console action has a sample and an example that it accepts', () => {
  const samples = readdirSync('events/samples').flatMap((file) => /^(console-.+)\.json$/.exec(file)?.[1] ?? []);
  expect(samples.map((name) => parseRequest(sample(name)).action).sort()).toEqual(
    [...Object.keys(EXAMPLES), 'help'].sort(),
  );
  for (const [action, example] of Object.entries(EXAMPLES))
    expect(parseRequest({ action, ...example.with }).action).toBe(action);
});

test.each([
  [{ action: 'stauts' }, 'Did you mean "status"? The actions are status, plan,'],
  [{ pool: 'agents' }, 'There is no "action"'],
  [{ action: 'constructor' }, 'is not an action'],
  [{ action: 'scale', pool: 'agents', size: -1 }, 'scale: size:'],
  [{ action: 'pause', scope: 'up' }, '"all"|"scale-down"'],
])('the request %j is refused', (request, message) => {
  expect(() => parseRequest(request)).toThrow(message);
});

test('a scheduled change is noted for our instances alone, until it is closed', async () => {
  const { sim, take } = await stack();
  await sim.run(3);
  const [{ InstanceId: id }] = sim.account.group('agents').Instances;
  const health = (statusCode, ...ids) => ({
    'detail-type': 'AWS Health Event',
    detail: {
      statusCode,
      eventTypeCategory: 'scheduledChange',
      startTime: 'Fri, 19 Jun 2026 00:00:00 GMT',
      affectedEntities: ids.map((entityValue) => ({ entityValue })),
    },
  });
  expect(await take(health('upcoming', 'i-foreign'))).toBeUndefined();
  expect(await take(health('upcoming', 'i-foreign', id))).toEqual({ light: false });
  expect(await sim.store.inbox()).toMatchObject([{ kind: 'maintenance', id, until: Date.parse('2026-06-20') }]);
  await take(health('closed', id));
  expect(await sim.store.inbox()).toMatchObject([{ until: sim.world.clock.now() }]);

  const stopped = (it) => ({ 'detail-type': 'EC2 Instance State-change Notification', detail: { 'instance-id': it } });
  expect([await take(stopped(id)), await take(stopped('i-foreign'))]).toEqual([{ light: false }, undefined]);
});
