import { expect, test } from 'vitest';
import { podOf } from '../../infra/simulator/world/objects.ts';

const THEIRS = { key: 'theirs', value: 'yes', effect: 'NoSchedule' };
const EXCLUDED = 'node.kubernetes.io/exclude-from-external-load-balancers';

/** What any Cluster must do. `open` returns one, with `add(kind, object)` to put an object behind it. Pods added run. */
export function clusterContract(open) {
  async function withNode(name, more = {}) {
    const opened = await open();
    await opened.add('Node', {
      metadata: { name, uid: name, ...more },
      spec: { taints: [THEIRS], unschedulable: true },
    });
    const before = await opened.cluster.node(name);
    return { ...opened, before, ref: { node: name, uid: before.uid } };
  }

  test('a closure reads back, and reopening leaves the node as it was, cordon and all', async () => {
    const { cluster, ref, before } = await withNode('n1');
    const closure = { since: 1_000_000, cause: 'ceiling', drainingSince: 5, excludedSince: 6 };
    await cluster.setClosure(ref, closure);
    await cluster.setClosure(ref, closure);
    expect(await cluster.node('n1')).toMatchObject({
      closure,
      taints: before.taints,
      labels: { [EXCLUDED]: 'lowtide' },
    });
    await cluster.setClosure(ref, undefined);
    expect(await cluster.node('n1')).toEqual(before);
  });

  test("someone else's load balancer label stays, and another node of the same name is not touched", async () => {
    const { cluster, ref } = await withNode('n2', { labels: { [EXCLUDED]: '' } });
    await cluster.setClosure({ ...ref, uid: 'an-earlier-node' }, { since: 0, cause: 'surplus' });
    expect((await cluster.node('n2')).closure).toBeUndefined();
    await cluster.setClosure(ref, undefined);
    expect((await cluster.node('n2')).labels).toHaveProperty([EXCLUDED], '');
  });

  test('an eviction obeys a budget and the UID, and a deletion passes the budget', async () => {
    const { cluster, add } = await withNode('n3');
    for (const name of ['web-1', 'web-2']) await add('Pod', podOf(name, { labels: { app: 'web' }, nodeName: 'n3' }));
    await add('PodDisruptionBudget', {
      metadata: { name: 'web', namespace: 'default' },
      spec: { minAvailable: 1, selector: { matchLabels: { app: 'web' } } },
    });
    const live = async () => (await cluster.pods({ node: 'n3' })).items.filter(({ deletedAt }) => !deletedAt);
    const [first, second] = await live();
    expect([await cluster.evict(first), await cluster.evict(second), await cluster.evict(first)]).toEqual([
      true,
      false,
      true,
    ]);
    await cluster.deletePod({ ...second, uid: 'an-earlier-pod' });
    expect(await live()).toMatchObject([{ name: 'web-2' }]);
    await cluster.deletePod(second);
    expect(await live()).toEqual([]);
    expect(await cluster.evict({ ...first, name: 'gone' })).toBe(true);
  });

  test('a floor is written with its annotation, and not over a change that it has not seen', async () => {
    const { cluster, add } = await open();
    const spec = {
      scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' },
      minReplicas: 2,
      maxReplicas: 9,
    };
    await add('HorizontalPodAutoscaler', { metadata: { name: 'web', namespace: 'default' }, spec });
    const [{ namespace, name, resourceVersion }] = (await cluster.list('hpas')).items;
    const set = (to) => cluster.setHpaMinimum({ namespace, name, resourceVersion, to, saved: { owner: 2, floor: to } });
    expect([await set(5), await set(6)]).toEqual([true, false]);
    expect((await cluster.list('hpas')).items).toMatchObject([{ minReplicas: 5, savedFloor: { owner: 2, floor: 5 } }]);
  });

  test('what is not there is an empty list, and an Event may be recorded twice', async () => {
    const { cluster } = await open();
    for (const kind of ['sparkApplications', 'dnsAutoscalers'])
      expect(await cluster.list(kind)).toEqual({ items: [], problems: [] });
    const record = () =>
      cluster.recordEvent(
        { kind: 'Pod', namespace: 'default', name: 'p', uid: 'u' },
        { code: 'NoPoolFits', message: 'm' },
      );
    await record();
    await expect(record()).resolves.toBeUndefined();
  });
}
