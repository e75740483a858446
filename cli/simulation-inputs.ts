import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { type Config, configSchema } from '../core/config/config.ts';
import { DAY, HOUR, parseDuration, SECOND } from '../core/model/duration.ts';
import { InputError, messageOf } from '../core/support/errors.ts';
import { readCpu, readMemory } from '../infra/simulator/scenarios/cells.ts';
import type { DateOrder } from '../infra/simulator/scenarios/dates.ts';
import { parseHistory } from '../infra/simulator/scenarios/history.ts';
import { morning } from '../infra/simulator/scenarios/morning.ts';
import {
  DEFAULT_BOOT_TIME,
  DEFAULT_TYPE,
  SCENARIO_LIMITS,
  type Scenario,
} from '../infra/simulator/scenarios/scenario.ts';
import { parseScenario } from '../infra/simulator/scenarios/scenario-file.ts';
import { describeType } from '../infra/simulator/world/instance-types.ts';
import { classify } from './classify.ts';
import { loadConfig } from './config.ts';
import { openInputs } from './inputs.ts';
import { warn } from './output.ts';

export interface SimulationOptions {
  readonly config?: string[];
  readonly for?: string;
  readonly bootTime?: string;
  readonly instanceType?: string;
  readonly dates?: DateOrder;
  readonly cpu?: string;
  readonly memory?: string;
  readonly pool?: string;
  readonly now?: string;
  readonly runner?: string[];
  readonly queue?: string[];
  readonly since?: string;
}

export function flag<T>(name: string, text: string | undefined, parse: (text: string) => T): T | undefined {
  try {
    return text === undefined ? undefined : parse(text);
  } catch (error) {
    throw new InputError(`${name}: ${messageOf(error)}`);
  }
}

export function parseSpan(text: string): number {
  const span = parseDuration(text);
  if (span > 0 && span <= SCENARIO_LIMITS.days * DAY) return span;
  throw new InputError(`must be more than 0 and at most ${SCENARIO_LIMITS.days}d`);
}

/** By the shortest names that tell them apart. */
function loadConfigs(files: readonly string[]): Map<string, Config> {
  const short = new Set(files.map((file) => basename(file))).size === new Set(files).size;
  return new Map(files.map((file) => [short ? basename(file) : file, loadConfig(file)]));
}

function defaultConfigs(folder?: string): Map<string, Config> {
  const file = folder && join(folder, 'lowtide.yaml');
  return file && existsSync(file)
    ? loadConfigs([file])
    : new Map([['defaults', configSchema.parse({ cluster: 'demo' })]]);
}

/**
 * The scenario that the arguments describe, and the configs to run over it, by name. Without `--pool`, `poolIn` may take
 * one from the first config.
 */
export async function readSimulation(
  files: readonly string[],
  options: SimulationOptions,
  poolIn?: (config: Config) => string | undefined,
) {
  const given = options.config && loadConfigs(options.config);
  const duration = flag('--for', options.for, parseSpan);
  const bootTime = flag('--boot-time', options.bootTime, parseSpan);
  const type = flag('--instance-type', options.instanceType, (name) => describeType(name).InstanceType);
  const usual = { type: DEFAULT_TYPE, bootTime: parseDuration(DEFAULT_BOOT_TIME) };
  const adjusted = (scenario: Scenario, fallback: () => Map<string, Config>) => {
    const pools = scenario.pools.map((it) => ({ ...it, type: type ?? it.type, bootTime: bootTime ?? it.bootTime }));
    return { scenario: { ...scenario, pools, duration: duration ?? scenario.duration }, configs: given ?? fallback() };
  };
  const cpu = flag('--cpu', options.cpu, (text) => readCpu(text, { dotMayGroup: false }));
  const memory = flag('--memory', options.memory, (text) => readMemory(text, { dotMayGroup: false }));

  const input = files.length ? classify(files) : undefined;
  const runners = [...(options.runner ?? []), ...(options.queue ?? [])];
  const since = flag('--since', options.since, parseSpan);
  if (input?.sort === 'history') {
    const configs = given ?? defaultConfigs('.');
    const [config] = configs.values();
    const pool = options.pool ?? (config && poolIn?.(config));
    const history = parseHistory(input.histories, usual, { dates: options.dates, cpu, memory, pool, runners, since });
    for (const note of history.notes) warn(note);
    return adjusted(history, () => configs);
  }
  const does =
    ((cpu ?? memory) !== undefined && '--cpu and --memory size') ||
    (options.pool !== undefined && '--pool places') ||
    ((runners.length > 0 || since !== undefined) && '--runner and --since choose among');
  if (does) {
    const none = input ? `${input.file} is no CSV or JSON of jobs with their start times` : 'there is none here';
    throw new InputError(`${does} the jobs of a history, and ${none}`);
  }
  if (!input) return adjusted(morning(), defaultConfigs);
  const { sort, file, text } = input;
  if (sort === 'scenario') return adjusted(parseScenario(text, file), () => defaultConfigs(dirname(file)));

  if (type) throw new InputError('--instance-type: the groups of a dump have their own instance types');
  const { dump, config, now } = await openInputs(files, { config: options.config?.[0], now: options.now });
  if (!dump?.aws.AutoScalingGroups.length) {
    throw new InputError(`${files.join(', ')}: there are no Auto Scaling groups here, so there is nothing to simulate`);
  }
  const replay = { dump, bootTime: bootTime ?? usual.bootTime };
  const start = Math.ceil(now / SECOND) * SECOND;
  const scenario = { name: `Cluster ${config.cluster}`, start, duration: HOUR, pools: [], replay };
  return adjusted(scenario, () => new Map([[config.cluster, config]]));
}
