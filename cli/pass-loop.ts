import { setTimeout } from 'node:timers/promises';
import type { PassReport } from '../core/pass/pass.ts';
import { InputError } from '../core/support/errors.ts';
import { isLight } from '../events/contract.ts';
import { forward } from '../events/forwarder/forwarder.ts';
import { systemClock as clock } from '../infra/adapters/clock.ts';
import type { Connection } from '../infra/adapters/kubernetes/connection.ts';
import { warn } from './output.ts';
import { stopSignal } from './signals.ts';

export type Pass = (light: boolean) => Promise<PassReport | undefined>;

/** Stands in for EventBridge: a full pass each `interval`, and one whenever the watch or the last plan asks. */
export async function runUntilStopped(
  pass: Pass,
  connection: Connection,
  interval: number,
  configMap?: string,
): Promise<void> {
  const failed = new AbortController();
  const signal = AbortSignal.any([stopSignal(), failed.signal]);
  let due = { full: 0, light: Infinity };
  let alarm = new AbortController();
  const ask = (light: boolean, at: number) => {
    due = light ? { ...due, light: Math.min(due.light, at) } : { ...due, full: Math.min(due.full, at) };
    alarm.abort();
  };
  signal.addEventListener('abort', () => alarm.abort());
  const forwarding = forward({
    connection,
    signal,
    configMap,
    send: async (causes) => ask(isLight(causes), 0),
    onError: warn,
  });
  try {
    while (!signal.aborted) {
      alarm = new AbortController();
      const wait = Math.min(due.full, due.light) - clock.now();
      if (wait > 0) {
        await setTimeout(wait, undefined, { signal: alarm.signal }).catch(() => undefined);
        continue;
      }
      const light = due.full > clock.now();
      due = { light: Infinity, full: light ? due.full : clock.now() + interval };
      const report = await pass(light).catch((error) => {
        // A wrong cluster or a missing table will not get better by itself.
        if (error instanceof InputError) throw error;
        warn(error);
      });
      const next = report?.plan.nextLook;
      if (next) ask(next.light, next.at);
    }
  } finally {
    failed.abort();
    await forwarding;
  }
}
