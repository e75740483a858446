import { describe, expect, test } from 'vitest';
import { MINUTE } from '../../../core/model/duration.ts';
import { reconcile } from '../../../core/pass/pass.ts';
import { sleepMark } from '../../../core/stored/marks.ts';
import { initialState } from '../../../core/stored/state.ts';
import { release } from '../../../core/tools/operations/release.ts';
import { addGroup } from '../../../infra/simulator/world/groups.ts';
import { MemoryStore } from '../../../infra/simulator/world/memory-store.ts';
import { configOf, NOW, Scene } from '../../support/builders.ts';
import { Simulation } from '../../support/simulation.ts';

const asleep = { annotations: { 'lowtide/asleep': sleepMark.encode({ since: NOW, replicas: 3 }) } };

/** A cluster that Lowtide has been running, and another in which something sleeps. */
async function twoClusters(changeState = (state) => state) {
  const ours = new Simulation([{ name: 'agents', desired: 1 }], { idleAfter: '9h' });
  await ours.run(2);
  const store = new MemoryStore(changeState(await ours.store.readState()));
  const other = new Scene()
    .patch('Namespace', 'kube-system', { metadata: { uid: 'other-uid' } })
    .deployment('web', { replicas: 0 })
    .patch('Deployment', 'default/web', { metadata: asleep });
  const ports = { ...ours.world.ports, store };
  const written = async () => [other.kube.version, await store.inbox(), await store.readState(), store.decisions.size];
  return { ours, ports, crossed: { ...ports, cluster: other.sources().cluster }, written };
}

const withoutUid = ({ clusterUid, ...state }) => state;
const COMMANDS = {
  release: (ports, config) => release(ports, config, 'me', ports.clock.now() + 300_000),
  'a pass': (ports, config) => reconcile(ports, config, { owner: 'me', deadline: ports.clock.now() + 120_000 }),
};

describe.each(Object.entries(COMMANDS))('%s writes nothing', (_, command) => {
  test.each([
    ['its UID', undefined, /cluster demo, whose kube-system UID is .* other-uid/],
    ['its instances, when it has no UID', withoutUid, /cluster demo, with instances such as i-.* other-uid/],
  ])("through another cluster's kubeconfig, which the table knows by %s", async (_, changeState, message) => {
    const { crossed, written } = await twoClusters(changeState);
    const before = await written();
    await expect(command(crossed, configOf())).rejects.toThrow(message);
    expect(await written()).toEqual(before);
  });

  test("with another cluster's config", async () => {
    const { ours, ports, written } = await twoClusters();
    const before = [await written(), ours.cluster.version];
    await expect(command(ports, configOf({ cluster: 'prod' }))).rejects.toThrow(
      /cluster demo, but the config is for prod/,
    );
    expect([await written(), ours.cluster.version]).toEqual(before);
  });
});

test.each([
  ['has had no pass', initialState],
  ['has no UID, and no instance to go by', (state) => ({ ...withoutUid(state), joined: [] })],
])('release writes nothing with a table that %s', async (_, changeState) => {
  const { crossed, written } = await twoClusters(changeState);
  const before = await written();
  await expect(COMMANDS.release(crossed, configOf())).rejects.toThrow('nothing was released');
  expect(await written()).toEqual(before);
});

test('a table with a past learns its UID only from a Node of its own', async () => {
  const state = { ...initialState(), lastPassAt: NOW - MINUTE, pools: { agents: {} } };
  expect((await new Scene().pool('agents').plan({}, { state })).state.clusterUid).toBeUndefined();
  expect((await new Scene().pool('agents', { nodes: 1 }).plan({}, { state })).state.clusterUid).toBe('cluster-uid');
});

describe('a group that is named by mistake, and has no tag of this cluster', () => {
  function mistaken(settings = {}) {
    const sim = new Simulation([], { pools: [{ name: 'database', ...settings }] });
    const group = addGroup(sim.account.records, 'demo', { name: 'database', desired: 1 });
    group.Tags = [];
    sim.world.bootTime = () => Infinity;
    return { sim, group, instance: sim.account.launch(group).InstanceId };
  }

  test.each([{}, { max: 0 }])('keeps its only instance under %o', async (settings) => {
    const { sim, group, instance } = mistaken(settings);
    await sim.run(120);
    expect([group.DesiredCapacity, group.Instances.map(({ InstanceId }) => InstanceId)]).toEqual([1, [instance]]);
    expect(sim.plan.warnings).toContainEqual({
      code: 'NodesMissing',
      message: expect.stringContaining('database has no tag'),
    });
  });
});
