import { expect, test } from 'vitest';
import { consuming, podTemplate, request, trueConditions } from '../support/batch.ts';
import { STOCK_OUT } from '../support/builders.ts';
import { until } from '../support/wait.ts';
import { startStack } from './support/fixture.ts';

const WHOLE_NODE = { requests: { cpu: '3' } };

const REQUEST_CRD = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'provisioningrequests.autoscaling.x-k8s.io' },
  spec: {
    group: 'autoscaling.x-k8s.io',
    scope: 'Namespaced',
    names: { kind: 'ProvisioningRequest', plural: 'provisioningrequests' },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        subresources: { status: {} },
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
};

test('a request goes from zero nodes to bound pods, and one that meets a stock-out keeps no idle node', async () => {
  const stack = await startStack({ config: { idleAfter: '1h', provisioningRequests: true } });
  await stack.addSystemNode({ taints: [{ key: 'system', effect: 'NoSchedule' }] });
  await stack.addPool({ name: 'gpu' });
  await stack.plane.kubectl(['apply', '-f', '-'], JSON.stringify(REQUEST_CRD));
  await stack.plane.kubectl(['apply', '-f', 'infra/deploy/rbac-batch.yaml']);
  await until('the CRD is served', () => stack.plane.kubectl(['get', 'provisioningrequests']).then(() => true));
  const said = async (name) => trueConditions(await stack.kube.get('ProvisioningRequest', name));
  async function ask(name, count) {
    await stack.kube.create('PodTemplate', podTemplate(name, WHOLE_NODE));
    await stack.kube.create('ProvisioningRequest', request(name, count));
  }

  await ask('first', 2);
  await stack.passUntil('it is provisioned', async () => (await said('first')).includes('Provisioned'));
  await stack.kube.createPods('first', 2, consuming('first', WHOLE_NODE));
  await stack.running('first', 2);
  await stack.pass();
  expect([await said('first'), stack.resizes()]).toEqual([['Accepted', 'Provisioned'], ['gpu=2']]);

  stack.account.failureOf = ({ Instances }) => (Instances.length >= 4 ? STOCK_OUT : undefined);
  await ask('second', 4);
  await stack.passUntil('all four are asked for', () => stack.resizes().includes('gpu=6'));
  await stack.passUntil('the two that came are gone', () => stack.desired('gpu') === 2);
  expect([await said('second'), stack.kubelets.lost]).toEqual([['Accepted'], []]);
});
