import { deploy } from '../../infra/simulator/world/stack.ts';
import { randomOf } from '../support/random.ts';
import { runBatchSeed } from './batch.ts';
import { runFamilySeed } from './family.ts';
import { Faults } from './faults.ts';
import { addGrowingService } from './merges.ts';
import { randomPlanner } from './random-planner.ts';
import { drawRecord } from './record.ts';
import { addReplacements } from './replacements.ts';
import { addRules } from './rules.ts';
import { addSlowServices, watchServices } from './services.ts';
import { situationsOf } from './situations.ts';
import { addSleep } from './sleep.ts';
import { MINUTE } from './terms.ts';
import { addWaitTargets } from './wait-targets.ts';
import { Watcher } from './watcher.ts';
import { drawWorld, STORM, variationsOf } from './workload.ts';

/** The longest back-off is two hours. */
const SETTLE_WITHIN = 200 * MINUTE;

/** Every tenth seed has a random planner, of which only the gate's promises are asked. */
export const hasRandomPlanner = (seed) => seed % 10 === 9;

export const hasFamily = (seed) => seed % 11 === 8;

async function settle(world, watcher) {
  const deadline = world.clock.now() + SETTLE_WITHIN;
  do {
    await world.runFor(3 * MINUTE);
  } while (!watcher.violations.length && watcher.unsettled().length && world.clock.now() < deadline);
  if (!watcher.violations.length && watcher.unsettled().length) {
    for (const { name, reason } of [...watcher.lastPlan.nodes, ...watcher.lastPlan.pods])
      watcher.tell(`${name}: ${reason.message}`);
    watcher.violate('does not settle', watcher.unsettled().join('; '));
  }
}

/** Runs the production pass through a storm of faults and then through calm. Returns the first violation, if any. */
export async function runSeed(seed) {
  if (hasFamily(seed)) return runFamilySeed(seed, hasRandomPlanner(seed));
  if (seed % 23 === 22) return runBatchSeed(seed);
  const random = randomOf(seed);
  const situations = situationsOf(seed);
  const mad = hasRandomPlanner(seed);
  const { world, config } = drawWorld(random, variationsOf(seed), situations);
  addWaitTargets(seed, config);
  addGrowingService(seed, world, config, situations);
  const watcher = new Watcher(world, config, mad);
  addRules(seed, world, watcher, STORM);
  addSlowServices(seed, world);
  watchServices(world, watcher);
  const reconfigure = (changes) => Object.assign(stack, { config: { ...stack.config, ...changes } });
  addReplacements(seed, world, config, watcher, reconfigure);
  addSleep(seed, world, config, watcher, reconfigure);
  const faults = new Faults(world, random, watcher);
  const record = drawRecord(seed, world, watcher);
  const stack = {
    config,
    forwarder: random.chance(0.8),
    planner: mad ? randomPlanner(random) : undefined,
    recordWriter: record?.recordWriter,
    portsFor: (owner) => faults.portsFor(owner, watcher.lastPlan !== undefined),
    onPass: (report) => watcher.passEnded(report),
    onError(error) {
      if (!/injected|lease|This table belongs/.test(error.message)) watcher.violate('crash', error.stack);
    },
  };
  const wake = deploy(world, stack);
  faults.unleash(wake);
  const goingOn = situations.unleash({ world, watcher, faults, wake });
  await world.runFor(STORM);
  faults.heal();
  watcher.tell('the faults stop');

  while (goingOn() && !watcher.violations.length) await world.runFor(MINUTE);
  if (!mad) await settle(world, watcher);
  await record?.check(stack.config);
  const [violation] = watcher.violations;
  return violation && { ...violation, seed, fullStory: watcher.story };
}

export const storyOf = ({ seed, rule, detail, story }) => [`Seed ${seed}: ${rule}: ${detail}`, ...story].join('\n');
