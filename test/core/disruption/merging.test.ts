import { describe, expect, test } from 'vitest';
import { avoids, NOW, replica, Scene } from '../../support/builders.ts';
import { Simulation } from '../../support/simulation.ts';

const web = (options = {}) => replica('web', { requests: { cpu: '2' }, ...options });
const config = (more = {}, large = {}) => ({
  profile: 'optimize-utilization',
  replace: { cheaper: true },
  pools: [
    { name: 'small', price: 0.192 },
    { name: 'large', price: 0.768, ...large },
  ],
  ...more,
});

/** Four small nodes that hold one pod each. A large node costs as much as they do, and holds seven. */
function fourSmall(options = web()) {
  const scene = new Scene().pool('small', { nodes: 4 }).pool('large', { type: 'm5.4xlarge' });
  for (const i of [1, 2, 3, 4]) scene.running(`web-${i}`, `small-${i}`, options);
  return scene;
}

/** The launch for one more pod, in the pass after one that found nothing to do. */
async function launchAfter(scene, before = config(), { after = before, pod = web(), inbox } = {}) {
  const quiet = await scene.plan(before);
  expect(quiet.actions).toEqual([]);
  const plan = await scene.pending('new', pod).plan(after, { state: quiet.state, now: NOW + 30_000, inbox });
  return plan.done('resize');
}

describe('a launch under cheaper', () => {
  test('is of a large node if small ones can then be emptied into it, and says what that saves', async () => {
    const [launch, ...others] = await launchAfter(fourSmall());
    expect([launch.pool, others]).toEqual(['large', []]);
    expect(launch.reason.message).toContain('for the pods of 4 smaller nodes, which saves $0.192 an hour');
  });

  const quiet = { schedules: [{ name: 'sale', days: 'mon-sun', quiet: true }] };
  const pause = [{ kind: 'pause', id: 'scale-down', createdAt: NOW }];
  test.each([
    ['cheaper is off', () => launchAfter(fourSmall(), config({ replace: {} }))],
    ['the large pool has it off', () => launchAfter(fourSmall(), config({}, { replace: { cheaper: false } }))],
    ['the saving is not worth the restarts', () => launchAfter(fourSmall(), config({}, { price: 0.93 }))],
    ['the large pool has a lower priority', () => launchAfter(fourSmall(), config({}, { priority: -1 }))],
    ['the running pods avoid each other', () => launchAfter(fourSmall(web({ affinity: avoids('web') })))],
    ['they select their pool', () => launchAfter(fourSmall(web({ nodeSelector: { pool: 'small' } })))],
    ['a budget holds them', () => launchAfter(fourSmall().budget('web', 'web', { allowed: 0 }))],
    ['the pod is a build', () => launchAfter(fourSmall(), config(), { pod: { requests: { cpu: '2' } } })],
    ['a quiet window has opened', () => launchAfter(fourSmall(), config(), { after: config(quiet) })],
    ['scale-down has been paused', () => launchAfter(fourSmall(), config(), { inbox: pause })],
  ])('is of a small node when %s', async (_, launches) => {
    expect((await launches()).map(({ pool }) => pool)).toEqual(['small']);
  });

  test('ends with the small nodes gone, and each of their pods moved once', async () => {
    const sim = new Simulation(
      [
        { name: 'small', desired: 4 },
        { name: 'large', type: 'm5.4xlarge' },
      ],
      config(),
    );
    sim.submit('web', 4, web());
    await sim.run(10.5);
    sim.submit('new', 1, web());
    await sim.run(60);
    expect([sim.desired('small'), sim.desired('large'), sim.pending()]).toEqual([0, 1, []]);
    expect(Object.keys(sim.ended).filter((name) => /^(web|new)/.test(name))).toHaveLength(4);
  });
});
