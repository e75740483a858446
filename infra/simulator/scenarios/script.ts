import { sortBy, upsert } from '../../../core/support/collections.ts';
import { reserve } from '../../../core/tools/operations/reserve.ts';
import type { RawPodSpec } from '../../adapters/kubernetes/schema/pod.ts';
import { podOf, toQuantities } from '../world/objects.ts';
import type { SimulatedWorld } from '../world/world.ts';
import { admitted, fullName, placementIn } from './pods.ts';
import type { Job, Scenario } from './scenario.ts';
import { runSpark } from './spark-operator.ts';

export interface Cue {
  readonly at: number;
  run(): void;
}

export interface Stack {
  /** Sends the event that the forwarder or a pipeline would. */
  wake(light: boolean): void;
  onError(error: unknown): void;
}

/** Has each of the scenario's events happen at its time. */
export function playScript(world: SimulatedWorld, scenario: Scenario, { wake, onError }: Stack): void {
  const { clock, cluster, store } = world;
  const { start, pools, jobs = [], reservations = [], spark = [], deploys = [] } = scenario;
  let submitted = 0;
  const specs = new Map<string, RawPodSpec>();
  const submit = ({ name = 'job', duration, requests, pool, namespace, labels }: Job) => {
    // Like jobs share a spec, so that it is admitted and read only once.
    const spec = upsert(specs, JSON.stringify([namespace, pool, requests]), () => {
      const options = { namespace, requests: toQuantities(requests), ...placementIn(pool, pools) };
      return admitted(podOf(name, options), cluster).spec;
    });
    cluster.submit({ ...podOf(`${name}-${++submitted}`, { namespace, labels }), spec }, duration);
  };
  const apply = (name: string) => {
    const hpa = scenario.objects?.all('HorizontalPodAutoscaler').find((it) => fullName(it) === name);
    if (hpa) cluster.update('HorizontalPodAutoscaler', hpa.metadata, { spec: { minReplicas: hpa.spec.minReplicas } });
  };
  const waking = (at: number, run: () => unknown): Cue => ({
    at,
    run() {
      Promise.resolve(run()).catch(onError);
      wake(false);
    },
  });
  const cues: Cue[] = [
    ...reservations.map((it) => waking(it.at, () => reserve(it, { store, clock, author: 'the scenario' }))),
    ...spark.map((it, i) => waking(it.at, () => runSpark(world, it, i + 1))),
    ...deploys.map(({ at, hpa }) => waking(at, () => apply(hpa))),
    ...jobs.map((job) => ({ at: job.at, run: () => submit(job) })),
  ];
  playCues(world, start, cues);
}

/** Each `at` counts from `start`. One timer at a time keeps the clock's queue short. */
export function playCues({ clock }: SimulatedWorld, start: number, cues: readonly Cue[]): void {
  const queue = sortBy(cues, ({ at }) => [at]).reverse();
  const playDue = () => {
    while (start + (queue.at(-1)?.at ?? Infinity) <= clock.now()) queue.pop()?.run();
    const next = queue.at(-1);
    if (next) clock.at(start + next.at, playDue);
  };
  clock.at(start, playDue);
}
