import { sumBy, uniqBy } from 'es-toolkit';
import { MemoryApi } from '../../infra/adapters/kubernetes/memory-api.ts';
import { Recorder } from '../../infra/simulator/scenarios/recorder.ts';
import { Services } from '../../infra/simulator/scenarios/services.ts';
import { stage } from '../../infra/simulator/scenarios/stage.ts';
import { priceOfType } from '../../infra/simulator/world/instance-types.ts';
import { deploy } from '../../infra/simulator/world/stack.ts';
import { addSourceGroup, CHOOSE_PARAMS } from '../e2e/support/family.ts';
import { isRunning } from '../e2e/support/kube-client.ts';
import { configOf, NOW } from '../support/builders.ts';
import { choosing } from '../support/catalogue.ts';
import { randomOf } from '../support/random.ts';
import { sleep } from '../support/wait.ts';
import { catalogueOf, rowsOf } from './catalogue.ts';
import { addService } from './choose.ts';
import { commandDriver } from './lowtide-driver.ts';
import { result } from './results.ts';
import { addSystemNode, withStack } from './stack.ts';

/** Twenty services over 24 minutes, on one pool that chooses. A draw's rows are of seconds, service, replicas, milliCpu, memoryMiB and budget. */

const SECONDS = 24 * 60;
const CONFIG = { profile: 'optimize-utilization', idleAfter: '30s', replace: { cheaper: true }, ...choosing() };
const LOAD = [0.3, 0.6, 1, 0.8, 0.45, 0.27];

function drawn(seed) {
  const random = randomOf(seed);
  return random
    .times(20, (i) => {
      const milliCpu = random.pick([100, 250, 500, 1000, 2000]);
      const memoryMiB = Math.round(1.024 * milliCpu * random.pick([1, 2, 4, 8]));
      const [peak, budget] = [random.pick([2, 3, 4, 6, 10, 20]), String(random.next() < 0.35)];
      return LOAD.map((share, step) => ({
        seconds: 240 * step + 60 * random.next(),
        service: `service${i}`,
        replicas: Math.max(2, Math.round(peak * share * (0.8 + 0.4 * random.next()))),
        milliCpu,
        memoryMiB,
        budget,
      }));
    })
    .flat();
}

const servicesOf = (rows) =>
  uniqBy(rows, ({ service }) => service).map(({ service, milliCpu, memoryMiB, budget }) => ({
    name: service,
    requests: { cpu: `${milliCpu}m`, memory: `${memoryMiB}Mi` },
    budget: budget === 'true' && {
      metadata: { name: service, namespace: 'default' },
      spec: { maxUnavailable: 1, selector: { matchLabels: { app: service } } },
    },
  }));

async function onSimulator(rows, catalogue) {
  const [config, objects] = [configOf(CONFIG), new MemoryApi()];
  for (const { name, requests, budget } of servicesOf(rows)) {
    addService(objects, name, 0, requests);
    if (budget) objects.put('PodDisruptionBudget', budget);
  }
  const pools = [{ name: 'apps', max: 0, bootTime: 60_000 }];
  const world = stage({ name: 'draw', start: NOW, pools, objects, catalogue: catalogueOf(catalogue) }, config);
  const { cluster, clock } = world;
  const recorder = new Recorder(world, [], 60_000, config);
  new Services(world).createPods();
  deploy(world, { config, every: 15_000, onError: console.error, onPass: (report) => recorder.onPass(report) });
  for (const { seconds, service, replicas } of rows) {
    const patch = { spec: { replicas: Number(replicas) } };
    clock.at(NOW + seconds * 1000, () => cluster.patch('Deployment', { namespace: 'default', name: service }, patch));
  }
  let missing = 0;
  for (let second = 1; second <= SECONDS; second++) {
    await world.runUntil(NOW + second * 1000);
    const wanted = sumBy(cluster.all('Deployment'), ({ spec }) => spec.replicas);
    missing += Math.max(0, wanted - recorder.pods().filter(({ ready }) => ready).length);
  }
  return { ...recorder.result(config), missing };
}

