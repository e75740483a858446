import { range } from 'es-toolkit';
import { decide } from '../../core/decide.ts';
import { initialState } from '../../core/stored/state.ts';
import { MemoryApi } from '../../infra/adapters/kubernetes/memory-api.ts';
import { simulate } from '../../infra/simulator/scenarios/simulate.ts';
import { configOf, NOW, replica, Scene } from '../support/builders.ts';
import { choosing } from '../support/catalogue.ts';
import { randomOf } from '../support/random.ts';
import { catalogueOf } from './catalogue.ts';
import { median, result, timedOnCpu } from './results.ts';

const MINUTE = 60_000;

export function addService(objects, name, replicas, requests) {
  const [metadata, labels] = [{ name, namespace: 'default' }, { app: name }];
  const template = { metadata: { labels }, spec: { containers: [{ name: 'main', resources: { requests } }] } };
  objects.put('Deployment', { metadata, spec: { replicas, selector: { matchLabels: labels }, template } });
  return metadata;
}

/** An HPA that swings between 2 and 12 every 15 minutes, beside five steady services, for eight hours. Seeds up to 10 are for tuning. */
export async function swing({ catalogue }, seeds = range(11, 23)) {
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
