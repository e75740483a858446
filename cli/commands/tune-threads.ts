import { on } from 'node:events';
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { sum } from 'es-toolkit';
import type { Config } from '../../core/config/config.ts';
import { RESOURCES } from '../../infra/adapters/kubernetes/api.ts';
import type { Kind } from '../../infra/adapters/kubernetes/schema/index.ts';
import type { Scenario } from '../../infra/simulator/scenarios/scenario.ts';
import type { Setting, Trial } from '../../infra/simulator/scenarios/tuning.ts';
import type { Period } from '../../infra/simulator/verdict/period.ts';
import { progressBar } from '../progress.ts';
import type { WorkerInput, WorkerMessage } from './tune-worker.ts';

export interface Subject {
  readonly scenario: Scenario;
  readonly config: Config;
  /** If it came from the record. */
  readonly period?: Period;
}

/** Runs the settings on all cores. The trials come back in the settings' order. */
export async function runAll(settings: readonly Setting[], { scenario: whole, config, period }: Subject) {
  const { objects, ...scenario } = whole;
  const kinds = Object.keys(RESOURCES) as Kind[];
  const workerData: WorkerInput = {
    scenario,
    config,
    period,
    objects: kinds.flatMap((kind) => objects?.all(kind).map((object) => [kind, object] as const) ?? []),
  };
  const workers = Array.from(
    { length: Math.min(availableParallelism(), settings.length) },
    () => new Worker(new URL('./tune-worker.js', import.meta.url), { workerData }),
  );
  const progress = progressBar(`Trying ${settings.length} settings`);
  const shares = settings.map(() => 0);
  const trials: Trial[] = [];
  let estimated = false;
  const queue = settings.entries();
  const work = async (worker: Worker) => {
    for (const [i, setting] of queue) {
      worker.postMessage(setting);
      for await (const [message] of on(worker, 'message') as AsyncIterable<[WorkerMessage]>) {
        shares[i] = 'share' in message ? message.share : 1;
        progress.update(sum(shares) / settings.length);
        if ('share' in message) continue;
        trials[i] = { ...setting, ...message.totals };
        estimated ||= message.estimated;
        break;
      }
    }
  };
  try {
    await Promise.all(workers.map(work));
  } finally {
    progress.clear();
    await Promise.all(workers.map((worker) => worker.terminate()));
  }
  return { trials, estimated };
}
