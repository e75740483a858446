import { describe, expect, test } from 'vitest';
import { avoids, joins, replica, Scene } from '../../support/builders.ts';
import { Simulation } from '../../support/simulation.ts';
import { addClaim, mounts } from '../../support/storage.ts';

const cpu = (amount, more = {}) => ({ requests: { cpu: amount }, ...more });
const trio = (app, more = {}) => replica(app, { count: 3, ...cpu('900m'), affinity: joins(app), ...more });
const sizes = (large = {}) => new Scene().pool('small').pool('large', { type: 'm5.2xlarge', ...large });
const outcomes = (plan) => [...new Set(plan.pods.map(({ outcome }) => outcome))];

describe('pod affinity on a host', () => {
  test('two sets that each want themselves get a node each, and no more once those are on their way', async () => {
    for (const [booting, outcome] of [
      [0, 'launch'],
      [2, 'arriving'],
    ]) {
      const plan = await new Scene()
        .pool('web', { booting })
        .pending('red', trio('red'))
        .pending('blue', trio('blue'))
        .plan();
      expect([plan.targets, outcomes(plan)]).toEqual([{ web: 2 }, [outcome]]);
    }
  });

  test('a chain of pending pods gets the node that holds them all', async () => {
    const plan = await sizes()
      .pending('db', replica('db', cpu('1')))
      .pending('api', replica('api', cpu('2', { affinity: joins('db') })))
      .pending('proxy', replica('proxy', cpu('2', { affinity: joins('api') })))
      .plan();
    expect([plan.targets, outcomes(plan)]).toEqual([{ small: 0, large: 1 }, ['launch']]);
  });

  test('pods of different shapes that want one label are one set', async () => {
    const member = (amount) => replica('rig', cpu(amount, { affinity: joins('rig') }));
    const plan = await sizes().pending('a', member('3')).pending('b', member('2')).plan();
    expect([plan.targets, outcomes(plan)]).toEqual([{ small: 0, large: 1 }, ['launch']]);
  });

  test('followers are shared out among their leaders', async () => {
    const plan = await new Scene()
      .pool('web')
      .pending('cache', replica('cache', { count: 3, ...cpu('1') }))
      .pending('client', replica('client', { count: 6, ...cpu('1'), affinity: joins('cache') }))
      .plan();
    expect([plan.targets, outcomes(plan)]).toEqual([{ web: 3 }, ['launch']]);
  });

  test('leaders that no follower needs go as they please', async () => {
    const plan = await new Scene()
      .pool('web')
      .pending('cache', replica('cache', { count: 4, ...cpu('1'), affinity: avoids('cache') }))
      .pending('client', replica('client', cpu('2', { affinity: joins('cache') })))
      .plan();
    expect([plan.targets, outcomes(plan)]).toEqual([{ web: 4 }, ['launch']]);
  });

  test('room for only some of them is no room', async () => {
    const scene = new Scene().pool('web', { nodes: 1 }).running('base', 'web-1', cpu('2'));
    const plan = await scene.pending('red', trio('red')).plan();
    expect([plan.targets, outcomes(plan)]).toEqual([{ web: 2 }, ['launch']]);
  });

  test('they wait for the pool that holds them, and say why', async () => {
    const scene = sizes({ nodes: 1, max: 1 }).running('base', 'large-1', cpu('7'));
    const plan = await scene.pending('red', trio('red', cpu('2'))).plan();
    expect(plan.targets).toEqual({ small: 0, large: 1 });
    expect(plan.pod('red-1').reason.message).toContain('the 3 pods that pod affinity keeps together do not all fit');
    expect(plan.pod('red-1').reason.message).toContain('large: at its ceiling');
  });

  test('a set that no node holds gets one node for as many as fit', async () => {
    const plan = await new Scene()
      .pool('web')
      .pending('red', trio('red', { count: 6 }))
      .plan();
    expect(plan.targets).toEqual({ web: 1 });
    expect(plan.pods.filter(({ outcome }) => outcome === 'unplaceable')).toHaveLength(2);
  });

  test('nothing is launched for the rest of a set whose first pod runs on a full node', async () => {
    const scene = new Scene().pool('web', { nodes: 1 }).running('first', 'web-1', replica('red', cpu('3')));
    expect((await scene.pending('red', trio('red')).plan()).targets).toEqual({ web: 1 });
  });

  test('they move to the node that holds them all, past one that holds some', async () => {
    const plan = await new Scene()
      .pool('fixed', { nodes: 2, discovered: false })
      .running('base', 'fixed-1', cpu('2'))
      .pool('web', { nodes: 1 })
      .running('red', 'web-1', trio('red'))
      .plan();
    expect(plan.removable).toEqual(['web-1']);
  });

  test('one launch binds a leader and its followers', async () => {
    const sim = new Simulation([{ name: 'small' }, { name: 'large', type: 'm5.2xlarge' }]);
    sim.submit('db', 1, replica('db', cpu('1')));
    sim.submit('api', 2, replica('api', cpu('2', { affinity: joins('db') })));
    await sim.run(6);
    expect(sim.pending()).toEqual([]);
    expect(sim.decisions('resize').map(({ subject }) => subject)).toEqual(['large 0 → 1']);
  });
});