const onControlPlane = (rows, catalogue) =>
  withStack({ config: CONFIG, params: CHOOSE_PARAMS }, async (stack, start) => {
    const { kube, account } = stack;
    await addSystemNode(stack);
    await addSourceGroup(stack);
    catalogueOf(catalogue, account.records);
    stack.kubelets.beforeStart = ({ metadata }) => metadata.namespace === 'default' && sleep(15_000);
    for (const { name, requests, budget } of servicesOf(rows)) {
      await kube.createDeployment(name, 0, { requests });
      if (budget) await kube.create('PodDisruptionBudget', budget);
    }
    const rates = new Map();
    account.on('launch', (_, it) => rates.set(it.InstanceId, priceOfType(it.InstanceType, false, account.records)));
    account.on('stop', (_, { InstanceId }) => rates.delete(InstanceId));
    await start(() => commandDriver(stack, { flags: ['--interval', '15s'] }));

    const [wanted, served, created] = [new Map(), new Set(), new Set()];
    const totals = { cost: 0, podsMoved: 0, outageSeconds: 0, missing: 0 };
    const scaling = rows.map(async ({ seconds, service, replicas }) => {
      await sleep(seconds * 1000);
      // The pods that scaling asks for are not moved ones.
      totals.podsMoved -= Math.max(0, replicas - (wanted.get(service) ?? 0));
      wanted.set(service, Number(replicas));
      await kube.patch('Deployment', service, { spec: { replicas: Number(replicas) } });
    });
    const began = Date.now();
    for (let second = 1; second <= SECONDS; second++) {
      await sleep(began + second * 1000 - Date.now());
      const pods = await kube.list('Pod', { namespace: 'default' });
      for (const { metadata } of pods) created.add(metadata.uid);
      const ready = pods.filter((pod) => isRunning(pod) && !pod.metadata.deletionTimestamp);
      for (const [service, replicas] of wanted) {
        const { length } = ready.filter(({ metadata }) => metadata.labels.app === service);
        totals.missing += Math.max(0, replicas - length);
        if (length) served.add(service);
        else if (served.has(service)) totals.outageSeconds++;
      }
      totals.cost += sumBy([...rates.values()], Number) / 3600;
    }
    await Promise.all(scaling);
    return { ...totals, podsMoved: totals.podsMoved + created.size };
  });

function resultsOf(runs, limits = {}) {
  const total = (what, key, unit) =>
    result(
      what,
      sumBy(runs, (run) => run[key]),
      unit,
      limits[key],
    );
  return [
    total(`choose: cost of ${runs.length} draws of twenty services`, 'cost', 'dollars'),
    total('  pods moved', 'podsMoved', 'pods'),
    total('  time with no ready pod', 'outageSeconds', 's'),
    total('  missing pod-seconds', 'missing', 's'),
  ];
}

/** In real time, side by side. The limits are for the two draws on which Karpenter was measured. */
export async function chosenServices({ catalogue, draws }) {
  const runs = (draws?.split(',').map(rowsOf) ?? [1, 2].map(drawn)).map((rows) => onControlPlane(rows, catalogue));
  return resultsOf(await Promise.all(runs), {
    outageSeconds: 0,
    ...(draws && { cost: 3.4, podsMoved: 180, missing: 29_220 }),
  });
}

/** On the simulator's clock, which is quick enough to tune with. */
export async function chosenDraws({ catalogue, draws }) {
  const runs = [];
  for (const rows of draws?.split(',').map(rowsOf) ?? [1, 2, 3, 4, 5, 6, 7, 8].map(drawn))
    runs.push(await onSimulator(rows, catalogue));
  return resultsOf(runs, { outageSeconds: 0 });
}
