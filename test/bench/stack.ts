import { Stack } from '../e2e/support/stack.ts';

/** What the benchmarks on the real control plane share. */

export const PATIENCE = { limit: 45 * 60_000, every: 250 };

export async function withStack(options, run) {
  const stack = await Stack.start(options);
  stack.kubelets.bootTime = 60_000;
  const running = [];
  try {
    return await run(stack, async (driver, settings) => running[running.push(await driver(stack, settings)) - 1]);
  } finally {
    for (const autoscaler of running) autoscaler.stop();
    await stack.stop();
  }
}

export const requests = (stack) =>
  stack.aws.calls.filter(({ operation }) => /^(SetDesiredCapacity|CreateAutoScalingGroup)$/.test(operation));
export const totalDesired = ({ account }) =>
  account.records.AutoScalingGroups.reduce((total, group) => total + group.DesiredCapacity, 0);
export const addSystemNode = (stack) => stack.addSystemNode({ taints: [{ key: 'system', effect: 'NoSchedule' }] });
