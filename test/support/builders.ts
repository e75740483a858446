import { parseValue } from '../../core/config/check.ts';
import { configSchema } from '../../core/config/config.ts';
import { HOUR, MINUTE } from '../../core/model/duration.ts';
import { readAndDecide } from '../../core/pass/planning.ts';
import { initialState } from '../../core/stored/state.ts';
import { timestamp } from '../../core/support/text.ts';
import { awsCloud } from '../../infra/adapters/aws/cloud.ts';
import { apiOf, readHandlers } from '../../infra/adapters/aws/recorded-api.ts';
import { noRecords } from '../../infra/adapters/aws/records.ts';
import { RESOURCES } from '../../infra/adapters/kubernetes/api.ts';
import { KubernetesCluster } from '../../infra/adapters/kubernetes/cluster.ts';
import { MemoryApi } from '../../infra/adapters/kubernetes/memory-api.ts';
import { SimulatedAccount } from '../../infra/simulator/world/account.ts';
import { addGroup } from '../../infra/simulator/world/groups.ts';
import { condition, nodeOf, podOf, standardDaemonSets } from '../../infra/simulator/world/objects.ts';

export const NOW = Date.parse('2026-06-10T12:00:00Z');
export const ZONE = 'topology.kubernetes.io/zone';
export const HOSTNAME = 'kubernetes.io/hostname';

export const STOCK_OUT =
  'Could not launch Spot Instances. InsufficientInstanceCapacity - There is no Spot capacity available that matches your request. Launching EC2 instance failed.';

export const configOf = (fields = {}) => parseValue(configSchema, { cluster: 'demo', ...fields }, 'config');

/** Pod options for one replica of a Deployment. */
export const replica = (app, options = {}) => ({
  owner: { kind: 'ReplicaSet', name: app },
  labels: { app },
  ...options,
});

export const avoids = (app, topologyKey = HOSTNAME, more = {}) => ({
  podAntiAffinity: {
    requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey, labelSelector: { matchLabels: { app } }, ...more }],
  },
});

export const joins = (app, topologyKey = HOSTNAME) => ({ podAffinity: avoids(app, topologyKey).podAntiAffinity });

