import { expect, test } from 'vitest';
import { podOf } from '../../infra/simulator/world/objects.ts';
import { sleep, until } from '../support/wait.ts';
import { addBudget, agent, startStack } from './support/fixture.ts';
import { isUnschedulable } from './support/kube-client.ts';

const QUICK = { idleAfter: '2s' };
const scratchSpace = { namespace: 'kube-system', requests: { cpu: '100m' }, volumes: [{ name: 'tmp', emptyDir: {} }] };

/** Makes a closure look older, so that a default timer runs out without the test waiting for it. */
async function ageClosure({ kube }, name, seconds) {
  const { spec } = await kube.get('Node', name);
  const older = (taint) =>
    taint.key === 'lowtide/closed' ? { ...taint, value: `v1.${taint.value.slice(3) - seconds}` } : taint;
  await kube.patch('Node', name, { spec: { taints: spec.taints.map(older) } });
}

test('on default settings, a last node with two kube-system pods that have emptyDir goes', async () => {
  const stack = await startStack();
  const [last] = await stack.addPool({ name: 'work', desired: 1 });
  for (const app of ['metrics-server', 'event-exporter']) {
    await stack.kube.createDeployment(app, 1, scratchSpace);
    await stack.running(app, 1);
  }
  const system = await stack.addSystemNode();

  await stack.pass();
  await stack.pass();
  expect(await stack.closedNodes()).toEqual([last]);
  expect((await stack.kube.get('Node', last)).metadata.annotations['lowtide/reason']).toContain('closed for 10m');
  await ageClosure(stack, last, 600);
  await stack.passUntil('the pool is empty', () => stack.desired('work') === 0);
  for (const app of ['metrics-server', 'event-exporter'])
    expect((await stack.running(app, 1))[0].spec.nodeName).toBe(system);
  expect(stack.kubelets.lost).toEqual([]);
});

test('the whole cluster goes to zero past a budget, stays there, and wakes for a Job', async () => {
  const stack = await startStack({ config: { ...QUICK, allowEmptyCluster: true } });
  await stack.addPool({ name: 'work', desired: 2 });
  await stack.kube.createDeployment('coredns', 2, scratchSpace);
  await stack.running('coredns', 2);
  await addBudget(stack, 'coredns', 'kube-system', 2, 2);

  await stack.passUntil('the cluster is empty', async () => (await stack.kube.list('Node')).length === 0);
  await stack.untilPods('coredns', 2, isUnschedulable);
  for (let i = 0; i < 3; i++) await stack.pass();
  expect(stack.resizes()).toEqual([]);
  expect((await stack.kube.get('PodDisruptionBudget', 'kube-system/coredns')).metadata.generation).toBe(1);

  // It fills a node so nearly that the system pods need a second, and a third since the scheduler may spread them.
  const { spec } = podOf('report', { requests: { cpu: '3750m' }, restartPolicy: 'Never' });
  const job = {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name: 'report' },
    spec: { template: { metadata: { labels: { app: 'report' } }, spec } },
  };
  await stack.plane.kubectl(['apply', '-f', '-'], JSON.stringify(job));
  await stack.untilPods('report', 1, isUnschedulable);
  await stack.pass();
  expect(stack.resizes()).toEqual(['work=3']);
  await stack.passUntil('the Job and DNS run', async () =>
    (await stack.kube.list('Pod')).every(
      (pod) => pod.spec.nodeName || pod.metadata.ownerReferences[0].kind === 'DaemonSet',
    ),
  );
});

