import { parseAmount } from '../../core/model/quantity.ts';
import { avoids, HOSTNAME, replica, Scene, spreads, ZONE } from '../support/builders.ts';
import { randomOf } from '../support/random.ts';

/** A cluster as clusters are: nearly full nodes, a long tail of workloads with rules, budgets and volumes, and many pools. */

const ZONES = ['us-east-1a', 'us-east-1b', 'us-east-1c'];
const TYPES = ['m5.2xlarge', 'm5.4xlarge', 'c5.4xlarge', 'r5.2xlarge', 'c5.2xlarge'];
const FULL_AT = 0.9;

/** Each family has a group in every zone. Every other family is one team's, and has three in ten of the nodes. */
function addPools(scene, nodes, pools) {
  const families = Math.max(2, Math.round(pools / ZONES.length));
  const slots = new Map();
  for (let family = 0; family < families; family++) {
    const team = family % 2 ? `team${family}` : undefined;
    const own = team && { labels: { team }, taints: [{ key: 'team', value: team, effect: 'NoSchedule' }] };
    const size = Math.round((nodes * (team ? 0.6 : 1.4)) / families / ZONES.length);
    for (const zone of ZONES) {
      const name = `family${family}${zone.at(-1)}`;
      scene.pool(name, { type: TYPES[family % TYPES.length], zones: [zone], nodes: size, max: 3 * size + 100, ...own });
      const list = slots.get(`${team} ${zone}`) ?? [];
      slots.set(`${team} ${zone}`, list);
      for (let i = 1; i <= size; i++) {
        const { allocatable } = scene.kube.find('Node', { name: `${name}-${i}` }).status;
        const drivers = [{ name: 'ebs.csi.aws.com', allocatable: { count: 25 } }];
        scene.add('CSINode', { metadata: { name: `${name}-${i}` }, spec: { drivers } });
        const room = (resource) => FULL_AT * parseAmount(resource, allocatable[resource]);
        list.push({
          name: `${name}-${i}`,
          cpu: room('cpu') - 125,
          memory: room('memory'),
          pods: room('pods') - 2,
          apps: new Set(),
        });
      }
    }
  }
  return { slots, teams: Array.from({ length: families >> 1 }, (_, i) => `team${2 * i + 1}`) };
}

function drawWorkload(name, cpu, memory, teams, random, namespaces) {
  const team = random.chance(0.3) ? random.pick(teams) : undefined;
  const kind = random.chance(0.1) ? 'StatefulSet' : random.chance(0.04) ? 'Job' : 'ReplicaSet';
  const rule =
    kind !== 'Job' && random.chance(1 / 3) ? random.pick(['zones', 'zones', 'apart', 'apart', 'hosts']) : undefined;
  const rules = {
    zones: { topologySpreadConstraints: spreads(name) },
    hosts: { topologySpreadConstraints: spreads(name, HOSTNAME, { maxSkew: 2 }) },
    apart: { affinity: avoids(name) },
  };
  const options = replica(name, {
    owner: { kind, name },
    namespace: `space${random.int(1, namespaces)}`,
    requests: { cpu: `${cpu}m`, memory: String(memory) },
    ...(team && { nodeSelector: { team }, tolerations: [{ key: 'team', value: team }] }),
    ...rules[rule],
  });
  return { name, cpu, memory, team, kind, rule, options };
}

function addVolume(scene, name, namespace, zone) {
  const nodeSelectorTerms = [{ matchExpressions: [{ key: ZONE, operator: 'In', values: [zone] }] }];
  const spec = { csi: { driver: 'ebs.csi.aws.com' }, nodeAffinity: { required: { nodeSelectorTerms } } };
  scene.add('PersistentVolume', { metadata: { name }, spec });
  scene.add('PersistentVolumeClaim', {
    metadata: { name, namespace },
    spec: { volumeName: name, accessModes: ['ReadWriteOnce'] },
  });
  return { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: name } }] };
}

function runReplica(scene, workload, ordinal, slots, random) {
  const { name, cpu, memory, team, kind, rule, options } = workload;
  const zone = rule === 'zones' ? ZONES[ordinal % ZONES.length] : random.pick(ZONES);
  const fits = (it) =>
    it.cpu >= cpu && it.memory >= memory && it.pods >= 1 && !(rule && rule !== 'zones' && it.apps.has(name));
  const node = random.times(20, () => random.pick(slots.get(`${team} ${zone}`))).find(fits);
  if (!node) return false;
  Object.assign(node, { cpu: node.cpu - cpu, memory: node.memory - memory, pods: node.pods - 1 });
  node.apps.add(name);
  const pod = `${name}-${ordinal}`;
  const labels = { ...options.labels, 'statefulset.kubernetes.io/pod-name': pod };
  scene.running(pod, node.name, {
    ...options,
    ...(kind === 'StatefulSet' && { labels, ...addVolume(scene, pod, options.namespace, zone) }),
  });
  return true;
}

/** Two in five Deployments have an HPA, which is content. */
function addController(scene, { name, kind, running, options: { owner, labels, ...options } }, random) {
  scene.deployment(name, { ...options, replicas: running, kind: kind === 'StatefulSet' ? kind : 'Deployment' });
  if (kind === 'StatefulSet' || !random.chance(0.4)) return;
  const target = { type: 'Utilization', averageUtilization: 70 };
  scene.add('HorizontalPodAutoscaler', {
    metadata: { name, namespace: options.namespace },
    spec: {
      scaleTargetRef: { kind: 'Deployment', name },
      minReplicas: 1,
      maxReplicas: 3 * running + 1,
      metrics: [{ type: 'Resource', resource: { name: 'cpu', target } }],
    },
    status: { currentReplicas: running, desiredReplicas: running },
  });
}

/** `builds` are pending bare pods, each with a label of its own. */
export function ordinaryCluster({ nodes, pending, shapes, builds = 0 }) {
  const random = randomOf(1);
  const scene = new Scene();
  const { slots, teams } = addPools(scene, nodes, 99);
  const draw = (name, cpu, mebibytes) =>
    drawWorkload(name, cpu, mebibytes * 2 ** 20, teams, random, Math.ceil(nodes / 16));
  const workloads = random.times(Math.round(0.6 * nodes), (i) => ({
    ...draw(
      `app${i}`,
      random.pick([50, 100, 100, 200, 250, 300, 500, 500, 1000]) + 10 * random.int(0, 4),
      64 * random.int(2, 24),
    ),
    wanted: Math.round(5 * Math.exp(3.5 * random.next())),
    running: 0,
  }));
  const turns = workloads.flatMap((it) => random.times(it.wanted, () => [random.next(), it])).sort(([a], [b]) => a - b);
  for (const [, it] of turns) if (runReplica(scene, it, it.running, slots, random)) it.running++;
  for (const workload of workloads.filter(({ kind }) => kind !== 'Job')) {
    const { name, running, options } = workload;
    addController(scene, workload, random);
    if (random.chance(0.6)) scene.budget(name, name, { namespace: options.namespace, allowed: Math.ceil(running / 5) });
  }
  for (let i = 0; i < shapes; i++) {
    const { name, options } = draw(`new${i}`, 50 * random.int(16, 80), 128 * random.int(8, 64));
    scene.pending(name, { ...options, count: Math.round(pending / shapes) });
  }
  for (let i = 0; i < builds; i++)
    scene.pending(`build${i}`, { labels: { build: `${i}` }, requests: { cpu: 2, memory: '4Gi' } });
  return scene;
}
