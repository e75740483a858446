import { readFileSync } from 'node:fs';
import { decide } from '../../core/decide.ts';
import { initialState } from '../../core/stored/state.ts';
import { noRecords } from '../../infra/adapters/aws/records.ts';
import { MemoryApi } from '../../infra/adapters/kubernetes/memory-api.ts';
import { Recorder } from '../../infra/simulator/scenarios/recorder.ts';
import { Services } from '../../infra/simulator/scenarios/services.ts';
import { simulate } from '../../infra/simulator/scenarios/simulate.ts';
import { stage } from '../../infra/simulator/scenarios/stage.ts';
import { deploy } from '../../infra/simulator/world/stack.ts';
import { configOf, NOW, replica, Scene } from '../support/builders.ts';
import { addCatalogue, choosing } from '../support/catalogue.ts';
import { listPrices } from '../support/price-list.ts';
import { randomOf } from '../support/random.ts';
import { median, result, timedOnCpu } from './results.ts';

const MINUTE = 60_000;

function rowsOf(file) {
  const [header, ...lines] = readFileSync(file, 'utf8')
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split(','));
  return lines.map((cells) => Object.fromEntries(header.map((key, i) => [key, cells[i]])));
}

/** From a CSV of type, arch, vcpus, memoryMiB, enis, ipsPerEni, gpus, onDemand and spot. Without one, the tests' own. */
function catalogueOf(file, records = noRecords()) {
  if (!file) return addCatalogue(records);
  for (const row of rowsOf(file).filter(({ gpus }) => gpus === '0')) {
    records.InstanceTypes.push({
      InstanceType: row.type,
      VCpuInfo: { DefaultVCpus: Number(row.vcpus) },
      MemoryInfo: { SizeInMiB: Number(row.memoryMiB) },
      ProcessorInfo: { SupportedArchitectures: [row.arch === 'arm64' ? 'arm64' : 'x86_64'] },
      NetworkInfo: { MaximumNetworkInterfaces: Number(row.enis), Ipv4AddressesPerInterface: Number(row.ipsPerEni) },
    });
    if (Number(row.onDemand)) listPrices(records, { [row.type]: Number(row.onDemand) });
    if (Number(row.spot)) records.SpotPriceHistory.push({ InstanceType: row.type, SpotPrice: row.spot });
  }
  return records;
}

function addService(objects, name, replicas, requests) {
  const [metadata, labels] = [{ name, namespace: 'default' }, { app: name }];
  const template = { metadata: { labels }, spec: { containers: [{ name: 'main', resources: { requests } }] } };
  objects.put('Deployment', { metadata, spec: { replicas, selector: { matchLabels: labels }, template } });
  return metadata;
}

/** One draw of seconds, service, replicas, milliCpu, memoryMiB and budget, on the simulated cluster. */
async function replay(rows, catalogue) {
  const config = configOf({
    profile: 'optimize-utilization',
    idleAfter: '30s',
    replace: { cheaper: true },
    ...choosing(),
  });
  const objects = new MemoryApi();
  for (const { service, milliCpu, memoryMiB, budget } of rows) {
    const metadata = addService(objects, service, 0, { cpu: `${milliCpu}m`, memory: `${memoryMiB}Mi` });
    const spec = { maxUnavailable: 1, selector: { matchLabels: { app: service } } };
    if (budget === 'true') objects.put('PodDisruptionBudget', { metadata, spec });
  }
  const pools = [{ name: 'apps', max: 0, bootTime: MINUTE }];
  const world = stage({ name: 'draw', start: NOW, pools, objects, catalogue }, config);
  const { cluster, clock } = world;
  const recorder = new Recorder(world, [], MINUTE, config);
  new Services(world).createPods();
  const onError = (error) => console.error(error);
  deploy(world, { config, every: 15_000, onError, onPass: (report) => recorder.onPass(report) });
  for (const { seconds, service, replicas } of rows) {
    const patch = { spec: { replicas: Number(replicas) } };
    clock.at(NOW + seconds * 1000, () => cluster.patch('Deployment', { namespace: 'default', name: service }, patch));
  }
  let missing = 0;
  for (let second = 1; second <= 24 * 60; second++) {
    await world.runUntil(NOW + second * 1000);
    const wanted = cluster.all('Deployment').reduce((sum, { spec }) => sum + spec.replicas, 0);
    missing += Math.max(0, wanted - recorder.pods().filter(({ ready }) => ready).length);
  }
  return { ...recorder.result(config), missing };
}

