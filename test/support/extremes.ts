import { HOUR, MINUTE } from '../../core/model/duration.ts';
import { SAFE_LOCAL_VOLUMES } from '../../core/model/names.ts';
import { SLEEP_ANNOTATION, sleepMark } from '../../core/stored/marks.ts';
import { timestamp } from '../../core/support/text.ts';

import { avoids, HOSTNAME, NOW, replica, Scene, spreads, ZONE } from './builders.ts';

const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const record = (count, make) => Object.fromEntries(times(count, make));
const required = (terms) => ({ requiredDuringSchedulingIgnoredDuringExecution: terms });
const own = { matchLabels: { app: 'odd' } };
const container = (i, more = {}) => ({ name: `c${i}`, image: 'app', ...more });
const TINY = { requests: { cpu: '10m' } };

/** Pod options that grow with `size`. At a size of 10,000 each is within the 1.5 MB that the API server stores. */
export const LARGE_PODS = {
  annotations: (size) => ({ annotations: record(size, (i) => [`lowtide/a${i}`, 'x']) }),
  labels: (size) => ({ labels: { app: 'odd', ...record(size, (i) => [`l${i}`, 'x']) } }),
  tolerations: (size) => ({ tolerations: times(size, (i) => ({ key: `t${i}`, operator: 'Exists' })) }),
  'node selector': (size) => ({ nodeSelector: record(size, (i) => [`l${i}`, 'x']) }),
  'node affinity': (size) => ({
    affinity: {
      nodeAffinity: required({
        nodeSelectorTerms: times(size, (i) => ({ matchExpressions: [{ key: `l${i}`, operator: 'DoesNotExist' }] })),
      }),
    },
  }),
  affinity: (size) => ({
    affinity: { podAffinity: required(times(size, (i) => ({ topologyKey: `k${i}`, labelSelector: own }))) },
  }),
  'anti-affinity': (size) => ({
    affinity: { podAntiAffinity: required(times(size, (i) => ({ topologyKey: `k${i}`, labelSelector: own }))) },
  }),
  'zone rules': (size) => ({
    affinity: {
      podAntiAffinity: {
        preferredDuringSchedulingIgnoredDuringExecution: times(size, (i) => ({
          podAffinityTerm: { topologyKey: ZONE, labelSelector: own, namespaces: ['tenant', `n${i}`] },
        })),
      },
    },
  }),
  spreads: (size) => ({ topologySpreadConstraints: times(size, (i) => spreads('odd', `k${i}`)[0]) }),
  'selector values': (size) => ({
    affinity: avoids('odd', HOSTNAME, {
      labelSelector: { matchExpressions: [{ key: 'app', operator: 'In', values: times(size, (i) => `v${i}`) }] },
    }),
  }),
  containers: (size) => ({
    containers: times(size, (i) => container(i, { resources: { limits: { [`example.com/r${i}`]: 0 } } })),
    status: { containerStatuses: times(size, (i) => ({ name: `c${i}` })) },
  }),
  'init containers': (size) => ({
    initContainers: times(size, (i) =>
      container(i, {
        restartPolicy: i % 2 ? 'Always' : undefined,
        resources: { limits: { [`example.com/r${i}`]: 0 } },
      }),
    ),
  }),
  ports: (size, nth = 0) => ({
    containers: [container(0, { ports: times(size, (i) => ({ containerPort: 80, hostPort: 1 + i + nth * size })) })],
  }),
  volumes: (size) => ({
    annotations: { [SAFE_LOCAL_VOLUMES]: times(size, (i) => `v${i}`).join() },
    volumes: times(size, (i) => ({ name: `v${i}`, emptyDir: {} })),
  }),
  claims: (size) => ({
    volumes: times(size, (i) => ({ name: `v${i}`, persistentVolumeClaim: { claimName: `c${i}` } })),
  }),
};

/** Two such pods run and two are pending, so that growing and shrinking both meet them. */
export function addLargePods(scene, kind, size) {
  const options = (nth) => replica('odd', { namespace: 'tenant', ...TINY, ...LARGE_PODS[kind](size, nth) });
  for (const nth of [0, 1]) {
    scene.running(`odd-${nth}`, `web-${nth + 1}`, options(nth));
    scene.pending(`odd-next-${nth}`, options(nth + 2));
  }
}

const metadata = { name: 'odd', namespace: 'tenant', creationTimestamp: timestamp(NOW) };

/** Objects that announce `count` pods of one CPU, and make none. */
export const ANNOUNCERS = {
  driver: (scene, count) =>
    scene.running('odd', 'web-1', {
      namespace: 'tenant',
      createdAt: NOW - MINUTE,
      annotations: { 'lowtide/executors': JSON.stringify({ count, cpu: 1 }) },
      ...TINY,
    }),
  SparkApplication: (scene, instances) =>
    scene.add('SparkApplication', {
      metadata,
      spec: { driver: { coreRequest: '10m' }, executor: { instances, cores: 1 } },
    }),
  HPA: (scene, count) =>
    scene.deployment('odd', { namespace: 'tenant', requests: { cpu: 1 } }).add('HorizontalPodAutoscaler', {
      metadata,
      spec: {
        scaleTargetRef: { kind: 'Deployment', name: 'odd' },
        maxReplicas: count + 1,
        metrics: [
          { type: 'External', external: { metric: { name: 'q' }, target: { type: 'AverageValue', averageValue: 1 } } },
        ],
      },
      status: {
        currentReplicas: 1,
        desiredReplicas: 1,
        currentMetrics: [
          { type: 'External', external: { metric: { name: 'q' }, current: { averageValue: count + 1 } } },
        ],
      },
    }),
  'sleep mark': (scene, replicas) =>
    scene
      .deployment('odd', { namespace: 'tenant', replicas: 0, requests: { cpu: 1 } })
      .patch('Deployment', 'tenant/odd', {
        metadata: { annotations: { [SLEEP_ANNOTATION]: sleepMark.encode({ replicas, since: NOW - HOUR }) } },
      }),
};

/** Two nodes with a little room, and another team's pod that needs a node of another pool. */
export const sharedCluster = () =>
  new Scene()
    .pool('web', { nodes: 2, max: 2000 })
    .pool('team', { labels: { team: 'a' }, taints: [{ key: 'team', effect: 'NoSchedule' }] })
    .pending('build', { requests: { cpu: 2 }, nodeSelector: { team: 'a' }, tolerations: [{ key: 'team' }] });
