import '../support/isolate.ts';
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { cpus } from 'node:os';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import installTools, { tool } from '../e2e/support/tools.ts';
import { autoscalerDriver } from './autoscaler-driver.ts';
import { bundle } from './bundle.ts';
import { chosenDecision, swing } from './choose.ts';
import { chosenDraws, chosenServices } from './chosen-services.ts';
import { ciDay, ciDraws } from './ci-day.ts';
import { decideBenchmarks } from './decide.ts';
import { largeObjects } from './large-objects.ts';
import { commandDriver, lowtideDriver } from './lowtide-driver.ts';
import { ordinaryDecisions, ordinaryPass, ordinaryPlan } from './ordinary.ts';
import { recordCost, recordedWeek } from './record.ts';
import { fiveThousand, forwarderChurn, idlePass } from './replay.ts';
import { format } from './results.ts';
import { podSlots, reaction, sixPools, stockOut, toZero } from './scenarios.ts';
import { services } from './services.ts';
import { sleepAndWake } from './sleep.ts';
import { realisticPods, thousand } from './thousand.ts';
import { burstyTarget, steadyTarget } from './traces.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    autoscaler: { type: 'string' },
    trace: { type: 'string' },
    catalogue: { type: 'string' },
    draws: { type: 'string' },
    speed: { type: 'string', default: '10' },
    here: { type: 'boolean' },
  },
});

const day = { trace: values.trace, speed: Number(values.speed) };

const HEAD_TO_HEAD = {
  reaction,
  'six-pools': sixPools,
  'pod-slots': podSlots,
  'stock-out': stockOut,
  'to-zero': toZero,
  'ci-day': (driver) => ciDay(driver, day),
  thousand,
};
const ALL = {
  decide: decideBenchmarks,
  ordinary: ordinaryDecisions,
  'ordinary-plan': ordinaryPlan,
  'ordinary-pass': ordinaryPass,
  'large-objects': largeObjects,
  bundle,
  idle: idlePass,
  sleep: sleepAndWake,
  'five-thousand': fiveThousand,
  forwarder: forwarderChurn,
  'ci-draws': ciDraws,
  services: () => services(),
  'choose-services': () => chosenServices(values),
  'choose-draws': () => chosenDraws(values),
  'choose-reaction': (driver) => reaction(driver, { chooses: true, catalogue: values.catalogue }),
  'choose-decide': () => chosenDecision(values),
  swing: () => swing(values),
  'ci-reserved': (driver) => ciDay(driver, { ...day, reserved: true }),
  'ci-target': (driver) => ciDay(driver, { ...day, keepsRoom: true }),
  'bursty-target': () => burstyTarget(day),
  'steady-target': () => steadyTarget(day),
  'recorded-week': recordedWeek,
  'record-cost': recordCost,
  'realistic-pods': realisticPods,
  'thousand-run': () => thousand(commandDriver),
  ...HEAD_TO_HEAD,
};

const missing = (flag) => values[flag] !== undefined && !existsSync(values[flag]);
const mistakes = [
  ...positionals
    .filter((name) => !Object.hasOwn(ALL, name))
    .map((name) => `There is no benchmark called ${name}. Use any of: ${Object.keys(ALL).join(' ')}`),
  ...['autoscaler', 'trace', 'catalogue'].filter(missing).map((flag) => `--${flag}: there is no file ${values[flag]}`),
  ...(day.speed >= 1 ? [] : ['--speed: must be a number from 1 up']),
];
if (mistakes.length) {
  console.error(mistakes.join('\n'));
  process.exit(2);
}

async function measure(name) {
  const results = await ALL[name](lowtideDriver);
  const rival =
    values.autoscaler && name in HEAD_TO_HEAD ? await ALL[name](autoscalerDriver(resolve(values.autoscaler))) : [];
  for (const [i, result] of results.entries()) console.log(format(result, rival[i]));
  return results.every(({ value, most = Infinity }) => value <= most);
}

/** Each gets a process of its own on the Lambda runtime's Node, so that one's heap cannot slow the next. */
function measureApart(name) {
  console.log(name);
  const flags = Object.entries(values).map(([flag, value]) => `--${flag}=${value}`);
  return spawnSync(tool('node'), [process.argv[1], name, '--here', ...flags], { stdio: 'inherit' }).status === 0;
}

if (values.here) process.exit((await measure(positionals[0])) ? 0 : 1);
installTools();
console.log(`${cpus().length} × ${cpus()[0].model}`);
const met = (positionals.length ? positionals : Object.keys(ALL)).map(measureApart);
process.exit(met.every(Boolean) ? 0 : 1);
