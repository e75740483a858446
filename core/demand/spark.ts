import * as z from 'zod';
import { parseValue } from '../config/check.ts';
import { count, labels, name, podSize, requestsOf, strict } from '../config/fields.ts';
import type { Demand } from '../model/demand.ts';
import { MINUTE } from '../model/duration.ts';
import { EXECUTORS_ANNOTATION, SPARK_APP_LABEL, SPARK_ROLE } from '../model/names.ts';
import type { SparkApplication } from '../model/objects.ts';
import type { PodShape, PodTemplate } from '../model/pod.ts';
import { isExpendable, isLive, type Pod, qualifiedName } from '../model/pod.ts';
import { poolsCalled } from '../model/pool-names.ts';
import type { Reason } from '../model/reason.ts';
import { reason } from '../model/reason.ts';
import { selectorOf } from '../model/selector.ts';
import type { World } from '../observe/world.ts';
import { InputError, messageOf } from '../support/errors.ts';
import type { DemandAllowance } from './allowance.ts';
import type { Consumption } from './consumption.ts';
import { demandFor, evenPart, sizedTemplate } from './sized.ts';

/** A driver that has not asked for its executors by then is stuck, and must not hold their nodes. */
const EXPECT_FOR = 15 * MINUTE;

const STARTING = new Set(['', 'NEW', 'SUBMITTED', 'PENDING_RERUN', 'RUNNING']);

const executorsAnnotation = strict({
  count,
  ...podSize,
  pool: name.optional(),
  nodeSelector: labels.optional(),
  tolerations: z.array(z.record(z.string(), z.string())).optional(),
});

const isStarting = (app: SparkApplication, now: number): boolean =>
  STARTING.has(app.state) && now - (app.submittedAt || now) < EXPECT_FOR;

const isExecutor = (pod: Pod) => pod.labels[SPARK_ROLE] === 'executor';

/** A driver that waits in a queue, or for spare room, asks for no node itself. */
const isHeldBack = (driver: Pod) => !driver.nodeName && (driver.gated || isExpendable(driver));

const drivenBy = (driver: PodShape | undefined, demands: readonly Demand[]): Demand[] =>
  demands.map((demand) => ({ ...demand, driver }));

function applicationDemand(
  app: SparkApplication,
  world: World,
  consumption: Consumption,
  allowance: DemandAllowance,
): Demand[] {
  const source = `SparkApplication ${qualifiedName(app)}`;
  const pods = world.snapshot.pods.filter(
    ({ namespace, labels, owner }) =>
      namespace === app.namespace &&
      (labels[SPARK_APP_LABEL] ?? (owner?.kind === 'SparkApplication' && owner.name)) === app.name,
  );
  const toCome = consumption.outstanding(`${source}@${app.submittedAt}`, app.executors, pods.filter(isExecutor));
  const hasDriver = app.state === 'RUNNING' || pods.some((pod) => !isExecutor(pod));
  const driver = pods.find((pod) => !isExecutor(pod) && isLive(pod));
  if (driver && isHeldBack(driver)) return [];
  const expect = (source: string, template: PodTemplate, count: number) =>
    demandFor(world, source, template, allowance.take({ source, template, count }));
  const forDriver = expect(`${source} (driver)`, app.driver, hasDriver ? 0 : 1);
  if (!hasDriver && !forDriver.length) return [];
  const executors = expect(source, app.executor, Math.min(toCome, app.executors - app.executorsSeen));
  return [...forDriver, ...drivenBy(driver ?? forDriver[0]?.shape, executors)];
}

function driverDemand(driver: Pod, world: World, consumption: Consumption, allowance: DemandAllowance): Demand[] {
  const wanted = parseValue(
    executorsAnnotation,
    JSON.parse(driver.annotations[EXECUTORS_ANNOTATION] ?? ''),
    'its value',
  );
  const pools = wanted.pool ? poolsCalled(wanted.pool, world.wholePools) : [undefined];
  if (!pools.length) throw new InputError(`${wanted.pool} is not a managed pool`);
  const appId = driver.labels['spark-app-selector'];
  const executors = world.snapshot.pods.filter(
    (pod) =>
      pod.namespace === driver.namespace &&
      (pod.owner?.name === driver.name || (appId && isExecutor(pod) && pod.labels['spark-app-selector'] === appId)),
  );
  const toCome = consumption.outstanding(driver.uid, wanted.count, executors);
  if (isHeldBack(driver)) return [];
  const source = `executors of ${qualifiedName(driver)}`;
  const allowed = allowance.take({
    source,
    template: sizedTemplate(requestsOf(wanted), driver.namespace),
    count: toCome,
  });
  const demands = pools.flatMap((pool, i) => {
    const template = sizedTemplate(requestsOf(wanted), driver.namespace, pool);
    const spec = {
      ...template.spec,
      nodeSelectors: wanted.nodeSelector ? [[selectorOf(wanted.nodeSelector)]] : [],
      tolerations: [...template.spec.tolerations, ...(wanted.tolerations ?? [])],
    };
    return demandFor(world, source, { ...template, spec }, evenPart(allowed, i, pools.length), pool);
  });
  return drivenBy(driver, demands);
}

export function sparkDemand(world: World, consumption: Consumption, allowance: DemandAllowance) {
  const { snapshot, census, now } = world;
  const warnings: Reason[] = [];
  const applications = snapshot.sparkApplications.filter((app) => isStarting(app, now));
  const demands = applications.flatMap((app) => applicationDemand(app, world, consumption, allowance));
  for (const pod of census.drivers) {
    if (!isLive(pod) || now - pod.createdAt >= EXPECT_FOR) continue;
    if (applications.some((app) => app.namespace === pod.namespace && app.name === pod.labels[SPARK_APP_LABEL]))
      continue;
    try {
      demands.push(...driverDemand(pod, world, consumption, allowance));
    } catch (error) {
      const message = `${EXECUTORS_ANNOTATION} on ${qualifiedName(pod)} is ignored: ${messageOf(error)}.`;
      warnings.push(reason('Unreadable', message));
    }
  }
  return { demands, warnings };
}
