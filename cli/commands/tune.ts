import { stringify } from 'yaml';
import { parseDuration, SECOND } from '../../core/model/duration.ts';
import { withTitles } from '../../core/model/pool-names.ts';
import { InputError } from '../../core/support/errors.ts';
import { listOf } from '../../core/support/text.ts';
import { isRecordFile } from '../../infra/adapters/files/record.ts';
import {
  frontier,
  onlyPoolIn,
  recommend,
  settingsToTry,
  type Trial,
  unconfiguredPools,
} from '../../infra/simulator/scenarios/tuning.ts';
import { tunable } from '../../infra/simulator/verdict/tunable.ts';
import { actualOf, totalsOf } from '../../infra/simulator/verdict/verdict.ts';
import { coverageOf } from '../../infra/simulator/verdict/wording.ts';
import { print, printJson, saveReport, warn } from '../output.ts';
import { type RecordOptions, readRecord } from '../record-inputs.ts';
import { renderCurve, TUNE_FIGURES } from '../report/curve.ts';
import { flag, parseSpan, readSimulation, type SimulationOptions } from '../simulation-inputs.ts';
import { table } from '../table.ts';
import { runAll, type Subject } from './tune-threads.ts';

interface TuneOptions extends Omit<SimulationOptions, 'config'>, RecordOptions {
  readonly wait?: string;
  readonly output?: string;
  readonly json?: boolean;
}

/** The flags that describe a history's jobs and nodes, which a record knows for itself. */
const FOR_HISTORIES = {
  for: '--for',
  instanceType: '--instance-type',
  cpu: '--cpu',
  memory: '--memory',
  pool: '--pool',
  dates: '--dates',
  runner: '--runner',
  queue: '--queue',
};

async function fromRecord(file: string | undefined, options: TuneOptions): Promise<Subject> {
  const [, misplaced] = Object.entries(FOR_HISTORIES).find(([key]) => key in options) ?? [];
  if (misplaced) throw new InputError(`${misplaced}: is for a job history or a scenario, and not for the record`);
  const bootTime = flag('--boot-time', options.bootTime, parseSpan);
  const { period, config } = await readRecord(file, options);
  const scenario = tunable(period, bootTime);
  if (!scenario.jobs?.length)
    throw new InputError('No pod started in the recorded time, so there is nothing to tune for.');
  for (const note of coverageOf(period, period.stretches)) warn(note);
  return { scenario, config, period };
}

async function fromFiles(files: readonly string[], options: TuneOptions): Promise<Subject> {
  const file = listOf(files);
  const given = { ...options, config: options.config === undefined ? undefined : [options.config] };
  const { scenario, configs } = await readSimulation(files, given, onlyPoolIn);
  const [config] = configs.values();
  if (!config || !scenario.jobs?.length)
    throw new InputError(`${file}: has no jobs to tune for. Give a job history, or a scenario with jobs.`);
  const strangers = unconfiguredPools(scenario, config);
  if (strangers.length)
    warn(
      `${file}: the config has no entry for ${listOf(strangers)}, so "today" has no pool settings there. --pool places jobs that name no pool.`,
    );
  return { scenario, config };
}

function adviceOn({ trial, meetsGoal }: ReturnType<typeof recommend>, goal: number): string {
  const wait = `${Number(goal.toFixed(1))}s`;
  const verdict = meetsGoal
    ? `The cheapest way to a mean wait of about ${wait} is`
    : `No setting reaches a mean wait of ${wait}. The nearest is`;
  if (!trial.pools) return `${verdict} today's config.`;
  return `${verdict} ${trial.name}. Put this in place of each pool's headroom, idleAfter and waitTarget:`;
}

export async function tune(files: readonly string[], options: TuneOptions) {
  const [file] = files;
  const wanted = flag('--wait', options.wait, parseDuration);
  const subject = await (file === undefined || (files.length === 1 && isRecordFile(file))
    ? fromRecord(file, options)
    : fromFiles(files, options));
  const { scenario, config, period } = subject;
  const { trials, estimated } = await runAll(settingsToTry(scenario, config, wanted), subject);
  const today = trials[0] as Trial;
  if (!today.wait.pods)
    throw new InputError(
      `${file ?? scenario.name}: none of its jobs got a node. lowtide ${period ? 'report' : 'simulate'} says why.`,
    );

  const goal = wanted === undefined ? today.wait.mean / 2 : wanted / SECOND;
  const choice = recommend(trials, goal);
  const best = frontier(trials);
  const happened = period && actualOf(period, config);
  const actual = happened && { ...totalsOf(happened), name: 'what really happened' };
  const titled = withTitles(happened?.pools ?? []);
  const entries = choice.trial.pools?.map((it) => ({ ...it, name: titled(it.name) }));
  const yaml = entries ? stringify({ pools: entries }) : '';
  const advice = adviceOn(choice, goal);
  const byWait = [...trials, ...(actual ? [actual] : [])].toSorted((a, b) => b.wait.mean - a.wait.mean);
  const notes = [
    ...(trials.some(({ bootTime }) => bootTime)
      ? ['A faster boot is as from a warm pool, whose own cost is not counted.']
      : []),
    ...(estimated ? ['Costs are estimated from the instance type. Set price in the config.'] : []),
  ];

  if (options.json) {
    const runs = trials.map(({ bootTime, ...trial }, i) => ({
      ...trial,
      bootSeconds: bootTime && bootTime / SECOND,
      best: best.includes(trials[i] as Trial),
    }));
    printJson({
      scenario: scenario.name,
      runs,
      actual: happened && totalsOf(happened),
      recommended: { name: choice.trial.name, meetsGoal: choice.meetsGoal, goal, yaml },
    });
  } else {
    const rows = byWait.map((it) => [
      it.name,
      ...TUNE_FIGURES.map(({ show }) => show(it)),
      best.includes(it) ? '*' : '',
    ]);
    print([
      ...table(['SETTING', ...TUNE_FIGURES.map(({ label }) => label.toUpperCase()), ''], rows),
      '* No other config is both cheaper and quicker.',
      ...notes,
      '',
      advice,
      '',
      ...(yaml ? yaml.split('\n') : []),
    ]);
  }
  saveReport(options, 'The curve is', () =>
    renderCurve(scenario.name, { trials: byWait, today, chosen: choice.trial, actual, best, advice, yaml, notes }),
  );
}