describe('a shared claim', () => {
  const user = (app, amount = '1') => replica(app, cpu(amount, mounts('uploads')));
  const beside = (used, claim = {}) => {
    const scene = addClaim(new Scene(), 'uploads', claim).pool('fixed', { nodes: 2, discovered: false });
    for (const [i, amount] of used.entries()) scene.running(`base${i}`, `fixed-${i + 1}`, cpu(amount));
    return scene
      .pool('web', { nodes: 1 })
      .running('site', 'web-1', user('site'))
      .running('thumbs', 'web-1', user('thumbs'));
  };

  test('keeps its node while no other has room for all its pods', async () => {
    expect((await beside(['2', '2']).plan()).node('web-1')).toMatchObject({
      removable: false,
      reason: { code: 'SharedClaim' },
    });
    expect((await beside(['2', '1']).plan()).removable).toEqual(['web-1']);
  });

  test.each([{ mode: 'ReadWriteMany' }, { accessModes: ['ReadWriteOnce', 'ReadWriteMany'] }])(
    'ties nothing if many nodes can attach it: %j',
    async (claim) => {
      expect((await beside(['2', '2'], claim).plan()).removable).toEqual(['web-1']);
    },
  );

  test('gets its pending pods one node, or none', async () => {
    const plan = (amount) =>
      addClaim(sizes(), 'uploads').pending('site', user('site', amount)).pending('thumbs', user('thumbs', '3')).plan();
    expect((await plan('2')).targets).toEqual({ small: 0, large: 1 });
    const tooBig = await plan('6');
    expect(tooBig.targets).toEqual({ small: 0, large: 0 });
    expect(tooBig.pod('thumbs').reason.message).toContain('share the ReadWriteOnce claim default/uploads');
  });

  test.each([
    ['ebs.csi.aws.com', 1, 'VolumeTiedToNode'],
    ['efs.csi.aws.com', 2, 'Launching'],
  ])('of %s that is in use on a full node leaves %i nodes', async (driver, web, code) => {
    const plan = await addClaim(new Scene(), 'uploads', { csi: { driver } })
      .pool('web', { nodes: 1 })
      .running('site', 'web-1', user('site', '3'))
      .pending('thumbs', user('thumbs'))
      .plan();
    expect([plan.targets, plan.pod('thumbs').reason.code]).toEqual([{ web }, code]);
  });

  test('for a single pod gets one node, however many wait for it', async () => {
    const scene = addClaim(new Scene(), 'uploads', { mode: 'ReadWriteOncePod' }).pool('web');
    const plan = await scene.pending('site', { count: 3, ...user('site', '3') }).plan();
    expect(plan.targets).toEqual({ web: 1 });
    expect(plan.pods.map(({ reason }) => reason.code)).toEqual(['Launching', 'VolumeNotReady', 'VolumeNotReady']);
  });
});