export async function chosenServices({ catalogue, draws = [] }) {
  const runs = [];
  for (const file of draws) runs.push(await replay(rowsOf(file), catalogueOf(catalogue)));
  const total = (key) => runs.reduce((sum, run) => sum + run[key], 0);
  if (!runs.length) return [];
  return [
    result('choose: cost of the draws', total('cost'), 'dollars', 3.4),
    result('  pods moved', total('podsMoved'), 'pods', 180),
    result('  time with no ready pod', total('outageSeconds'), 's', 0),
    result('  missing pod-seconds', total('missing'), 's', 29_220),
  ];
}

/** An HPA that swings between 2 and 12 every 15 minutes, beside five steady services, for eight hours. */
export async function swing({ catalogue }, seeds = [1, 2, 3, 4, 5, 6, 7, 8]) {
  const totals = { worse: 0, with: { cost: 0, moved: 0 }, without: { cost: 0, moved: 0 } };
  for (const seed of seeds) {
    const random = randomOf(seed);
    const size = () => ({
      cpu: random.pick(['250m', '500m', '1', '1500m']),
      memory: random.pick(['512Mi', '1Gi', '2Gi', '4Gi']),
    });
    const objects = new MemoryApi();
    for (let i = 0; i < 5; i++) addService(objects, `steady-${i}`, random.int(2, 4), size());
    const metadata = addService(objects, 'swing', 2, size());
    const scaleTargetRef = { kind: 'Deployment', name: 'swing' };
    objects.put('HorizontalPodAutoscaler', { metadata, spec: { scaleTargetRef, minReplicas: 2, maxReplicas: 12 } });
    const loads = Array.from({ length: 32 }, (_, i) => ({
      at: i * 15 * MINUTE,
      hpa: 'default/swing',
      replicas: i % 2 ? 12 : 2,
    }));
    const types = seed % 2 ? ['m5.large', 'm5.xlarge', 'm5.2xlarge', 'm5.4xlarge'] : [];
    const pools = [{ name: 'apps', max: 0 }, ...types.map((type) => ({ name: type, type, max: 50 }))].map((it) => ({
      ...it,
      bootTime: MINUTE,
    }));
    const scenario = {
      name: 'swing',
      start: NOW,
      duration: 480 * MINUTE,
      pools,
      objects,
      loads,
      catalogue: catalogueOf(catalogue),
    };
    const run = (cheaper) =>
      simulate(
        scenario,
        configOf({ profile: 'optimize-utilization', replace: { cheaper }, ...(types.length ? {} : choosing()) }),
      );
    const [on, off] = [await run(true), await run(false)];
    if (on.cost > off.cost && on.podsMoved > off.podsMoved) totals.worse++;
    for (const [total, { cost, podsMoved }] of [
      [totals.with, on],
      [totals.without, off],
    ]) {
      total.cost += cost;
      total.moved += podsMoved / seeds.length;
    }
  }
  return [
    result('swing: draws in which cheaper is both dearer and busier', totals.worse, 'draws', 0),
    result('  its cost against leaving it off', totals.with.cost / totals.without.cost, 'times'),
    result('  pods moved in eight hours, with it', totals.with.moved, 'pods'),
    result('  without it', totals.without.moved, 'pods'),
  ];
}

/** 3,000 pending pods of 30 sizes, for a family in three zones and two markets and for as many groups made by hand. */
export async function chosenDecision({ catalogue }) {
  const zones = ['us-east-1a', 'us-east-1b', 'us-east-1c'];
  const time = async (scene, fields) => {
    const random = randomOf(1);
    for (let i = 0; i < 30; i++)
      scene.pending(`s${i}`, {
        count: 100,
        ...replica(`s${i}`, { requests: { cpu: `${random.int(1, 30)}00m`, memory: `${random.int(1, 32) * 256}Mi` } }),
      });
    const { snapshot } = await scene.plan(fields);
    return median(
      Array.from({ length: 15 }, () => timedOnCpu(() => decide(snapshot, initialState(), configOf(fields), NOW))),
    );
  };
  const [family, byHand] = [new Scene().pool('apps', { max: 0, zones }), new Scene()];
  catalogueOf(catalogue, family.aws);
  for (const kind of ['c6a', 'm6a', 'r6a'])
    for (const size of ['large', 'xlarge', ...[2, 4, 8, 12, 16, 24, 48].map((times) => `${times}xlarge`)])
      for (const zone of zones)
        for (const spot of [true, false])
          byHand.pool(`${kind}.${size}-${zone}-${spot}`, { type: `${kind}.${size}`, zones: [zone], spot, max: 3000 });
  const hand = await time(byHand, {});
  const chosen = await time(family, choosing({ maxCpu: 100_000, markets: ['spot', 'on-demand'] }));
  return [
    result('decide, 3,000 pods, with choose', chosen, 'ms', Math.round(2 * hand)),
    result('  with 162 groups made by hand', hand, 'ms'),
  ];
}