test('a drain that a budget holds up is finished over several fresh processes', async () => {
  const stack = await startStack({ config: QUICK });
  const [node] = await stack.addPool({ name: 'work', desired: 1 });
  await stack.kube.createDeployment('slow', 2, { requests: { cpu: '100m' } });
  await stack.running('slow', 2);
  await addBudget(stack, 'slow', 'default', 1, 2);
  await stack.addSystemNode();
  let letStart;
  const started = new Promise((resolve) => {
    letStart = resolve;
  });
  stack.kubelets.beforeStart = () => started;
  const onNode = async () => (await stack.kube.podsOf('slow')).filter(({ spec }) => spec.nodeName === node).length;
  const freshPass = () => {
    stack.reconcile.kill();
    return stack.pass();
  };

  await until('one pod is evicted', async () => (await freshPass()) && (await onNode()) === 1);
  for (let i = 0; i < 3; i++) await freshPass();
  expect(await onNode()).toBe(1);
  const { metadata } = await stack.kube.get('Node', node);
  expect(metadata.labels).not.toHaveProperty(['node.kubernetes.io/exclude-from-external-load-balancers']);
  expect(metadata.annotations['lowtide/reason']).toContain('waits for a budget');

  letStart();
  await until('the node is gone', async () => (await freshPass()) && stack.desired('work') === 0);
  await stack.running('slow', 2);
  expect(stack.kubelets.lost).toEqual([]);
});

test('a bare pod that is bound between the decision and the taint survives', async () => {
  const stack = await startStack({ config: QUICK });
  await stack.addSystemNode();
  const [node] = await stack.addPool({ name: 'agents', desired: 1 });
  // The decision is recorded just before it is acted on.
  stack.intercept = async ({ operation }) => {
    if (operation !== 'BatchWriteItem') return;
    stack.intercept = () => undefined;
    await stack.kube.createPods('build', 1, agent());
    await stack.running('build', 1);
  };

  await stack.pass();
  expect(await stack.closedNodes()).toEqual([node]);
  await sleep(3500);
  for (let i = 0; i < 3; i++) await stack.pass();
  expect(stack.desired('agents')).toBe(1);
  expect((await stack.running('build', 1))[0].spec.nodeName).toBe(node);
  expect((await stack.kube.get('Node', node)).metadata.annotations['lowtide/reason']).toContain('default/build-1');
});

test('a busy CI pool shrinks, and every job finishes', async () => {
  const stack = await startStack({ config: { ...QUICK, profile: 'optimize-utilization' } });
  await stack.addSystemNode();
  await stack.addPool({ name: 'agents', type: 'm5.2xlarge', desired: 4 });
  // Four lanes of back-to-back builds, which the scheduler spreads one to a node for as long as it may.
  let [started, finished, busy] = [0, 0, true];
  const lane = async (i) => {
    for (await sleep(i * 300); busy; finished++) {
      const app = `build${++started}`;
      await stack.kube.createPods(app, 1, agent());
      await stack.running(app, 1);
      await sleep(2500);
      await stack.kube.delete('Pod', `${app}-1`);
    }
  };
  const lanes = Promise.all([0, 1, 2, 3].map(lane));
  await sleep(1500);

  await stack.passUntil('one node is left', () => stack.desired('agents') === 1);
  busy = false;
  await lanes;
  expect(finished).toBe(started);
  expect(stack.kubelets.lost).toEqual([]);
  expect((await stack.decisions()).map(({ reason }) => reason.code)).toContain('WaitingForJobs');
  expect(stack.resizes()).toEqual([]);
});

test("a closed node is reopened in place of a launch, and someone else's taint is left alone", async () => {
  const stack = await startStack();
  await stack.addSystemNode();
  const [node] = await stack.addPool({ name: 'agents', desired: 1 });
  await stack.pass();
  await stack.plane.kubectl(['taint', 'node', node, 'theirs=yes:PreferNoSchedule']);
  await stack.createPending('build', 2, agent());

  await stack.pass();
  await stack.running('build', 2);
  const { spec, metadata } = await stack.kube.get('Node', node);
  expect(spec.taints).toEqual([{ key: 'theirs', value: 'yes', effect: 'PreferNoSchedule' }]);
  expect(metadata.labels).not.toHaveProperty(['node.kubernetes.io/exclude-from-external-load-balancers']);
  expect(stack.resizes()).toEqual([]);
});