export const spreads = (app, topologyKey = ZONE, more = {}) => [
  { topologyKey, maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule', labelSelector: { matchLabels: { app } }, ...more },
];

/** A cluster and an account at one moment, in Kubernetes' and AWS's own shapes. Nodes are named POOL-1, POOL-2 and so on. */
export class Scene {
  kube = new MemoryApi();
  aws = noRecords();
  account = new SimulatedAccount(this.aws, { now: () => NOW - 3 * HOUR, at() {} });

  constructor({ daemonSets = standardDaemonSets() } = {}) {
    this.add('Namespace', { metadata: { name: 'kube-system', uid: 'cluster-uid' } });
    for (const daemonSet of daemonSets) this.add('DaemonSet', daemonSet);
  }

  add(kind, object) {
    this.kube.put(kind, { apiVersion: RESOURCES[kind][0], ...object });
    return this;
  }

  /** `nodes` are three hours old and run the DaemonSets. `booting` instances have no Node yet. */
  pool(name, { nodes = 0, booting = 0, ...spec } = {}) {
    const group = addGroup(this.aws, 'demo', { name, desired: nodes + booting, ...spec });
    for (let i = 1; i <= nodes; i++) {
      const node = nodeOf(this.aws, group, this.account.launch(group, 'InService'), NOW - 3 * HOUR);
      const nodeName = `${name}-${i}`;
      this.add('Node', {
        ...node,
        metadata: { ...node.metadata, name: nodeName, labels: { ...node.metadata.labels, [HOSTNAME]: nodeName } },
      });
      for (const { metadata, spec } of this.kube.all('DaemonSet')) {
        const owner = { kind: 'DaemonSet', name: metadata.name };
        this.running(`${metadata.name}-${nodeName}`, nodeName, {
          ...spec.template.spec,
          namespace: metadata.namespace,
          owner,
        });
      }
    }
    for (let i = 0; i < booting; i++) this.account.launch(group);
    return this;
  }

  /** An unmanaged pool of one node, so that the last-node rule stays out of the way. */
  withSystemNode(spec = {}) {
    return this.pool('system', { nodes: 1, discovered: false, ...spec });
  }

  group(name) {
    return this.account.group(name);
  }

  /** With `count`, the pods are NAME-1, NAME-2 and so on. */
  pod(name, { count = undefined, createdAt, status, ...options }) {
    for (const each of count === undefined ? [name] : Array.from({ length: count }, (_, i) => `${name}-${i + 1}`)) {
      const pod = podOf(each, options);
      const uid = `uid-${pod.metadata.namespace}-${each}`;
      this.add('Pod', { ...pod, metadata: { ...pod.metadata, uid, creationTimestamp: timestamp(createdAt) }, status });
    }
    return this;
  }

  pending(name, options = {}) {
    const conditions = [{ ...condition('PodScheduled', false, NOW), reason: 'Unschedulable', message: 'no node fits' }];
    return this.pod(name, {
      createdAt: NOW - MINUTE,
      ...options,
      status: { phase: 'Pending', conditions, ...options.status },
    });
  }

  running(name, nodeName, options = {}) {
    const createdAt = options.createdAt ?? NOW - 10 * MINUTE;
    const status = {
      phase: 'Running',
      startTime: timestamp(createdAt),
      conditions: [condition('Ready', true, createdAt)],
    };
    return this.pod(name, { nodeName, ...options, createdAt, status: { ...status, ...options.status } });
  }

  budget(name, app, { allowed = 1, namespace = 'default', ...spec } = {}) {
    const status = {
      disruptionsAllowed: allowed,
      currentHealthy: 1 + allowed,
      desiredHealthy: 1,
      expectedPods: 1 + allowed,
    };
    return this.add('PodDisruptionBudget', {
      metadata: { name, namespace },
      spec: { selector: { matchLabels: { app } }, ...spec },
      status,
    });
  }

  deployment(name, { replicas = 1, namespace = 'default', kind = 'Deployment', ...options } = {}) {
    const template = { metadata: { labels: { app: name } }, spec: podOf(name, options).spec };
    return this.add(kind, {
      metadata: { name, namespace },
      spec: { replicas, selector: { matchLabels: { app: name } }, template },
    });
  }

  /** A JSON merge patch. `name` may be `namespace/name`. */
  patch(kind, name, patch) {
    const [last, namespace] = name.split('/').reverse();
    this.kube.update(kind, { name: last, namespace }, patch);
    return this;
  }

  sources(now = NOW) {
    const clock = { now: () => now };
    return { cluster: new KubernetesCluster(this.kube, clock), cloud: awsCloud(apiOf(readHandlers(this.aws))), clock };
  }

  /** Decides through the production readers. The plan gains look-ups by name. */
  async plan(config = {}, { now = NOW, state = initialState(), inbox = [], light = false } = {}) {
    const decision = await readAndDecide(this.sources(now), configOf(config), state, {
      inbox: Promise.resolve(inbox),
      light,
    });
    const { plan } = decision;
    return {
      ...plan,
      state: decision.state,
      snapshot: decision.snapshot,
      targets: Object.fromEntries(plan.pools.map(({ name, target }) => [name, target])),
      removable: plan.nodes.filter(({ removable }) => removable).map(({ name }) => name),
      pod: (name) => plan.pods.find((it) => it.name.endsWith(`/${name}`)),
      node: (name) => plan.nodes.find((it) => it.name === name),
      done: (type) => plan.actions.filter((it) => it.type === type),
    };
  }

  /** The scene as files for the command line. */
  files() {
    const items = Object.keys(RESOURCES).flatMap((kind) => this.kube.all(kind));
    return { 'cluster.json': { apiVersion: 'v1', items, kind: 'List' }, 'aws.json': this.aws };
  }
}
