import { expect, test } from 'vitest';
import { EMPTY_CATALOG } from '../../core/model/catalog.ts';
import { addGroup } from '../../infra/simulator/world/groups.ts';
import { STOCK_OUT } from '../support/builders.ts';

/** What any Cloud must do. `open` returns one, the empty account behind it, and that account's virtual clock. */
export function cloudContract(open) {
  async function withGroup(spec) {
    const { cloud, account, clock } = await open();
    addGroup(account.records, 'demo', { name: 'ci', ...spec });
    const read = async () => (await cloud.groups({ names: ['ci'], discovery: false }))[0];
    const wait = (seconds) => clock.runUntil(clock.now() + seconds * 1000, () => undefined);
    return { cloud, account, read, wait };
  }

  test('groups are found by tag or by name, and never all at once', async () => {
    const { cloud, account } = await withGroup();
    for (const name of ['a', 'b']) addGroup(account.records, 'demo', { name });
    addGroup(account.records, 'demo', { name: 'untagged', discovered: false });
    const names = async (query) => (await cloud.groups(query)).map(({ name }) => name);
    expect(await names({ names: [], discovery: true })).toEqual(['ci', 'a', 'b']);
    expect(await names({ names: ['untagged', 'missing', 'a'], discovery: true })).toEqual(['ci', 'a', 'b', 'untagged']);
    expect(await names({ names: [], discovery: false })).toEqual([]);
  });

  test('a launch takes time, and bounds are enforced', async () => {
    const { cloud, read, wait } = await withGroup({ max: 2 });
    await expect(cloud.setDesiredCapacity('ci', 3)).rejects.toThrow('above max value');
    await cloud.setDesiredCapacity('ci', 2);
    expect(await read()).toMatchObject({ desired: 2, instances: [] });
    await wait(2);
    expect((await read()).instances).toMatchObject(
      Array(2).fill({ lifecycle: 'Pending', type: 'm5.xlarge', zone: 'us-east-1a', weight: 1 }),
    );
  });

  test('a termination respects the minimum, and one of an instance that is gone is no error', async () => {
    const { cloud, read, wait } = await withGroup({ min: 1 });
    await cloud.setDesiredCapacity('ci', 2);
    await wait(20);
    const [first, second] = (await read()).instances;
    await cloud.terminate(first.id, true);
    await expect(cloud.terminate(second.id, true)).rejects.toThrow('min size');
    await wait(60);
    await cloud.terminate(first.id, true);
    expect(await read()).toMatchObject({ desired: 1, instances: [{ id: second.id }] });
  });

  test('a protected instance survives a lower desired capacity', async () => {
    const { cloud, read, wait } = await withGroup();
    await cloud.setDesiredCapacity('ci', 2);
    await wait(20);
    const [oldest] = (await read()).instances;
    await cloud.setProtection('ci', [oldest.id], true);
    await cloud.setDesiredCapacity('ci', 0);
    await wait(60);
    expect((await read()).instances).toMatchObject([{ id: oldest.id, protected: true }]);
  });

  test('a launch failure is reported until a later launch works', async () => {
    const { cloud, account, wait } = await withGroup();
    account.failures.set('ci', STOCK_OUT);
    await cloud.setDesiredCapacity('ci', 1);
    await wait(2);
    expect(await cloud.lastLaunchFailure('ci')).toMatchObject({ message: STOCK_OUT });
    account.failures.clear();
    await wait(61);
    expect(await cloud.lastLaunchFailure('ci')).toBeUndefined();
  });

  test('AZRebalance can be suspended and resumed, and an instance refresh shows', async () => {
    const { cloud, account, read } = await withGroup();
    await cloud.setAzRebalance('ci', true);
    expect((await read()).suspended).toEqual(['AZRebalance']);
    await cloud.setAzRebalance('ci', false);
    expect([(await read()).suspended, await cloud.updateUnderWay(await read())]).toEqual([[], undefined]);
    account.records.InstanceRefreshes.push({ AutoScalingGroupName: 'ci', Status: 'InProgress' });
    expect(await cloud.updateUnderWay(await read())).toEqual({ what: 'an instance refresh' });
  });

  test('the catalog holds the template, the type, the node group and the Spot price', async () => {
    const { cloud, account, read } = await withGroup({ type: 'g4dn.xlarge', spot: true });
    account
      .group('ci')
      .Tags.push({ Key: 'eks:cluster-name', Value: 'demo' }, { Key: 'eks:nodegroup-name', Value: 'ng' });
    account.records.nodegroup.push({ nodegroupName: 'ng', taints: [{ key: 'gpu', effect: 'NO_SCHEDULE' }] });
    account.records.SpotPriceHistory.push({ InstanceType: 'g4dn.xlarge', SpotPrice: '0.2' });
    account.records.AvailabilityZones.push({ ZoneName: 'us-east-1a', ZoneId: 'use1-az4' });
    const catalog = await cloud.catalog([await read()], EMPTY_CATALOG, Date.now());
    expect(Object.values(catalog.templates)).toMatchObject([{ type: 'g4dn.xlarge', diskGiB: 100, spot: true }]);
    expect(catalog).toMatchObject({
      instanceTypes: {
        'g4dn.xlarge': { vcpus: 4, memoryMiB: 16384, arch: 'amd64', accelerators: { 'nvidia.com/gpu': 1 }, enis: 4 },
      },
      nodegroups: { ci: { taints: [{ key: 'gpu', effect: 'NoSchedule' }] } },
      spotPrices: { 'g4dn.xlarge': 0.2 },
      zoneIds: { 'us-east-1a': 'use1-az4' },
      problems: [],
    });
  });
}
