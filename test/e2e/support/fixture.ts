import { onTestFinished } from 'vitest';
import { until } from '../../support/wait.ts';
import { Stack } from './stack.ts';

/** A stack that lasts for one test. */
export async function startStack(options) {
  const stack = await Stack.start(options);
  onTestFinished(() => stack.stop());
  return stack;
}

export const agent = (pool = 'agents', cpu = '1') => ({ requests: { cpu, memory: '1Gi' }, nodeSelector: { pool } });

export async function addBudget({ kube }, app, namespace, minAvailable, healthy) {
  await kube.create('PodDisruptionBudget', {
    metadata: { name: app, namespace },
    spec: { minAvailable, selector: { matchLabels: { app } } },
  });
  await until(
    'the budget is counted',
    async () => (await kube.get('PodDisruptionBudget', `${namespace}/${app}`)).status.currentHealthy === healthy,
  );
}
