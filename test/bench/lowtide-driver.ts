import { spawn } from 'node:child_process';
import { sample } from '../e2e/support/stack.ts';
import { BIN } from '../support/cli.ts';
import { memoryOf } from './results.ts';

/** A driver starts an autoscaler on a stack, and returns a way to stop it and to read its peak memory. */

/** The deployed chain: forwarder, rules, schedule. With `cold`, the first pass finds the work already waiting. */
export async function lowtideDriver(stack, { cold = false, speed = 1 } = {}) {
  const schedule = () => stack.deliver(sample('schedule'));
  const timers = [setInterval(schedule, 60_000 / speed)];
  stack.account.on('launchFailed', ({ AutoScalingGroupName }) =>
    stack.deliver({ ...sample('launch-failed'), detail: { AutoScalingGroupName } }),
  );
  if (cold) schedule();
  else {
    await Promise.all([stack.pass(), stack.pass(), stack.pass()]);
    await stack.connectEvents();
    timers.push(setInterval(() => stack.forwarder.invoke({}, 900_000).catch(() => undefined), 600_000 / speed));
  }
  return {
    stop: () => timers.forEach(clearInterval),
    peakMiB: () => Math.max(...[...stack.reconcile.all].map((child) => memoryOf(child))),
  };
}

/** `lowtide run`, from the start of its process. */
export function commandDriver(stack, { flags = [] } = {}) {
  const child = spawn(process.execPath, [BIN, 'run', '--config', stack.configFile, ...flags], {
    env: { ...process.env, ...stack.env, KUBECONFIG: stack.plane.kubeconfigOf('reconcile') },
    stdio: 'ignore',
  });
  return { stop: () => child.kill('SIGKILL'), peakMiB: () => memoryOf(child) };
}
