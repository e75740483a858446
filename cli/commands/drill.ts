import { wholeOf } from '../../core/groups/pool.ts';
import { formatDuration, HOUR, MINUTE, SECOND } from '../../core/model/duration.ts';
import { labelOf } from '../../core/model/pool-names.ts';
import { listOf } from '../../core/support/text.ts';
import { HttpApi } from '../../infra/adapters/kubernetes/http-api.ts';
import { localConnection } from '../../infra/adapters/kubernetes/local-kubeconfig.ts';
import { Transport } from '../../infra/adapters/kubernetes/transport.ts';
import { liveSources } from '../../infra/adapters/live.ts';
import { type Drill, prepare } from '../../infra/drill/prepare.ts';
import { DrillRun } from '../../infra/drill/run.ts';
import { runStep, type StepResult } from '../../infra/drill/step.ts';
import type { InputOptions } from '../inputs.ts';
import { openDeployed } from '../inputs.ts';
import { ask, print, printJson, warn } from '../output.ts';
import { stopSignal } from '../signals.ts';
import { table } from '../table.ts';

type Options = InputOptions & { table: string; namespace: string; yes?: boolean; json?: boolean };

const USUAL_BOOT = 3 * MINUTE;

function offer({ pool, template }: Drill, namespace: string): string {
  const { idleAfter, cooldown } = pool.settings;
  const lasts = (pool.memory.bootTime ?? USUAL_BOOT) + Math.max(idleAfter, cooldown) + MINUTE;
  const cost = Math.ceil((100 * template.price * lasts) / HOUR) / 100;
  return `The drill puts one pod in the namespace ${namespace}, so that the stack launches one node in ${labelOf(wholeOf(pool))} (${listOf([...template.byType.keys()])}) and removes it. That takes about ${formatDuration(lasts)} and costs about $${cost.toFixed(2)}, at $${template.price} an hour (${template.priceSource}).`;
}

const agrees = async () => /^y(es)?$/i.test(await ask('Go on? [y/N] '));

const lineOf = ({ name, outcome, seconds, detail }: StepResult) =>
  `${name.padEnd(9)} ${outcome.padEnd(7)} ${formatDuration(seconds * SECOND).padStart(6)}  ${detail}`;

export async function drillCommand(pool: string, options: Options): Promise<void> {
  const { store, config } = await openDeployed(options.table, options.config);
  const connection = await localConnection(options.kubeconfig);
  const sources = liveSources(connection);
  const drill = await prepare(pool, sources, store, config);
  warn(offer(drill, options.namespace));
  if (!options.yes && !(await agrees())) throw new Error('Nothing was done. --yes goes on without asking.');

  const signal = stopSignal();
  const kube = new HttpApi(new Transport(connection));
  const run = new DrillRun(drill, { ...sources, kube, store, config, namespace: options.namespace });
  const steps: StepResult[] = [];
  for (const step of run.steps()) {
    warn(`Waiting for ${step.awaits}, for up to ${formatDuration(step.limit)}.`);
    const result = await runStep(step, signal);
    steps.push(result);
    if (!options.json) print([lineOf(result)]);
    if (result.outcome !== 'passed') break;
  }
  const left = await run.cleanUp();
  const stopped = steps.find(({ outcome }) => outcome !== 'passed');
  if (stopped) process.exitCode = 1;
  if (options.json)
    return printJson({ pool: wholeOf(drill.pool).name, passed: !stopped, steps, node: run.comparison, left });
  const rows = run.comparison.map((it) => [it.what, it.predicted, it.real, it.matters ? 'pods may not fit' : '']);
  print([
    '',
    ...table(['THE NODE', 'PREDICTED', 'REAL', ''], rows),
    ...left,
    stopped ? `The drill stopped at the step "${stopped.name}".` : 'The drill passed.',
  ]);
}
