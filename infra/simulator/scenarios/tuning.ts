import { maxBy, minBy, omit } from 'es-toolkit';
import { type Config, configSchema } from '../../../core/config/config.ts';
import { namedPools } from '../../../core/groups/managed.ts';
import { formatDuration, SECOND } from '../../../core/model/duration.ts';
import { answersTo, entryFor, isPattern } from '../../../core/model/pool-names.ts';
import { formatAmount } from '../../../core/model/quantity.ts';
import { groupBy, largest } from '../../../core/support/collections.ts';
import { DEFAULT_POOL } from './job-rows.ts';
import type { Totals } from './results.ts';
import type { Scenario } from './scenario.ts';

/** The settings that `tune` tries, and how it judges them. */

const TARGETS_IN_BOOTS = [1 / 2, 1 / 3, 1 / 4, 1 / 8, 1 / 24];
const IDLE_TIMES = ['2m', '30m'];
const HEADROOM_PODS = [4, 16];
/** From a warm pool's stopped instance to a ready node. */
const WARM_BOOT_TIME = 40 * SECOND;
/** A wait target is met on average, so a run may end a little above it. */
const TOLERANCE = 1.1;

/** A pool's entry in the config, as it is written there. */
type Entry = { readonly name: string } & Record<string, unknown>;

export interface Setting {
  readonly name: string;
  /** Absent for today's config. */
  readonly pools?: readonly Entry[];
  /** A faster boot than the scenario's. */
  readonly bootTime?: number;
}

export interface Trial extends Setting, Totals {}

/** Those that the jobs may run in. */
const tunedPools = ({ pools, jobs = [] }: Scenario) =>
  pools.filter(({ name }) => jobs.some(({ pool = name }) => pool === name));

const isConfigured = (name: string, { pools }: Config) => pools.some((entry) => answersTo({ name }, entry.name));

/** Exports name no pool, and a config with only one can mean no other. */
export function onlyPoolIn(config: Config): string | undefined {
  const [only, ...others] = namedPools(config);
  return only === undefined || others.length || isPattern(only) || isConfigured(DEFAULT_POOL, config)
    ? undefined
    : only;
}

/** The jobs' pools that the config says nothing of, although it does of others. */
export const unconfiguredPools = (scenario: Scenario, config: Config): string[] =>
  namedPools(config).length ? tunedPools(scenario).flatMap(({ name }) => (isConfigured(name, config) ? [] : name)) : [];

export function usualSize({ jobs = [] }: Scenario, name: string) {
  const own = jobs.filter(({ pool = name }) => pool === name);
  const sizes = [...groupBy(own, ({ requests }) => JSON.stringify(requests)).values()];
  const { cpu, memory } = maxBy(sizes, ({ length }) => length)?.[0]?.requests ?? {};
  if (!cpu && !memory) return { cpu: '1m' };
  return { ...(cpu && { cpu: formatAmount('cpu', cpu) }), ...(memory && { memory: formatAmount('memory', memory) }) };
}

/** Today's config comes first. `goal` is a wait that the user wants, in milliseconds. */
export function settingsToTry(scenario: Scenario, config: Config, goal?: number): Setting[] {
  const pools = tunedPools(scenario);
  const bootTime = largest(pools, (pool) => pool.bootTime);
  const setting = (name: string, fieldsOf: (pool: string) => object): Setting => ({
    name,
    pools: pools.map((pool) => ({ name: pool.name, ...fieldsOf(pool.name) })),
  });
  // An idle time at the top of the config would outrank the one that a wait target brings.
  const idle = config.idleAfter === undefined ? {} : { idleAfter: '1m' };
  const target = (wait: string) => setting(`waitTarget ${wait}`, () => ({ waitTarget: wait, ...idle }));
  const waits = [...TARGETS_IN_BOOTS.map((share) => share * bootTime), ...(goal === undefined ? [] : [goal])];
  const warm = [{ name: 'today' }, target(formatDuration(WARM_BOOT_TIME / 4))].map((it) => ({
    ...it,
    name: `${it.name}, ${formatDuration(WARM_BOOT_TIME)} boot`,
    bootTime: WARM_BOOT_TIME,
  }));
  return [
    { name: 'today' },
    ...[...new Set(waits.map(formatDuration))].map(target),
    ...IDLE_TIMES.map((idleAfter) => setting(`idleAfter ${idleAfter}`, () => ({ idleAfter }))),
    ...HEADROOM_PODS.map((pods) =>
      setting(`headroom ${pods} pods`, (pool) => ({
        headroom: { pods, ...usualSize(scenario, pool) },
        idleAfter: '2m',
      })),
    ),
    ...(bootTime > WARM_BOOT_TIME ? warm : []),
  ];
}

/** The scenario and the config under a setting, which takes the place of each pool's own three keys. */
export function applySetting(
  { pools: entries = [], bootTime = Infinity }: Setting,
  scenario: Scenario,
  config: Config,
) {
  const tuned = configSchema.parse({ cluster: config.cluster, pools: entries }).pools.map((entry) => ({
    ...entryFor(
      entry,
      config.pools.map((it) => [it.name, it]),
    ),
    headroom: undefined,
    idleAfter: undefined,
    waitTarget: undefined,
    ...omit(entry, ['manage']),
  }));
  const others = config.pools.filter(({ name }) => !tuned.some((it) => it.name === name));
  return {
    scenario: {
      ...scenario,
      pools: scenario.pools.map((it) => ({ ...it, bootTime: Math.min(it.bootTime, bootTime) })),
    },
    config: { ...config, pools: [...tuned.map((it) => ({ manage: true, ...it })), ...others] },
  };
}

/** Of those that need only the config, the ones that no other beats on both cost and wait. The shortest wait is first. */
export function frontier(trials: readonly Trial[]): Trial[] {
  // The mean leaves out the pods that never started, so a setting must not win by starting fewer.
  const fewestLeft = Math.min(...trials.map(({ neverStarted, bootTime }) => (bootTime ? Infinity : neverStarted)));
  const sound = trials.filter(({ bootTime, neverStarted }) => !bootTime && neverStarted === fewestLeft);
  const sorted = sound.toSorted((a, b) => a.wait.mean - b.wait.mean || a.cost - b.cost);
  return sorted.filter((trial, i) => sorted.slice(0, i).every(({ cost }) => cost > trial.cost));
}

/** The cheapest that waits about `goal` seconds or less, or else the one that waits least. */
export function recommend(trials: readonly Trial[], goal: number): { trial: Trial; meetsGoal: boolean } {
  const best = frontier(trials);
  const cheapest = minBy(
    best.filter(({ wait }) => wait.mean <= goal * TOLERANCE),
    ({ cost }) => cost,
  );
  return { trial: cheapest ?? (best[0] as Trial), meetsGoal: cheapest !== undefined };
}
