import type { Config } from '../../../core/config/config.ts';
import { DAY, MINUTE, SECOND } from '../../../core/model/duration.ts';
import { SPARK_ROLE } from '../../../core/model/names.ts';
import type { PassReport } from '../../../core/pass/pass.ts';
import { RecordWriter } from '../../../core/pass/record/writer.ts';
import { largest } from '../../../core/support/collections.ts';
import { deploy, type StackOptions } from '../world/stack.ts';
import type { SimulatedWorld } from '../world/world.ts';
import { QuietPasses } from './quiet-passes.ts';
import { isJob, Recorder } from './recorder.ts';
import { replay } from './replay.ts';
import type { Result } from './results.ts';
import { SCENARIO_LIMITS, type Scenario } from './scenario.ts';
import { playScript } from './script.ts';
import { Services, STABILIZATION } from './services.ts';
import { stage } from './stage.ts';

const POINTS_PER_CHART = 1500;
/** Between two looks for an error, and two steps of the progress bar. */
const STRIDE = 5 * MINUTE;
/** Calm for this long, so that the plan that says so is newer than the last change. */
const CALM_FOR = 2 * MINUTE;
/** Pods that nothing is being done for are given up on after this long. */
const PATIENCE = 30 * MINUTE;
/** Timers that outlast the work by more than this are not waited for. */
const LONGEST_TAIL = DAY;

/** When the scenario's own events are over, were nothing to wait. */
function spanOf({ jobs = [], spark = [], reservations = [], loads = [], deploys = [] }: Scenario): number {
  return Math.max(
    MINUTE,
    largest([...jobs, ...spark], ({ at, duration }) => at + duration),
    largest(reservations, ({ at, within }) => at + within),
    largest([...loads, ...deploys], ({ at }) => at + STABILIZATION),
  );
}

export const sampleInterval = (span: number): number =>
  Math.ceil(span / POINTS_PER_CHART / (10 * SECOND)) * 10 * SECOND;

/** What makes a run faster, and changes none of its results. */
export function shortcutsIn(world: SimulatedWorld): Partial<StackOptions> {
  const quiet = new QuietPasses(world);
  world.store.skipJson();
  return { planner: quiet.planner, isQuiet: (now) => quiet.isQuiet(now) };
}

/** One config's run: the real pass, deployed in a world of its own. */
class Run {
  readonly world: SimulatedWorld;
  readonly recorder: Recorder;
  readonly config: Config;
  private readonly errors: unknown[] = [];

  constructor(scenario: Scenario, config: Config, world: SimulatedWorld, pools: readonly string[]) {
    this.world = world;
    this.config = config;
    this.recorder = new Recorder(world, pools, sampleInterval(scenario.duration ?? spanOf(scenario)), config);
    // Each Spark application that is under way listens for its own pods.
    world.cluster.events.setMaxListeners(0);
    const services = new Services(world);
    if (!scenario.replay) services.createPods();
    services.runHpas(scenario.loads ?? []);
    const onError = (error: unknown) => void this.errors.push(error);
    const onPass = (report: PassReport) => this.recorder.onPass(report);
    const { onEntry, withoutShortcuts } = scenario;
    // A pass that was left out would be a gap in the record.
    const recording = onEntry && {
      recordWriter: new RecordWriter({ writer: 'simulator', append: async (entry) => onEntry(entry), onError }),
      isQuiet: undefined,
    };
    const wake = deploy(world, { config, onError, onPass, ...(!withoutShortcuts && shortcutsIn(world)), ...recording });
    playScript(world, scenario, { wake, onError });
  }

  async runUntil(end: number, onStride?: (now: number) => void): Promise<void> {
    const { clock } = this.world;
    while (clock.now() < end) {
      await this.world.runUntil(Math.min(end, clock.now() + STRIDE));
      if (this.errors.length) throw this.errors[0];
      onStride?.(clock.now());
    }
  }

  /** Goes on until the jobs have ended and no node is on its way in or out. */
  async settle(latest: number): Promise<void> {
    const { clock } = this.world;
    let workedAt = clock.now();
    let changedAt = clock.now();
    while (clock.now() < Math.min(latest, workedAt + LONGEST_TAIL)) {
      const pods = this.recorder.pods();
      const waiting = pods.some(({ nodeName }) => !nodeName);
      // A Spark driver whose executors never start would run for ever.
      const working = pods.some((pod) => pod.nodeName && isJob(pod) && pod.labels[SPARK_ROLE] !== 'driver');
      const { pools = [], nodes = [] } = this.recorder.plan ?? {};
      if (working) workedAt = clock.now();
      const changing = pools.some(({ arriving, closed }) => arriving + closed) || nodes.some((it) => it.removable);
      if (working || changing) changedAt = clock.now();
      if (clock.now() - changedAt >= (waiting ? PATIENCE : CALM_FOR)) return;
      await this.runUntil(clock.now() + MINUTE);
    }
  }
}

async function prepare(scenario: Scenario, given: Config): Promise<Run> {
  // A config that only observes is simulated as it would act.
  const config = { ...given, observeOnly: false };
  const { world, pools } = scenario.replay
    ? await replay(scenario.replay, scenario.start, config)
    : { world: stage(scenario, config), pools: scenario.pools.map(({ name }) => name) };
  return new Run(scenario, config, world, pools);
}

/** Runs each config over the same scenario, and up to the same moment, so that their costs compare. */
export async function compare(
  scenario: Scenario,
  configs: readonly Config[],
  onProgress?: (share: number) => void,
): Promise<Result[]> {
  const { start, duration } = scenario;
  const span = duration ?? spanOf(scenario);
  const runs: Run[] = [];
  for (const [i, config] of configs.entries()) {
    const run = await prepare(scenario, config);
    await run.runUntil(start + span, (now) => onProgress?.((i + (now - start) / span) / configs.length));
    if (duration === undefined) await run.settle(start + span + SCENARIO_LIMITS.days * DAY);
    runs.push(run);
  }
  const end = largest(runs, ({ world }) => world.clock.now());
  for (const run of runs) await run.runUntil(end);
  return runs.map(({ recorder, config }) => recorder.result(config));
}

/** Runs the real pass over a scenario on a virtual clock. The same inputs give the same result. */
export async function simulate(scenario: Scenario, config: Config): Promise<Result> {
  return (await compare(scenario, [config]))[0] as Result;
}
