import { expect, test } from 'vitest';
import { initialState } from '../../../core/stored/state.ts';
import { fingerprint } from '../../../core/support/text.ts';
import { podOf } from '../../../infra/simulator/world/objects.ts';
import { avoids, NOW, Scene } from '../../support/builders.ts';
import { Simulation } from '../../support/simulation.ts';

const big = { requests: { cpu: '3' } };

/** The scheduler refuses the pods whose names start with "odd", by a rule that Lowtide cannot see. */
function withOddRule(...more) {
  const sim = new Simulation([{ name: 'ci', max: 50 }, ...more]);
  const { scheduler } = sim.cluster;
  const schedule = scheduler.schedule.bind(scheduler);
  scheduler.schedule = (...given) =>
    new Map(
      [...schedule(...given)].map(([pod, place]) => [pod, pod.metadata.name.startsWith('odd') ? undefined : place]),
    );
  return sim;
}

/** Each pod has a name, an owner, a label and a rule of its own, and is deleted when it has waited `lives` minutes. */
async function recreate(sim, { lives, gap, minutes }) {
  const codes = new Set();
  for (let run = 0; run * (lives + gap) < minutes; run++) {
    const name = `odd-${run}`;
    const options = { ...big, owner: { kind: 'Job', name }, labels: { app: name }, affinity: avoids(name) };
    const pod = sim.cluster.submit(podOf(name, options));
    await sim.run(lives);
    for (const { reason } of sim.plan.pods) codes.add(reason.code);
    sim.cluster.end(pod, 'deleted');
    if (gap) await sim.run(gap);
  }
  return codes;
}

test.each([
  { lives: 5, gap: 0 },
  { lives: 1.5, gap: 0 },
  { lives: 4, gap: 1 },
  { lives: 3, gap: 7 },
])('pods that live $lives minutes, $gap apart, and never bind get two launches', async (rhythm) => {
  const sim = withOddRule();
  const codes = await recreate(sim, { ...rhythm, minutes: 55 });
  expect(sim.decisions('resize')).toHaveLength(2);
  expect(codes).toContain('Runaway');
  expect(sim.desired('ci')).toBe(0);
});

test('room on an old node that has refused them does not close the new one before it is judged', async () => {
  const sim = withOddRule({ name: 'fixed', desired: 1, discovered: false });
  await recreate(sim, { lives: 3, gap: 4, minutes: 55 });
  expect(sim.decisions('resize')).toHaveLength(2);
  expect(sim.decisions('reopen').length).toBeLessThanOrEqual(2);
});

test.each([
  { seconds: 90, launches: 2 },
  { seconds: 45, launches: 4 },
])('a node that stands free for $seconds s, until other pods take it, has still been refused', async (it) => {
  const sim = withOddRule();
  const { clock } = sim.world;
  sim.cluster.events.on('node', ({ metadata: { name } }) =>
    clock.at(clock.now() + it.seconds * 1000, () => {
      sim.wake(false);
      clock.at(clock.now() + 3000, () => sim.submit(`moved-to-${name}`, 1, { requests: { cpu: '2' }, nodeName: name }));
    }),
  );
  sim.submit('odd', 1, big);
  await sim.run(40);
  expect([sim.desired('ci'), sim.plan.pods[0].reason.code]).toEqual([it.launches, 'Runaway']);
});

test('after the stop they get one launch an hour', async () => {
  const sim = withOddRule();
  await recreate(sim, { lives: 4, gap: 1, minutes: 180 });
  expect(sim.decisions('resize')).toHaveLength(4);
});

test('pods of another kind are served meanwhile, and one of the kind that binds ends the stop', async () => {
  const sim = withOddRule();
  sim.submit('odd', 1, big);
  await sim.run(20);
  sim.cluster.end(sim.pending()[0], 'deleted');
  sim.submit('other', 1, { requests: { cpu: '2' }, minutes: 1 });
  await sim.run(4);
  expect(sim.ended['other-1']).toBe('finished');

  sim.submit('fixed', 3, { ...big, minutes: 10 });
  await sim.run(5);
  expect(sim.pending()).toEqual([]);
});

test('a job that ends between two passes is no runaway, however often it comes', async () => {
  const sim = new Simulation([{ name: 'ci', zones: ['us-east-1a'] }], { idleAfter: '1m' });
  for (let run = 0; run < 12; run++) {
    sim.submit(`run${run}`, 1, { ...big, minutes: 0.02 });
    await sim.run(8);
    expect(sim.ended[`run${run}-1`]).toBe('finished');
  }
});

test("the first release's attempt is taken over, and then forgotten two hours after its last pod", async () => {
  const attempt = { at: NOW - 60_000, pending: 1, strikes: 2, launchedAt: NOW - 1000, stoppedUntil: NOW + 60_000 };
  const state = { ...initialState(), attempts: { [fingerprint('uid-default-odd')]: attempt } };
  const first = await new Scene().pool('ci').pending('odd', big).plan({}, { state });
  expect(first.pod('odd').reason.code).toBe('Runaway');

  const after = async (minutes) => {
    const plan = await new Scene().pool('ci').plan({}, { state: first.state, now: NOW + minutes * 60_000 });
    return Object.values(plan.state.attempts);
  };
  expect(await after(119)).toMatchObject([{ strikes: 2 }]);
  expect(await after(120)).toEqual([]);
});
