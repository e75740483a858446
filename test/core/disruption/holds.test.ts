import { describe, expect, test } from 'vitest';
import { condition } from '../../../infra/simulator/world/objects.ts';
import { NOW, replica, Scene } from '../../support/builders.ts';

const silent = { status: { conditions: [condition('Ready', false, NOW - 3_600_000)] } };

describe('an instance with two Nodes', () => {
  function twins() {
    const scene = new Scene().withSystemNode().pool('ci', { nodes: 1 });
    const node = scene.kube.find('Node', { name: 'ci-1' });
    return scene.add('Node', { ...node, ...silent, metadata: { ...node.metadata, name: 'stale', uid: 'stale' } });
  }

  test.each(['ci-1', 'stale'])('stays while %s has a build', async (name) => {
    const plan = await twins().running('build', name).plan();
    expect([plan.removable, plan.done('terminate'), plan.node('stale').reason.code]).toEqual([[], [], 'TwinNode']);
  });

  test('leaves by its ready Node once neither has work', async () => {
    const plan = await twins().plan();
    expect([plan.removable, plan.done('terminate')]).toEqual([['ci-1'], []]);
  });
});

describe('a zone', () => {
  const zones = () =>
    new Scene()
      .withSystemNode()
      .pool('a', { nodes: 3 })
      .pool('b', { nodes: 2, zones: ['us-east-1b'] });

  test('under a zonal shift keeps all its nodes, and the others still shrink', async () => {
    const taints = [{ key: 'eks-arc-zonal-shift/impaired-zone', effect: 'NoSchedule' }];
    const plan = await zones()
      .patch('Node', 'b-1', { spec: { taints, unschedulable: true } })
      .plan();
    expect([plan.removable, plan.node('b-2').reason.code]).toEqual([['a-1', 'a-2', 'a-3'], 'ZoneImpaired']);
  });

  test('whose nodes are all cordoned is taken to be under a shift, though one cordoned node goes', async () => {
    const cordoned = { spec: { unschedulable: true } };
    const scene = zones().patch('Node', 'b-1', cordoned);
    expect((await scene.plan()).removable).toContain('b-1');
    expect((await scene.patch('Node', 'b-2', cordoned).plan()).removable).toEqual(['a-1', 'a-2', 'a-3']);
  });

  test('whose nodes are all silent keeps them, though one silent node is removed', async () => {
    const scene = zones().patch('Node', 'b-1', silent);
    expect((await scene.plan()).done('terminate').map(({ node }) => node)).toEqual(['b-1']);
    expect((await scene.patch('Node', 'b-2', silent).plan()).done('terminate')).toEqual([]);
  });
});

test("no pod is moved to one of Karpenter's nodes", async () => {
  const scene = new Scene().withSystemNode().pool('web', { nodes: 1 }).running('web', 'web-1', replica('web'));
  expect((await scene.plan()).removable).toEqual(['web-1']);
  scene.patch('Node', 'system-1', { metadata: { labels: { 'karpenter.sh/nodepool': 'default' } } });
  expect((await scene.plan()).removable).toEqual([]);
});

test('a node is said to stay for lack of pod slots when only they are short', async () => {
  const scene = new Scene().withSystemNode().pool('web', { nodes: 1 });
  scene.running('web', 'web-1', replica('web', { requests: { cpu: '100m' } }));
  scene.patch('Node', 'system-1', { status: { allocatable: { pods: '2' } } });
  expect((await scene.plan()).node('web-1').reason.message).toContain('no other node has a pod slot free');
});
