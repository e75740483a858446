import { expect, test } from 'vitest';

import { addCatalogue, choosing, familyGroups } from '../support/catalogue.ts';
import { until } from '../support/wait.ts';
import { addSourceGroup, CHOOSE_PARAMS } from './support/family.ts';
import { startStack } from './support/fixture.ts';

async function start() {
  const stack = await startStack({
    config: { idleAfter: '1s', ...choosing({ markets: ['spot', 'on-demand'] }) },
    params: CHOOSE_PARAMS,
  });
  await stack.addSystemNode({ taints: [{ key: 'system', effect: 'NoSchedule' }] });
  await addSourceGroup(stack);
  const records = addCatalogue(stack.account.records);
  return { stack, records };
}

test('a pod that no group holds gets a group and a node, and when it has gone so have they', async () => {
  const { stack, records } = await start();
  await stack.pass();
  await stack.createPending('big', 1, {
    requests: { cpu: '24' },
    nodeSelector: { 'karpenter.sh/capacity-type': 'on-demand' },
  });
  await stack.passUntil('the pod is bound', async () => (await stack.kube.podsOf('big'))[0].spec.nodeName);
  expect(familyGroups(records)).toMatchObject([{ Instances: [{ InstanceType: 'c6a.8xlarge' }] }]);
  expect(stack.resizes()).toEqual([]);

  const [{ metadata }] = await stack.running('big', 1);
  await stack.kube.delete('Pod', `default/${metadata.name}`);
  await stack.passUntil('the group is deleted', () => familyGroups(records).length === 0);
  expect([stack.kubelets.lost, stack.aws.callsOf('CreateAutoScalingGroup').length]).toEqual([[], 1]);
});

test('the drill takes a family as one pool', async () => {
  const { stack, records } = await start();
  await stack.pass();
  await stack.connectEvents();
  let result;
  stack.lowtide(['drill', 'general', '--table', 'lowtide', '--yes', '--json'], 'admin').then((it) => {
    result = it;
  });
  await stack.passUntil('the drill ends', () => result);
  expect(result.stdout, result.stderr).toContain('"passed": true');
  await stack.passUntil('the group is deleted', () => familyGroups(records).length === 0);
});

test('a template with another node role makes no group, and the warning names the param', async () => {
  const { stack, records } = await start();
  stack.nodeRole = 'arn:aws:iam::123456789012:role/admin';
  await stack.createPending('big', 1, { requests: { cpu: '24' } });
  await stack.pass();
  const warning = await until('a warning', async () => {
    await stack.pass();
    return (await stack.store.readState()).summary.warnings.find(({ code }) => code === 'GroupRefused');
  });
  expect(warning.message).toContain('params.nodeRoles');
  expect([familyGroups(records), [...new Set(stack.denied.splice(0))]]).toEqual([
    [],
    ['reconcile autoscaling:CreateAutoScalingGroup'],
  ]);
});
