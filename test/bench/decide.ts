import { decide } from '../../core/decide.ts';
import { readSnapshot } from '../../core/pass/read.ts';
import { initialState } from '../../core/stored/state.ts';
import { avoids, configOf, HOSTNAME, NOW, replica, Scene, spreads } from '../support/builders.ts';
import { median, result, timed } from './results.ts';

const ZONES = ['us-east-1a', 'us-east-1b', 'us-east-1c'];

/** Ten pools of m5.2xlarge nodes with thirty pods each. `optionsOf` describes the pods of one of a node's apps. */
export function clusterOf(nodes, optionsOf, { apps = 1, zoned = false } = {}) {
  const scene = new Scene({ daemonSets: [] });
  for (let pool = 0; pool < 10; pool++) {
    const name = `p${pool}`;
    scene.pool(name, { type: 'm5.2xlarge', nodes: nodes / 10, max: nodes, zones: [ZONES[zoned ? pool % 3 : 0]] });
    for (let node = 1; node <= nodes / 10; node++) {
      for (let app = 0; app < apps; app++)
        scene.running(`${name}-${node}-${app}`, `${name}-${node}`, { count: 30 / apps, ...optionsOf(name, node, app) });
    }
  }
  return scene;
}

export const THOUSAND_SIZES = ['1', '1500m', '2500m'];

export function thousand() {
  const scene = clusterOf(1000, (pool) => replica(pool, { requests: { cpu: '260m' }, nodeSelector: { pool } }));
  for (let pool = 0; pool < 10; pool++) {
    for (const cpu of THOUSAND_SIZES)
      scene.pending(
        `new-${pool}-${cpu}`,
        replica(`new-${pool}-${cpu}`, { count: 100, requests: { cpu }, nodeSelector: { pool: `p${pool}` } }),
      );
  }
  return scene;
}

const ruleFor = (app, i) => [{ affinity: avoids(app) }, { topologySpreadConstraints: spreads(app) }][i % 6] ?? {};

/** Full nodes, and pending pods in 200 shapes that may go to any pool. A third have a spread or anti-affinity. */
function mixed(nodes) {
  const resident = (pool, node, app) =>
    replica(`${pool}-${Math.floor(node / 20)}-${app}`, { requests: { cpu: '260m', memory: '900Mi' } });
  const scene = clusterOf(nodes, resident, { apps: 5, zoned: true });
  for (let i = 0; i < 200; i++) {
    const requests = { cpu: `${300 + ((i * 37) % 23) * 100}m`, memory: `${256 + ((i * 53) % 29) * 256}Mi` };
    scene.pending(`new${i}`, replica(`new${i}`, { count: nodes / 100, requests, ...ruleFor(`new${i}`, i) }));
  }
  return scene;
}

/** Half-used nodes that run 2,500 apps of a few sizes, one in ten of them spread over hosts. */
function halfUsed() {
  const resident = (pool, node, i) => {
    const app = `${pool}-${Math.floor(node / 20)}-${i}`;
    const spread = i === 0 && { topologySpreadConstraints: spreads(app, HOSTNAME, { maxSkew: 6 }) };
    return replica(app, { requests: { cpu: `${85 + i * 10}m`, memory: '400Mi' }, ...spread });
  };
  return clusterOf(5000, resident, { apps: 10, zoned: true });
}

/** Empties the scene, so that the collector has no more to go through than in a pass. */
export async function snapshotOf(scene) {
  const snapshot = await readSnapshot(scene.sources(), configOf(), initialState());
  scene.kube = undefined;
  return snapshot;
}

/** The median of five decisions over one snapshot, and the last plan. */
export async function timeDecide(snapshot, fields = {}, time = timed) {
  const [config, state] = [configOf(fields), initialState()];
  let plan;
  const times = [];
  for (let i = 0; i < 5; i++) times.push(await time(() => ({ plan } = decide(snapshot, state, config, NOW))));
  if (plan.pods.some(({ outcome }) => outcome === 'unplaceable')) throw new Error('The plan left pods without a node');
  return { time: median(times), first: times[0], plan };
}

/** Few shapes and no budgets, on nodes that are full or half empty. */
export async function decideBenchmarks() {
  const small = await timeDecide(await snapshotOf(thousand()));
  const large = await timeDecide(await snapshotOf(mixed(5000)));
  const consolidating = await timeDecide(await snapshotOf(halfUsed()), { profile: 'optimize-utilization' });
  return [
    result('decide: 1,000 nodes, 30,000 pods, 3,000 pending', small.time, 'ms', 150),
    result('  its first run in a process', small.first, 'ms'),
    result('decide: 5,000 nodes, 150,000 pods, 10,000 pending', large.time, 'ms', 1000),
    result('decide: consolidating 5,000 half-used nodes', consolidating.time, 'ms', 2000),
    result('  nodes found removable', consolidating.plan.nodes.filter(({ removable }) => removable).length, 'nodes'),
  ];
}
