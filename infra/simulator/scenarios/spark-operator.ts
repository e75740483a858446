import { SECOND } from '../../../core/model/duration.ts';
import { SPARK_APP_LABEL } from '../../../core/model/names.ts';
import type { PodTemplate } from '../../../core/model/pod.ts';
import { timestamp } from '../../../core/support/text.ts';
import { toSparkApplication } from '../../adapters/kubernetes/convert/spark.ts';
import type { Raw } from '../../adapters/kubernetes/schema/index.ts';
import { podOf } from '../world/objects.ts';
import type { SimulatedWorld } from '../world/world.ts';
import { admitted, optionsOf } from './pods.ts';
import type { SparkRun } from './scenario.ts';

const SUBMIT_TAKES = 5 * SECOND;
const DRIVER_STARTS_IN = 15 * SECOND;

/** One application from submission to its end. As in Spark, the executors are asked for only once the driver runs. */
export function runSpark(
  { clock, cluster }: SimulatedWorld,
  { application, duration }: SparkRun,
  number: number,
): void {
  const name = `${application.metadata.name}-${number}`;
  const metadata = { ...application.metadata, name, creationTimestamp: timestamp(clock.now()) };
  const { driver, executor, executors } = toSparkApplication(application);
  const report = (state: string) =>
    cluster.update('SparkApplication', metadata, { status: { applicationState: { state } } });
  const submit = (podName: string, template: PodTemplate, runsFor?: number) => {
    const labels = { ...template.labels, [SPARK_APP_LABEL]: name };
    return cluster.submit(admitted(podOf(podName, { ...optionsOf(template), labels }), cluster), runsFor);
  };
  const driverRef = { namespace: metadata.namespace, name: `${name}-driver` };
  const running = new Set<string | undefined>();

  const finish = () => {
    cluster.events.off('ended', onEnded);
    report('COMPLETED');
    const pod = cluster.find('Pod', driverRef);
    if (pod) cluster.end(pod, 'finished', 0);
  };
  const onEnded = (pod: Raw<'Pod'>) => {
    if (running.delete(pod.metadata.uid) && !running.size) finish();
  };
  const startExecutors = () => {
    report('RUNNING');
    cluster.events.on('ended', onEnded);
    for (let i = 1; i <= executors; i++) running.add(submit(`${name}-exec-${i}`, executor, duration).metadata.uid);
    if (!executors) clock.at(clock.now() + duration, finish);
  };
  const onBound = (pod: Raw<'Pod'>) => {
    if (pod.metadata.name !== driverRef.name) return;
    cluster.events.off('bound', onBound);
    clock.at(clock.now() + DRIVER_STARTS_IN, startExecutors);
  };

  cluster.put('SparkApplication', { ...application, metadata, status: undefined });
  clock.at(clock.now() + SUBMIT_TAKES, () => {
    report('SUBMITTED');
    cluster.events.on('bound', onBound);
    submit(driverRef.name, driver);
  });
}
